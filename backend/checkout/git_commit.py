"""Making a planned git commit with the person's own git, so that hooks and signing hold.

The host has no terminal, so it only `offer`s the plan, in a folder of the workspace. A front end `run`s it, and the
host `conclude`s. Either can die at any point, so the outcome is read from that folder and the repository alone.

Traps:
- The commit has an index of its own, which begins as a copy of the person's. A fresh one would know no file's status,
  and git would pass every file through its clean filter.
- The person's index is written first. Cut short after that, it has the changes staged, and never their revert.
- The lock must last as long as git, even if its parent dies, and must not pass to a hook's background child. So a shell
  around git holds it, as the standard output that git does not get.
"""

import contextlib
import os
import shutil
from dataclasses import dataclass, replace
from typing import BinaryIO

import msgspec

from pando.backend.checkout.attended import last_words, run_logged
from pando.backend.checkout.git_hooks import Hooks
from pando.backend.checkout.git_plan import CommitPlan
from pando.backend.checkout.git_repository import Repository, differing
from pando.backend.model.durable import replace_file
from pando.backend.model.file_locks import locked
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import GitOutcome
from pando.backend.model.text import printable
from pando.backend.workspace.locations import Locations

_AROUND_GIT = 'if git "$@" >&2; then git rev-parse HEAD >"$0"; else : >"$0"; fi'


@dataclass(frozen=True)
class Concluded:
    """`hook` is the one that refused the commit. What it mended meanwhile is in `plan`."""

    plan: CommitPlan
    outcome: GitOutcome
    hook: str = ""


class GitCommit:
    def __init__(self, locations: Locations) -> None:
        self._checkout, self._folder = locations.checkout, locations.folder / "git-commit"
        self._plan, self._index = self._folder / "plan", self._folder / "index"
        self._log, self._result = self._folder / "log", self._folder / "result"

    def locked(self, *, waiting: bool = True) -> contextlib.AbstractContextManager[BinaryIO]:
        """Raises BlockingIOError if git is at work, and one is not `waiting`."""
        return locked(self._folder.with_suffix(".lock"), waiting=waiting)

    def offer(self, plan: CommitPlan) -> None:
        """Hold the lock."""
        self.clear()
        self._folder.mkdir(0o700)
        self._write(plan)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def was_tried(self) -> bool:
        return self._log.exists() and self._plan.exists()

    def run(self, repository: Repository, *, attended: bool) -> str:
        """Try the plan on offer, unless somebody else has. The result is the end of what git and the hooks said."""
        with self.locked() as lock:
            if self._plan.exists() and not self.was_tried:
                self._log.touch()
                try:
                    self._commit(repository, self._read(), lock, attended=attended)
                except Refusal as refusal:
                    self._log.write_text(printable(refusal.message), "utf-8")
                    self._result.touch()
            return last_words(self._log)

    def conclude(self) -> Concluded:
        """Hold the lock, once it `was_tried`. It may be done again until the folder is cleared."""
        repository, plan = Repository(self._checkout), self._read()
        hooks = Hooks(repository, self._folder)
        if commit := self._made(repository, plan):
            outcome = GitOutcome(commit, printable(os.fsdecode(plan.branch)) if plan.branch else None)
            outcome.untracked, outcome.guarded = plan.untracked[:PAGE_SIZE], hooks.guarded[:PAGE_SIZE]
            outcome.review_ids = [str(each) for each in plan.review_ids] if len(plan.review_ids) > 1 else []
            with contextlib.suppress(Refusal):
                _follow_commit(repository, plan, commit)
            return Concluded(plan, outcome)
        with contextlib.suppress(Refusal):
            _unstage(repository, plan)
        if not self._result.exists():
            return Concluded(plan, GitOutcome(error="Git was cut short before it had made the commit."))
        why = f"The {hooks.failed} hook refused it" if hooks.failed else "Git failed"
        said = last_words(self._log)
        return Concluded(plan, GitOutcome(error=f"{why}: {said}" if said else f"{why}."), hooks.failed)

    def _commit(self, repository: Repository, plan: CommitPlan, lock: BinaryIO, *, attended: bool) -> None:
        if repository.head() != plan.parent:
            raise Refusal("git-failed", "Another commit was made meanwhile.", "Try again.")
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(repository.own_file("index"), self._index)
        repository.run("read-tree", *(["-m", "-i", plan.parent] if plan.parent else ["--empty"]), index=self._index)
        repository.stage({file.path: file.committed for file in plan.files}, self._index)
        repository.stage({file.path: file.staged for file in plan.files})
        hooks, message = Hooks(repository, self._folder), self._folder / "message"
        message.write_text(f"{plan.message.rstrip()}\n", "utf-8")
        command = ["sh", "-c", _AROUND_GIT, str(self._result), *hooks.install(), "commit", "-q", "-F", str(message)]
        variables = repository.variables | {"GIT_INDEX_FILE": str(self._index)}
        run_logged(command, repository.top, variables, self._log, attended=attended, output=lock)
        if hooks.failed == "pre-commit":
            mended = hooks.mended([file.path for file in plan.files if file.committed])
            files = [replace(file, committed=mended.get(file.path, file.committed)) for file in plan.files]
            self._write(replace(plan, files=files))

    def _made(self, repository: Repository, plan: CommitPlan) -> str | None:
        """If git did not end well, it is the next commit on the branch, provided that this holds just the index."""
        if self._result.exists() and (commit := self._result.read_text().strip()):
            return commit
        tip = f"refs/heads/{os.fsdecode(plan.branch)}" if plan.branch else "HEAD"
        later = repository.answer("rev-list", "--first-parent", f"{plan.parent}..{tip}" if plan.parent else tip, "--")
        first = later.split()[-1] if later and self._index.exists() else None
        return first if first and repository.tree(first) == repository.staged(self._index) else None

    def _write(self, plan: CommitPlan) -> None:
        replace_file(self._plan, msgspec.json.encode(plan))

    def _read(self) -> CommitPlan:
        return msgspec.json.decode(self._plan.read_bytes(), type=CommitPlan)


def _follow_commit(repository: Repository, plan: CommitPlan, commit: str) -> None:
    """The person's index gets what the hooks changed, or it would hold their revert."""
    if repository.head() != commit:
        return
    planned = {**repository.tree(plan.parent), **{file.path: file.committed for file in plan.files}}
    made, index = repository.tree(commit), repository.staged()
    paths = differing(planned, made)
    repository.stage({path: repository.merged(planned.get(path), index.get(path), made.get(path))[0] for path in paths})


def _unstage(repository: Repository, plan: CommitPlan) -> None:
    if repository.head() == plan.parent:
        index = repository.staged()
        repository.stage({file.path: file.staged_before for file in plan.files if index.get(file.path) == file.staged})
