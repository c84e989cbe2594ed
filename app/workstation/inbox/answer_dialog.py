"""Answering a question in the person's own words."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.widgets import Static

from pando.backend.model.refusal import invalid
from pando.backend.model.replies.inbox import InboxItem
from pando.widgets.inbox_rows import headline
from pando.widgets.styled_text import plain
from pando.widgets.text_dialogs import ShortWriting


class AnswerDialog(ShortWriting):
    DEFAULT_CSS = "AnswerDialog { TextBox { height: 5; } Static.about { max-height: 8; } }"

    def __init__(self, item: InboxItem, post: Callable[[str], Awaitable[object]]) -> None:
        super().__init__("Answer")
        self._item, self._post = item, post

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (Static(plain(headline(self._item)), classes="about"), self.area, self.trouble)

    async def send(self) -> bool:
        if not self.area.text.strip():
            raise invalid("The answer is empty.", "")
        await self._post(self.area.text)
        return True
