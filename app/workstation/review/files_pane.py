"""A review's files."""

from collections import Counter
from typing import Literal

from pando.app.workstation.review.state import Marked, Reading, Wanted
from pando.backend.model.replies.review import FileEntry
from pando.backend.model.text import counted
from pando.widgets.diff_rows import count_runs
from pando.widgets.keys import key
from pando.widgets.line_list import LineList
from pando.widgets.node_browser import CHANGE_MARKS
from pando.widgets.review_summary import ReviewSpot
from pando.widgets.styled_text import Run, set_titles, spread, width_of

Fold = Literal["mechanical", "unchanged"]

_ROOM_FOR_COUNTS = 32


class FilesPane(LineList):
    """Those that need thought, and then under one row each the mechanical ones and those that were seen as they are."""

    BINDING_GROUP_TITLE = "Review files"
    BINDINGS = [
        key("files-view", "enter,l,right", "choose", "read", "Read this file's diff", show=True),
        key("files-toggle", "space", "toggle_file", "reject", "Reject this file, or accept it again", show=True),
    ]

    def __init__(self) -> None:
        super().__init__("Files", id="files")
        self.folds: dict[Fold, list[FileEntry]] = {}
        self._reading: Reading | None = None
        self._rows: list[FileEntry | Fold] = []
        self._open_threads = Counter[str]()

    @property
    def current(self) -> FileEntry | None:
        row = self._rows[self.cursor] if self._rows else None
        return row if isinstance(row, FileEntry) else None

    @property
    def at_cursor(self) -> list[FileEntry]:
        """One, or all that a fold holds."""
        row = self._rows[self.cursor]
        return [row] if isinstance(row, FileEntry) else self.folds[row]

    @property
    def listed(self) -> list[FileEntry]:
        """Those that are not folded away."""
        return [row for row in self._rows if isinstance(row, FileEntry)]

    @property
    def in_order(self) -> list[FileEntry]:
        folded = [file for files in self.folds.values() for file in files]
        ids = {file.file_id for file in folded}
        return [*(file for file in self.listed if file.file_id not in ids), *folded]

    def show(self, reading: Reading) -> None:
        kept = _key_of(self._rows[self.cursor]) if reading is self._reading and self._rows else None
        comments, cursor = reading.review.comments, self.cursor if kept else 0
        commented = {comment.file_id for comment in comments}
        self._open_threads = Counter(comment.file_id for comment in comments if not comment.resolved_in)
        self._reading, self._rows, self.folds = reading, [], {"mechanical": [], "unchanged": []}
        for file in reading.files:
            if file.unchanged and not reading.is_whole and file.file_id not in commented:
                self.folds["unchanged"].append(file)
            elif file.mechanical:
                self.folds["mechanical"].append(file)
            else:
                self._rows.append(file)
        for fold, files in self.folds.items():
            if files:
                self._rows += [fold, *(files if self.is_open(fold) else ())]
        self.set_count(len(self._rows))
        self.place_cursor(next((index for index, row in enumerate(self._rows) if _key_of(row) == kept), cursor))
        viewed, rejected = sum(file.viewed for file in reading.files), reading.review.rejected_file_count
        set_titles(self, subtitle=f"{viewed}/{len(reading.files)} viewed" + (f" · {rejected} ✗" if rejected else ""))

    def is_open(self, fold: Fold) -> bool:
        reading = self._reading
        return bool(reading and (reading.unfolded if fold == "mechanical" else reading.shows_unchanged))

    def go_to(self, file: FileEntry) -> None:
        index = next((index for index, row in enumerate(self._rows) if _key_of(row) == file.file_id), None)
        if index is not None:
            self.place_cursor(index)

    def beyond(self, file: FileEntry, direction: int) -> list[FileEntry]:
        """The listed files after this one, or before it, wherever the cursor is."""
        ordered, listed = self.in_order[::direction], {each.file_id for each in self.listed}
        position = next((index for index, each in enumerate(ordered) if each.file_id == file.file_id), -1)
        return [each for each in ordered[position + 1 :] if each.file_id in listed]

    def runs_at(self, index: int, width: int) -> list[Run]:
        file, reading = self._rows[index], self._reading
        assert reading
        if not isinstance(file, FileEntry):
            return self._fold_runs(file, width)
        threads = self._open_threads[file.file_id]
        counts = count_runs(file.added, file.removed) if width >= _ROOM_FOR_COUNTS else []
        right = [(f" »{threads}" if threads else "", "person"), *counts, (" ", "")]
        unread = (" " if file.viewed or not reading.is_open else "•", "current")
        left = [unread, _choice_mark(reading, file), (" ", ""), CHANGE_MARKS[file.change], (" ", "")]
        # A long path loses its beginning, since its end tells more.
        path, room = file.path, max(width - width_of([*left, *right]), 8)
        folder, slash, name = (path if len(path) <= room else "…" + path[1 - room :]).rpartition("/")
        meaning = "muted strike" if file.rejected == "wholly" else "muted" if file.viewed else ""
        return spread([*left, (folder + slash, "muted"), (name, meaning)], right, width)

    def _fold_runs(self, fold: Fold, width: int) -> list[Run]:
        files = self.folds[fold]
        rejected = sum(bool(file.rejected) for file in files)
        left = [(" ▾ " if self.is_open(fold) else " ▸ ", "key"), (counted(len(files), f"{fold} file"), "muted")]
        return spread(left, [(f" {rejected} ✗ " if rejected else "", "refused")], width)

    def moved(self) -> None:
        if file := self.current:
            self.post_message(Wanted(ReviewSpot(file.file_id), enters=False))

    def action_choose(self) -> None:
        if file := self.current:
            self.post_message(Wanted(ReviewSpot(file.file_id)))
        elif self._rows:
            self.call_next(self.run_action, f"screen.fold({self._rows[self.cursor]!r})")

    def action_toggle_file(self) -> None:
        if file := self.current:
            self.post_message(Marked([file.file_id], file.rejected != "wholly"))
        else:
            self.action_choose()


def _key_of(row: FileEntry | Fold) -> str:
    return row.file_id if isinstance(row, FileEntry) else row


def _choice_mark(reading: Reading, file: FileEntry) -> Run:
    if file.rejected:
        return ("✗", "refused") if file.rejected == "wholly" else ("±", "warning")
    return ("✓", "checked") if reading.has_choice else (" ", "")
