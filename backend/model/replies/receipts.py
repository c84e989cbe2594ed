"""What a change of the program reports, and what is stored with its snapshot."""

from typing import Literal

from pando.backend.model.refusal import EditWarning
from pando.backend.model.replies.base import Reply
from pando.backend.model.snapshots import SemanticStatus
from pando.backend.model.text import printable


class ReportedPlace(Reply):
    path: str
    line: int
    message: str


class ReportedWarning(ReportedPlace):
    code: str

    @classmethod
    def of(cls, warning: EditWarning) -> "ReportedWarning":
        return cls(printable(warning.place.path), warning.place.line, warning.place.message, warning.code)


class ReportedRisk(Reply):
    """One way in which a change may alter behaviour, and the first of its places, by their lines before the change."""

    code: str
    message: str
    places: list[ReportedPlace]
    place_count: int


class ReportedDiagnostic(Reply):
    """Lines and columns count from 1. A problem of no one file has an empty `path`."""

    path: str
    line: int
    column: int
    code: int | str
    severity: str
    message: str
    node_id: str = ""


class ReportedMissingChild(Reply):
    """A required slot that a deletion emptied. `nodeId` is its owner's."""

    node_id: str
    role: str
    predecessor_node_id: str
    missing_node_id: str
    path: str
    line: int


class PathReason(Reply):
    """A file that was skipped or not judged, and why."""

    path: str
    reason: str


class GitPosition(Reply):
    commit: str | None
    branch: str | None


class Caveats(Reply, kw_only=True):
    """What a change could not vouch for. The lists are cut short, and the counts are not."""

    accepted_risks: list[ReportedRisk] = []
    warnings: list[ReportedWarning] = []
    warning_count: int = 0
    unjudged: list[PathReason] = []
    unjudged_count: int = 0


class KeptDrafts(Reply):
    """The snapshot of the sibling's drafts that an edit made before its own."""

    snapshot_id: str
    semantic_status: SemanticStatus
    changed_file_count: int
    changed_paths: list[str]
    new_diagnostic_count: int | None = None
    unjudged_count: int = 0


class Receipt(Caveats):
    """Of a change. It names the head if no snapshot was made. A mutation tool adds fields of its own."""

    status: Literal["applied", "partial", "previewed"]
    snapshot_id: str
    previous_snapshot_id: str
    semantic_status: SemanticStatus
    changed_file_count: int
    changed_paths: list[str]
    exact_compiler_versions: list[str]
    missing_children: list[ReportedMissingChild] = []
    missing_child_count: int = 0
    new_diagnostic_count: int | None = None
    kept_drafts: KeptDrafts | None = None
    transaction_id: str = ""
    document_id: str = ""
    node_id: str = ""
    diff: str | None = None
    diff_truncated: bool | None = None


class DraftWriter(Reply):
    document_id: str
    author: str


class Provenance(Reply):
    """Where a snapshot's files came from. It is stored with the receipt.

    A capture has `git` and `skipped`, a later base `git` and `checkoutGeneration`, and an approval `reviewId` too. In
    format 1, the unapproved work on a new base named the old head as `unapprovedFrom`. A keep or a pick has the
    `writers` that are known. A keep's other files have `likelyWriters`, and `keptBy` is whose call kept them.
    """

    git: GitPosition | None = None
    skipped: list[PathReason] | None = None
    checkout_generation: int | None = None
    review_id: str = ""
    unapproved_from: str = ""
    writers: list[DraftWriter] | None = None
    likely_writers: list[DraftWriter] = []
    kept_by: str = ""

    def author_of(self, document_id: int) -> str | None:
        """None where it is the snapshot's own author."""
        likely = (writer.author for writer in self.likely_writers if writer.document_id == str(document_id))
        return self.writer_of(document_id) or next(likely, None)

    def writer_of(self, document_id: int) -> str | None:
        """Whose job or client wrote a kept document. None if nothing has told of that."""
        return next((writer.author for writer in self.writers or () if writer.document_id == str(document_id)), None)
