"""The diff of what the cursor is on in the Changes screen, or the conflicts of a marked file."""

from collections.abc import Iterator
from dataclasses import replace

from pando.app.workstation.code.place_list import PlaceList
from pando.app.workstation.host_link import Loader, host_of
from pando.backend.model.replies.code import CodeSpot
from pando.backend.model.replies.diffs import ChangeRows, FileRow, HunkRow, LineRow
from pando.backend.model.replies.work import MarkedFile
from pando.widgets.diff_rows import diff_rows
from pando.widgets.keys import key_for
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, plain, set_titles
from pando.widgets.work_rows import Scope, WorkRow, conflict_rows

_TITLES = {
    None: "All of it, against the checkout",
    "conflicts": "Conflicts",
    "drafts": "Drafts, against the head",
    "kept": "Kept, against the checkout",
}


class WorkSpot(CodeSpot, kw_only=True):
    """A line of a file as the fork's folder has it. In a conflict, that of its first marker."""

    path: str
    begins_hunk: bool = False


class WorkDiff(PlaceList):
    """When the same thing is loaded again the cursor stays. `marked` is there while it shows one file's conflicts."""

    RESTING = "resting"

    def __init__(self) -> None:
        super().__init__("Diff", id="work-diff")
        self.loader = Loader(self, self._load, self._say)
        self.marked: MarkedFile | None = None
        self.shown: Scope | None = None
        self._wanted: WorkRow | None = None

    @property
    def spot(self) -> WorkSpot | None:
        return self.target if isinstance(self.target, WorkSpot) else None

    def view(self, row: WorkRow | None) -> None:
        earlier, self._wanted = self._wanted, row
        if not (row and earlier and (row.scope, row.work.stamp) == (earlier.scope, earlier.work.stamp)):
            self.loader.request()

    def _say(self, text: str) -> None:
        self.marked = self.shown = self.next_offset = None
        self.show_rows([], text)

    async def _load(self) -> None:
        row = self._wanted
        if not row or row.work.trouble:
            self._say(row.work.trouble if row else "")
            return
        scope, marked, next_offset = row.scope, None, None
        if scope.part == "conflicts" and scope.path:
            marked = await host_of(self).on(scope.fork).ask("pane-marked", MarkedFile, path=scope.path)
            rows = list(self._conflict_rows(scope.path, marked))
        else:
            rows, next_offset = await self._page(scope, 0)
            while next_offset and scope == self.shown and len(rows) < self.count:
                more, next_offset = await self._page(scope, next_offset)
                rows += more
        set_titles(self, title=plain(scope.path if marked else _TITLES[scope.part]))
        self.marked, self.next_offset = marked, next_offset
        if scope != self.shown:
            self.shown = scope
            self.show_rows(rows, "Nothing differs.")
        elif marked:
            self._show_next_conflict(rows)
        else:
            self.replace_rows(rows, "Nothing differs.")

    def _show_next_conflict(self, rows: list[Row[CodeSpot]]) -> None:
        """The one that follows a resolved conflict takes its number."""
        number = sum(row.is_heading for row in self.rows[: self.cursor + 1])
        self.replace_rows(rows, "")
        headings = [index for index, row in enumerate(rows) if row.is_heading]
        self._bring_to_top(headings[min(number, len(headings)) - 1] if headings else 0)

    async def _page(self, scope: Scope, offset: int) -> tuple[list[Row[CodeSpot]], int | None]:
        host, paths = host_of(self).on(scope.fork), [scope.path] if scope.path else None
        page = await host.ask("pane-work-diff", ChangeRows, part=scope.part, paths=paths, offset=offset)
        return list(_placed_rows(page)), page.next_offset

    async def page_at(self, offset: int) -> tuple[list[Row[CodeSpot]], int | None]:
        assert self.shown
        return await self._page(self.shown, offset)

    def _conflict_rows(self, path: str, marked: MarkedFile) -> Iterator[Row[CodeSpot]]:
        keys = key_for(self, "conflict-ours", "o"), key_for(self, "conflict-theirs", "t")
        for number, conflict in enumerate(marked.conflicts, 1):
            for row in conflict_rows(conflict, number, marked.conflict_count, keys):
                yield replace(row, target=WorkSpot("", line=conflict.line, path=path, begins_hunk=row.is_heading))
        if not marked.conflicts:
            edit = key_for(self, "changes-edit", "e")
            text = (
                f" The markers from line {marked.first_line} on do not show two sides. {edit} opens the editor there."
            )
            yield Row([(text, "warning")], target=WorkSpot("", line=marked.first_line, path=path))
        elif more := marked.conflict_count - len(marked.conflicts):
            yield Row([(f" {more:,} more will show as these are resolved.", "muted")])

    def gutter_at(self, index: int) -> list[Run]:
        """A mark tells the conflict that the keys act on, also while the focus is in the list."""
        row = self.rows[index]
        if not (self.marked and row.is_heading and row.target):
            return super().gutter_at(index)
        return [(" ▶" if self.spot and self.spot.line == row.target.line else "  ", "key")]

    def choose(self, target: CodeSpot) -> None:
        self.call_next(self.run_action, "screen.edit")

    def go_to_hunk(self, direction: int) -> bool:
        indexes = range(self.cursor + direction, self.count if direction > 0 else -1, direction)
        targets = ((index, self.rows[index].target) for index in indexes)
        index = next((index for index, target in targets if isinstance(target, WorkSpot) and target.begins_hunk), None)
        if index is not None:
            self._bring_to_top(index)
        return index is not None

    def _bring_to_top(self, index: int) -> None:
        self.place_cursor(index)
        self.scroll_to(y=index, animate=False, immediate=True)


def _placed_rows(page: ChangeRows) -> Iterator[Row[CodeSpot]]:
    path = ""
    for given, row in zip(page.rows, diff_rows(page.rows), strict=True):
        path = given.path if isinstance(given, FileRow) else path
        line = given.line if isinstance(given, HunkRow | LineRow) else 1
        yield replace(row, target=WorkSpot("", line=line, path=path, begins_hunk=isinstance(given, HunkRow)))
