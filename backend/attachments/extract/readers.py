"""A reader for each kind of document. Each imports its own library, and yields the text piece by piece.

The message of a refusal goes on from the file's name.
"""

import datetime
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pando.backend.model.content import decode_text
from pando.backend.model.refusal import Refusal

Reader = Callable[[bytes, bool], Iterator[str]]

ENCRYPTED = Refusal("unreadable-document", "is encrypted.", "Save a copy without its password.")


def plain(content: bytes, as_text: bool) -> Iterator[str]:
    yield decode_text(content)


def pdf(content: bytes, as_text: bool) -> Iterator[str]:
    import pypdf

    reader, has_text = pypdf.PdfReader(io.BytesIO(content)), False
    if reader.is_encrypted and not reader.decrypt(""):
        raise ENCRYPTED
    for number, page in enumerate(reader.pages, 1):
        text = page.extract_text().strip()
        has_text |= bool(text)
        yield f"{text}\n\n" if as_text else f"## Page {number}\n\n{text or '(No text.)'}\n\n"
    if not has_text:
        raise Refusal("unreadable-document", "has no text, so it may be a scan.", "Pando reads no images: use OCR.")


def html(content: bytes | str, as_text: bool) -> Iterator[str]:
    import bs4
    import markdownify

    # Without a declaration, the library would guess, and takes Windows-1252 for damaged UTF-8.
    if isinstance(content, bytes) and not bs4.dammit.EncodingDetector.find_declared_encoding(content, is_html=True):
        content = decode_text(content)
    page = bs4.BeautifulSoup(content, "lxml")
    for unseen in page.select("head, script, style, template, svg"):
        unseen.decompose()
    for image in page.select('img[src^="data:"], img:not([src])'):
        image.replace_with(f"[Image: {image['alt']}]" if image.get("alt") else "[Image]")
    converter = markdownify.MarkdownConverter(
        heading_style="ATX", bullets="-", table_infer_header=True, escape_misc=as_text
    )
    # A bar in a cell would start another.
    if not as_text:
        for piece in [each for cell in page.select("td, th") for each in cell.find_all(string=True) if "|" in each]:
            piece.replace_with(piece.replace("|", "\\|"))
    markdown = converter.convert_soup(page)
    yield from _without_markup(markdown) if as_text else [markdown]


def docx(content: bytes, as_text: bool) -> Iterator[str]:
    import mammoth

    without_data = mammoth.images.img_element(lambda _: {})
    converted = mammoth.convert_to_html(
        io.BytesIO(content), convert_image=without_data, style_map="p[style-name='Title'] => h1:fresh"
    )
    return html(converted.value, as_text)


def xlsx(content: bytes, as_text: bool) -> Iterator[str]:
    import openpyxl

    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only) for data_only in (True, False)
    )
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        # Programs state the size of a sheet wrongly, in both directions.
        sheet.reset_dimensions()
        written.reset_dimensions()
        yield _heading(sheet.title, as_text)
        yield from _table(map(_cells, sheet.values, written.values), as_text)


def pptx(content: bytes, as_text: bool) -> Iterator[str]:
    from pptx import Presentation

    for number, slide in enumerate(Presentation(io.BytesIO(content)).slides, 1):
        title = slide.shapes.title
        named = _one_line(title.text_frame.text) if title is not None and title.has_text_frame else ""
        yield _heading(f"Slide {number}: {named}" if named else f"Slide {number}", as_text)
        yield from _shapes((shape for shape in slide.shapes if not (named and shape == title)), as_text)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            yield f"Notes: {notes.text.strip()}\n\n"


def _shapes(shapes: Iterable[Any], as_text: bool) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, as_text)
        elif getattr(shape, "has_table", False):
            yield from _table(([cell.text for cell in row.cells] for row in shape.table.rows), as_text)
        elif shape.has_text_frame and shape.text_frame.text.strip():
            lines = [(each.level, _one_line(each.text)) for each in shape.text_frame.paragraphs if each.text.strip()]
            bullet = "- " if len(lines) > 1 and not as_text else ""
            yield "".join(f"{'  ' * level}{bullet}{text}\n" for level, text in lines) + "\n"


def _cells(values: Iterable[object], formulas: Iterable[object]) -> list[str]:
    """A workbook that no spreadsheet has opened holds formulas without their results."""
    return [_spelled(formula if value is None else value) for value, formula in zip(values, formulas, strict=True)]


def _spelled(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(getattr(value, "text", value))


def _table(rows: Iterable[list[str]], as_text: bool) -> Iterator[str]:
    filled = []
    for row in rows:
        while row and not row[-1].strip():
            row.pop()
        if row:
            filled.append(row)
    width = max(map(len, filled), default=0)
    for number, row in enumerate(filled):
        cells = [*map(_one_line, row), *[""] * (width - len(row))]
        if as_text:
            yield "\t".join(cells) + "\n"
        else:
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"
            yield f"|{' --- |' * width}\n" if number == 0 else ""
    yield "\n" if filled else ""


def _without_markup(markdown: str) -> Iterator[str]:
    from markdown_it import MarkdownIt

    endings = {"paragraph_close": "\n\n", "heading_close": "\n\n", "tr_close": "\n", "table_close": "\n"}
    previous = ""
    for token in MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").parse(markdown):
        if token.children:
            yield "".join("\n" if child.type.endswith("break") else child.content for child in token.children)
        elif token.type in ("fence", "code_block"):
            yield f"{token.content}\n"
        elif token.type in ("th_open", "td_open"):
            yield "" if previous == "tr_open" else "\t"
        elif token.type.endswith("list_close"):
            yield "\n" if token.level == 0 else ""
        else:
            yield endings.get(token.type, "")[: 1 if token.hidden else 2]
        previous = token.type


def _heading(title: str, as_text: bool) -> str:
    return f"{'' if as_text else '## '}{title}\n\n"


def _one_line(text: str) -> str:
    return " ".join(text.split())
