"""The field under a conversation."""

from dataclasses import replace

from textual.binding import Binding

from pando.backend.model.replies.started import BUSY_STATES, StartedAgent
from pando.widgets.keys import key, key_for
from pando.widgets.styled_text import plain, set_titles
from pando.widgets.text_dialogs import TextBox


class PromptBox(TextBox):
    """Each agent has its own unsent text."""

    DEFAULT_CSS = """
    PromptBox, PromptBox:focus {
        height: auto; max-height: 8; padding: 0 1; background: $background; scrollbar-size-vertical: 1;
    }
    """
    BINDING_GROUP_TITLE = "Writing to an agent"
    BINDINGS = [
        replace(
            key("prompt-send", "enter", "screen.send", "send", "Send what is written here", show=True), priority=True
        ),
        key("prompt-new-line", "ctrl+j,shift+enter", "new_line", "new line", "Add a line", show=True),
        # As in the agents' own clients. Elsewhere it quits, which here would cost the text.
        Binding("ctrl+c", "screen.interrupt", "interrupt"),
        Binding("pageup", "screen.turn_page(-1)", show=False),
        Binding("pagedown", "screen.turn_page(1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.compact = False
        self.id = "prompt"
        self.add_class("pane")
        self._agent: StartedAgent | None = None
        self._unsent: dict[str, str] = {}

    def show(self, agent: StartedAgent) -> None:
        earlier, self._agent = self._agent, agent
        if earlier and earlier.name != agent.name:
            self._unsent[earlier.name] = self.text
            self._put(self._unsent.pop(agent.name, ""))
        self._advise()

    def forget(self, name: str, sent: str) -> None:
        """What was typed while that was on its way stays."""
        if self._agent and self._agent.name == name:
            self._put(self.text.removeprefix(sent))
        else:
            self._unsent[name] = self._unsent.get(name, "").removeprefix(sent)

    def _put(self, text: str) -> None:
        if text != self.text:
            self.load_text(text)
            self.move_cursor(self.document.end)

    def on_focus(self) -> None:
        self.call_next(self._advise)

    def on_blur(self) -> None:
        self.call_next(self._advise)

    def _advise(self) -> None:
        if not (agent := self._agent):
            return
        if agent.state in BUSY_STATES:
            pressed = "^c" if self.has_focus else key_for(self, "agents-interrupt", "x")
            advice = f"It reads this when its turn ends · {pressed} interrupts"
        else:
            advice = "" if agent.state == "idle" else "This starts it again"
        set_titles(self, subtitle=advice)
        invitation = "Write" if self.has_focus else f"{key_for(self, 'agents-write', 'i')} writes"
        if (placeholder := plain(f"{invitation} to {agent.name}")) != self.placeholder:
            self.placeholder = placeholder

    def action_new_line(self) -> None:
        self.insert("\n")
