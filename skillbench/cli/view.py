"""The `view` command."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import skillbench
from skillbench.cli.invocation import terminal_for
from skillbench.cli.parameters import Lang, Previous

app = typer.Typer()


@app.command()
def view(
    path: Annotated[
        Path, typer.Argument(metavar="DIR", help="An iteration or a workspace. With --triggers, a skill.")
    ],
    static: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the page to this file, and do not serve it.")
    ] = None,
    triggers: Annotated[bool, typer.Option("--triggers", help="Edit the skill's trigger queries.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="Or the next free one.")] = 3117,
    previous: Previous = None,
    lang: Lang = None,
) -> None:
    """Review the answers and their verdicts in a browser."""
    with terminal_for(json=False) as terminal, suppress(KeyboardInterrupt):

        def ready(url: str) -> None:
            print(url, flush=True)
            terminal.announced("Press Ctrl+C to stop.")
            if sys.stdout.isatty():
                _open_browser(url)

        skillbench.view(
            path, static=static, triggers=triggers, port=port, lang=lang, previous=previous, on_ready=ready
        )
        terminal.announced(f"Wrote {static}.")


def _open_browser(url: str) -> None:
    import threading
    import webbrowser

    # With some browsers, `open` returns only once they are closed, so it must not block the server.
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
