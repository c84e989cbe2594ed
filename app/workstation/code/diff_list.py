"""What the preview of an edit and the history of a node share: a large dialog with a key bar, and a diff in it."""

from dataclasses import dataclass
from typing import TypeVar

from textual.message import Message

from pando.app.workstation.code.place_list import PlaceList
from pando.app.workstation.host_link import host_of
from pando.backend.model.replies.code import CodeSpot, Trial
from pando.widgets.dialogs import Dialog
from pando.widgets.diff_rows import diff_rows
from pando.widgets.keys import key

T = TypeVar("T")


class KeyedDialog(Dialog[T], inherit_bindings=False):
    BINDING_GROUP_TITLE = "Preview, life and forks"
    BINDINGS = [
        key("dialog-close", "escape,q", "close", "close", "Close it, and change nothing", show=True),
        key("dialog-help", "question_mark", "app.help", "help", "List the keys that apply here", show=True),
    ]

    def __init__(self, title: str) -> None:
        super().__init__(title, "")

    def action_close(self) -> None:
        if not (isinstance(self.focused, DiffList) and self.focused.back()):
            self.dismiss()


class DiffList(PlaceList):
    """`next_offset` is where the last dry run's diff goes on."""

    @dataclass
    class Chosen(Message):
        target: CodeSpot

    next_offset: int | None = None

    @property
    def has_more(self) -> bool:
        return self.next_offset is not None

    async def extend(self) -> None:
        rows, page = self.rows, await host_of(self).ask("pane-trial", Trial, offset=self.next_offset)
        if rows is self.rows:
            self.next_offset = page.next_offset
            self.add_rows(list(diff_rows(page.rows)))

    def choose(self, target: CodeSpot) -> None:
        self.post_message(self.Chosen(target))
