"""A review's files."""

from pando.app.workstation.review.state import Reading, Toggled, Wanted
from pando.backend.model.replies.review import FileEntry
from pando.backend.model.text import counted
from pando.widgets.diff_rows import count_runs
from pando.widgets.keys import key
from pando.widgets.line_list import LineList
from pando.widgets.node_browser import CHANGE_MARKS
from pando.widgets.review_summary import ReviewSpot
from pando.widgets.styled_text import Run, set_titles, spread, width_of


class FilesPane(LineList):
    """Those that need thought, and then under one row those whose every change is mechanical. That row is None."""

    BINDING_GROUP_TITLE = "Review files"
    BINDINGS = [
        key("files-view", "enter,l,right", "choose", "read", "Read this file's diff", show=True),
        key("files-toggle", "space", "toggle_file", "reject", "Reject this file, or accept it again", show=True),
    ]

    def __init__(self) -> None:
        super().__init__(id="files", classes="pane")
        self.border_title = "Files"
        self._reading: Reading | None = None
        self._rows: list[FileEntry | None] = []
        self._mechanical_count = 0

    @property
    def current(self) -> FileEntry | None:
        return self._rows[self.cursor] if self._rows else None

    def show(self, reading: Reading) -> None:
        kept = self.current if reading is self._reading else None
        mechanical = [file for file in reading.files if file.mechanical]
        self._rows = [file for file in reading.files if not file.mechanical]
        if mechanical:
            self._rows += [None, *(mechanical if reading.unfolded else ())]
        self._mechanical_count = len(mechanical)
        cursor = self.cursor if reading is self._reading else 0
        if kept and kept in self._rows:
            cursor = self._rows.index(kept)
        self._reading = reading
        self.set_count(len(self._rows))
        self.place_cursor(cursor)
        set_titles(self, subtitle=f"{len(reading.rejected)} rejected" if reading.rejected else "")

    def go_to(self, file: FileEntry) -> None:
        if file in self._rows:
            self.place_cursor(self._rows.index(file))

    def neighbour(self, direction: int) -> FileEntry | None:
        rows = range(self.cursor + direction, self.count if direction > 0 else -1, direction)
        return next(filter(None, (self._rows[index] for index in rows)), None)

    def runs_at(self, index: int, width: int) -> list[Run]:
        file, reading = self._rows[index], self._reading
        assert reading
        if file is None:
            label = counted(self._mechanical_count, "mechanical file")
            return [(" ▾ " if reading.unfolded else " ▸ ", "key"), (label, "muted")]
        rejected, comments = reading.is_rejected(file.file_id), len(reading.comments_on(file))
        right = [(f" »{comments}" if comments else "", "person"), *count_runs(file.added, file.removed), (" ", "")]
        left = [(" ", ""), _choice_mark(reading, file), (" ", ""), CHANGE_MARKS[file.change], (" ", "")]
        # A long path loses its beginning, since its end tells more.
        path, room = file.path, max(width - width_of([*left, *right]), 8)
        folder, slash, name = (path if len(path) <= room else "…" + path[1 - room :]).rpartition("/")
        return spread([*left, (folder + slash, "muted"), (name, "muted strike" if rejected else "")], right, width)

    def moved(self) -> None:
        if file := self.current:
            self.post_message(Wanted(ReviewSpot(file.file_id), enters=False))

    def action_choose(self) -> None:
        if file := self.current:
            self.post_message(Wanted(ReviewSpot(file.file_id)))
        elif self._rows:
            self.call_next(self.run_action, "screen.fold")

    def action_toggle_file(self) -> None:
        if file := self.current:
            self.post_message(Toggled(file))
        else:
            self.action_choose()


def _choice_mark(reading: Reading, file: FileEntry) -> Run:
    if not reading.has_choice:
        return " ", ""
    if reading.is_rejected(file.file_id):
        return "✗", "refused"
    return ("±", "warning") if reading.is_partly_rejected(file) else ("✓", "checked")
