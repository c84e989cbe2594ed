"""Asking the person for a line of text, or for one of many choices."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static
from typing_extensions import TypeVar

from pando.backend.model.limits import MAX_FIND_CHARACTERS
from pando.backend.model.refusal import Refusal
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import plain, text_of, visible

T = TypeVar("T", default=Any)
Search = Callable[[str], Awaitable[tuple[list[Row[T]], str]]]

_STALE_SECONDS = 0.5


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
    """`on_change` hears the text as it is typed. Typing replaces `value`, unless that is to be `amended`."""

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
        self._advice, self._line, self._on_change = advice, Line(value), on_change
        self._line.select_on_focus = not amended

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self._line
            yield Static(plain(self._advice))

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_change:
            self._on_change(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class Line(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(visible(value), placeholder)
        self.cursor_blink = False

    def validate_value(self, value: str) -> str:
        """Pasted text may hold escapes too."""
        return visible(value)


class _Choices(RowList[T], can_focus=False):
    hears_move: Callable[[T], None] | None = None

    def moved(self) -> None:
        if self.hears_move and self.target:
            self.hears_move(self.target)

    @property
    def is_active(self) -> bool:
        return True

    def is_stop(self, index: int) -> bool:
        return self.rows[index].target is not None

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
            self.run_worker(self._catch_up())

    def on_input_submitted(self) -> None:
        # Whoever types quickly means the best match of the whole text, not of what was shown so far.
        self._chosen = True
        self.on_input_changed()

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
