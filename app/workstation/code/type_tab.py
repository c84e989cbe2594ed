"""The Type tab."""

import textwrap

from pando.app.workstation.code.list_tab import ListTab
from pando.app.workstation.code.messages import Viewpoint
from pando.app.workstation.host_link import host_of
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.code import CodeSpot
from pando.backend.model.replies.graph import TypeDescription
from pando.widgets.row_list import Row


class TypeTab(ListTab):
    """What `pando type` prints, for the name at the cursor of Source."""

    def __init__(self) -> None:
        super().__init__("type", "")
        self._place: CodeSpot | None = None

    def follow(self, viewpoint: Viewpoint | None, place: CodeSpot | None) -> None:
        if viewpoint and (viewpoint, place) != (self.viewpoint, self._place):
            self._place = place
            self.view(viewpoint)

    def on_resize(self) -> None:
        if self.viewpoint:
            self.view(self.viewpoint)

    async def load(self, viewpoint: Viewpoint) -> None:
        if not (place := self._place):
            self.say("Move to a symbol in Nodes, or to a name in Source, to read its type here.")
            return
        result = await host_of(self).ask(
            "pane-type", TypeDescription, snapshotId=viewpoint.snapshot_id, at=to_wire(place)
        )
        self.caption, width = result.symbols[0].name, max(self.size.width - 3, 30)
        rows: list[Row] = []
        for text, meaning in result.lines:
            indent = " " * (len(text) - len(text.lstrip()) + 2 * (meaning == "strong" or text.startswith(" ")))
            wrapped = textwrap.wrap(text, width, subsequent_indent=indent[: width // 2], break_on_hyphens=False)
            rows += [Row([(f" {line}", meaning)]) for line in wrapped or [""]]
        self.show_rows(rows, "")
