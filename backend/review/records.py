"""What is stored of a review."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pando.backend.diff.lines import LineEdit
from pando.backend.model.ids import SnapshotId
from pando.backend.model.replies.diffs import Change
from pando.backend.model.replies.review import (
    Build,
    FileEntry,
    OmittedFile,
    ReviewDecision,
    ReviewFacts,
    ReviewState,
    SummaryItem,
)
from pando.backend.model.snapshots import MAIN, Author
from pando.backend.model.text import clip, counted, printable


@dataclass(frozen=True)
class Staged:
    """The review shows some files of `snapshot_id` against `base_id`; all that differ, if it is `whole`.

    `build` is the result of building just those. A `forced` review was staged although that failed.
    It `follows` the reviews that were its earlier rounds, newest first, and no longer changes their `withdrawn` paths.
    """

    author: Author
    message: str
    base_id: SnapshotId
    snapshot_id: SnapshotId
    whole: bool
    branch: str | None
    created_at: str
    forced: bool
    build: Build
    file_count: int
    added: int
    removed: int
    omitted: list[OmittedFile] = field(default_factory=list)
    follows: list[int] = field(default_factory=list)
    round: int = 1
    withdrawn: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Review:
    id: int
    state: ReviewState
    staged: Staged
    decision: ReviewDecision | None = None
    fork: str = MAIN

    @property
    def title(self) -> str:
        return clip(self.staged.message.strip().splitlines()[0], 200)

    @property
    def warning(self) -> str | None:
        build = self.staged.build
        if build.status == "unavailable":
            return f"FORCED: this change was NOT BUILT. {build.reason}"
        if self.staged.forced:
            return f"FORCED: this change DOES NOT BUILD. It adds {counted(build.error_count, 'error')}."
        return None

    def to_reply(self) -> ReviewFacts:
        staged = self.staged
        return ReviewFacts(
            review_id=str(self.id),
            state=self.state,
            title=self.title,
            author=staged.author.name,
            created_at=staged.created_at,
            snapshot_id=str(staged.snapshot_id),
            base_snapshot_id=str(staged.base_id),
            branch=staged.branch,
            forced=staged.forced,
            file_count=staged.file_count,
            added=staged.added,
            removed=staged.removed,
            fork=self.fork,
            round=staged.round,
        )


@dataclass(frozen=True)
class ReviewFile:
    """`number` counts from 1. `hunks` says of each why it is mechanical, or is "" where it needs thought.

    Two files with the same `digest` make the same change, and two with the same `outcome` end up the same.
    """

    number: int
    stored_path: bytes
    stored_old_path: bytes
    change: Change
    kind: str
    added: int
    removed: int
    mechanical: bool
    hunks: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    document_id: int = 0
    digest: str = ""
    outcome: str = ""

    @property
    def path(self) -> str:
        return os.fsdecode(self.stored_path)

    @property
    def old_path(self) -> str:
        return os.fsdecode(self.stored_old_path)

    @property
    def paths(self) -> set[str]:
        return {self.path, self.old_path}

    def to_reply(self) -> FileEntry:
        return FileEntry(
            file_id=str(self.number),
            path=printable(self.path),
            old_path=printable(self.old_path) if self.change == "moved" else "",
            change=self.change,
            kind=self.kind,
            added=self.added,
            removed=self.removed,
            hunk_count=len(self.hunks),
            mechanical_hunk_count=sum(map(bool, self.hunks)),
            mechanical=self.mechanical,
            authors=self.authors,
        )


class Respelled(NamedTuple):
    """Bytes of an added line, and what is written in their place."""

    line: int
    start: int
    end: int
    text: bytes


@dataclass(frozen=True)
class LeftOut:
    """Of one file's change: all of it, or the `old` lines that stay and the `new` ones that do not come, from 0."""

    whole: bool = False
    old: frozenset[int] = frozenset()
    new: frozenset[int] = frozenset()
    respelled: tuple[Respelled, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.whole or self.old or self.new or self.respelled)

    @staticmethod
    def of(edits: Iterable[LineEdit]) -> "LeftOut":
        return LeftOut.union(LeftOut(False, frozenset(each.old_lines), frozenset(each.new_lines)) for each in edits)

    @staticmethod
    def union(parts: Iterable["LeftOut"]) -> "LeftOut":
        listed = list(parts)
        if any(part.whole for part in listed):
            return LeftOut(whole=True)
        old = frozenset[int]().union(*(part.old for part in listed))
        new = frozenset[int]().union(*(part.new for part in listed))
        return LeftOut(False, old, new, tuple(sorted({each for part in listed for each in part.respelled})))

    @property
    def lines_respelled(self) -> set[int]:
        return {each.line for each in self.respelled}

    def meets(self, other: "LeftOut") -> bool:
        added = (self.new | self.lines_respelled) & (other.new | other.lines_respelled)
        return bool(self.whole or other.whole or self.old & other.old or added)

    def rewritten(self, lines: Sequence[bytes]) -> dict[int, bytes]:
        """The added lines that are written otherwise. Of stretches that overlap, the last counts."""
        texts, untouched = dict[int, bytes](), dict[int, int]()
        for line, start, end, text in sorted(self.respelled, reverse=True):
            if line not in self.new and end <= untouched.get(line, end):
                whole = texts.get(line, lines[line])
                texts[line], untouched[line] = whole[:start] + text + whole[end:], start
        return texts


@dataclass(frozen=True)
class Rejection:
    """Of a part of the file with this `number`, or of the rename of the `renamed` declarations to `name`.

    `item` is the summary's, if it was made there. A `lasting` one keeps its file out whatever else is done to it.
    """

    review_id: int
    number: int = 0
    left_out: LeftOut = LeftOut()
    item: str = ""
    lasting: bool = False
    renamed: tuple[int, ...] = ()
    name: str = ""


def item_key(item: SummaryItem) -> str:
    """The same for the same deed in every round, though its counts change."""
    return f"{item.kind} {item.node_ids[0] if item.node_ids else item.text}"
