"""Writes files atomically, so that a command that is killed never leaves half a file."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from skillbench.core.encoding import as_json


def write(path: Path, *pieces: str | bytes) -> None:
    """Replace a file in one step, keeping its permissions. Its content may be given in several pieces."""
    temporary = path.with_name(f".{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        with temporary.open("wb") as file:
            for piece in pieces:
                file.write(piece.encode(errors="replace") if isinstance(piece, str) else piece)
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary.unlink()
        # Name the file that was wanted, since the temporary one means nothing to the user.
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_json(path: Path, content: object) -> None:
    """Replace a file with indented JSON, in one step."""
    write(path, as_json(content), b"\n")
