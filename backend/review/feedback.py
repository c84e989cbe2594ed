"""The person's answers to a review other than approval."""

from typing import Literal

from pando.backend.model.content import ascii_compatible, split_lines
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import Comment, DecidedReview, ReviewDecision, Side
from pando.backend.model.text import clip, counted, printable
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.workspace import Workspace


def comment(workspace: Workspace, review_id: int, text: str, path: str | None, line: int | None, side: Side) -> Comment:
    """On the review, on one of its files, or on a line of that file's `old` or `new` text."""
    reviews = workspace.service(Reviews)
    review, where = reviews.get(review_id), ""
    record = Comment(text, workspace.now())
    if path is not None:
        file = next((file for file in reviews.files(review) if printable(file.path) == path), None)
        if file is None:
            raise Refusal("not-found", f"{clip(path, 200)} is not in review {review.id}.", "Name one of its files.")
        record.file_id, record.path, where = str(file.number), path, f" on {path}"
        if line is not None:
            change = reviews.change(review, file)
            lines = split_lines(ascii_compatible((change.old if side == "old" else change.new).content))
            if line > len(lines):
                message = f"The {side} text of {path} has {counted(len(lines), 'line')}."
                raise Refusal("not-found", message, "Name one of them, or the other side for a line that was removed.")
            code = clip(lines[line - 1][:800].decode(errors="replace").strip(), 160)
            record.line, record.side, record.code = line, side, code
            where += f":{line}{' as it was before' if side == 'old' else ''} (`{code}`)"
    reviews.comment(review, record, f"The person commented{where} in review {review.id}: {text}")
    return record


def turn_down(
    workspace: Workspace, review_id: int, state: Literal["rejected", "changes-requested"], message: str | None
) -> DecidedReview:
    """Either way the changes stay in the head."""
    reviews = workspace.service(Reviews)
    with reviews.fork_of(reviews.get(review_id)).writing:
        review = reviews.require_open(review_id)
        if state == "rejected":
            notice = f"The person rejected review {review.id}. Its changes stay in the head until they are reverted."
        else:
            comments = counted(reviews.comment_count(review), "comment")
            notice = (
                f"The person requested changes to review {review.id}, with {comments}. Make them, and commit again."
            )
        if message:
            notice += f" They said: {message}"
        return reviews.conclude(review, state, ReviewDecision(message=message), notice)
