"""A list with one row for each of some things, such as jobs or reviews."""

from typing import Generic, TypeVar

from textual.message import Message

from pando.widgets.line_list import LineList

Item = TypeVar("Item")


class ItemList(LineList, Generic[Item]):
    """It tells its screen when the person moves to an item, or chooses one."""

    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    def __init__(self, title: str | None = None, *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.items: list[Item] = []

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def moved(self) -> None:
        self.post_message(self.Moved())

    def action_choose(self) -> None:
        self.post_message(self.Chosen())
