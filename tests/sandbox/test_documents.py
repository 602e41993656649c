import io
import zipfile

import docx
import openpyxl
import pptx
import pypdf
import pytest
import xlsxwriter
from PIL import Image
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from skillbench.sandbox import converter, documents
from skillbench.sandbox.documents import as_exhibit


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_shown_as_it_is(folder, encoding):
    (folder / "a.csv").write_bytes("chá\r\n".encode(encoding))
    assert as_exhibit(folder / "a.csv") == "chá\n"


def test_a_word_file_shows_its_styles_and_tables_in_order(folder):
    document = docx.Document()
    document.add_heading("Teas")
    document.add_table(1, 2).cell(0, 0).text = "Sencha"
    document.add_paragraph("Enjoy.")
    document.sections[0].footer.paragraphs[0].text = "Draft"
    document.save(folder / "a.docx")
    assert as_exhibit(folder / "a.docx") == "[Heading 1] Teas\n| Sencha |  |\nEnjoy.\n[Footer] Draft"
    assert documents.text_of(folder / "a.docx", labelled=False) == "Teas\n| Sencha |  |\nEnjoy.\nDraft"


def test_a_workbook_shows_formulas_and_values_by_sheet(folder):
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        book.add_worksheet("Stock").write_row("B2", ["Sencha", 4])
        book.add_worksheet("Sums").write_formula("A1", "=Stock!C2*2", value=8)
    shown = "[Sheet] Stock\nB2: Sencha | C2: 4\n[Sheet] Sums\nA1: =Stock!C2*2 → 8"
    assert as_exhibit(folder / "a.xlsx") == shown


def test_a_formula_that_was_never_computed_has_no_value(folder):
    book = openpyxl.Workbook()
    book.active["A1"] = "=1+1"
    book.save(folder / "a.xlsx")
    assert as_exhibit(folder / "a.xlsx").endswith("A1: =1+1")


def test_slides_show_their_text_and_notes(folder):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Teas"
    slide.notes_slide.notes_text_frame.text = "Smile."
    deck.save(folder / "a.pptx")
    assert as_exhibit(folder / "a.pptx") == "[Slide 1]\nTeas\n[Notes] Smile."


def test_a_pdf_shows_its_text_by_page(folder):
    writer, content = pypdf.PdfWriter(), DecodedStreamObject()
    content.set_data(b"BT /F 12 Tf (Sencha) Tj ET")
    page = writer.add_blank_page(200, 200)
    font = DictionaryObject({NameObject("/BaseFont"): NameObject("/Helvetica")})
    font[NameObject("/Subtype")] = NameObject("/Type1")
    page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
    page.replace_contents(content)
    writer.write(folder / "a.pdf")
    assert as_exhibit(folder / "a.pdf") == "[Page 1]\nSencha"


def test_an_image_is_attached_under_its_true_type(folder):
    Image.new("RGB", (8, 8)).save(folder / "a.jpg", "PNG")
    shown = as_exhibit(folder / "a.jpg")
    assert (shown.name, shown.media_type) == ("a.jpg", "image/png")
    assert shown.data == (folder / "a.jpg").read_bytes()


def test_a_large_image_is_scaled_down(folder):
    Image.new("P", (9000, 90)).save(folder / "a.gif")
    assert Image.open(io.BytesIO(as_exhibit(folder / "a.gif").data)).size == (2000, 20)


@pytest.mark.parametrize("name", ["a.docx", "a.pdf", "a.png", "a.bin"])
def test_a_corrupt_or_binary_file_cannot_be_shown(folder, name):
    (folder / name).write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    assert as_exhibit(folder / name) is None


def test_an_archive_that_unpacks_to_too_much_is_not_opened(folder, monkeypatch):
    monkeypatch.setattr(converter, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(folder / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 20_000)
    with pytest.raises(SystemExit):
        converter.document(folder / "a.docx")


def test_a_document_that_takes_too_long_cannot_be_shown(folder, monkeypatch):
    monkeypatch.setattr(documents, "TIMEOUT_SECONDS", 0)
    docx.Document().save(folder / "a.docx")
    assert as_exhibit(folder / "a.docx") is None
