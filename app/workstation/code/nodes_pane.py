"""The Nodes pane."""

from msgspec.structs import replace

from pando.app.workstation.code.cursor_keys import CursorKeys
from pando.app.workstation.code.messages import NodeChosen, UsesWanted, Viewpoint
from pando.app.workstation.host_link import Loader, host_of, tell
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.code import CodeSpot, NodeRows, Problem
from pando.widgets.keys import key
from pando.widgets.node_browser import NodeBrowser


class NodesPane(NodeBrowser, CursorKeys):
    """What is open is remembered by ID, so it holds from one snapshot to the next.

    Rows that were opened only to reveal the source's cursor close again when that moves on.
    """

    BINDING_GROUP_TITLE = "Nodes"
    BINDINGS = [
        key("nodes-view", "enter", "choose", "view", "Read the source here, or open a folder", show=True),
        key("nodes-open", "l,right", "open", "open", "Open this row, or go into it"),
        key("nodes-close", "h,left", "close", "close", "Close this row, or go to its parent"),
        key("nodes-toggle", "space", "toggle_row", "toggle", "Open or close this row"),
        key("nodes-syntax", "x", "syntax", "tree", "Switch between the outline and the full tree", show=True),
        key("nodes-references", "r", "uses(False)", "references", "List the references to this symbol", show=True),
        key("nodes-callers", "c", "uses(True)", "callers", "List the calls of this symbol"),
        key("nodes-find", "slash", "screen.go_to", "find", "Go to a symbol, a file or an ID"),
        key("nodes-copy", "y", "copy", "copy ID", "Copy the node's or the document's ID"),
    ]

    def __init__(self) -> None:
        super().__init__("Nodes", id="nodes")
        self.placeholder = "The project's files will appear here."
        self.syntax = False
        self._viewpoint: Viewpoint | None = None
        self._opened: set[str] = set()
        self._revealed: set[str] = set()
        self._digest: str | None = None
        self._to_reveal: CodeSpot | None = None
        self._loader = Loader(self, self._load, self._refused)

    @property
    def spot(self) -> CodeSpot | None:
        row = self.current
        return CodeSpot(row.document_id, row.id if row.span else "") if row else None

    @property
    def pointed_at(self) -> tuple[str, CodeSpot] | None:
        if not ((row := self.current) and (spot := self.spot) and self._viewpoint):
            return None
        return row.snapshot_id or self._viewpoint.snapshot_id, spot

    def view(self, viewpoint: Viewpoint) -> None:
        if not self._viewpoint or viewpoint.snapshot_id != self._viewpoint.snapshot_id:
            self.troubles = {}
        self._viewpoint, self._digest = viewpoint, None
        self._loader.request()

    def show_problems(self, snapshot_id: str, places: list[Problem]) -> None:
        if self._viewpoint and snapshot_id == self._viewpoint.snapshot_id:
            self.troubles = {folder: [] for place in places for folder in place.folder_ids or ()}
            for place in filter(lambda place: place.document_id, places):
                self.troubles.setdefault(place.document_id, []).append(place.line)
            self.redraw()

    def reveal(self, place: CodeSpot) -> None:
        self._to_reveal = place.spot
        self._loader.request()

    async def _load(self) -> None:
        if not (viewpoint := self._viewpoint):
            return
        asked, spot, self._to_reveal = self._to_reveal, self.spot, None
        revealed = asked or spot
        result = await host_of(self).ask(
            "pane-nodes",
            NodeRows,
            snapshotId=viewpoint.snapshot_id,
            againstId=viewpoint.against_id,
            opened=sorted(self._opened if asked else self._opened | self._revealed) if self.rows else None,
            syntax=self.syntax,
            reveal=to_wire(revealed) if revealed else None,
            heldDigest=self._digest if self.rows else None,
        )
        # If the cursor was moved by hand meanwhile, it stays where it was put.
        target = result.target_id if spot == self.spot else None
        if not self.rows:
            self._opened = set(result.revealed)
        elif target:
            self._revealed = set(result.revealed) | (set() if asked else self._revealed)
        self._digest = result.digest
        self.show_rows(self.rows if result.rows is None else result.rows, target)
        if self.current and not self._to_reveal:
            row = replace(self.current, snapshot_id=self.current.snapshot_id or viewpoint.snapshot_id)
            self.post_message(NodeChosen(row, by_hand=False))

    def _refused(self, why: str) -> None:
        self.rows = []
        self.set_count(0, why)

    def moved(self) -> None:
        self._opened |= self._revealed
        if self.current:
            self.post_message(NodeChosen(self.current, by_hand=True))

    def clicked(self, column: int) -> None:
        if 0 <= column - self.indent_at(self.cursor) < 2:
            self.action_toggle_row()

    def action_choose(self) -> None:
        if self.current and self.current.kind == "directory":
            self.action_toggle_row()
        elif self.current:
            self.post_message(NodeChosen(self.current, by_hand=True, enters=True))

    def action_toggle_row(self) -> None:
        if (row := self.current) and row.open is not None:
            row.open = not row.open
            self._opened = self._opened | self._revealed | {row.id}
            self._revealed = set()
            if not row.open:
                self._opened.remove(row.id)
            self._loader.request()

    def action_open(self) -> None:
        if (row := self.current) and row.open is False:
            self.action_toggle_row()
        elif row and row.open:
            self.action_step(1)
        else:
            self.action_choose()

    def action_close(self) -> None:
        if self.current and self.current.open:
            self.action_toggle_row()
        elif parents := self.lineage()[1:]:
            self.move_cursor(parents[0])

    def action_syntax(self) -> None:
        self.syntax = not self.syntax
        self.border_subtitle = "full tree" if self.syntax else ""
        if self.current and self.current.open is False and self.current.kind == "file":
            self.action_toggle_row()
        self._loader.request()

    def action_uses(self, only_calls: bool) -> None:
        if spot := self.spot:
            self.post_message(UsesWanted(spot, only_calls))

    def action_copy(self) -> None:
        if row := self.current:
            self.app.copy_to_clipboard(row.id)
            tell(self, f"Copied {row.id}.")
