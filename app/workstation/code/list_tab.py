"""What the Change, References, Problems and Type tabs share."""

from pando.app.workstation.code.cursor_keys import CursorKeys
from pando.app.workstation.code.messages import Jump, Retitled, Viewpoint
from pando.app.workstation.code.place_list import PlaceList
from pando.app.workstation.host_link import Loader
from pando.backend.model.replies.code import CodeSpot


class ListTab(PlaceList, CursorKeys):
    """It loads only while it is the tab that shows."""

    def __init__(self, id: str, placeholder: str) -> None:
        super().__init__(id, placeholder)
        self.caption = ""
        self.viewpoint: Viewpoint | None = None
        self.loader = Loader(self, self._load, self.say)
        self._is_stale = False

    @property
    def pointed_at(self) -> tuple[str, CodeSpot] | None:
        return (self.viewpoint.snapshot_id, self.target) if self.target and self.viewpoint else None

    async def load(self, viewpoint: Viewpoint) -> None:
        raise NotImplementedError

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

    def choose(self, target: CodeSpot) -> None:
        self.post_message(Jump(target))
