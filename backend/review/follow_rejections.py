"""Finding what the person rejected in one review again in a later one.

    rejected      + log(getUser(id))        later   + log(
                                                    +   fetchUser(id),        is the same change
                                                    + )
    rejected      + limit = 1000            later   + limit = 50              is a new change, and is accepted

A line is the same while its words are, through renames, a new layout, and a move. Lines that were rejected
together are a run. While half of a run is left, what was rewritten within it stays out too, since half a
function is of no use. In doubt a line stays out: the person sees that, and can take it.
"""

import bisect
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pando.backend.diff.hunks import ChangedLines, has_lines
from pando.backend.diff.line_pairs import WORDS, are_alike
from pando.backend.diff.lines import LineEdit, find_edits, kept_lines
from pando.backend.model.ids import DocumentId, SnapshotId
from pando.backend.review.records import LeftOut, Rejection, Respelled, ReviewFile
from pando.backend.review.summary import renames_between
from pando.backend.review.versions import Versions
from pando.backend.workspace.descent import split

# A run with fewer words is written twice by chance, so in other files it is looked for only with its neighbours.
_DISTINCTIVE = 8
# How many lines above and below a run are tried as those.
_NEIGHBOURS = ((1, 1), (2, 1), (1, 2), (2, 2))
_MOST_SEARCHED_BYTES = 200_000_000
_QUOTES = {b"'": b'"'}


@dataclass(frozen=True)
class _Words:
    """Some lines as one stream of words, in which others can be looked for however they are broken."""

    numbers: Sequence[int]
    keys: Sequence[bytes]

    @cached_property
    def stream(self) -> bytes:
        return b"".join(self.keys) + b"\0"

    @cached_property
    def _ends(self) -> list[int]:
        return list(itertools.accumulate(map(len, self.keys)))

    def lines_holding(self, key: bytes, before: bytes = b"", after: bytes = b"") -> Sequence[int]:
        if not key or (start := self.stream.find(before + key + after + b"\0")) < 0:
            return []
        start += len(before)
        first, last = bisect.bisect_right(self._ends, start), bisect.bisect_left(self._ends, start + len(key))
        return self.numbers[first : last + 1]


class Follower:
    """From one review to another. `head_id` is a stored snapshot that the later one is, or is made from."""

    def __init__(self, then: Versions, now: Versions, head_id: SnapshotId, *, is_same_work: bool) -> None:
        self._then, self._now, self._head_id, self._is_same_work = then, now, head_id, is_same_work

    def follow(self, rejection: Rejection) -> Iterator[tuple[ReviewFile, LeftOut]]:
        was = self._then.by_number[rejection.number]
        file, left = self._now.counterpart(was), rejection.left_out
        if file and was.digest and (file.digest, file.outcome) == (was.digest, was.outcome):
            yield file, left
            return
        if file and left.whole and self._stays_whole(was, file, lasting=rejection.lasting):
            yield file, left
            return
        for _, found in self._runs(was, left):
            yield from found

    def not_found(self, rejection: Rejection) -> LeftOut:
        """Its runs that the later review does not have."""
        runs = self._runs(self._then.by_number[rejection.number], rejection.left_out)
        return LeftOut.union(run for run, found in runs if not found)

    def _runs(self, was: ReviewFile, left: LeftOut) -> Iterator[tuple[LeftOut, list[tuple[ReviewFile, LeftOut]]]]:
        """Each with what it leaves out of the later review."""
        file, before = self._now.counterpart(was), self._then.lines(was)
        old, new = (before.removed, before.added) if left.whole else (left.old, left.new)
        drift = _Drift(before, self._now.lines(file), self._renames) if file else None
        for edit in before.edits:
            removed = [line for line in edit.old_lines if line in old]
            added = [line for line in edit.new_lines if line in new]
            run = LeftOut(False, frozenset(removed), frozenset(added))
            found = drift.follow(removed, added) if drift else None
            # A line that was deleted is deleted in its old file too once its function has left that.
            if not (found and added) and (moved := self._with_neighbours(before, edit, removed, added, file)):
                yield run, moved
            elif file and found:
                yield run, [(file, found)]
            else:
                yield run, list(self._elsewhere(before, removed, added, file)) if added and self._is_same_work else []

    @cached_property
    def _changed(self) -> list[ReviewFile]:
        """The later review's files that the earlier one had otherwise, or not at all."""
        files = ((file, self._then.counterpart(file)) for file in self._now.files)
        return [file for file, was in files if not (was and was.outcome and was.outcome == file.outcome)]

    @cached_property
    def _renames(self) -> dict[bytes, bytes]:
        documents = [DocumentId(file.document_id) for file in self._changed]
        return dict(renames_between(self._then.view, self._now.view, documents))

    @cached_property
    def _fresh_words(self) -> list[tuple[ReviewFile, _Words]]:
        """The lines that each file adds, and did not add before."""
        found = []
        for file in self._changed:
            lines, was = self._now.lines(file), self._then.counterpart(file)
            known = set(kept_lines(self._then.lines(was).new, lines.new).values()) if was else set()
            fresh = sorted(lines.added - known)
            found.append((file, _Words(fresh, [_key(lines.new[line], {}) for line in fresh])))
        return found

    def _elsewhere(
        self, before: ChangedLines, removed: list[int], added: list[int], own: ReviewFile | None
    ) -> Iterator[tuple[ReviewFile, LeftOut]]:
        """In code that has moved to another file, the lines that a run replaced take its place."""
        key = b"".join(_key(before.new[line], self._renames) for line in added)
        for file, words in self._fresh_words if key.count(b"\0") >= _DISTINCTIVE else ():
            if file is not own and (found := words.lines_holding(key)):
                yield file, self._replaced(file, found, b"".join(before.old[line] for line in removed))

    def _with_neighbours(
        self, before: ChangedLines, edit: LineEdit, removed: list[int], added: list[int], own: ReviewFile | None
    ) -> list[tuple[ReviewFile, LeftOut]]:
        """Where the lines around a run have gone to another file, however short it is, or if it only deletes."""
        if not (removed or added):
            return []
        start, end = (added[0], added[-1] + 1) if added else (edit.new_start, edit.new_end)
        old_text = b"".join(before.old[line] for line in removed)

        def words(first: int, last: int) -> bytes:
            return b"".join(_key(line, self._renames) for line in before.new[max(first, 0) : last])

        key = words(start, end)
        staying = b"".join(_key(line, {}) for line in self._now.lines(own).new) if own else b""
        for above, below in _NEIGHBOURS:
            lead, trail = words(start - above, start), words(end, end + below)
            whole = lead + key + trail
            if not lead or whole.count(b"\0") < _DISTINCTIVE or whole + b"\0" in staying + b"\0":
                continue
            for file, fresh in (each for each in self._fresh_words if each[0] is not own):
                if added and (found := fresh.lines_holding(key, lead, trail)):
                    return [(file, self._replaced(file, found, old_text))]
                if not added and (found := fresh.lines_holding(lead, after=trail)):
                    return [(file, self._replaced(file, found[-1:], self._now.lines(file).new[found[-1]] + old_text))]
        return []

    def _replaced(self, file: ReviewFile, lines: Sequence[int], text: bytes) -> LeftOut:
        if not text:
            return LeftOut(new=frozenset(lines))
        first = Respelled(lines[0], 0, len(self._now.lines(file).new[lines[0]]), text)
        return LeftOut(new=frozenset(lines[1:]), respelled=(first,))

    def _stays_whole(self, was: ReviewFile, file: ReviewFile, *, lasting: bool) -> bool:
        then, now = self._then.change(was), self._now.change(file)
        if was.change == file.change and was.change in ("deleted", "moved") and was.path == file.path:
            return True
        if was.change == "modified" and then.old.mode != then.new.mode == now.new.mode != now.old.mode:
            return True
        if not has_lines(then) and then.old.content != then.new.content == now.new.content != now.old.content:
            return True
        return lasting and self._is_still_that_change(was)

    @cached_property
    def _snapshots_since(self) -> Collection[SnapshotId] | None:
        """None if the later review does not build on the earlier one."""
        sides = split(self._then.view.workspace, [self._head_id], [self._then.view.snapshot_id])
        return None if sides.theirs else {snapshot.id for snapshot in sides.ours if not snapshot.is_base}

    def _is_still_that_change(self, was: ReviewFile) -> bool:
        """Not so once the file was reverted: what is done to it later is another change."""
        if self._snapshots_since is None:
            return False
        workspace = self._then.view.workspace
        document_id = (
            (self._then.base if was.change == "deleted" else self._then.view).manifest.by_path[was.path].document_id
        )
        for key in workspace.store.history.changes_of(document_id):
            if key in self._snapshots_since:
                views = workspace.view(key), workspace.view(workspace.snapshot(key).base_id)
                entries = [view.manifest.entries.get(document_id) for view in views]
                head, base = (
                    entry and (entry.path, entry.mode, view.content(entry))
                    for view, entry in zip(views, entries, strict=True)
                )
                if head == base:
                    return False
        return True


class _Drift:
    """How one file's change differs between two reviews."""

    def __init__(self, then: ChangedLines, now: ChangedLines, renames: Mapping[bytes, bytes]) -> None:
        self._now = now
        self._old_lines = kept_lines(then.old, now.old)
        self._was = [_key(line, renames) for line in then.new]
        keys = [_key(line, {}) for line in now.new]
        self._edits = list(find_edits(self._was, keys))
        self._new_lines = kept_lines(self._was, keys)
        self._words = [_Words(edit.new_lines, keys[edit.new_start : edit.new_end]) for edit in self._edits]
        fresh = [line for edit in self._edits for line in edit.new_lines]
        self._fresh = _Words(fresh, [keys[line] for line in fresh])

    def follow(self, removed: list[int], added: list[int]) -> LeftOut | None:
        """A replacement is gone with its new lines, though the old ones may be replaced by others now."""
        old = {self._old_lines[line] for line in removed if line in self._old_lines} & self._now.removed
        new = self._heirs(added) & self._now.added
        if added and not new:
            return None
        if not added:
            old -= self._edited(old)
        return LeftOut(old=frozenset(old), new=frozenset(new)) if old or new else None

    def _edited(self, old: set[int]) -> set[int]:
        """Of lines that were deleted, those that are now changed instead."""
        now, fresh = self._now, set(self._fresh.numbers)
        pairs = ((left, right) for left, right in now.pairs if left is not None and right is not None) if old else ()
        return {left for left, right in pairs if right in fresh and are_alike(now.old[left], now.new[right])}

    def _heirs(self, run: list[int]) -> set[int]:
        if not run:
            return set()
        heirs = {line: self._heirs_of(line, len(run)) for line in run}
        worded = [line for line in run if any(map(bytes.isalnum, self._was[line].split(b"\0")))] or run
        left = [line for line in worded if self._now.added.intersection(heirs[line])]
        if len(left) < len(worded) and (moved := self._fresh.lines_holding(b"".join(self._was[n] for n in run))):
            return set(moved)
        if 2 * len(left) < len(worded):
            return {heir for line in left for heir in heirs[line]}
        within = set(run)
        rewritten = (line for edit in self._edits if _is_within(edit, within) for line in edit.new_lines)
        return {*rewritten, *(heir for lines in heirs.values() for heir in lines)}

    def _heirs_of(self, line: int, run_length: int) -> Sequence[int]:
        if line in self._new_lines:
            return [self._new_lines[line]]
        words = self._words[bisect.bisect_right(self._edits, line, key=lambda edit: edit.old_end)]
        if run_length * len(words.stream) > _MOST_SEARCHED_BYTES:
            return words.numbers[:1]
        return words.lines_holding(self._was[line])


def _is_within(edit: LineEdit, run: set[int]) -> bool:
    return run.issuperset(edit.old_lines or (edit.old_start - 1, edit.old_start))


def _key(line: bytes, renames: Mapping[bytes, bytes]) -> bytes:
    """Its words, each after a NUL, without what a formatter changes."""
    words = (word for word in WORDS.findall(line) if word != b",")
    return b"".join(b"\0" + (renames.get(word) or _QUOTES.get(word) or word) for word in words)
