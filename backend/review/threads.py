"""Comment threads. One stays with the work, from round to round, until the person resolves it."""

from msgspec import structs

from pando.backend.diff.line_pairs import pairs_of
from pando.backend.diff.lines import find_edits, kept_lines
from pando.backend.model.content import ascii_compatible, split_lines
from pando.backend.model.limits import MAX_THREAD_REPLIES
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import Comment, CommentReply, Side
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip, counted, printable
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews
from pando.backend.review.versions import Versions
from pando.backend.workspace.workspace import Workspace

_HOW_TO_ANSWER = 'change, action "reply", commentId "{}" answers. '


def comment(workspace: Workspace, review_id: int, text: str, path: str | None, line: int | None, side: Side) -> Comment:
    """On the review, on one of its files, or on a line of that file's `old` or `new` text."""
    reviews = workspace.service(Reviews)
    review, where = reviews.get(review_id), ""
    record = Comment(text, workspace.now())
    if path is not None:
        versions = Versions.of(workspace, review)
        file = next((file for file in versions.files if printable(file.path) == path), None)
        if file is None:
            raise Refusal("not-found", f"{clip(path, 200)} is not in review {review.id}.", "Name one of its files.")
        record.file_id, record.path, where = str(file.number), path, f" on {path}"
        if line is not None:
            change = versions.change(file)
            lines = split_lines(ascii_compatible((change.old if side == "old" else change.new).content))
            if line > len(lines):
                message = f"The {side} text of {path} has {counted(len(lines), 'line')}."
                raise Refusal("not-found", message, "Name one of them, or the other side for a line that was removed.")
            code = clip(lines[line - 1][:800].decode(errors="replace").strip(), 160)
            record.line, record.side, record.code = line, side, code
            where += f":{line}{' as it was before' if side == 'old' else ''} (`{code}`)"
    with workspace.store.database.transaction():
        reviews.add_comment(review, record)
        notice = f"The person commented{where} in review {review.id}: {text}"
        reviews.tell(review, "review-comment", _HOW_TO_ANSWER.format(record.comment_id) + notice)
    reviews.announce(review, "commented")
    return record


def reply(workspace: Workspace, author: Author, comment_id: int, text: str) -> Comment:
    """An answer opens a resolved thread again, so that it is not missed."""
    reviews = workspace.service(Reviews)
    with workspace.store.database.transaction():
        review, thread = reviews.comment(comment_id)
        if len(thread.replies) >= MAX_THREAD_REPLIES:
            message = f"Comment {comment_id} has {MAX_THREAD_REPLIES} replies."
            raise Refusal("limit-exceeded", message, "Go on in a new comment.")
        thread.replies = [*thread.replies, CommentReply(author.name, text, workspace.now())]
        thread.resolved_in = ""
        reviews.replace_comment(thread)
        if author.is_person:
            notice = f"The person replied{f' on {thread.place}' if thread.path else ''} in review {review.id}: {text}"
            reviews.tell(review, "review-comment", _HOW_TO_ANSWER.format(comment_id) + notice)
    reviews.announce(review, "commented")
    return thread


def resolve(workspace: Workspace, review: Review, comment_id: int, *, resolved: bool) -> Comment:
    reviews = workspace.service(Reviews)
    with workspace.store.database.transaction():
        own, thread = reviews.comment(comment_id)
        if own.id not in (review.id, *review.staged.follows):
            raise Refusal("not-found", f"Review {review.id} has no comment {comment_id}.", "Use the IDs that it shows.")
        thread.resolved_in = str(review.id) if resolved else ""
        reviews.replace_comment(thread)
    reviews.announce(review, "commented")
    return thread


def threads_of(workspace: Workspace, review: Review) -> list[Comment]:
    """Those that earlier rounds left open, at the lines where they belong now, and then its own."""
    reviews, threads = workspace.service(Reviews), []
    now = None
    for earlier in map(reviews.get, reversed(review.staged.follows)):
        carried = [each for each in reviews.comments(earlier) if int(each.resolved_in or review.id) >= review.id]
        if carried and earlier.state != "approved":
            then, now = Versions.of(workspace, earlier), now or Versions.of(workspace, review)
            threads += [_placed(thread, then, now) if thread.path else thread for thread in carried]
    return [*threads, *reviews.comments(review)]


def _placed(thread: Comment, then: Versions, now: Versions) -> Comment:
    was = then.by_number[int(thread.file_id)]
    if not (file := now.counterpart(was)):
        return structs.replace(thread, file_id="", outdated=True)
    thread = structs.replace(thread, file_id=str(file.number), path=printable(file.path))
    if not thread.line:
        return thread
    old, new = (each.old if thread.side == "old" else each.new for each in (then.lines(was), now.lines(file)))
    if (line := kept_lines(old, new).get(thread.line - 1)) is not None:
        return structs.replace(thread, line=line + 1)
    edit = next((edit for edit in find_edits(old, new) if thread.line - 1 in edit.old_lines), None)
    if edit is None or not new:
        return structs.replace(thread, line=0, outdated=True)
    partner = dict(pairs_of(edit, old, new))[thread.line - 1]
    return structs.replace(
        thread, line=min((edit.new_start if partner is None else partner) + 1, len(new)), outdated=True
    )
