"""Answering a question in the person's own words."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.widgets import Static

from pando.backend.model.refusal import invalid
from pando.backend.model.replies.inbox import InboxItem
from pando.widgets.inbox_rows import headline
from pando.widgets.styled_text import plain
from pando.widgets.text_dialogs import Writing


class AnswerDialog(Writing):
    """`is_sent` tells whether it closed because `post` took the text."""

    DEFAULT_CSS = "AnswerDialog { TextBox { height: 5; } Static.about { max-height: 8; } }"
    BINDINGS = [
        Binding("enter", "send", show=False, priority=True),
        Binding("ctrl+j,shift+enter", "new_line", show=False, priority=True),
    ]

    def __init__(self, item: InboxItem, post: Callable[[str], Awaitable[object]]) -> None:
        super().__init__("Answer", "enter sends · ^j adds a line · esc cancels")
        self._item, self._post = item, post
        self.is_sent = False

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (Static(plain(headline(self._item)), classes="about"), self.area, self.trouble)

    def action_new_line(self) -> None:
        self.area.insert("\n")

    async def send(self) -> bool:
        if not self.area.text.strip():
            raise invalid("The answer is empty.", "")
        await self._post(self.area.text)
        self.is_sent = True
        return True


async def ask_for_answer(node: DOMNode, item: InboxItem, post: Callable[[str], Awaitable[object]]) -> bool:
    """Whether one was given."""
    dialog = AnswerDialog(item, post)
    await node.app.push_screen_wait(dialog)
    return dialog.is_sent
