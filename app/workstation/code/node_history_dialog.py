"""The history of a node or a file: the snapshots that touched it, and what each did to it."""

from dataclasses import dataclass

from textual.app import ComposeResult

from pando.app.workstation.code.diff_list import DiffList, KeyedDialog
from pando.app.workstation.code.proposals import identity_of
from pando.app.workstation.host_link import Loader, clock_of, host_of
from pando.backend.model.replies.code import CodeSpot, Subject, TouchDiff, TouchPage, TouchRow
from pando.backend.model.text import counted
from pando.widgets.bars import KeyBar
from pando.widgets.diff_rows import diff_rows
from pando.widgets.history_graph import HistoryGraph, age, author_run, badges_of
from pando.widgets.item_list import ItemList
from pando.widgets.keys import key
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, set_titles, spread

_MEANINGS = {"added": "added", "deleted": "removed", "moved": "moved", "renamed": "moved"}


@dataclass(frozen=True)
class TouchChosen:
    """To restore what the touch made, or else to see it: at a `place` in the source, or as its snapshot's change."""

    touch: TouchRow
    place: CodeSpot | None = None
    restores: bool = False
    keeps_names: bool = False


class TouchList(ItemList[TouchRow]):
    """Newest first. `@` is how it stands at the head, `●` on the way there, and `○` on another branch."""

    BINDING_GROUP_TITLE = "Life of a node"
    BINDINGS = [key("life-view", "enter", "choose", "view", "Go to this snapshot in History", show=True)]

    def __init__(self, history: HistoryGraph) -> None:
        super().__init__()
        self.placeholder = "Looking through the history…"
        self._history = history
        self._on_line: set[int] = set()
        self._newest_on_line = 0

    def show(self, found: dict[int, TouchRow], cursor_on: int | None) -> None:
        entries, snapshot = self._history.entries, self._history.head or None
        self._on_line = set()
        while snapshot:
            self._on_line.add(snapshot)
            snapshot = entries[snapshot].parent
        ids = sorted(found.keys() & entries.keys(), reverse=True)
        self.items = [found[snapshot_id] for snapshot_id in ids]
        self._newest_on_line = max(self._on_line.intersection(ids), default=0)
        self.set_count(len(ids), self.placeholder)
        wanted = cursor_on or self._newest_on_line
        self.place_cursor(ids.index(wanted) if wanted in ids else 0)

    def runs_at(self, index: int, width: int) -> list[Run]:
        touch = self.items[index]
        entry, actions = self._history.entries[int(touch.snapshot_id)], touch.deeds
        is_on_line = entry.id in self._on_line
        mark = (" @ ", "head") if entry.id == self._newest_on_line else (" ● ", "") if is_on_line else (" ○ ", "muted")
        done = ", ".join(actions) if entry.parent else "captured"
        left = [mark, (f"{entry.id:>{len(self.items[0].snapshot_id)}} ", "muted")]
        left += [(f"{done:<8} ", _MEANINGS.get(actions[0], "modified")), *badges_of(entry)]
        left.append((entry.title or entry.summary, "" if is_on_line else "muted"))
        right = [("" if is_on_line else " other branch", "muted"), (" ", ""), *clipped([author_run(touch.author)], 16)]
        return spread(left, [*right, (f" {age(entry.created_at, clock_of(self)()):>3} ", "muted")], width)


class NodeHistoryDialog(KeyedDialog[TouchChosen]):
    DEFAULT_CSS = """
    NodeHistoryDialog TouchList { height: 1; max-height: 35%; }
    NodeHistoryDialog DiffList { border-top: solid $pando-line; }
    NodeHistoryDialog DiffList:focus { border-top: solid $primary; }
    """
    BINDING_GROUP_TITLE = "Life of a node"
    BINDINGS = [
        key("life-restore", "r", "restore(False)", "restore", "Restore just this, as it was here", show=True),
        key("life-restore-code", "R", "restore(True)", "keep names", "Restore it, but keep today's names", show=True),
        key("life-pane", "tab,shift+tab", "app.focus_next", "pane", "Go to the diff, or back", show=True),
    ]

    def __init__(self, subject: Subject, history: HistoryGraph, cursor_on: int | None = None) -> None:
        super().__init__(f"The life of {subject.name}")
        self._subject, self._cursor_on = subject, cursor_on
        self.touches, self.diff = TouchList(history), DiffList()
        self._found: dict[int, TouchRow] = {}
        self._offset = 0
        self._shown: TouchRow | None = None
        self._loader = Loader(self, self._load, lambda why: self.diff.show_rows([], why))
        self._diff_loader = Loader(self, self._load_diff, lambda why: self.diff.show_rows([], why))

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self.touches, self.diff, KeyBar())

    def on_mount(self) -> None:
        self._loader.request()

    def reload(self, *, from_start: bool) -> None:
        self._offset = 0 if from_start else self._offset
        self._loader.request()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._subject.node_id) or (action, parameters) != ("restore", (True,))

    async def _load(self) -> None:
        page = await host_of(self).ask("pane-life", TouchPage, of=identity_of(self._subject), offset=self._offset)
        self._offset, waiting = page.next_offset, page.waiting_count
        self._found |= {int(each.snapshot_id): each for each in page.touches}
        self.touches.styles.height = max(len(self._found), 1)
        self.touches.show(self._found, self._cursor_on)
        progress = f" · {waiting:,} still to look at" if waiting else ""
        set_titles(self.frame, subtitle=counted(len(self._found), "snapshot") + progress)
        self._loader.is_behind |= bool(waiting)
        self._diff_loader.request()

    async def _load_diff(self) -> None:
        if (touch := self.touches.current) and touch != self._shown:
            of = identity_of(self._subject)
            change = await host_of(self).ask("pane-life-change", TouchDiff, of=of, snapshotId=touch.snapshot_id)
            was = (touch.was or touch).name
            renamed = [Row([(f" {was} → {touch.name}", "strong")])] if was != touch.name else []
            self.diff.show_rows([*renamed, *diff_rows(change.rows)])
            self._shown = touch

    def on_item_list_moved(self) -> None:
        if touch := self.touches.current:
            self._cursor_on = int(touch.snapshot_id)
            self._diff_loader.request()

    def on_item_list_chosen(self) -> None:
        if touch := self.touches.current:
            self.dismiss(TouchChosen(touch))

    def on_diff_list_chosen(self, message: DiffList.Chosen) -> None:
        if self._shown:
            self.dismiss(TouchChosen(self._shown, message.target))

    def action_restore(self, keep_names: bool) -> None:
        if touch := self.touches.current:
            self.dismiss(TouchChosen(touch, restores=True, keeps_names=keep_names))
