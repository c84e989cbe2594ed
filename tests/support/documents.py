"""Small documents of each kind, which all say "Größe"."""

import datetime
import io
import zipfile

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"

HTML = (
    '<html><head><meta charset="windows-1252"><title>Hidden</title></head><script>hidden()</script>'
    "<h1>Größe</h1><p>A <b>bold</b> snake_case word.</p><ul><li>one<li>two</ul>"
    "<table><tr><th>a<th>b<tr><td>1|2<td>3</table>"
).encode("cp1252")


def _saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def archive(parts):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as made:
        for name, content in parts.items():
            made.writestr(name, content)
    return buffer.getvalue()


def pdf(password=None):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def dictionary(**entries):
        named = {key: NameObject(each) if isinstance(each, str) else each for key, each in entries.items()}
        return DictionaryObject({NameObject(f"/{key}"): each for key, each in named.items()})

    writer, text = PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(200, 200)
    font = dictionary(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    page.update(dictionary(Resources=dictionary(Font=dictionary(F=font))))
    text.set_data("BT /F 12 Tf 20 100 Td (Größe) Tj ET".encode("cp1252"))
    page.replace_contents(text)
    if password:
        writer.encrypt(password)
    return _saved(writer.write)


def docx():
    heading = '<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Größe</w:t></w:r></w:p>'
    bold = "<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Bold</w:t></w:r></w:p>"
    return archive(
        {"word/document.xml": f'<w:document xmlns:w="{_WORD}"><w:body>{heading}{bold}</w:body></w:document>'}
    )


def xlsx():
    from openpyxl import Workbook

    book = Workbook()
    for row in (["Größe", "Day"], [], [0.1 + 0.2, datetime.date(2024, 1, 2)], ["=A3*2"]):
        book.active.append(row)
    return _saved(book.save)


def pptx():
    from pptx import Presentation

    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Größe", "one\ntwo"
    slide.notes_slide.notes_text_frame.text = "Smile"
    return _saved(deck.save)
