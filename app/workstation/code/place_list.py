"""A list whose rows lead to places in the source, such as a diff."""

import asyncio

from pando.app.workstation.host_link import Loader, attempted, tell
from pando.backend.model.replies.code import CodeSpot
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.keys import key
from pando.widgets.row_list import RowList
from pando.widgets.styled_text import Run, width_of
from pando.widgets.wrapped_list import WrappedList


class PlaceList(WrappedList, RowList[CodeSpot], FindInList):
    """While it `has_more`, `extend` is called as the end of the list comes near."""

    BINDING_GROUP_TITLE = "Lists of changes and places"
    BINDINGS = [
        key("list-view", "enter", "choose", "view", "Read the source at this line", show=True),
        key("list-next-file", "J", "heading(1)", "next file", "Go to the next file", show=True),
        key("list-previous-file", "K", "heading(-1)", "previous file", "Go to the previous file", show=True),
        key("list-right", "l,right", "shift(1)", "more", "Read on in a line that is taller than the pane"),
        key("list-left", "h,left", "shift(-1)", "less", "Read back in a line that is taller than the pane"),
        *find_keys("list", "Find text in this list", show=True),
    ]

    def __init__(self, id: str | None, placeholder: str) -> None:
        super().__init__(id=id)
        self.placeholder = placeholder
        self._extending = asyncio.Lock()
        self._extender = Loader(self, self._extend_if_near, lambda why: tell(self, why, refused=True))

    @property
    def has_more(self) -> bool:
        return False

    async def extend(self) -> None:
        """Add the next page of rows."""

    def choose(self, target: CodeSpot) -> None:
        raise NotImplementedError

    def runs_at(self, index: int, width: int) -> list[Run]:
        row = self.rows[index]
        whole = [*row.runs, *row.aside]
        return whole if width_of(whole) > width else super().runs_at(index, width)

    async def complete(self) -> None:
        async with self._extending:
            while self.has_more:
                await self.extend()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.has_more:
            self._extender.request()

    async def _extend_if_near(self) -> None:
        async with self._extending:
            if self.has_more and self.scroll_offset.y + 3 * self.size.height > self.count:
                await self.extend()

    def action_choose(self) -> None:
        if self.target:
            self.choose(self.target)
        elif self.rows:
            tell(self, "This row is no place in the snapshot.")

    def action_heading(self, direction: int) -> None:
        rows = range(self.cursor + direction, self.count if direction > 0 else -1, direction)
        index = next((index for index in rows if self.rows[index].is_heading), self.cursor)
        self.move_cursor(index)
        self.scroll_to(y=index, animate=False, immediate=True)

    @attempted
    async def go_to_match(self, direction: int) -> None:
        await self.complete()
        if not self.seek(direction):
            tell(self, f"“{self.sought}” is not in this list.")

    @attempted
    async def action_bottom(self) -> None:
        await self.complete()
        self.move_cursor(self.count - 1, -1)
