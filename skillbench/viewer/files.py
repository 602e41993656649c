"""The files that trials produced, within bounds that keep the page small."""

import base64
import codecs
import re

from skillbench.core.trial import Output
from skillbench.locales import Locale
from skillbench.viewer.markdown import to_html

MAX_TEXT_BYTES = 100_000
MAX_FILE_BYTES = 2_000_000
MAX_ENTRY_BYTES = 10_000_000

# By content, not by name. SVG is not among them, since it can hold scripts and links.
RASTERS = {
    "image/png": re.compile(rb"\x89PNG\r\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


class Shelf:
    """Takes in one entry's files until it is full. Whatever is left out has a `remark` that says so."""

    def __init__(self, locale: Locale) -> None:
        self._words, self._room = locale, MAX_ENTRY_BYTES

    def add(self, output: Output, document_text: str | None = None) -> dict[str, str]:
        try:
            length = output.source.stat().st_size
            content = self._content(output, length)
            if document_text and "base64" in content:
                content["text"] = document_text[:MAX_TEXT_BYTES] + " […]" * (
                    len(document_text) > MAX_TEXT_BYTES
                )
                self._room -= len(content["text"])
            return {"path": output.path, "size": _size(length), **content}
        except OSError:
            return {"path": output.path, "remark": self._words("outputs.file_unreadable")}

    def _content(self, output: Output, length: int) -> dict[str, str]:
        if output.source.is_symlink() or not output.source.is_file():
            return {"remark": self._words("outputs.file_unreadable")}
        with output.source.open("rb") as file:
            start = file.read(MAX_TEXT_BYTES)
        image = next((kind for kind, signature in RASTERS.items() if signature.match(start)), None)
        text = None if image else _as_text(start, whole=len(start) == length)
        needed = length if text is None else len(start)
        if needed > MAX_FILE_BYTES:
            return self._remark("file_too_large", MAX_FILE_BYTES)
        if needed > self._room:
            return self._remark("files_too_many", MAX_ENTRY_BYTES)
        self._room -= needed
        if text is None:
            return {"base64": base64.b64encode(output.source.read_bytes()).decode(), "image": image or ""}
        rendered = {"html": to_html(text)} if output.path.lower().endswith(".md") else {}
        cut = self._remark("file_cut", MAX_TEXT_BYTES) if needed < length else {}
        return {"text": text, **rendered, **cut}

    def _remark(self, key: str, limit: int) -> dict[str, str]:
        return {"remark": self._words(f"outputs.{key}", limit=_size(limit))}


def _as_text(content: bytes, *, whole: bool) -> str | None:
    if b"\0" in content or content.startswith(b"%PDF-"):
        return None
    try:
        return codecs.getincrementaldecoder("utf-8-sig")().decode(content, final=whole)
    except UnicodeDecodeError:
        return None


def _size(length: int) -> str:
    unit, name = (10**6, "MB") if length >= 10**6 else (1000, "kB") if length >= 1000 else (1, "B")
    return f"{length / unit:.1f}".removesuffix(".0") + f" {name}"
