"""The person's side of a review."""

from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import DIFF_CONTEXT, MAX_COMMENT_LENGTH, MAX_PROJECT_ENTRIES
from pando.backend.model.replies.changes import Committed
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.replies.review import (
    Comment,
    DecidedReview,
    FileDiff,
    FileEntries,
    ReviewEntry,
    ReviewList,
    ReviewOverview,
    ReviewState,
    Side,
)
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.review.approve import ApprovalOptions, approve
from pando.backend.review.conflicts import bring_conflicts_in
from pando.backend.review.feedback import discard, mark_rejected, turn_down
from pando.backend.review.git_commits import GitCommits
from pando.backend.review.pages import file_page, file_rows, overview
from pando.backend.review.parts import PART
from pando.backend.review.records import Review
from pando.backend.review.restage import restage
from pando.backend.review.reviews import Reviews
from pando.backend.review.threads import comment, reply, resolve
from pando.backend.tools.catalog.change import ProjectPath
from pando.backend.tools.catalog.git import CommitMessage
from pando.backend.tools.tool import Call, tool

Offset = Annotated[int, Meta(ge=0, le=2**31)]
Words = Annotated[str, Meta(pattern=r"\S", max_length=MAX_COMMENT_LENGTH)]
Parts = Annotated[tuple[Annotated[str, Meta(pattern=PART)], ...], Meta(max_length=MAX_PROJECT_ENTRIES)]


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
    since: bool = False
    context: Annotated[int, Meta(ge=DIFF_CONTEXT, le=2**31)] = DIFF_CONTEXT


class MarkRequest(ReviewRequest, frozen=True):
    """Without `parts`, all of the review."""

    rejected: bool
    parts: Parts | None = None


class LookRequest(ReviewRequest, frozen=True):
    """Without `viewed`, the marks stay as they are."""

    file_ids: Annotated[tuple[Id, ...], Meta(max_length=MAX_PROJECT_ENTRIES)]
    viewed: bool | None = None


class ResolveRequest(ReviewRequest, frozen=True):
    comment_id: Id
    resolved: bool = True


class ReplyRequest(Request, frozen=True):
    comment_id: Id
    text: Words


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
    reject: Parts = ()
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


@tool("review-list", "List the reviews.", audience="person", read_only=True)
def _list(call: Call, request: ListRequest) -> ReviewList:
    reviews = call.workspace.service(Reviews)
    found = reviews.newest(request.limit + 1, before=optional_id(request.before), state=request.state)
    listed = [reviews.entry(review) for review in found[: request.limit]]
    return ReviewList(listed, reviews.open_count(), exhausted=len(found) <= request.limit)


@tool("review-show", "Open a review: summary, files, results and comments.", audience="person", read_only=True)
def _show(call: Call, request: ReviewRequest) -> ReviewOverview:
    GitCommits(call.workspace).settle()
    return overview(call.workspace, request.review(call))


@tool("review-files", "Give a further page of a review's files.", audience="person", read_only=True)
def _files(call: Call, request: FilesRequest) -> FileEntries:
    return file_page(call.workspace, request.review(call), request.offset)


@tool("review-file", "Give a page of one file's hunks, as rows.", audience="person", read_only=True)
def _file(call: Call, request: FileRequest) -> FileDiff:
    review = request.review(call)
    file = call.workspace.service(Reviews).file(review, parse_id(request.file_id))
    return file_rows(call.workspace, review, file, request.offset, since=request.since, context=request.context)


@tool("review-mark", "Reject parts of a review, or take them again.", audience="person")
def _mark(call: Call, request: MarkRequest) -> ReviewOverview:
    mark_rejected(call.workspace, request.review(call), request.parts, rejected=request.rejected)
    GitCommits(call.workspace).settle()
    return overview(call.workspace, request.review(call))


@tool("review-look", "Note that files were looked at, and set their viewed marks.", audience="person")
def _look(call: Call, request: LookRequest) -> ReviewEntry:
    reviews, review = call.workspace.service(Reviews), request.review(call)
    reviews.note_looks(review, [parse_id(key) for key in request.file_ids], request.viewed)
    return reviews.entry(review)


@tool("review-discard", "Take what is rejected in a review out of its fork.", audience="person")
def _discard(call: Call, request: ReviewRequest) -> Receipt:
    return discard(call.workspace, request.review(call))


@tool("review-restage", "Stage a review's files again, as its next round.", audience="person")
def _restage(call: Call, request: ReviewRequest) -> Committed:
    return restage(call.workspace, request.number, call.cancelled.is_set)


@tool("review-reply", "Answer in a comment's thread.", audience="person")
def _reply(call: Call, request: ReplyRequest) -> Comment:
    return reply(call.workspace, call.author, parse_id(request.comment_id), request.text)


@tool("review-resolve", "Resolve a thread, or open it again.", audience="person")
def _resolve(call: Call, request: ResolveRequest) -> Comment:
    return resolve(call.workspace, request.review(call), parse_id(request.comment_id), resolved=request.resolved)


@tool("review-comment", "Comment on a review, a file or a line.", audience="person")
def _comment(call: Call, request: CommentRequest) -> Comment:
    return comment(call.workspace, request.number, request.text, request.path, request.line, request.side or "new")


@tool("review-reject", "Reject a review, or request changes to it.", audience="person")
def _reject(call: Call, request: RejectRequest) -> DecidedReview:
    state: Literal["changes-requested", "rejected"] = "changes-requested" if request.request_changes else "rejected"
    return turn_down(call.workspace, request.number, state, request.message)


@tool("review-approve", "Write a review, or a part of it, to the checkout.", audience="person")
def _approve(call: Call, request: ApproveRequest) -> DecidedReview:
    git = (request.git_commit, request.new_branch, request.environment)
    options = ApprovalOptions(request.reject, request.message, request.force, request.any_branch, *git, request.dry_run)
    options = replace(options, commit_message=request.commit_message, in_terminal=request.in_terminal)
    options = replace(options, is_cancelled=call.cancelled.is_set)
    return approve(call.workspace, request.number, options)


@tool("review-conflicts", "Bring a review's conflicts in as drafts.", audience="person")
def _conflicts(call: Call, request: ConflictsRequest) -> DecidedReview:
    return bring_conflicts_in(call.workspace, request.number, any_branch=request.any_branch)
