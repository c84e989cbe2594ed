"""A list whose rows lead to places in the source, such as a diff."""

import asyncio

from pando.app.workstation.host_link import Loader, attempted, tell
from pando.backend.model.replies.code import CodeSpot
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import Run, width_of
from pando.widgets.wrapped_list import WrappedList


class PlaceList(WrappedList, RowList[CodeSpot], FindInList):
    """While it has a `next_offset`, the page there is added as the end of the list comes near."""

    BINDING_GROUP_TITLE = "Lists of changes and places"
    BINDINGS = [
        key("list-view", "enter", "choose", "view", "Read the source at this line", show=True),
        key("list-next-file", "J", "heading(1)", "next file", "Go to the next file", show=True),
        key("list-previous-file", "K", "heading(-1)", "previous file", "Go to the previous file", show=True),
        key("list-right", "l,right", "shift(1)", "more", "Read on in a line that is taller than the pane"),
        key("list-left", "h,left", "shift(-1)", "less", "Read back in a line that is taller than the pane"),
        *find_keys("list", "Find text in this list", show=True),
    ]

    def __init__(self, title: str | None = None, *, id: str | None = None, placeholder: str = "") -> None:
        super().__init__(title, id=id)
        self.placeholder = placeholder
        self.next_offset: int | None = None
        self._extending = asyncio.Lock()
        self._extender = Loader(self, self._extend_if_near, lambda why: tell(self, why, refused=True))

    async def page_at(self, offset: int) -> tuple[list[Row[CodeSpot]], int | None]:
        """Its rows, and the offset of the next page if there is one."""
        raise NotImplementedError

    async def _extend(self, offset: int) -> None:
        rows, (more, next_offset) = self.rows, await self.page_at(offset)
        if rows is self.rows:
            self.next_offset = next_offset
            self.add_rows(more)

    def choose(self, target: CodeSpot) -> None:
        raise NotImplementedError

    def runs_at(self, index: int, width: int) -> list[Run]:
        row = self.rows[index]
        whole = [*row.runs, *row.aside]
        return whole if width_of(whole) > width else super().runs_at(index, width)

    async def complete(self) -> None:
        async with self._extending:
            while self.next_offset:
                await self._extend(self.next_offset)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.next_offset:
            self._extender.request()

    async def _extend_if_near(self) -> None:
        async with self._extending:
            if self.next_offset and self.scroll_offset.y + 3 * self.size.height > self.count:
                await self._extend(self.next_offset)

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
