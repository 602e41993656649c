"""Convert a file that a model made into a form that another model can read.

These functions block, so call them in a thread.
"""

import re
import subprocess
import sys
from pathlib import Path

from skillbench.sandbox import limits
from skillbench.sandbox.files import plain_text
from skillbench_providers.types import Attachment

CONVERTER = Path(__file__).with_name("converter.py")
TIMEOUT_SECONDS = 30
LABEL = re.compile("\x02([^\x02\x03]*)\x03")
DOCUMENTS = (".docx", ".xlsx", ".xlsm", ".pptx", ".pdf")
IMAGES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}


def as_exhibit(path: Path) -> str | Attachment | None:
    """Return the file as the grader should see it, or None if it cannot be shown."""
    if path.suffix.lower() not in IMAGES:
        return text_of(path)
    media_type, _, data = (_convert(path) or b"").partition(b"\n")
    return Attachment(name=path.name, media_type=media_type.decode(), data=data) if data else None


def is_document(name: str) -> bool:
    """Whether a file's name is that of an Office document or a PDF."""
    return name.lower().endswith(DOCUMENTS)


def is_fake(path: Path) -> bool:
    """Whether a file has the name of a document or an image, and holds only plain text or nothing."""
    has_such_name = is_document(path.name) or path.suffix.lower() in IMAGES
    return has_such_name and _is_readable(path) and plain_text(path) is not None


def text_of(path: Path, *, labelled: bool = True) -> str | None:
    """Return the text of a file or a document, or None if it has none.

    Plain text that is merely named `report.docx` gives None, as it would not open for the user either.
    With `labelled`, the text names a document's styles, cells, slides and pages.
    """
    if not is_document(path.name):
        return plain_text(path) if _is_readable(path) else None
    text = _convert(path)
    return None if text is None else LABEL.sub(r"\1" if labelled else "", text.decode()).strip()


def _is_readable(path: Path) -> bool:
    return not path.is_symlink() and path.is_file() and path.stat().st_size <= limits.READ_BYTES


def _convert(path: Path) -> bytes | None:
    """Run the converter in a process of its own, the only way to limit a parser's time and memory."""
    if not _is_readable(path):
        return None
    command = [sys.executable, "-P", str(CONVERTER), str(path)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    return done.stdout if done.returncode == 0 else None
