"""The list of each fork's unapproved files."""

from collections.abc import Iterable

from pando.app.workstation.host_link import host_of, tell
from pando.backend.model.replies.work import ForkWork, WorkFile
from pando.backend.model.text import counted
from pando.widgets.item_list import ItemList
from pando.widgets.keys import key
from pando.widgets.styled_text import Run, set_titles
from pando.widgets.work_rows import Scope, WorkRow, work_rows, work_runs

_NOTHING = "Nothing differs from your checkout. Agents' edits, and what is saved in the sibling, appear here at once."


class WorkFiles(ItemList[WorkRow]):
    """The cursor stays on its file, also when that goes from one part to another."""

    BINDING_GROUP_TITLE = "Changed files"
    BINDINGS = [
        key("changes-view", "enter,l,right", "choose", "view", "Read this change"),
        key("changes-mark", "space", "mark", "mark", "Mark this file, to keep, discard or stage several"),
    ]

    def __init__(self) -> None:
        super().__init__("Unapproved", id="work")
        self.placeholder = "Looking at the forks…"
        self.marked: set[Scope] = set()
        self.wanted: Scope | None = None

    def chosen(self) -> list[WorkFile]:
        """The marked files of the fork at the cursor, or else all that its row stands for."""
        if not (row := self.current):
            return []
        marked = [file for file in row.work.files if Scope(row.scope.fork, file.part, file.path) in self.marked]
        return marked or [file for file in row.work.files if row.scope.holds(file)]

    def show(self, forks: list[ForkWork]) -> None:
        before, self.wanted = self.wanted or (self.current.scope if self.current else None), None
        self.items = list(work_rows(forks, host_of(self).fork))
        self.set_count(len(self.items), _NOTHING)
        self.set_marks(self.marked.intersection(row.scope for row in self.items))
        self.place_cursor(self._index_of(before) if before else 0)

    def _index_of(self, scope: Scope) -> int:
        scopes = [row.scope for row in self.items]
        if scope in scopes:
            return scopes.index(scope)
        own = [(index, each) for index, each in enumerate(scopes) if each.fork == scope.fork and each.path]
        next_conflicts = (index for index, each in own if each.part == scope.part == "conflicts")
        return next(next_conflicts, None) or next(
            (index for index, each in own if each.path == scope.path), self.cursor
        )

    def go_to_conflict(self, fork: str | None = None) -> None:
        rows = ((index, row.file) for index, row in enumerate(self.items) if fork in (None, row.scope.fork))
        conflicts = [index for index, file in rows if file and file.conflict_count]
        if conflicts and self.cursor not in conflicts:
            self.place_cursor(conflicts[0])

    def set_marks(self, scopes: Iterable[Scope]) -> None:
        self.marked = set(scopes)
        set_titles(self, subtitle=f"{counted(len(self.marked), 'file')} marked" if self.marked else "")
        self.redraw()

    def runs_at(self, index: int, width: int) -> list[Run]:
        return work_runs(self.items[index], width, self.marked)

    def meaning_at(self, index: int) -> str:
        return "" if self.items[index].scope.part else "band"

    def action_mark(self) -> None:
        if (row := self.current) and row.file:
            self.set_marks(self.marked ^ {row.scope})
            self.action_step(1)
        else:
            tell(self, "Move to a file to mark it. On a heading the keys act on all that is under it.")
