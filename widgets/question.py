"""Asking before something that is hard to reverse."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from pando.widgets.dialogs import Dialog
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import plain


class Answer(NamedTuple):
    key: str
    label: str


class _Answers(RowList[str]):
    BINDINGS = [Binding("enter", "choose", show=False)]

    def action_choose(self) -> None:
        self.screen.dismiss(self.target)

    def clicked(self, column: int) -> None:
        self.action_choose()


class Question(Dialog[str]):
    """It is dismissed with the key of the answer, which is pressed or chosen. The cursor starts on the first.

    `detail` may be long, and scrolls.
    """

    BINDINGS = [
        Binding("pagedown", "turn_page(1)", show=False, priority=True),
        Binding("pageup", "turn_page(-1)", show=False, priority=True),
    ]

    def __init__(
        self, title: str, lines: Sequence[str], answers: Sequence[Answer], alarm: str = "", *, detail: str = ""
    ) -> None:
        super().__init__(title, f"enter chooses · {'pgup pgdn scroll · ' if detail else ''}esc cancels")
        self._lines, self._answers, self._alarm = lines, answers, alarm
        self._detail = VerticalScroll(Static(Content("\n").join(map(plain, detail.splitlines()))), can_focus=False)
        self._detail.display = bool(detail)

    def compose(self) -> ComposeResult:
        answers = _Answers()
        answers.styles.height = len(self._answers)
        answers.add_rows([Row([(f" {key}  ", "key"), (label, "")], target=key) for key, label in self._answers])
        with self.frame:
            if self._alarm:
                yield Static(plain(f"✗ {self._alarm}"), classes="alarm")
            yield from (Static(plain(line)) for line in self._lines)
            yield self._detail
            yield answers

    def action_turn_page(self, direction: int) -> None:
        self._detail.scroll_relative(y=direction * self._detail.size.height, animate=False, immediate=True)

    def on_key(self, event: events.Key) -> None:
        if self.is_current and any(answer.key == event.character for answer in self._answers):
            event.stop()
            self.dismiss(event.character)
