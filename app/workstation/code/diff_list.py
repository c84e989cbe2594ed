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
from pando.widgets.row_list import Row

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
    """Its further pages are those of the last dry run's diff."""

    @dataclass
    class Chosen(Message):
        target: CodeSpot

    async def page_at(self, offset: int) -> tuple[list[Row[CodeSpot]], int | None]:
        page = await host_of(self).ask("pane-trial", Trial, offset=offset)
        return list(diff_rows(page.rows)), page.next_offset

    def choose(self, target: CodeSpot) -> None:
        self.post_message(self.Chosen(target))
