"""Embed the files that trials produced, within limits that keep the page small."""

import base64
import codecs
import re

from skillbench.core.transcript import Output
from skillbench.locales import Locale
from skillbench.viewer.markdown import to_html

MAX_TEXT_BYTES = 100_000
MAX_FILE_BYTES = 2_000_000
MAX_ENTRY_BYTES = 10_000_000

# Images are recognised by their first bytes. SVG is left out, since it can hold scripts and links.
IMAGE_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


class FileEmbedder:
    """Turns one entry's files into page data, until they reach `MAX_ENTRY_BYTES`."""

    def __init__(self, locale: Locale) -> None:
        self._locale = locale
        self._bytes_left = MAX_ENTRY_BYTES

    def add(self, output: Output, document_text: str | None = None) -> dict[str, str]:
        """Return a file's page data. If any of the file is left out, its `remark` says why."""
        try:
            length = output.source.stat().st_size
            content = self._content(output, length)
        except OSError:
            return {"path": output.path, "remark": self._locale("outputs.file_unreadable")}
        if document_text and "base64" in content:
            content["text"] = document_text[:MAX_TEXT_BYTES]
            if len(document_text) > MAX_TEXT_BYTES:
                content["text"] += " […]"
            self._bytes_left -= len(content["text"])
        return {"path": output.path, "size": _format_size(length), **content}

    def _content(self, output: Output, length: int) -> dict[str, str]:
        if output.source.is_symlink() or not output.source.is_file():
            return {"remark": self._locale("outputs.file_unreadable")}
        with output.source.open("rb") as file:
            start = file.read(MAX_TEXT_BYTES)
        image = next((kind for kind, signature in IMAGE_SIGNATURES.items() if signature.match(start)), None)
        text = None if image else _as_text(start, whole=len(start) == length)
        needed = length if text is None else len(start)
        if needed > MAX_FILE_BYTES:
            return self._remark("file_too_large", MAX_FILE_BYTES)
        if needed > self._bytes_left:
            return self._remark("files_too_many", MAX_ENTRY_BYTES)
        self._bytes_left -= needed
        if text is None:
            return {"base64": base64.b64encode(output.source.read_bytes()).decode(), "image": image or ""}

        content = {"text": text}
        if start.startswith(codecs.BOM_UTF8):
            content["bom"] = "\ufeff"  # A download gets it back, since Excel needs it to read CSV as UTF-8.
        if output.path.lower().endswith(".md"):
            content["html"] = to_html(text)
        if needed < length:
            content |= self._remark("file_cut", MAX_TEXT_BYTES)
        return content

    def _remark(self, key: str, limit: int) -> dict[str, str]:
        return {"remark": self._locale(f"outputs.{key}", limit=_format_size(limit))}


def _as_text(content: bytes, *, whole: bool) -> str | None:
    """Decode UTF-8, or return None for a binary file. Unless `whole`, the last character may be cut."""
    if b"\0" in content or content.startswith(b"%PDF-"):
        return None
    try:
        return codecs.getincrementaldecoder("utf-8-sig")().decode(content, final=whole)
    except UnicodeDecodeError:
        return None


def _format_size(length: int) -> str:
    for unit, name in ((10**6, "MB"), (1000, "kB")):
        if length >= unit:
            return f"{length / unit:.1f}".removesuffix(".0") + f" {name}"
    return f"{length} B"
