"""What the Change, References and Problems tabs share."""

from pando.app.workstation.code.messages import Jump, Retitled, Viewpoint
from pando.app.workstation.host_link import Loader, attempt, tell
from pando.widgets.keys import key
from pando.widgets.row_list import RowList
from pando.widgets.seeking import Seeking


class ListTab(RowList, Seeking):
    """It loads only while it is the tab that shows."""

    BINDING_GROUP_TITLE = "Change, References and Problems"
    BINDINGS = [
        key("list-view", "enter", "choose", "view", "Read the source at this line", show=True),
        key("list-next-file", "J", "heading(1)", "next file", "Go to the next file", show=True),
        key("list-previous-file", "K", "heading(-1)", "previous file", "Go to the previous file", show=True),
        key("list-right", "l,right", "shift(1)", "right", "Scroll right"),
        key("list-left", "h,left", "shift(-1)", "left", "Scroll left"),
        key("list-find", "slash", "find", "find", "Find text in this list", show=True),
        key("list-next-match", "n", "seek(1)", "next", "Go to the next match"),
        key("list-previous-match", "N", "seek(-1)", "previous", "Go to the previous match"),
    ]

    def __init__(self, id: str, placeholder: str) -> None:
        super().__init__(id=id)
        self.placeholder = placeholder
        self.caption = ""
        self.viewpoint: Viewpoint | None = None
        self.loader = Loader(self, self._load, self.say)
        self._is_stale = False

    async def load(self, viewpoint: Viewpoint) -> None:
        raise NotImplementedError

    async def complete(self) -> None:
        """Load whatever was left for later."""

    def view(self, viewpoint: Viewpoint) -> None:
        self.viewpoint, self._is_stale = viewpoint, True
        self.catch_up()

    def catch_up(self) -> None:
        if self._is_stale and self.display:
            self._is_stale = False
            self.loader.request()

    async def _load(self) -> None:
        if self.viewpoint:
            await self.load(self.viewpoint)
            self.post_message(Retitled())

    def say(self, text: str) -> None:
        self.caption = ""
        self.show_rows([], text)
        self.post_message(Retitled())

    def back(self) -> bool:
        was_seeking, self.sought = bool(self.sought), ""
        self.redraw()
        return was_seeking

    def action_choose(self) -> None:
        if self.target:
            self.post_message(Jump(self.target))
        elif self.rows:
            tell(self, "This row is no place in the snapshot.")

    def action_heading(self, direction: int) -> None:
        rows = range(self.cursor + direction, self.count if direction > 0 else -1, direction)
        index = next((index for index in rows if self.rows[index].is_heading), self.cursor)
        self.move_cursor(index)
        self.scroll_to(y=index, animate=False, immediate=True)

    def go_to_match(self, direction: int) -> None:
        async def seek() -> None:
            await self.complete()
            if not self.seek(direction):
                tell(self, f"“{self.sought}” is not in this list.")

        attempt(self, seek)

    def action_bottom(self) -> None:
        async def go() -> None:
            await self.complete()
            self.move_cursor(self.count - 1, -1)

        attempt(self, go)
