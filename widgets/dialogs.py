"""Asking the person for a line of text, or for one of many choices."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static
from textual.worker import WorkerCancelled
from typing_extensions import TypeVar

from pando.backend.model.limits import MAX_FIND_CHARACTERS
from pando.backend.model.refusal import Refusal
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import plain, text_of, visible
from pando.widgets.type_ahead import run_in_turn

T = TypeVar("T", default=Any)
Search = Callable[[str], Awaitable[tuple[list[Row[T]], str]]]

_STALE_SECONDS = 0.5
_LINES_SHOWN = 10
# What stands for a line end and a tab in a field of one line.
_MARKS = {"\n": "␊", "\t": "␉"}


class Dialog(ModalScreen[T]):
    """Esc dismisses it with None."""

    BINDINGS = [Binding("escape", "dismiss", show=False)]

    def __init__(self, title: str, hint: str) -> None:
        super().__init__()
        self.frame = Vertical(classes="pane")
        self.frame.border_title, self.frame.border_subtitle = plain(title), plain(hint)

    def on_click(self) -> None:
        if self.app.mouse_over is self:
            self.dismiss()


class Prompt(Dialog[str]):
    """`on_change` hears the text as it is typed. Typing replaces `value`, unless that is to be `amended`.

    A text of several lines, pasted or made with Ctrl+J, keeps them all and is shown in full under the field.
    """

    BINDINGS = [Binding("ctrl+j,shift+enter", "new_line", show=False)]

    def __init__(
        self,
        title: str,
        advice: str,
        value: str = "",
        on_change: Callable[[str], None] | None = None,
        *,
        amended: bool = False,
    ) -> None:
        super().__init__(title, "enter accepts · esc cancels")
        self._advice, self._line, self._on_change = advice, _Lines(value), on_change
        self._line.select_on_focus = not amended
        self._in_full = Static(classes="about")
        self._in_full.display = False

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._line, self._in_full, Static(plain(self._advice)))

    def action_new_line(self) -> None:
        self._line.replace(_MARKS["\n"], *self._line.selection)

    def on_input_changed(self) -> None:
        lines = self._line.typed.split("\n")
        self._in_full.display = len(lines) > 1
        if len(lines) > 1:
            more = [f"… {len(lines)} lines in all"] if len(lines) > _LINES_SHOWN else []
            self._in_full.update(Content("\n").join(map(plain, lines[:_LINES_SHOWN] + more)))
        if self._on_change:
            self._on_change(self._line.typed)

    def on_input_submitted(self) -> None:
        self.dismiss(self._line.typed)


class Line(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(self.validate_value(value), placeholder)
        self.cursor_blink = False

    def validate_value(self, value: str) -> str:
        """Pasted text may hold escapes too."""
        return visible(value)

    def joined(self, lines: list[str]) -> str:
        return " ".join(lines)

    def on_paste(self, event: events.Paste) -> None:
        """Textual would take only the first line."""
        event.prevent_default()
        event.stop()
        lines = re.split(r"\r\n|\r|\n", event.text.rstrip("\r\n"))
        self.replace(self.validate_value(self.joined(lines)), *self.selection)


class _Lines(Line):
    def validate_value(self, value: str) -> str:
        return visible(value.translate(str.maketrans(_MARKS)))

    def joined(self, lines: list[str]) -> str:
        return "\n".join(lines)

    @property
    def typed(self) -> str:
        return self.value.translate({ord(mark): character for character, mark in _MARKS.items()})


class _Choices(RowList[T], can_focus=False):
    ONLY_TARGETS = True
    hears_move: Callable[[T], None] | None = None

    def moved(self) -> None:
        if self.hears_move and self.target:
            self.hears_move(self.target)

    @property
    def is_active(self) -> bool:
        return True

    def clicked(self, column: int) -> None:
        self.screen.dismiss(self.target)


class Picker(Dialog[T]):
    """`search` gives the rows for what is typed, and a remark. It is dismissed with the chosen row's target.

    The cursor begins on the row whose target is `start`, and `on_move` hears of each other that it comes to.
    """

    BINDINGS = [
        Binding("down,ctrl+n", "step(1)", show=False),
        Binding("up,ctrl+p", "step(-1)", show=False),
        Binding("pagedown", "step(10)", show=False),
        Binding("pageup", "step(-10)", show=False),
    ]

    def __init__(
        self,
        title: str,
        placeholder: str,
        search: Search[T],
        *,
        about: str = "",
        start: T | None = None,
        on_move: Callable[[T], None] | None = None,
    ) -> None:
        super().__init__(title, "↑↓ move · enter chooses · esc closes")
        self._search, self._about, self._start = search, about, start
        self._line = Line(placeholder=placeholder)
        self._remark = Static()
        self._shown_for: str | None = None
        self._searching = self._chosen = False
        self.choices = _Choices[T]()
        self.choices.hears_move = on_move

    def compose(self) -> ComposeResult:
        with self.frame:
            if self._about:
                yield Static(plain(self._about), classes="about")
            yield from (self._line, self.choices, self._remark)

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        if not self._searching:
            self._searching = True
            self._searcher = self.run_worker(self._catch_up())

    def on_input_submitted(self) -> None:
        # Whoever types quickly means the best match of the whole text, not of what was shown so far.
        self._chosen = True
        self.on_input_changed()
        run_in_turn(self, self._searched())

    async def _searched(self) -> None:
        with contextlib.suppress(WorkerCancelled):
            await self._searcher.wait()

    def action_step(self, rows: int) -> None:
        self.choices.action_step(rows)

    async def _catch_up(self) -> None:
        while (text := self._line.value[:MAX_FIND_CHARACTERS]) != self._shown_for:
            # The rows for an earlier text would pass for the answer.
            slow = asyncio.get_running_loop().call_later(_STALE_SECONDS, self.choices.show_rows, [], "Searching…")
            try:
                rows, remark = await self._search(text)
            except Refusal as refusal:
                rows, remark = [], refusal.explanation
            finally:
                slow.cancel()
            self._shown_for, self.choices.sought = text, text.strip()
            self.choices.show_rows(rows, "Nothing matches.")
            if text:
                self.choices.moved()
            elif self._start in (targets := [row.target for row in rows]) and self._start:
                self.choices.place_cursor(targets.index(self._start))
            self._remark.display = bool(remark)
            self._remark.update(plain(remark))
        chosen, self._searching, self._chosen = self._chosen, False, False
        if chosen and self.choices.target and self.is_current:
            self.dismiss(self.choices.target)


def among(rows: list[Row[T]]) -> Search[T]:
    """A search for the rows that hold every word typed."""

    async def search(text: str) -> tuple[list[Row[T]], str]:
        words = text.lower().split()
        found = [row for row in rows if all(word in text_of([*row.runs, *row.aside]).lower() for word in words)]
        return [row for row in found if row.target or not words], ""

    return search
