"""The change tool: from the head to a review."""

import itertools
import shlex
from collections.abc import Callable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import asdict

from pando.backend.diff.file_changes import FileChange, project_path
from pando.backend.diff.unified import page_of
from pando.backend.edits.check.stale_reads import ReadMarks
from pando.backend.edits.keep_drafts import keep_drafts
from pando.backend.jobs.confinement.service import Confinement
from pando.backend.model.ids import SnapshotId, parse_id
from pando.backend.model.limits import (
    MAX_BUILD_DIAGNOSTICS,
    MAX_CHANGE_PATHS,
    MAX_COMMENT_LENGTH,
    MAX_COMMIT_MESSAGE,
    MAX_PATH_BYTES,
    MAX_REVIEW_WAIT_SECONDS,
    PAGE_SIZE,
    STATUS_PAGE_FILES,
)
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.changes import (
    Built,
    ChangedFile,
    Committed,
    OpenReview,
    PatchPage,
    Reverted,
    ReviewProgress,
    StatusPage,
)
from pando.backend.model.replies.drafts import CopiedDraft, CopiedDrafts, DraftCopies, Restored
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.replies.review import Comment
from pando.backend.model.requests import Id, Request
from pando.backend.model.text import printable
from pando.backend.review.build import build, refuse_unfinished
from pando.backend.review.change_set import Unapproved
from pando.backend.review.checks.records import Report
from pando.backend.review.checks.service import CHECK_FAILED, Checks
from pando.backend.review.commit_and_revert import commit, revert
from pando.backend.review.partial_approval import rejected_parts
from pando.backend.review.rejections import Rejections
from pando.backend.review.reviews import Reviews
from pando.backend.review.threads import reply, threads_of
from pando.backend.review.versions import Versions
from pando.backend.sibling.restore_drafts import restore_drafts
from pando.backend.store.agents import MESSAGE
from pando.backend.tools.forms import require_form
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.draft_copies import DraftCopyTable
from pando.backend.workspace.rights import Rights

ProjectPath = Annotated[str, Meta(min_length=1, max_length=4 * MAX_PATH_BYTES)]
Cursor = Annotated[str, Meta(pattern=r"^[0-9]{1,9}(:[0-9]{1,10})?\Z")]

_FIELDS = {
    "status": ("paths", "cursor"),
    "diff": ("paths", "againstBase", "cursor"),
    "build": ("paths",),
    "keep": ("paths", "message"),
    "commit": ("paths", "message", "force"),
    "revert": ("paths", "all"),
    "review": ("reviewId", "waitMs", "cursor"),
    "reply": ("commentId", "message"),
    "drafts": ("copyId", "cursor"),
    "restore": ("copyId", "paths"),
}
_REQUIRED = {"commit": ["message"], "reply": ["commentId", "message"], "restore": ["copyId"]}

_GUIDE = f"""\
Your work reaches the checkout only when the person approves it. This tool compares the head and its drafts with the
base, which is the checkout as Pando last saw it, and hands the difference over for review.

```json
{{"action": "status"}}
```

```json
{{"action": "build"}}
```

```text
{{"action": "commit", "message": "Rename getUser to fetchProfile"}}
{{"action": "review", "waitMs": 60000}}
```

- `status` (`paths`) lists the changed `files`, {STATUS_PAGE_FILES} to a page, with `authors` and `draft`.
- `diff` (`paths`, `againstBase`) returns a unified `diff`. Exactly two files are compared with each other, unless
  `againstBase` is true.
- `build` (`paths`) checks the changes and what depends on them, with the project's own checkers if it has any. Its
  `status` is `passed` or `failed`, with the first {MAX_BUILD_DIAGNOSTICS} added errors as `diagnostics`. It is
  `unchecked` if nothing judged the files under `unjudged`: build or test those with `shell`.
- `keep` (`paths`, `message`) makes a snapshot of the drafts, so that reads show them. IDs survive.
- `commit` (`message`, `paths`, `force`) builds, keeps the drafts and stages a review. It applies nothing.
- `revert` (`paths` or `all`) restores the base's files and IDs, as a snapshot. Select `previousSnapshotId` to undo it.
- `review` (`reviewId`, `waitMs`) gives the `state`, `decision` and `comments` of a review; your latest by default. It
  waits for the decision or a new comment. Comments stay from round to round until the person resolves them.
- `reply` (`commentId`, `message`) answers a comment: say what you did about it, or why not.
- `drafts` lists the `copies` of drafts that were made around jobs and moves of the head, and those set aside. With a
  `copyId` it lists that copy's `files`.
- `restore` (`copyId`, `paths`) puts a copy's drafts back, merged with later edits, and moves no head. Drafts that make
  way are in `previousCopyId`.

## Rules

- `paths` are files or folders, relative to the project. With them, `build` and `commit` judge the base plus just those
  changes. Unless a reply is `exhausted`, send its `nextRequest` unchanged.
- Each fork has one change set. `commit` and `revert` need `paths` if someone else has changes in it.
- `commit` refuses added errors. `force` stages them anyway, and marks the review as broken. Nothing gets missing
  children or conflict markers past `build` or `commit`. `changes-not-allowed` means that the person has switched
  commits off; your edits stay.
- After `commit` the project's own checks run on just what approval would write, and `review` gives their `checks`.
  A `failed` one blocks approval, and ends the wait with a notice. It has the failing `output`, and
  `firstFailingSnapshotId`, the edit that broke it: mend that, or revert it with `fork`, and commit again.
- A review also shows your last run of each command. `keep` drafts before that run, so that it counts as exact.
- A review never changes. After a comment, edit and commit again: that supersedes your open reviews of
  those paths. To queue finished tasks, commit each by its `paths`.
- `state` is `open`, `approved`, `changes-requested`, `rejected`, `superseded` or `conflicted`. What is rejected, whole
  or in part (`rejected`), stays in the head until it is reverted, and out of the checkout however often you commit it.
  After `conflicted`, resolve the marked drafts and commit again. Decisions and comments also arrive as notices.
- In a `shell` job the same are commands: `status`, `diff`, `build`, `keep`, `commit -m "…"`, `revert`, `drafts`.
  Scripts that the job runs get the system's own `diff`.
"""


class ChangeRequest(Request, frozen=True):
    action: Literal["status", "diff", "build", "keep", "commit", "revert", "review", "reply", "drafts", "restore"]
    paths: Annotated[list[ProjectPath], Meta(min_length=1, max_length=MAX_CHANGE_PATHS)] | None = None
    message: Annotated[str, Meta(max_length=MAX_COMMIT_MESSAGE)] | None = None
    force: bool | None = None
    all: bool | None = None
    against_base: bool | None = None
    review_id: Id | None = None
    comment_id: Id | None = None
    copy_id: Annotated[str, Meta(pattern=r"^(aside-)?[0-9]{1,15}\Z")] | None = None
    wait_ms: Annotated[int, Meta(ge=0, le=MAX_REVIEW_WAIT_SECONDS * 1000)] | None = None
    cursor: Cursor | None = None

    @property
    def is_change(self) -> bool:
        return self.action in ("keep", "commit", "revert", "restore")

    @property
    def is_idle(self) -> bool:
        return self.action == "review"

    def __post_init__(self) -> None:
        require_form(self, f"`{self.action}`", _REQUIRED.get(self.action, []), _FIELDS[self.action])
        if self.message is not None and (not self.message.strip() or "\0" in self.message):
            raise ValueError("`message` must be text, and not blank")
        if self.action == "revert" and bool(self.all) == bool(self.paths):
            raise ValueError("`revert` needs either `paths` or `all: true`")

    @property
    def offset(self) -> int:
        return int((self.cursor or "0").partition(":")[0])

    def continued(self, cursor: object) -> Json | None:
        return None if cursor is None else msgspec.to_builtins(self) | {"cursor": str(cursor)}


def _status(call: Call, request: ChangeRequest) -> StatusPage:
    work = Unapproved.of(call.workspace)
    changes, end = work.at(request.paths), request.offset + STATUS_PAGE_FILES
    page = changes[request.offset : end]
    authors, files = work.authors(page), []
    for change in page:
        is_draft = any(path in work.tree.changes for path in change.paths)
        old_path = printable(change.old.path) if change.change == "moved" else ""
        files.append(
            ChangedFile(printable(change.path), change.change, change.kind, authors[change.path], is_draft, old_path)
        )
    fork = None if call.author.is_person else call.workspace.fork
    waiting = call.workspace.service(Reviews).newest(PAGE_SIZE, state="open", fork=fork)
    reviews = [OpenReview(str(review.id), review.staged.author.name) for review in waiting]
    rest = request.continued(end if end < len(changes) else None)
    why = call.workspace.service(Confinement).why_off or ""
    return StatusPage(
        *work.ids, not rest, rest, files=files, file_count=len(changes), open_reviews=reviews, why_unconfined=why
    )


def _diff(call: Call, request: ChangeRequest) -> PatchPage:
    work = Unapproved.of(call.workspace)
    paths = [project_path(path) for path in request.paths or ()]
    if [work.tree.kinds.get(path) for path in paths] == ["file", "file"] and not request.against_base:
        text, cursor = page_of([FileChange(*(work.tree[path] for path in paths))], request.cursor, bare=True)
        note = "These two files are compared with each other. againstBase gives their changes."
        return PatchPage(*work.ids, not cursor, request.continued(cursor), diff=text, note=note)
    text, cursor = page_of(changes := work.at(request.paths), request.cursor)
    return PatchPage(*work.ids, not cursor, request.continued(cursor), diff=text, file_count=len(changes))


def _build(call: Call, request: ChangeRequest) -> Built:
    work = Unapproved.of(call.workspace)
    refuse_unfinished(work.tree, changes := work.at(request.paths))
    return Built(*work.ids, **asdict(build(work.base, work.tree, changes, call.cancelled.is_set)))


def _keep(call: Call, request: ChangeRequest) -> Receipt:
    paths = request.paths and [project_path(path) for path in request.paths]
    return keep_drafts(call.workspace, call.author, paths, message=request.message)


def _commit(call: Call, request: ChangeRequest) -> Committed:
    if not call.workspace.service(Rights).allows(call.author, "changes"):
        switch = f"pando allow changes on --agent {shlex.quote(call.author.name)}"
        hint = f"Your edits are kept. Once the person has run `{switch}`, the same commit will work."
        raise Refusal("changes-not-allowed", f"Allow changes is off for {call.author.name}.", hint)
    what = (call.author, request.message or "", request.paths)
    return commit(call.workspace, *what, force=bool(request.force), is_cancelled=call.cancelled.is_set)


def _revert(call: Call, request: ChangeRequest) -> Reverted:
    receipt = revert(call.workspace, call.author, request.paths)
    if receipt.reverted_file_count:
        call.connection.state(ReadMarks).written.add(SnapshotId(int(receipt.snapshot_id)))
    return receipt


def _review(call: Call, request: ChangeRequest) -> ReviewProgress:
    reviews, agents = call.workspace.service(Reviews), call.workspace.store.agents
    found = (
        [reviews.get(parse_id(request.review_id))] if request.review_id else reviews.newest(1, author=call.author.name)
    )
    if not found:
        raise Refusal("not-found", "You have staged no review.", "Stage one with commit, or give a reviewId.")

    def should_stop() -> bool:
        is_written_to = any(
            agents.has_unread(call.author.name, kind) for kind in ("review-comment", CHECK_FAILED, MESSAGE)
        )
        return call.cancelled.is_set() or is_written_to

    review = reviews.wait(found[0], (request.wait_ms or 0) / 1000, should_stop)
    entry, threads, end = reviews.entry(review), threads_of(call.workspace, review), request.offset + PAGE_SIZE
    unwaiting = msgspec.structs.replace(request, review_id=str(review.id), wait_ms=None)
    rest = unwaiting.continued(end if end < len(threads) else None)
    left_out = call.workspace.service(Rejections).left_out(review)
    rejected = rejected_parts(Versions.of(call.workspace, review), left_out) if left_out else []
    report = call.workspace.service(Checks).report(review) or Report([])
    return ReviewProgress(
        **asdict(entry),
        comments=threads[request.offset : end],
        exhausted=not rest,
        next_request=rest,
        decision=review.decision,
        checks=report.checks_for(call.author),
        check_warnings=report.warnings,
        rejected=list(itertools.islice(rejected, PAGE_SIZE)),
    )


def _reply(call: Call, request: ChangeRequest) -> Comment:
    if len(text := request.message or "") > MAX_COMMENT_LENGTH:
        raise Refusal("limit-exceeded", f"A reply has at most {MAX_COMMENT_LENGTH} characters.", "Shorten it.")
    return reply(call.workspace, call.author, parse_id(request.comment_id or ""), text)


def _drafts(call: Call, request: ChangeRequest) -> DraftCopies | CopiedDrafts:
    table, start = call.workspace.service(DraftCopyTable), request.offset
    if request.copy_id is None:
        copies = table.listed(start, PAGE_SIZE + 1)
        rest = request.continued(start + PAGE_SIZE if len(copies) > PAGE_SIZE else None)
        return DraftCopies(copies[:PAGE_SIZE], not rest, rest)
    files = [
        CopiedDraft(printable(draft.path), draft.kind or "deleted", len(draft.content))
        for draft in table.read(request.copy_id)[1]
        if draft.kind != "directory"
    ]
    end = start + STATUS_PAGE_FILES
    rest = request.continued(end if end < len(files) else None)
    return CopiedDrafts(request.copy_id, files[start:end], not rest, rest)


def _restore(call: Call, request: ChangeRequest) -> Restored:
    paths = request.paths and [project_path(path) for path in request.paths]
    return restore_drafts(call.workspace, call.author, request.copy_id or "", paths)


_Reply = (
    StatusPage
    | PatchPage
    | Built
    | Receipt
    | Committed
    | Reverted
    | ReviewProgress
    | Comment
    | DraftCopies
    | CopiedDrafts
    | Restored
)
_ACTIONS: dict[str, Callable[[Call, ChangeRequest], _Reply]] = {
    "status": _status,
    "diff": _diff,
    "build": _build,
    "keep": _keep,
    "commit": _commit,
    "revert": _revert,
    "review": _review,
    "reply": _reply,
    "drafts": _drafts,
    "restore": _restore,
}


@tool(
    "change",
    "See, build or revert what differs from the checkout; commit it for review, and await the decision.",
    guide=_GUIDE,
)
def _change(call: Call, request: ChangeRequest) -> _Reply:
    return _ACTIONS[request.action](call, request)
