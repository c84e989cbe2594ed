"""Asking for a command to run."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from pando.backend.model.replies.jobs import TypedCommand
from pando.widgets.dialogs import Prompt
from pando.widgets.styled_text import plain


class CommandPrompt(Prompt):
    """Up and Down go through the `earlier` commands that hold what was typed. `terminal` is the person's choice."""

    BINDINGS = [
        Binding("up,ctrl+p,ctrl+r", "recall(1)", show=False),
        Binding("down,ctrl+n", "recall(-1)", show=False),
        Binding("tab", "switch_terminal", show=False),
    ]

    def __init__(self, title: str, advice: str, earlier: Sequence[TypedCommand]) -> None:
        super().__init__(title, advice)
        self.frame.border_subtitle = plain("↑↓ history · enter runs · esc cancels")
        self.terminal = True
        self._earlier = earlier
        self._choices = [TypedCommand("", True)]
        self._position = 0
        self._mode = Static(self._mode_text())

    def on_mount(self) -> None:
        self.frame.mount(self._mode)

    def action_recall(self, direction: int) -> None:
        typed = self._line.typed
        if not self._position or typed != self._choices[self._position].command:
            matching = (each for each in self._earlier if typed in each.command and each.command != typed)
            self._choices, self._position = [TypedCommand(typed, self.terminal), *matching], 0
        self._position = min(max(self._position + direction, 0), len(self._choices) - 1)
        chosen = self._choices[self._position]
        self._line.value, self.terminal = chosen.command, chosen.terminal
        self._line.action_end()
        self._mode.update(self._mode_text())

    def action_switch_terminal(self) -> None:
        self.terminal = not self.terminal
        self._mode.update(self._mode_text())

    def _mode_text(self) -> Content:
        if self.terminal:
            return plain("In a terminal, so it can ask and watch. Tab runs it without one.")
        return plain("Without a terminal or input, as in CI. Tab gives it one.")
