"""The Changes screen, which ties its two panes together."""

from collections.abc import Awaitable, Callable

import msgspec
from textual.app import ComposeResult
from textual.widget import Widget

from pando.app.workstation.attachable import Attachable, hunk_at_cursor
from pando.app.workstation.changes.diff_pane import WorkDiff
from pando.app.workstation.changes.files_pane import WorkFiles
from pando.app.workstation.changes.work_actions import WorkActions
from pando.app.workstation.host_link import Loader, attempted, tell
from pando.app.workstation.inbox.jumps import screen_for
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import CHANGES
from pando.app.workstation.work_feed import work_of
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.events import Connected, Event
from pando.backend.model.replies.inbox import InboxItem
from pando.backend.model.replies.work import ConflictSide, ForkWork, WorkFile
from pando.widgets.cached_widget import Panes
from pando.widgets.keys import key
from pando.widgets.work_rows import Scope, WorkRow


class ChangesScreen(WorkstationScreen):
    """It opens on the first conflict. One that comes while it is open does not move the cursor under a key."""

    NUMBER = CHANGES.number
    AUTO_FOCUS = "#work"
    DEFAULT_CSS = """
    ChangesScreen {
        #panes { height: 1fr; layout: horizontal; }
        #work { width: 32%; max-width: 60; height: 100%; }
        #work-diff { width: 1fr; height: 100%; }
        &.-narrow #panes { layout: vertical; }
        &.-narrow #work { width: 100%; max-width: 100%; height: 5; }
        &.-narrow #work:focus { height: 40%; }
        &.-narrow.-resolving #work:focus { height: 6; }
        &.-narrow #work-diff { height: 1fr; }
        &.-zoomed #panes #work.pane:focus { width: 100%; max-width: 100%; height: 100%; }
    }
    """
    BINDING_GROUP_TITLE = "Changes screen"
    BINDINGS = [
        key("conflict-ours", "o", "resolve('ours')", "ours", "Take our side in this conflict", show=True),
        key("conflict-theirs", "t", "resolve('theirs')", "theirs", "Take their side in this conflict", show=True),
        key("conflict-both", "b", "resolve('both')", "both", "Take both sides in this conflict, ours first", show=True),
        key("conflict-all-ours", "O", "resolve('ours', True)", "all ours", "Take our side all through this file"),
        key(
            "conflict-all-theirs", "T", "resolve('theirs', True)", "all theirs", "Take their side all through this file"
        ),
        key("changes-edit", "e,E", "edit", "edit", "Edit this file in $EDITOR, as a draft", show=True),
        key(
            "changes-keep", "s", "keep", "keep", "Keep this draft, or all under this heading, as a snapshot", show=True
        ),
        key(
            "changes-stage", "c", "stage", "stage", "Stage this file, or all under this heading, for review", show=True
        ),
        key("changes-discard", "d", "discard", "discard", "Discard this change. It asks first", show=True),
        key("changes-undo", "u", "undo", "undo", "Undo the last discard, edit or choice of a side", show=True),
        key("changes-next", "right_square_bracket", "hunk(1)", "next", "Go to the next conflict or hunk", show=True),
        key("changes-previous", "left_square_bracket", "hunk(-1)", "previous", "Go to the previous conflict or hunk"),
        key("changes-back", "escape", "back", "back", "Go back: from a search, a zoom, the diff or the marks"),
        key("changes-zoom", "z", "zoom", "zoom", "Give this pane the whole screen, or give it back", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.files, self.diff = WorkFiles(), WorkDiff()
        self._actions = WorkActions(self)
        self._loader = Loader(self, self._load, lambda why: self.files.set_count(self.files.count, why))
        self._is_arriving = True

    def compose_body(self) -> ComposeResult:
        yield Panes(self.files, self.diff, id="panes")

    def place(self) -> Json:
        return {"scope": list(row.scope)} if (row := self.files.current) else {}

    def return_to(self, place: Json) -> None:
        self.files.wanted = msgspec.convert(place.get("scope"), Scope)

    def shows(self, item: InboxItem) -> bool:
        return screen_for(item) is CHANGES

    async def show_item(self, item: InboxItem, origin: str) -> None:
        await self._loaded()
        self.files.go_to_conflict(item.fork)
        self.diff.view(self.files.current)

    async def attachable(self) -> Attachable | None:
        await self._loaded()
        return hunk_at_cursor(self.diff)

    def concerned_agent(self) -> str | None:
        return self.files.current.work.agent if self.files.current else None

    def hear(self, event: Event) -> None:
        if isinstance(event, Connected) and self._is_open:
            self._loader.request()

    @property
    def _is_open(self) -> bool:
        return self.app.current_mode == str(self.NUMBER)

    def on_screen_resume(self) -> None:
        if self._is_arriving:
            work_of(self).with_files = True
            self._loader.request()

    def on_screen_suspend(self) -> None:
        if not self._is_open:
            self._is_arriving, work_of(self).with_files = True, False

    def on_work_changed(self) -> None:
        if work_of(self).has_files and not self._is_arriving:
            self._draw()

    async def _load(self) -> None:
        work_of(self).with_files = self._is_open
        await work_of(self).refresh()
        if work_of(self).has_files:
            self._draw()
            self._is_arriving = not self._is_open

    def _draw(self) -> None:
        forks = work_of(self).forks
        self.files.show(forks)
        if self._is_arriving:
            self.files.go_to_conflict()
        self.diff.view(self.files.current)
        self.set_class(any(work.conflict_count for work in forks), "-resolving")
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "resolve" or self.has_class("-resolving") or self._is_arriving

    def on_item_list_moved(self) -> None:
        self.diff.view(self.files.current)

    def on_item_list_chosen(self) -> None:
        self.bring_forward(self.diff)

    def bring_forward(self, pane: Widget) -> None:
        for each in (self.files, self.diff):
            each.display = each is pane or not self.has_class("-zoomed")
        self.set_focus(pane)

    def action_next_pane(self, direction: int) -> None:
        self.bring_forward(self.diff if self.focused is self.files else self.files)

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.bring_forward(self.focused or self.files)

    def action_back(self) -> None:
        if self.focused is self.diff and self.diff.back():
            return
        if self.has_class("-zoomed"):
            self.action_zoom()
        elif self.focused is self.diff:
            self.bring_forward(self.files)
        else:
            self.files.set_marks(())

    @attempted
    async def _act(self, act: Callable[[WorkRow], Awaitable[object]]) -> None:
        """A key that is typed ahead waits for what it acts on, and the next key for what it did."""
        await self._loaded()
        if not (row := self.files.current):
            raise Refusal("not-found", "Nothing differs from your checkout.", "")
        try:
            await act(row)
        finally:
            self._loader.request()

    async def _loaded(self) -> None:
        if self._is_arriving:
            self._loader.request()
        await self._loader.finished()
        self.diff.view(self.files.current)
        await self.diff.loader.finished()

    def _act_on_chosen(self, act: Callable[[ForkWork, list[WorkFile]], Awaitable[object]]) -> None:
        self._act(lambda row: act(row.work, self.files.chosen()))

    def action_keep(self) -> None:
        self._act_on_chosen(self._actions.keep)

    def action_discard(self) -> None:
        self._act_on_chosen(self._actions.discard)

    def action_stage(self) -> None:
        self._act_on_chosen(self._actions.stage)

    @attempted
    async def action_undo(self) -> None:
        undone = await self._actions.undo()
        await work_of(self).refresh()
        self.files.wanted = undone
        self._draw()

    def action_resolve(self, side: ConflictSide, whole_file: bool = False) -> None:
        async def resolve(row: WorkRow) -> None:
            marked, spot = self.diff.marked, self.diff.spot
            if not (marked and spot):
                raise Refusal("not-found", "Move to a conflict first.", "")
            await self._actions.resolve(
                row.scope.fork, spot.path, marked.digest, side, None if whole_file else spot.line
            )

        self._act(resolve)

    def action_edit(self) -> None:
        async def edit(row: WorkRow) -> None:
            if not (spot := self.diff.spot):
                raise Refusal("not-found", "Move to a file first.", "")
            await self._actions.edit(row.scope.fork, spot.path, spot.line, was_marked=bool(self.diff.marked))

        self._act(edit)

    @attempted
    async def action_hunk(self, direction: int) -> None:
        """Past the last of a file it goes on with the next file."""
        await self._loaded()
        await self.diff.complete()
        if self.diff.go_to_hunk(direction):
            return
        rows, here = self.files.items, self.files.cursor
        beyond = range(here + direction, len(rows) if direction > 0 else -1, direction)
        index = next((index for index in beyond if rows[index].file), None)
        if index is None or not rows[here].file:
            tell(self, f"This is the {'last' if direction > 0 else 'first'} one.")
        else:
            self.files.move_cursor(index)
