"""What an agent CLI needs to continue a conversation in a later run."""

import json
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillbench_providers.errors import Rejected
from skillbench_providers.types import Frozen, Reply, Request


class SessionPart(Frozen):
    """What one run added to the CLI's own log of a conversation. It is stored as the `turn` of a reply."""

    log: str
    home: Path
    folder: Path
    """The working folder. The log names it, and the home, in many places."""


def earlier_parts(request: Request) -> list[SessionPart]:
    """Return the session of the conversation so far, or raise `Rejected` if a reply lacks its part."""
    replies = [message for message in request.messages if isinstance(message, Reply)]
    if not all(reply.turn for reply in replies):
        raise Rejected("an earlier reply has no session to continue. Run again with --fresh.")
    return [SessionPart.model_validate(reply.turn) for reply in replies]


def joined_log(parts: Sequence[SessionPart], home: Path, folder: Path) -> str:
    """Return the whole log, with the folders of earlier runs replaced by those of this one."""
    return "".join(
        part.log.replace(_in_json(part.home), _in_json(home)).replace(_in_json(part.folder), _in_json(folder))
        for part in parts
    )


def _in_json(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)[1:-1]


def make_private_folder(previous: Path | None, prefix: str | None = None) -> Path:
    """Make a temporary folder that only the user can open, under the name of a previous one if that is free.

    While a conversation keeps its paths, the provider's cache of it holds, and so do the agent's own scripts.
    """
    # Sandboxes compare real paths, and on macOS the temporary folder is behind a link.
    parent = Path(tempfile.gettempdir()).resolve()
    if previous:
        with suppress(FileExistsError):
            (parent / previous.name).mkdir(mode=0o700)
            return parent / previous.name
    return Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
