"""The host's part in the git commits of approved reviews: it plans them, and records what became of them.

A plan is stored with its approval, and stays until its commit exists. So after a hook has refused, the person can try
again, and the commit of the agent's next review takes the earlier one along.
"""

import contextlib
import threading
from collections.abc import Collection, Mapping

import msgspec

from pando.backend.checkout.git_commit import GitCommit
from pando.backend.checkout.git_plan import CommitPlan, plan_commit, still_uncommitted
from pando.backend.checkout.git_repository import Repository
from pando.backend.checkout.new_base import BaseLock
from pando.backend.diff.file_changes import FileChange
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.git import GitStatus
from pando.backend.model.replies.review import GitOutcome
from pando.backend.model.text import printable
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.workspace import Workspace

NOT_YET = "It has not finished yet."
COMMIT_PLAN = "git-commit-plan"
# Else a thread that is recording an outcome would look, to another, like a git that is still at work.
_CONCLUDING = threading.Lock()


class GitCommits:
    """`environment` is the person's, since the host may have been started from elsewhere."""

    def __init__(self, workspace: Workspace, environment: Mapping[str, str] | None = None) -> None:
        self._workspace, self._environment = workspace, environment
        self._database, self._commit = workspace.store.database, GitCommit(workspace.locations)

    def plan(self, review_id: int, message: str, changes: Collection[FileChange], branch: str | None) -> CommitPlan:
        if not self.settle():
            raise Refusal("in-use", "Git is still making the commit of another approval.", "Wait for it to end.")
        return plan_commit(self._repository(), review_id, message, changes, new_branch=branch, failed=self._waiting())

    def switch(self, branch: str) -> None:
        """To a new branch. No file changes."""
        repository = self._repository()
        try:
            repository.run("checkout", "-q", "-b", branch)
        except Refusal:
            # A post-checkout hook that fails undoes nothing.
            if repository.branch() != branch:
                raise

    def store(self, plan: CommitPlan | None) -> None:
        self._database.set_setting(COMMIT_PLAN, plan)

    def make(self, plan: CommitPlan, *, in_terminal: bool) -> None:
        """`in_terminal` leaves the running of it to the front end."""
        with self._commit.locked():
            self._conclude()
            self._commit.offer(plan)
        if not in_terminal:
            self._commit.run(self._repository(), attended=False)
            self.settle()

    def try_again(self, message: str | None, *, in_terminal: bool) -> int:
        """The result is the ID of the newest review that it is for."""
        with self._workspace.service(BaseLock).held:
            if not (waiting := self._uncommitted()):
                hint = "Approve a review with --git-commit."
                raise Refusal("nothing-to-commit", "No approved review waits for its git commit.", hint)
            plan = self.plan(waiting.review_ids[-1], message or waiting.message, [], None)
            self.store(plan)
        self.make(plan, in_terminal=in_terminal)
        return plan.review_ids[-1]

    def status(self) -> GitStatus:
        try:
            branch = self._repository().branch()
        except Refusal:
            return GitStatus(is_repository=False)
        status = GitStatus(True, printable(branch or ""))
        if waiting := self._uncommitted():
            status.waiting_review_ids, status.message = [str(each) for each in waiting.review_ids], waiting.message
        return status

    def settle(self) -> bool:
        """Record the outcome of the last try, whoever made it and however that ended. False if git is still at it."""
        if not self._commit.was_tried:
            return True
        try:
            with _CONCLUDING, self._commit.locked(waiting=False), contextlib.suppress(Refusal):
                self._conclude()
        except BlockingIOError:
            return False
        return True

    def _conclude(self) -> None:
        if not self._commit.was_tried:
            return
        concluded, reviews = self._commit.conclude(), self._workspace.service(Reviews)
        plan, outcome = concluded.plan, concluded.outcome
        if (waiting := self._waiting()) and waiting.review_ids == plan.review_ids:
            self.store(plan if outcome.error else None)
        for review in map(reviews.get, plan.review_ids):
            if not review.decision or review.decision.git == outcome:
                continue
            review.decision.git = outcome
            reviews.conclude(
                review, "approved", review.decision, _notice(review.id, outcome) if concluded.hook else None
            )
        self._commit.clear()

    def _uncommitted(self) -> CommitPlan | None:
        self.settle()
        if not (waiting := self._waiting()):
            return None
        repository = self._repository()
        return waiting if still_uncommitted(repository, waiting, repository.tree(repository.head())) else None

    def _waiting(self) -> CommitPlan | None:
        stored = self._database.setting(COMMIT_PLAN)
        return msgspec.convert(stored, CommitPlan) if stored else None

    def _repository(self) -> Repository:
        return Repository(self._workspace.locations.checkout, self._environment)


def _notice(review_id: int, outcome: GitOutcome) -> str:
    return (
        f"Review {review_id} is in the checkout, but has no git commit. If the cause is in your change, mend it and "
        f"commit again; the next git commit will hold both. {outcome.error}"
    )
