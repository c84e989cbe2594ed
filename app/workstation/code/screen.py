"""The Code screen, which ties its panes together."""

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import asdict
from textual.app import ComposeResult
from textual.widget import Widget

from pando.app.workstation.attachable import Attachable, hunk_at_cursor, of_place
from pando.app.workstation.code import messages
from pando.app.workstation.code.detail import Detail, Tab
from pando.app.workstation.code.find_dialogs import place_picker, text_picker
from pando.app.workstation.code.history_pane import HistoryPane
from pando.app.workstation.code.messages import ChangeWanted
from pando.app.workstation.code.nodes_pane import NodesPane
from pando.app.workstation.feed import Feed
from pando.app.workstation.hits import Hits
from pando.app.workstation.host_link import attempt, clock_of, tell
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import CODE
from pando.app.workstation.work_feed import work_of
from pando.backend.model.refusal import Json
from pando.backend.model.replies.agents import Attachment
from pando.backend.model.replies.base import Reply, to_wire
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.code import CodeSpot, Found, FoundPlaces, SearchHit, Subject
from pando.backend.model.replies.events import Connected, Event
from pando.backend.model.text import counted
from pando.widgets.cached_widget import Panes
from pando.widgets.keys import key, key_for

if TYPE_CHECKING:
    from pando.app.workstation.code.edit_actions import EditFlow


class ActivityPane(Feed):
    """The Activity pane: what agents and the person have done since the host started."""

    def __init__(self) -> None:
        super().__init__("Activity", id="activity")
        self.placeholder = self.when_empty = "Agents' calls appear here. `pando setup` adds Pando to your agent."

    def show_snapshot(self, snapshot_id: str) -> None:
        self.post_message(ChangeWanted(int(snapshot_id)))


class _Place(Reply):
    """Whoever was on the head comes back to the head, so its `snapshot` is 0."""

    snapshot: int
    pane: str
    tab: str
    node: CodeSpot | None
    source: CodeSpot | None
    change_row: int


class CodeScreen(WorkstationScreen):
    NUMBER = CODE.number
    AUTO_FOCUS = "#history"
    DEFAULT_CSS = """
    CodeScreen {
        #panes { height: 1fr; layout: horizontal; }
        #side { width: 35%; max-width: 72; height: 100%; }
        #side > .pane { width: 100%; height: 1fr; }
        #detail { width: 1fr; height: 100%; }
        &.-wide #panes.-in-nodes #nodes { height: 2fr; }
        &.-wide.-forked #side { width: 42%; }
        &.-wide #panes.-in-detail #side { width: 26%; }
        #activity { height: 6; }
        #activity:focus { height: 40%; }
        &.-narrow #panes { layout: vertical; }
        &.-narrow #side { layout: horizontal; width: 100%; max-width: 100%; height: 2fr; }
        &.-narrow #side > .pane { width: 9fr; height: 100%; }
        &.-narrow #side > #history { width: 13fr; }
        &.-narrow #detail { height: 3fr; }
        &.-narrow #panes.-in-nodes #history { width: 7fr; }
        &.-narrow #panes.-in-nodes #side, &.-narrow.-forked #panes.-in-history #side { height: 3fr; }
        &.-narrow.-forked #panes.-in-history #history { width: 18fr; }
        &.-narrow #panes.-in-detail #side { height: 1fr; }
        &.-narrow #activity:blur { height: 3; }
        &.-wide.-forked.-zoomed #panes #side, &.-wide.-zoomed #panes #side { width: 100%; max-width: 100%; }
        &.-zoomed #activity:focus { height: 1fr; }
    }
    """
    BINDING_GROUP_TITLE = "Code screen"
    BINDINGS = [
        key("back", "escape", "back", "back", "Go back: from a search, a jump, a zoom or a pane", show=True),
        key("go-to", "o", "go_to", "go to", "Go to a symbol, a file or an ID", show=True),
        key("search", "ctrl+f", "search", "search", "Search the text of every file"),
        key("next-tab", "right_square_bracket", "tab(1)", "tab", "Show the next tab", show=True),
        key("previous-tab", "left_square_bracket", "tab(-1)", "tab", "Show the previous tab"),
        key("problems", "exclamation_mark", "problems", "problems", "List the compiler's diagnostics"),
        key("edit-resume", "ctrl+e", "resume_edit", "resume", "Return to the edit that was not applied"),
        key("type", "i", "type", "type", "Show the signature, documentation and members of the chosen symbol"),
        key("zoom", "z", "zoom", "zoom", "Give this pane the whole screen, or give it back", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.history = HistoryPane(clock_of(self))
        self.nodes = NodesPane()
        self.detail = Detail()
        self.activity = ActivityPane()
        self.viewpoint: messages.Viewpoint | None = None
        self._side = Panes(self.history, self.nodes, id="side")
        self._panes = Panes(self._side, self.detail, id="panes")
        self._last_pane: Widget = self.history
        self._trail: list[Callable[[], object]] = []
        self.has_history = asyncio.Event()
        self._must_reload = False
        self._returning: _Place | None = None

    @cached_property
    def _editing(self) -> "EditFlow":
        """It and the dialogs are imported on first use, so that the first paint is early."""
        from pando.app.workstation.code.edit_actions import EditFlow

        return EditFlow(self)

    def compose_body(self) -> ComposeResult:
        yield from (self._panes, self.activity)

    def hear(self, event: Event) -> None:
        self._must_reload |= isinstance(event, Connected)
        self.history.hear(event)
        self.activity.hear(event)

    def on_work_changed(self) -> None:
        """A head is shown with the drafts that wait on it."""
        drafted, viewed = [work for work in work_of(self).forks if work.draft_count], self.viewpoint
        here = [work for work in drafted if viewed and work.head == viewed.snapshot_id and not viewed.against]
        self.history.show_drafts(drafted)
        self.nodes.drafted = self.detail.source.drafted = {each for work in here for each in work.draft_ids}
        self.nodes.redraw()
        self.detail.change.show_drafts(here)
        self.detail.on_retitled()

    def place(self) -> Json:
        if not self.viewpoint:
            return {}
        snapshot = 0 if self.viewpoint.entry.id == self.history.head else self.viewpoint.entry.id
        panes = (self._last_pane.id or "", self.detail.tab.id or "")
        return to_wire(_Place(snapshot, *panes, self.nodes.spot, self.detail.source.place, self.detail.change.cursor))

    def return_to(self, place: Json) -> None:
        self._returning = earlier = msgspec.convert(place, _Place)
        self.history.start_on = earlier.snapshot
        for tab in self.detail.tabs:
            if tab.id == earlier.tab:
                self.detail.show(tab)
        for pane in (self.nodes, self.detail.tab, self.activity):
            if pane.id == earlier.pane:
                self.bring_forward(pane)

    async def attachable(self) -> Attachable | None:
        hunk = hunk_at_cursor(self.detail.change) if self.focused is self.detail.change else None
        return hunk or await self.selected_node()

    async def selected_node(self) -> Attachable | None:
        if not (self.viewpoint and (spot := self.nodes.spot)):
            return None
        snapshot_id, wanted = self.viewpoint.snapshot_id, spot.node_id or spot.document_id
        found = (await self.host.ask("pane-find", FoundPlaces, snapshotId=snapshot_id, text=f"#{wanted}")).places
        if found and found[0].kind != "directory":
            return of_place(Attachment(**asdict(found[0]), snapshot_id=snapshot_id))
        return None

    def concerned_agent(self) -> str | None:
        return self.viewpoint.entry.author if self.viewpoint else None

    def _finish_return(self, earlier: _Place, viewpoint: messages.Viewpoint) -> None:
        if viewpoint.entry.id == (earlier.snapshot or self.history.head):
            self.detail.change.start_at = earlier.change_row
        if earlier.source:
            self.detail.source.show(viewpoint.snapshot_id, earlier.source)
        if earlier.node:
            self.nodes.reveal(earlier.node)

    def on_descendant_focus(self) -> None:
        """The pane that has the focus takes some room from the others."""
        classes = {"-in-nodes": self.focused is self.nodes, "-in-detail": self.focused is self.detail.tab}
        self._last_pane = self.focused or self._last_pane
        self._panes.update_classes(classes | {"-in-history": self.focused is self.history})

    def on_viewed(self, message: messages.Viewed) -> None:
        if message.viewpoint != self.viewpoint or self._must_reload:
            self.viewpoint, self._must_reload = message.viewpoint, False
            self.on_work_changed()
            for pane in (self.detail.change, self.nodes, self.detail.references, self.detail.problems):
                pane.view(message.viewpoint)
            self.detail.on_retitled()
            if self._returning:
                self._finish_return(self._returning, message.viewpoint)
                self._returning = None
        self.has_history.set()

    def on_change_wanted(self, message: messages.ChangeWanted) -> None:
        if message.snapshot in self.history.entries and message.snapshot:
            self.history.go_to(message.snapshot)
        self.bring_forward(self.detail.change)

    def on_node_chosen(self, message: messages.NodeChosen) -> None:
        row, source = message.row, self.detail.source
        if self.viewpoint and row.kind != "directory":
            source.show_node(row.snapshot_id or self.viewpoint.snapshot_id, row, message.by_hand)
            if message.enters:
                self.bring_forward(source)
            elif self.detail.tab is self.detail.type:
                self.detail.on_retitled()
            elif message.by_hand:
                self.detail.show(source)
        elif self.viewpoint and (place := source.place) and not message.by_hand:
            source.show(self.viewpoint.snapshot_id, place)

    def on_source_moved(self, message: messages.SourceMoved) -> None:
        self.nodes.reveal(message.place)

    def on_jump(self, message: messages.Jump) -> None:
        self._leave_trail()
        self._show_place(message.place)
        self.bring_forward(self.detail.source)

    def on_uses_wanted(self, message: messages.UsesWanted) -> None:
        self._leave_trail()
        self.detail.references.ask(message.at, message.only_calls)
        self.bring_forward(self.detail.references)

    def on_problems_found(self, message: messages.ProblemsFound) -> None:
        for pane in (self.detail.source, self.nodes):
            pane.show_problems(message.snapshot_id, message.places)

    def on_pointed(self, message: messages.Pointed) -> None:
        async def show_node_history() -> None:
            where = {"snapshotId": message.snapshot_id, "at": to_wire(message.place)}
            self._show_node_history(await self.host.ask("pane-subject", Subject, **where, wanted="node"))

        if message.action == "life":
            attempt(self, show_node_history)
        else:
            self._editing.start(message)

    def _show_node_history(self, subject: Subject, cursor_on: int | None = None) -> None:
        from pando.app.workstation.code.node_history_dialog import NodeHistoryDialog, TouchChosen
        from pando.app.workstation.code.proposals import Restore

        def closed(outcome: TouchChosen | None) -> None:
            if not outcome:
                return
            snapshot = int(outcome.touch.snapshot_id)
            reopen = partial(self._show_node_history, subject, snapshot)
            if outcome.restores:
                self._editing.preview(Restore(self, subject, outcome.touch, outcome.keeps_names), reopen)
            else:
                self.post_message(messages.Visit(snapshot, outcome.place, reopen))

        self.app.push_screen(NodeHistoryDialog(subject, self.history, cursor_on), closed)

    def on_history_grew(self, message: messages.HistoryGrew) -> None:
        # Lanes and their labels need room.
        self.set_class(len(self.history.forks) > 1, "-forked")
        for dialog in self.app.screen_stack[1:]:
            from pando.app.workstation.code.node_history_dialog import NodeHistoryDialog

            if isinstance(dialog, NodeHistoryDialog):
                dialog.reload(from_start=message.from_start)

    def on_visit(self, message: messages.Visit) -> None:
        self._leave_trail(message.reopen, self.viewpoint.entry.id if self.viewpoint else None)
        self.history.go_when_listed(message.snapshot)
        if message.place:
            self.detail.source.show(str(message.snapshot), message.place)
            self.nodes.reveal(message.place)
        self.bring_forward(self.detail.source if message.place else self.detail.change)

    def on_merge_wanted(self, message: messages.MergeWanted) -> None:
        from pando.app.workstation.code.proposals import Merge

        self._editing.preview(Merge(self, message))

    def on_applied(self, message: messages.Applied) -> None:
        snapshot, undo = message.receipt.snapshot_id, key_for(self, "history-undo", "u")
        self.history.go_when_listed(int(snapshot))
        if message.receipt.node_id:
            self.nodes.reveal(CodeSpot(message.receipt.document_id, message.receipt.node_id))
        if isinstance(message.receipt, Merged) and (count := message.receipt.conflict_count):
            advice = f"{key_for(self, 'screen-changes', '6')} lists them, to resolve."
            tell(self, f"Applied as snapshot {snapshot}, with {counted(count, 'conflict')}. {advice}", refused=True)
        else:
            tell(self, f"Applied as snapshot {snapshot}. {undo} in History undoes it.")

    def action_resume_edit(self) -> None:
        self._editing.resume()

    def _leave_trail(self, then: Callable[[], object] | None = None, snapshot: int | None = None) -> None:
        pane, tab, place = self.focused or self.history, self.detail.tab, self.detail.source.place

        def go_back() -> None:
            if snapshot:
                self.history.go_to(snapshot)
            if place and place != self.detail.source.place:
                self._show_place(place)
            self.detail.show(tab)
            self.bring_forward(pane)
            if then:
                then()

        self._trail.append(go_back)

    def _show_place(self, place: CodeSpot) -> None:
        if self.viewpoint:
            self.detail.source.show(self.viewpoint.snapshot_id, place)
            self.nodes.reveal(place)

    def bring_forward(self, pane: Widget) -> None:
        if isinstance(pane, Tab):
            self.detail.show(pane)
        self._show_panes(pane)
        self.set_focus(pane)

    def _show_panes(self, focused: Widget) -> None:
        for pane in (self._panes, *self._panes.children, *self._side.children, self.activity):
            pane.display = not self.has_class("-zoomed") or pane in focused.ancestors_with_self

    def _enter(self, pane: Widget) -> None:
        """History brings its change along, and Nodes its source."""
        if pane is self.history:
            self._trail.clear()
            self.detail.show(self.detail.change)
        elif pane is self.nodes and (row := self.nodes.current) and row.kind != "directory":
            self.detail.show(self.detail.source)
        self.bring_forward(pane)

    def action_next_pane(self, direction: int) -> None:
        panes: list[Widget] = [self.history, self.nodes, self.detail.tab, self.activity]
        position = panes.index(self.focused) if self.focused in panes else 0
        self._enter(panes[(position + direction) % len(panes)])

    def action_tab(self, direction: int) -> None:
        tabs = self.detail.tabs
        self.detail.show(tabs[(tabs.index(self.detail.tab) + direction) % len(tabs)])

    def action_problems(self) -> None:
        self._leave_trail()
        self.bring_forward(self.detail.problems)

    def action_type(self) -> None:
        """From Nodes the focus stays, so that the tab follows the cursor there."""
        self._leave_trail()
        if self.focused is self.nodes and not self.has_class("-zoomed"):
            self.detail.show(self.detail.type)
        else:
            self.bring_forward(self.detail.type)

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self._show_panes(self.focused or self.history)

    def action_back(self) -> None:
        focused = self.focused
        if isinstance(focused, Tab | HistoryPane) and focused.back():
            return
        if self._trail:
            self._trail.pop()()
        elif self.has_class("-zoomed"):
            self.action_zoom()
        else:
            self._enter(self.nodes if focused is self.detail.source else self.history)

    def action_go_to(self) -> None:
        if self.viewpoint:
            self.app.push_screen(place_picker(self.host, self.viewpoint.snapshot_id), self._go_to_picked)
        else:
            tell(self, "There is nothing to go to until the project is captured.")

    def action_search(self) -> None:
        if self.viewpoint:
            self.app.push_screen(text_picker(self.host, self.viewpoint.snapshot_id), self._go_to_hit)
        else:
            tell(self, "There is nothing to search until the project is captured.")

    def _go_to_hit(self, hits: Hits[SearchHit] | None) -> None:
        if hits:
            self.on_jump(messages.Jump(hits.current))
            self.detail.source.show_hits(hits)

    def _go_to_picked(self, place: CodeSpot | None) -> None:
        if isinstance(place, Found) and place.kind == "directory":
            self.nodes.reveal(place)
            self.bring_forward(self.nodes)
        elif place:
            self.post_message(messages.Jump(place))
