"""Reviews: their queue, their contents and the decisions on them."""

from typing import Literal

from msgspec import UNSET, UnsetType

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.checkout import ReportedConflict
from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.diffs import Change, LineRow
from pando.backend.model.replies.jobs import JobRecord
from pando.backend.model.replies.receipts import Caveats, PathReason, ReportedDiagnostic, ReportedRisk

Side = Literal["old", "new"]
OmittedReason = Literal["ignored", "secret", "pandoignore"]
Rejected = Literal["wholly", "partly"]
ReviewState = Literal["open", "approved", "rejected", "changes-requested", "superseded", "conflicted"]


class ReviewFacts(Reply, kw_only=True):
    """A `forced` review was staged although its build failed. `added` and `removed` count lines.

    `round` is above 1 for one that answers or supersedes an earlier review.
    """

    review_id: str
    state: ReviewState
    title: str
    author: str
    created_at: str
    snapshot_id: str
    base_snapshot_id: str
    branch: str | None
    forced: bool
    file_count: int
    added: int
    removed: int
    fork: str
    round: int = 1


class ReviewEntry(ReviewFacts):
    comment_count: int


class ReviewList(Reply):
    """Newest first."""

    reviews: list[ReviewEntry]
    open_count: int
    exhausted: bool


class Build(Reply, kw_only=True):
    """The errors that changes add. It is `unavailable`, for some `reason`, only in a commit that was forced."""

    status: Literal["passed", "failed", "unchecked", "unavailable"]
    changed_file_count: int | None = None
    checked_file_count: int | None = None
    unjudged: list[PathReason] = []
    unjudged_count: int = 0
    error_count: int
    diagnostics: list[ReportedDiagnostic]
    exact_compiler_versions: list[str]
    notes: list[str] = []
    reason: str = ""


class SummaryItem(Reply):
    """One thing that a change does, the files in which it does it, and the declarations that it is about.

    It is `seen` if the person has looked at it in an earlier round.
    """

    kind: str
    text: str
    mechanical: bool
    file_ids: list[str]
    file_count: int
    node_ids: list[str] = []
    item_id: str = ""
    rejected: bool = False
    seen: bool = False


class ReviewSummary(Reply):
    summary: list[SummaryItem]
    summary_count: int


class ReviewJob(JobRecord, kw_only=True):
    """It is `exact` if it saw just what the review holds, and a `check` if it tests or checks anything."""

    exact: bool
    check: bool


class CommentReply(Reply):
    author: str
    text: str
    created_at: str


class Comment(Reply):
    """A thread of the person's: on the review, on a file, or on a line, whose text was then `code`.

    It is `outdated` if that line has changed since. It is open until it is `resolvedIn` some review.
    """

    text: str
    created_at: str
    comment_id: str = ""
    file_id: str = ""
    path: str = ""
    line: int = 0
    side: Side | None = None
    code: str | None = None
    replies: list[CommentReply] = []
    resolved_in: str = ""
    outdated: bool = False

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class RejectedPart(Reply):
    """A file, or a hunk with the line of the new text at which it is."""

    file_id: str
    path: str
    hunk_id: str = ""
    line: int = 0


class OmittedFile(Reply):
    """It was added in the sibling, and is in no snapshot. It `isUsed` if a new line of the change seems to name it."""

    path: str
    reason: OmittedReason
    is_used: bool

    @property
    def why(self) -> str:
        reasons = {"ignored": "git ignores it", "secret": "it looks like a secret", "pandoignore": "in .pandoignore"}
        return reasons[self.reason] + (", and the change uses it" if self.is_used else "")


class GitOutcome(Reply):
    """The `commit` and its `branch`, or the `error` for which there is none.

    It leaves out the person's `untracked` files, and their work in the `guarded` ones, which a hook had staged. It has
    `reviewIds` if it holds several reviews.
    """

    commit: str = ""
    branch: str | UnsetType | None = UNSET
    error: str = ""
    untracked: list[str] = []
    guarded: list[str] = []
    review_ids: list[str] = []

    @property
    def remarks(self) -> list[str]:
        sentences = (
            ("It holds reviews {}.", self.review_ids),
            ("Not in it, since git does not track them: {}.", self.untracked),
            ("A hook staged your own work in {}. That was left out.", self.guarded),
        )
        return [sentence.format(", ".join(names)) for sentence, names in sentences if names]


class ReviewDecision(Caveats):
    """A superseded review has `supersededBy`, a conflicted one its conflicts, and the others a `message`.

    The rest is of an approval. It is `merged` if the checkout had changes of its own, and has a `build` if partial.
    """

    decided_at: str = ""
    superseded_by: str = ""
    conflicts: list[ReportedConflict] | None = None
    conflict_count: int | None = None
    message: str | UnsetType | None = UNSET
    file_count: int | None = None
    rejected: list[RejectedPart] | None = None
    rejected_count: int | None = None
    merged: bool | None = None
    build: Build | None = None
    lock_files: list[str] = []
    git: GitOutcome | None = None
    snapshot_id: str = ""
    base_snapshot_id: str = ""


class DecidedReview(ReviewEntry):
    """Only an approval has a `status`."""

    decision: ReviewDecision
    status: Literal["applied", "previewed"] | None = None


class FileEntry(Reply, kw_only=True):
    """A file of a review. It is `mechanical` if all of its change follows from a rename, a move or a new layout.

    The person last looked at it in review `since`, and it may be `unchanged` from then.
    """

    file_id: str
    path: str
    old_path: str = ""
    change: Change
    kind: str
    added: int
    removed: int
    hunk_count: int
    mechanical_hunk_count: int
    mechanical: bool
    authors: list[str]
    rejected: Rejected | None = None
    viewed: bool = False
    since: str = ""
    unchanged: bool = False


class FileEntries(Reply):
    files: list[FileEntry]
    next_offset: int | None


class AcceptedRisk(ReportedRisk):
    """With the edit in which its `author` accepted it."""

    snapshot_id: str
    summary: str
    author: str


class ReviewOverview(ReviewEntry):
    """With the first page of its files. Only a forced review has a `warning`.

    `withdrawn` are the first files of the round before that it no longer changes. `checkWarnings` say what it does to
    its own checks, and `checksNote` that the project has none. `jobs` are those that somebody started.
    """

    message: str
    warning: str | None
    checks: list[Check]
    build: Build
    jobs: list[ReviewJob]
    decision: ReviewDecision | None
    comments: list[Comment]
    summary: list[SummaryItem]
    summary_count: int
    files: list[FileEntry]
    next_offset: int | None
    omitted: list[OmittedFile] = []
    withdrawn: list[str] = []
    rejected_file_count: int = 0
    check_warnings: list[str] = []
    checks_note: str = ""
    accepted_risks: list[AcceptedRisk] = []
    accepted_risk_count: int = 0


class ReviewLine(LineRow, kw_only=True):
    """`part` is its ID if approval would add or remove it. A rename can have it `written` with another text."""

    old_line: int | None
    new_line: int | None
    part: str = ""
    rejected: Rejected | None = None
    written: str = ""

    def on(self, side: Side) -> int | None:
        return self.old_line if side == "old" else self.new_line


class ReviewHunk(Reply):
    """`mechanical` is `rename`, `path`, `format` or null. It is `continued` if it began on the page before."""

    hunk_id: str
    mechanical: str | None
    within: str
    line: int
    continued: bool
    rows: list[ReviewLine]
    rejected: Rejected | None = None


class FileDiff(FileEntry):
    """A page of a file's hunks. `notes` say what the lines do not show.

    If it `isSince`, its old side is the file as the person last saw it.
    """

    document_id: str | None
    notes: list[str]
    hunks: list[ReviewHunk]
    next_offset: int | None
    is_since: bool = False
    base_document_id: str = ""
