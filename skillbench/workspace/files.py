"""Atomic writes, so that a killed command leaves no half of a file."""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from skillbench.core.encoding import as_json


def write(path: Path, content: str | bytes) -> None:
    draft = path.with_name(f".{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error  # The draft's name means nothing.


def write_json(path: Path, content: object) -> None:
    write(path, as_json(content) + b"\n")
