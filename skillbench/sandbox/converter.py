"""A program that prints a document's text, or an image's media type and bytes. It fails on a bad file.

It imports nothing of ours and only the one library that it needs, so that it starts quickly.
"""

import io
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_MEMORY_BYTES = 1_500_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_CHARACTERS = 2_000_000
# These are the strictest limits of any provider: 5 MB in Base64, and 2,000 pixels a side.
MAX_IMAGE_BYTES = 3_750_000
MAX_IMAGE_SIDE = 2_000
LABEL_FORMAT = "\x02{}\x03"
"""Marks a label that we add to the document's own text. A grader sees labels, and a check does not."""


def _label(name: object) -> str:
    return LABEL_FORMAT.format(f"[{name}] ")


def word(path: Path) -> Iterator[str]:
    """Yield the paragraphs, tables, headers, footers and comments of a Word document."""
    import docx

    document = docx.Document(str(path))
    margins = [part for section in document.sections for part in (section.header, section.footer)]
    yield from _blocks(document)
    for margin in margins:
        if not margin.is_linked_to_previous:
            yield from filter(None, _blocks(margin))
    yield from (_label("Comment") + comment.text for comment in document.comments)


def _blocks(container: Any) -> Iterator[str]:
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            yield from _table(block)
        else:  # Assertions often ask for headings and lists, which only the style shows.
            style = block.style.name if block.style else "Normal"
            yield block.text if style == "Normal" or not block.text else _label(style) + block.text


def _table(table: Any) -> Iterator[str]:
    return (f"| {' | '.join(cell.text for cell in row.cells)} |" for row in table.rows)


def excel(path: Path) -> Iterator[str]:
    """Yield each sheet's name and rows, with the formula and the stored result of each cell."""
    import openpyxl

    formulas = openpyxl.load_workbook(path, read_only=True)
    values = openpyxl.load_workbook(path, read_only=True, data_only=True)
    for written, computed in zip(formulas.worksheets, values.worksheets, strict=True):
        yield _label("Sheet") + written.title
        for row, results in zip(_rows(written), _rows(computed), strict=True):
            cells = zip(row, results, strict=True)
            if shown := [_cell(cell, result.value) for cell, result in cells if cell.value is not None]:
                yield " | ".join(shown)


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide cells.
    return sheet.iter_rows()


def _cell(cell: Any, result: object) -> str:
    """Return a cell as text. A formula has no result until a spreadsheet program has opened the file."""
    shown = LABEL_FORMAT.format(f"{cell.coordinate}: ") + str(getattr(cell.value, "text", cell.value))
    return f"{shown} → {result}" if cell.data_type == "f" and result is not None else shown


def powerpoint(path: Path) -> Iterator[str]:
    """Yield the text, tables and notes of each slide."""
    import pptx

    for number, slide in enumerate(pptx.Presentation(str(path)).slides, start=1):
        yield LABEL_FORMAT.format(f"[Slide {number}]")
        yield from _shapes(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield _label("Notes") + notes.text


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from _table(shape.table)
        else:
            yield LABEL_FORMAT.format(f"[{shape.name}]")


def pdf(path: Path) -> Iterator[str]:
    """Yield the text of each page, and then the form's fields."""
    import pypdf

    reader = pypdf.PdfReader(path)
    for number, page in enumerate(reader.pages, start=1):
        yield LABEL_FORMAT.format(f"[Page {number}]")
        yield page.extract_text()
    for name, field in (reader.get_fields() or {}).items():
        yield f"{_label('Field')}{name}: {field.value or ''}"


def image(path: Path) -> bytes:
    """Return an image's media type and bytes, in a format and a size that every provider takes.

    It is decoded in full, since a provider refuses the whole request over one damaged image.
    """
    from PIL import Image

    picture = Image.open(path, formats=("PNG", "JPEG", "GIF", "WEBP"))
    picture.load()
    fits = path.stat().st_size <= MAX_IMAGE_BYTES and max(picture.size) <= MAX_IMAGE_SIDE
    if fits and picture.format in ("PNG", "JPEG"):  # The two that every provider takes.
        return f"image/{picture.format.lower()}\n".encode() + path.read_bytes()
    smaller = picture.convert("RGBA")
    smaller.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    page = Image.new("RGB", smaller.size, "white")
    page.paste(smaller, mask=smaller)
    encoded = io.BytesIO()
    page.save(encoded, "JPEG", quality=85)
    return b"image/jpeg\n" + encoded.getvalue()


READERS = {".docx": word, ".xlsx": excel, ".xlsm": excel, ".pptx": powerpoint, ".pdf": pdf}


def document(path: Path) -> bytes:
    """Return a document's text as UTF-8, cut short if it is very long."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                sys.exit("It unpacks to too much.")
    text = io.StringIO()
    for line in READERS[path.suffix.lower()](path):
        text.write(f"{line}\n")
        if text.tell() > MAX_CHARACTERS:
            return f"{text.getvalue()[:MAX_CHARACTERS]}\n[…]".encode(errors="replace")
    return text.getvalue().strip().encode(errors="replace")


def main(path: Path) -> None:
    """Convert one file to standard output, within a limit on memory."""
    if sys.platform == "linux":  # Other systems do not enforce this limit.
        import resource

        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    # openpyxl imports NumPy if it can, which is slow, and reserves memory for each core.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    sys.stdout.buffer.write(document(path) if path.suffix.lower() in READERS else image(path))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
