"""What the panes of the Code screen tell it."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.message import Message

from pando.backend.model.replies.code import CodeSpot, NodeRow, Problem
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.replies.receipts import Receipt


@dataclass(frozen=True, slots=True)
class Viewpoint:
    """The snapshot that the panes show, and the one that it is compared with if that is not its parent."""

    entry: SnapshotSummary
    against: int | None = None

    @property
    def snapshot_id(self) -> str:
        return self.entry.snapshot_id

    @property
    def against_id(self) -> str | None:
        return str(self.against) if self.against else None


@dataclass
class Viewed(Message):
    viewpoint: Viewpoint


@dataclass
class ChangeWanted(Message):
    """Show a snapshot's change; by default, that of the one in view."""

    snapshot: int | None = None


@dataclass
class NodeChosen(Message):
    """The node browser's cursor is on another row, or its row was loaded again."""

    row: NodeRow
    by_hand: bool
    enters: bool = False


@dataclass
class SourceMoved(Message):
    place: CodeSpot


@dataclass
class Jump(Message):
    """Show a place in the source, with a way back."""

    place: CodeSpot


@dataclass
class UsesWanted(Message):
    at: CodeSpot
    only_calls: bool


@dataclass
class ProblemsFound(Message):
    snapshot_id: str
    places: list[Problem]


@dataclass
class Pointed(Message):
    """The person asks for an `action`, such as `rename` or `life`, at a place in a snapshot."""

    action: str
    snapshot_id: str
    place: CodeSpot


@dataclass
class Visit(Message):
    """From a dialog, show a snapshot: a place in its source, or else its change. Going back calls `reopen`."""

    snapshot: int
    place: CodeSpot | None
    reopen: Callable[[], object]


@dataclass
class MergeWanted(Message):
    """`source` is the fork to `merge`, or the snapshot to `pick` or `revert`, which has a `summary`."""

    action: str
    source: str
    summary: str = ""


@dataclass
class Applied(Message):
    receipt: Receipt


@dataclass
class HistoryGrew(Message):
    from_start: bool


class Retitled(Message):
    """A tab's caption has changed."""
