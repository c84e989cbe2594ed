"""The person's side of a review."""

from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_COMMENT_LENGTH, MAX_PROJECT_ENTRIES
from pando.backend.model.replies.review import (
    Comment,
    DecidedReview,
    FileDiff,
    FileEntries,
    ReviewList,
    ReviewOverview,
    ReviewState,
    Side,
)
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.review.approve import ApprovalOptions, approve
from pando.backend.review.conflicts import bring_conflicts_in
from pando.backend.review.feedback import comment, turn_down
from pando.backend.review.git_commits import GitCommits
from pando.backend.review.pages import file_page, file_rows, overview
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews
from pando.backend.tools.catalog.change import ProjectPath
from pando.backend.tools.catalog.git import CommitMessage
from pando.backend.tools.tool import Call, Tool

Offset = Annotated[int, Meta(ge=0, le=2**31)]
Words = Annotated[str, Meta(pattern=r"\S", max_length=MAX_COMMENT_LENGTH)]
Rejection = Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,8}(\.[1-9][0-9]{0,8})?\Z")]


class ListRequest(Request, frozen=True):
    """Newest first. For the next page, pass the last review as `before`."""

    state: ReviewState | None = None
    before: Id | None = None
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


class ReviewRequest(Request, frozen=True):
    review_id: Id

    @property
    def number(self) -> int:
        return parse_id(self.review_id)

    def review(self, call: Call) -> Review:
        return call.workspace.service(Reviews).get(self.number)


class FilesRequest(ReviewRequest, frozen=True):
    offset: Offset = 0


class FileRequest(ReviewRequest, frozen=True):
    file_id: Id
    offset: Offset = 0


class CommentRequest(ReviewRequest, frozen=True):
    text: Words
    path: ProjectPath | None = None
    line: Annotated[int, Meta(ge=1)] | None = None
    side: Side | None = None

    def __post_init__(self) -> None:
        if (self.line and not self.path) or (self.side and not self.line):
            raise ValueError("`line` needs `path`, and `side` needs `line`")


class RejectRequest(ReviewRequest, frozen=True):
    request_changes: bool = False
    message: Words | None = None


class ApproveRequest(ReviewRequest, frozen=True):
    reject: Annotated[tuple[Rejection, ...], Meta(max_length=MAX_PROJECT_ENTRIES)] = ()
    message: Words | None = None
    force: bool = False
    any_branch: bool = False
    git_commit: bool = False
    new_branch: Annotated[str, Meta(min_length=1, max_length=200)] | None = None
    environment: dict[str, str] | None = None
    dry_run: bool = False
    commit_message: CommitMessage | None = None
    in_terminal: bool = False

    def __post_init__(self) -> None:
        of_git = self.new_branch or self.commit_message or self.in_terminal or self.environment is not None
        if of_git and not self.git_commit:
            raise ValueError("`newBranch`, `commitMessage`, `inTerminal` and `environment` need `gitCommit`")


class ConflictsRequest(ReviewRequest, frozen=True):
    any_branch: bool = False


def _list(call: Call, request: ListRequest) -> ReviewList:
    reviews = call.workspace.service(Reviews)
    found = reviews.newest(request.limit + 1, before=optional_id(request.before), state=request.state)
    listed = [reviews.entry(review) for review in found[: request.limit]]
    return ReviewList(listed, reviews.open_count(), exhausted=len(found) <= request.limit)


def _show(call: Call, request: ReviewRequest) -> ReviewOverview:
    GitCommits(call.workspace).settle()
    return overview(call.workspace, request.review(call))


def _files(call: Call, request: FilesRequest) -> FileEntries:
    return file_page(call.workspace, request.review(call), request.offset)


def _file(call: Call, request: FileRequest) -> FileDiff:
    review = request.review(call)
    file = call.workspace.service(Reviews).file(review, parse_id(request.file_id))
    return file_rows(call.workspace, review, file, request.offset)


def _comment(call: Call, request: CommentRequest) -> Comment:
    return comment(call.workspace, request.number, request.text, request.path, request.line, request.side or "new")


def _reject(call: Call, request: RejectRequest) -> DecidedReview:
    state: Literal["changes-requested", "rejected"] = "changes-requested" if request.request_changes else "rejected"
    return turn_down(call.workspace, request.number, state, request.message)


def _approve(call: Call, request: ApproveRequest) -> DecidedReview:
    git = (request.git_commit, request.new_branch, request.environment)
    options = ApprovalOptions(request.reject, request.message, request.force, request.any_branch, *git, request.dry_run)
    options = replace(options, commit_message=request.commit_message, in_terminal=request.in_terminal)
    return approve(call.workspace, request.number, options)


def _conflicts(call: Call, request: ConflictsRequest) -> DecidedReview:
    return bring_conflicts_in(call.workspace, request.number, any_branch=request.any_branch)


TOOLS = [
    Tool("review-list", "List the reviews.", ListRequest, _list, "person", read_only=True),
    Tool("review-show", "Open a review: summary, files, results and comments.", ReviewRequest, _show, "person", True),
    Tool("review-files", "Give a further page of a review's files.", FilesRequest, _files, "person", True),
    Tool("review-file", "Give a page of one file's hunks, as rows.", FileRequest, _file, "person", True),
    Tool("review-comment", "Comment on a review, a file or a line.", CommentRequest, _comment, "person"),
    Tool("review-reject", "Reject a review, or request changes to it.", RejectRequest, _reject, "person"),
    Tool("review-approve", "Write a review, or a part of it, to the checkout.", ApproveRequest, _approve, "person"),
    Tool("review-conflicts", "Bring a review's conflicts in as drafts.", ConflictsRequest, _conflicts, "person"),
]
