"""A workspace's reviews. Use `workspace.service(Reviews)`."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from msgspec import structs
from msgspec.json import decode, encode

from pando.backend.model.limits import MAX_REVIEW_COMMENTS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import ReviewChanged
from pando.backend.model.replies.review import (
    Comment,
    DecidedReview,
    ReviewDecision,
    ReviewEntry,
    ReviewState,
    ReviewSummary,
)
from pando.backend.review.records import Review, ReviewFile, Staged
from pando.backend.workspace.workspace import Workspace


class Reviews:
    """Whoever stages or decides one holds `writing` of its fork, and calls `announce` once the store has it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._changed = threading.Condition()

    def add(self, fork: str, staged: Staged, files: Sequence[ReviewFile], summary: ReviewSummary) -> Review:
        row = (staged.author.name, encode(staged), encode(summary), fork)
        number = self._database.write("INSERT INTO reviews VALUES (NULL, 'open', ?, ?, NULL, ?, ?)", *row)
        rows = ((number, file.number, encode(file)) for file in files)
        self._database.write_many("INSERT INTO review_files VALUES (?, ?, ?)", rows)
        return Review(number, "open", staged, fork=fork)

    def get(self, review_id: int) -> Review:
        if found := self._select("WHERE id = ?", review_id):
            return found[0]
        raise Refusal("not-found", f"There is no review {review_id}.", "Use the ID that commit returned.")

    def fork_of(self, review: Review) -> Workspace:
        """`main` stands in for a fork that was dropped."""
        is_there = self._workspace.store.history.head(review.fork)
        return self._workspace.on_fork(review.fork) if is_there else self._workspace.main

    def require_open(self, review_id: int) -> Review:
        review = self.get(review_id)
        if review.state == "superseded" and review.decision:
            newer = review.decision.superseded_by
            message = f"Review {review.id} was replaced by its author's newer review {newer}."
            raise Refusal("superseded", message, f"Read review {newer} instead.", details={"supersededBy": newer})
        if review.state != "open":
            message = f"Review {review.id} is closed: its state is {review.state}."
            raise Refusal("review-closed", message, "A new commit stages what is still unapproved.")
        return review

    def newest(
        self,
        limit: int,
        *,
        before: int | None = None,
        state: str | None = None,
        author: str | None = None,
        fork: str | None = None,
    ) -> list[Review]:
        return self._select(
            """WHERE (?1 IS NULL OR id < ?1) AND (?2 IS NULL OR state = ?2) AND (?3 IS NULL OR author = ?3)
               AND (?4 IS NULL OR fork = ?4) ORDER BY id DESC LIMIT ?5""",
            *(before, state, author, fork, limit),
        )

    def open_count(self) -> int:
        return int(self._database.value("SELECT count(*) FROM reviews WHERE state = 'open'"))

    def summary(self, review: Review) -> ReviewSummary:
        return decode(self._database.value("SELECT outline FROM reviews WHERE id = ?", review.id), type=ReviewSummary)

    def files(self, review: Review, offset: int = 0, limit: int = -1) -> list[ReviewFile]:
        statement = "SELECT record FROM review_files WHERE review_id = ? AND number > ? ORDER BY number LIMIT ?"
        records = self._database.column(statement, review.id, offset, limit)
        return [decode(record, type=ReviewFile) for record in records]

    def file(self, review: Review, number: int) -> ReviewFile:
        if found := self.files(review, number - 1, 1):
            return found[0]
        raise Refusal("not-found", f"Review {review.id} has no file {number}.", "List its files to get their IDs.")

    def looks(self, review: Review) -> dict[int, bool | None]:
        """The files that the person has had in sight, by number, with their viewed marks."""
        rows = self._database.rows("SELECT number, viewed FROM review_looks WHERE review_id = ?", review.id)
        return {number: None if viewed is None else bool(viewed) for number, viewed in rows}

    def note_looks(self, review: Review, numbers: Collection[int], viewed: bool | None) -> None:
        """None leaves a mark as it is."""
        if beyond := [number for number in numbers if not 0 < number <= review.staged.file_count]:
            raise Refusal(
                "not-found", f"Review {review.id} has no file {beyond[0]}.", "List its files to get their IDs."
            )
        self._database.write_many(
            """INSERT INTO review_looks VALUES (?, ?, ?)
               ON CONFLICT (review_id, number) DO UPDATE SET viewed = coalesce(excluded.viewed, viewed)""",
            ((review.id, number, viewed) for number in numbers),
        )

    def decide(self, review: Review, state: ReviewState, decision: ReviewDecision, notice: str | None = None) -> Review:
        decision.decided_at = decision.decided_at or self._workspace.now()
        with self._database.transaction():
            self._database.write(
                "UPDATE reviews SET state = ?, decision = ? WHERE id = ?", state, encode(decision), review.id
            )
            if notice:
                self.tell(review, "review-decided", notice)
        return replace(review, state=state, decision=decision)

    def add_comment(self, review: Review, comment: Comment) -> None:
        """It gets its ID."""
        if self.comment_count(review) >= MAX_REVIEW_COMMENTS:
            message = f"Review {review.id} has {MAX_REVIEW_COMMENTS} comments."
            raise Refusal("limit-exceeded", message, "Request changes, and go on in the next review.")
        number = self._database.write("INSERT INTO review_comments VALUES (NULL, ?, ?)", review.id, encode(comment))
        comment.comment_id = str(number)

    def replace_comment(self, comment: Comment) -> None:
        self._database.write("UPDATE review_comments SET record = ? WHERE id = ?", encode(comment), comment.comment_id)

    def comment(self, comment_id: int) -> tuple[Review, Comment]:
        """With the review in which it was made."""
        if not (row := self._database.row("SELECT review_id, record FROM review_comments WHERE id = ?", comment_id)):
            raise Refusal("not-found", f"There is no comment {comment_id}.", "Use a commentId that its review lists.")
        return self.get(row[0]), structs.replace(decode(row[1], type=Comment), comment_id=str(comment_id))

    def comments(self, review: Review) -> list[Comment]:
        rows = self._database.rows("SELECT id, record FROM review_comments WHERE review_id = ? ORDER BY id", review.id)
        return [structs.replace(decode(record, type=Comment), comment_id=str(number)) for number, record in rows]

    def comment_count(self, review: Review) -> int:
        return int(self._database.value("SELECT count(*) FROM review_comments WHERE review_id = ?", review.id))

    def entry(self, review: Review) -> ReviewEntry:
        return ReviewEntry(**structs.asdict(review.to_reply()), comment_count=self.comment_count(review))

    def conclude(
        self, review: Review, state: ReviewState, decision: ReviewDecision, notice: str | None = None
    ) -> DecidedReview:
        """Decide it and announce that, where nothing else has to be stored with the decision."""
        self.announce(review := self.decide(review, state, decision, notice), "decided")
        return DecidedReview(**structs.asdict(self.entry(review)), decision=decision)

    def announce(self, review: Review, what: str) -> None:
        """`what` is `staged`, `commented`, `marked`, `checked`, `check-failed` or `decided`."""
        with self._changed:
            self._changed.notify_all()
        self._workspace.events.publish(ReviewChanged(what, str(review.id), review.title, review.staged.author.name))

    def wait(self, review: Review, seconds: float, should_stop: Callable[[], bool]) -> Review:
        """Until it is decided or gets another comment."""
        deadline, count = time.monotonic() + seconds, self.comment_count(review)
        with self._changed:
            while (review := self.get(review.id)).state == "open" and self.comment_count(review) == count:
                if (left := deadline - time.monotonic()) <= 0 or should_stop():
                    break
                self._changed.wait(min(left, 0.5))
        return review

    def tell(self, review: Review, kind: str, message: str) -> None:
        if not review.staged.author.is_person:
            self._workspace.store.agents.send(review.staged.author.name, kind, message)

    def _select(self, clauses: str, *parameters: object) -> list[Review]:
        rows = self._database.rows(f"SELECT id, state, staged, decision, fork FROM reviews {clauses}", *parameters)
        return [
            Review(key, state, decode(staged, type=Staged), decision and decode(decision, type=ReviewDecision), fork)
            for key, state, staged, decision, fork in rows
        ]
