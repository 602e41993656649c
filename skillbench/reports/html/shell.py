"""What all pages share: the templates, and a frame in which only our own script and styles can run."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from skillbench.reports import blocks
from skillbench.words import Words

FOLDER = Path(__file__).parent


def fill(template: str, words: Words, /, **values: object) -> Markup:
    return Markup(_templates(words).get_template(f"{template}.html").render(values))


def page(
    title: str,
    body: Markup,
    words: Words,
    *,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    data: Sequence[str] = (),
    served: bool = False,
) -> str:
    """The scripts are joined into one module, in order. `data` comes from `data_block`."""
    style, script = _joined("styles", "css", "base", *styles), _joined("scripts", "js", *scripts)
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_hash(style)}; script-src {_hash(script)}"
    ) + "; connect-src 'self'" * served
    head = fill("shell", words, title=title, body=body, policy=policy, style=style, script=script)
    # One wide character would make Python hold the whole page at up to four bytes a character.
    return "".join([head.encode("ascii", "xmlcharrefreplace").decode(), *data, "</body>\n</html>\n"])


def data_block(name: str, content: object) -> str:
    """JSON that stays text until a script asks for it. With no `<`, nothing can end it early."""
    text = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" data-name="{name}">{text}</script>\n'


def storage_key(*identity: object) -> str:
    """Names what a page keeps in the browser, where all local files may share one store."""
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]


@cache
def _templates(words: Words) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["words"] = words
    templates.tests["a"] = lambda block, kind: isinstance(block, getattr(blocks, kind))
    return templates


@cache
def _joined(folder: str, suffix: str, *names: str) -> Markup:
    return Markup("\n".join((FOLDER / folder / f"{name}.{suffix}").read_text("ascii") for name in names))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
