"""Asking before something that is hard to reverse."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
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
    """It is dismissed with the key of the answer, which is pressed or chosen. The cursor starts on the first."""

    def __init__(self, title: str, lines: Sequence[str], answers: Sequence[Answer], alarm: str = "") -> None:
        super().__init__(title, "enter chooses · esc cancels")
        self._lines, self._answers, self._alarm = lines, answers, alarm

    def compose(self) -> ComposeResult:
        answers = _Answers()
        answers.styles.height = len(self._answers)
        answers.add_rows([Row([(f" {key}  ", "key"), (label, "")], target=key) for key, label in self._answers])
        with self.frame:
            if self._alarm:
                yield Static(plain(f"✗ {self._alarm}"), classes="alarm")
            yield from (Static(plain(line)) for line in self._lines)
            yield answers

    def on_key(self, event: events.Key) -> None:
        if self.is_current and any(answer.key == event.character for answer in self._answers):
            event.stop()
            self.dismiss(event.character)
