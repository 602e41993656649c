"""Turns the bytes of an input file into text, or into an attachment that a provider takes."""

import io
import logging
import re

from skillbench.core.case import InputFile
from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import as_text
from skillbench_providers.types import Attachment

SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"%PDF-",
}


def input_file(name: str, data: bytes) -> InputFile:
    """Make an attachment of an image or a PDF, and decode any other file that is text."""
    for media_type, signature in SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            if media_type.startswith("image/") and len(data) > limits.IMAGE_BYTES:
                message = f"{name} is over the limit of {limits.IMAGE_BYTES:,} bytes for an image."
                raise InputError(Problem(message, "Scale it down."))
            pages = _count_pages(name, data) if media_type == "application/pdf" else 1
            return InputFile(
                name, data, None, Attachment(name=name, media_type=media_type, data=data, pages=pages)
            )
    return InputFile(name, data, as_text(data))


def _count_pages(name: str, data: bytes) -> int:
    from pypdf import PdfReader  # Slow to import, and few suites need it.

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        return len(PdfReader(io.BytesIO(data)).pages)
    except Exception as error:  # A damaged PDF can make the parser raise anything.
        mend = "Export it again, without a password."
        raise InputError(Problem(f"{name} is not a readable PDF: {error}.", mend)) from None
