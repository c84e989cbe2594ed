"""Coloured source with a cursor that rests on words. It holds only the pages that have been in sight."""

import re
from collections.abc import Collection, Sequence

from pando.backend.model.limits import SOURCE_PAGE_LINES
from pando.widgets.styled_text import Run, marked, text_of, width_of
from pando.widgets.wrapped_list import WrappedList

_WORD = re.compile(r"[\w$]+|[^\s\w$]")
_NAME = re.compile(r"[\w$]+")


class SourceView(WrappedList):
    """`span` is the chosen node: its first line and column, then its last."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.pages: dict[int, list[list[Run]]] = {}
        self.column = 0
        self.span: Sequence[int] | None = None
        self.marks_span = False
        self.troubled_lines: Collection[int] = ()

    def missing_pages(self) -> list[int]:
        """Those of the rows in sight and of a screenful on either side."""
        top, height = self.scroll_offset.y, self.size.height
        rows = (self.cursor, top, top + height, top + 2 * height, top - height)
        pages = dict.fromkeys(max(min(row, self.count - 1), 0) // SOURCE_PAGE_LINES for row in rows)
        return [page for page in pages if page not in self.pages]

    def line_at(self, index: int) -> list[Run]:
        page, row = divmod(index, SOURCE_PAGE_LINES)
        return self.pages[page][row] if row < len(self.pages.get(page, ())) else []

    def word(self) -> tuple[int, int]:
        """The columns of the word at the cursor, or of the next, or of the last."""
        words = [match.span() for match in _WORD.finditer(text_of(self.line_at(self.cursor)))]
        return next((word for word in words if word[1] > self.column), words[-1] if words else (self.column,) * 2)

    def step_word(self, direction: int) -> None:
        start = self.word()[0]
        names = [match.start() for match in _NAME.finditer(text_of(self.line_at(self.cursor)))]
        beyond = [column for column in names[::direction] if (column - start) * direction > 0]
        if beyond:
            self.column = beyond[0]
            self.moved()

    def clicked(self, column: int) -> None:
        text = text_of(self.line_at(self.cursor))
        self.column = next((at for at in range(len(text)) if width_of([(text[: at + 1], "")]) > column), len(text))
        self.moved()

    def gutter_at(self, index: int) -> list[Run]:
        line = index + 1
        within = self.span is not None and self.span[0] <= line <= self.span[2]
        return [
            ("✗" if line in self.troubled_lines else " ", "refused"),
            (f"{line:>{max(len(str(self.count)), 3)}}", "" if index == self.cursor else "muted"),
            ("▕ " if within else "  ", "current"),
        ]

    def runs_at(self, index: int, width: int) -> list[Run]:
        runs, line = self.line_at(index), index + 1
        if self.span and self.marks_span and self.span[0] <= line <= self.span[2] and not self.has_focus:
            start = self.span[1] if line == self.span[0] else 0
            runs = marked(runs, start, self.span[3] if line == self.span[2] else len(text_of(runs)), "cursor")
        return marked(runs, *self.word(), "word") if index == self.cursor and self.has_focus else runs
