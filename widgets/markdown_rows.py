"""Drawing markdown. The host has found the blocks, so each is laid out by itself, when it is needed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len, chop_cells

from pando.backend.model.replies.pano import (
    Block,
    DocFile,
    References,
    TaskChip,
)
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, visible, width_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

STATUSES = {
    "notstarted": ("○", "Not started", "muted"),
    "ongoing": ("◐", "Ongoing", "agent"),
    "blocked": ("!", "Blocked", "refused"),
    "completed": ("✓", "Completed", "checked"),
}
_STYLES = {"strong": "strong", "em": "italic", "s": "strike", "link": "folder underline"}
_MARKUP = re.compile(r"[\\`*_~\[<&\n]|://")
_BARE_LINK = re.compile(r"((?:pando|https?)://[^\s<>]*[^\s<>.,;:!?)\]'\"])")
_WORD = re.compile(r"\n| +|[^ \n]+")
_NARROWEST = 8
# An endless paragraph is read in stretches, so that its beginning shows at once.
_STRETCH = re.compile(r".{1,4000}(?:\Z|(?<=\n))|.{1,4000}(?<= )|.{1,4000}", re.DOTALL)

# Text, its meaning, and the link that it belongs to.
Span = tuple[str, str, str]


class LineTarget(NamedTuple):
    """What a line offers. Each of its `links` comes with the cells that it takes, and `origin` wrote them."""

    links: Sequence[tuple[str, int, int]] = ()
    origin: str = ""
    item: Block | None = None
    file: DocFile | None = None


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("strikethrough")


def spans_of(text: str, references: References, meaning: str = "") -> list[Span]:
    if not _MARKUP.search(text):
        return [(text, meaning, "")]
    spans: list[Span] = []
    styles, link = [meaning], ""
    for token in _parser().parseInline(text, {"references": references})[0].children or ():
        style = " ".join(styles).strip()
        if token.nesting > 0:
            styles.append(_STYLES[token.type.removesuffix("_open")])
            link = str(token.attrs.get("href", link))
        elif token.nesting < 0:
            styles.pop()
            link = "" if token.type == "link_close" else link
        elif token.type == "image":
            spans.append((f"▣ {token.content or token.attrs['src']}", _STYLES["link"], str(token.attrs["src"])))
        elif token.type in ("softbreak", "hardbreak"):
            spans.append((" " if token.type == "softbreak" else "\n", style, link))
        elif token.type == "text" and not link:
            for number, part in enumerate(_BARE_LINK.split(token.content)):
                spans.append((part, f"{style} {_STYLES['link']}", part) if number % 2 else (part, style, ""))
        else:
            spans.append((token.content, f"{style} string" if token.type == "code_inline" else style, link))
    return spans


def wrapped(spans: Iterable[Span], width: int) -> Iterator[list[Span]]:
    line: list[Span] = []
    used = 0
    for text, meaning, link in spans:
        for match in _WORD.finditer(text):
            word = "" if match[0] == "\n" else visible(match[0])
            for piece in chop_cells(word, width) if cell_len(word) > width else [word]:
                if not piece or used + cell_len(piece) > width:
                    yield line
                    line, used = [], 0
                if line or piece.strip():
                    used += cell_len(piece)
                    joins = bool(line) and line[-1][1:] == (meaning, link)
                    line.append((line.pop()[0] + piece if joins else piece, meaning, link))
    yield line


def box_run(item: Block) -> Run:
    return ("[x] ", "checked") if item.done else ("[ ] ", "strong")


def chip_spans(item: Block, chip: TaskChip) -> list[Span]:
    glyph, words, meaning = STATUSES.get(chip.status, ("?", "Unknown", "muted"))
    if chip.status == "completed" and not item.done:
        words, meaning = f"{words} · not ticked", "warning"
    link = f"pando://task/{chip.task_id}"
    by_hand = [(" (by hand)", "muted", link)] if chip.manual else []
    note = [(f" · {chip.note}", "muted", link)] if chip.note else []
    whom = ", ".join(chip.given_to) or f"@{chip.workspace}"
    return [(whom, "agent", link), (f" {glyph} {words}", meaning, link), *by_hand, *note]


def block_rows(block: Block, references: References, width: int, origin: str) -> Iterator[Row[LineTarget]]:
    kind, margin = block.kind, block.margin[-max(width // 2, 1) :]
    first: list[Run] = [(f" {margin}", "muted"), *([box_run(block)] if kind == "item" else [])]
    later: list[Run] = [(f" {re.sub('[^▎]', ' ', margin)}".ljust(width_of(first)), "muted")]
    room = max(width - width_of(first) - 1, _NARROWEST)
    for number, line in enumerate(_lines(block, references, room)):
        links, column = [], width_of(first)
        for text, _, link in line:
            end = column + cell_len(text)
            if link:
                links.append((link, column, end))
            column = end
        target = LineTarget(links, origin, block if kind == "item" else None)
        yield Row([*(later if number else first), *(span[:2] for span in line)], target=target)


def _lines(block: Block, references: References, room: int) -> Iterator[list[Span]]:
    kind, text = block.kind, block.text
    if kind == "code":
        for line in text.split("\n"):
            for piece in chop_cells(visible(line), room - 2) or [""]:
                yield [(f" {piece}{' ' * (room - 1 - cell_len(piece))}", "band", "")]
    elif kind == "rule":
        yield [("─" * room, "muted", "")]
    elif kind == "table":
        yield from _table_lines(block.rows, references, room)
    else:
        meaning = "muted" if block.done else ""
        if kind == "heading":
            meaning = "current" if block.level < 3 else "strong"
        spans = (span for stretch in _STRETCH.finditer(text) for span in spans_of(stretch[0], references, meaning))
        chips = (span for chip in block.chips for span in ((" → ", "muted", ""), *chip_spans(block, chip)))
        yield from wrapped(chain(spans, chips), room)


def _table_lines(rows: list[list[str]], references: References, room: int) -> Iterator[list[Span]]:
    """Columns are sized by the first rows, so that a long table shows at once. A cell that does not fit wraps."""

    def cells(row: list[str]) -> list[list[Span]]:
        return [spans_of(cell, references, "strong" if row is rows[0] else "") for cell in row]

    sample = [[width_of(span[:2] for span in cell) for cell in cells(row)] for row in rows[:50]]
    widths = [max(*column, 2) for column in zip(*sample, strict=True)]
    most = max(room, 2)
    while most > _NARROWEST and sum(min(width, most) + 3 for width in widths) - 3 > room:
        most -= 1
    widths = [min(width, most) for width in widths]
    for row in rows:
        columns = [list(wrapped(cell, width)) for cell, width in zip(cells(row), widths, strict=True)]
        for number in range(max(map(len, columns))):
            line: list[Span] = []
            for column, width in zip(columns, widths, strict=True):
                spans = column[number] if number < len(column) else []
                line += [*spans, (" " * (width - width_of(span[:2] for span in spans)), "", ""), (" │ ", "muted", "")]
            yield line[:-1]
        if row is rows[0]:
            rule = "─┼─".join("─" * width for width in widths)
            yield [(*run, "") for run in clipped([(rule, "muted")], room)]
