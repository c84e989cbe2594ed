"""Pushing the checkout's branch, and opening a pull request for it. No tool does this: a front end does, in the
person's terminal and with their credentials."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pando.backend.checkout.attended import last_words, run_logged
from pando.backend.checkout.git_repository import Repository
from pando.backend.model.refusal import Refusal


@dataclass(frozen=True)
class Push:
    """`count` is that of the commits which the remote is not known to have."""

    repository: Repository
    branch: str
    remote: str
    has_upstream: bool
    count: int

    @staticmethod
    def of(checkout: Path) -> "Push":
        try:
            repository = Repository(checkout)
        except Refusal as refusal:
            raise Refusal("git-failed", "The checkout is in no git repository.", "Run `git init`.") from refusal
        if not (branch := repository.branch()) or not repository.head():
            raise Refusal("git-failed", "The checkout is on no branch that has a commit.", "Make one first.")
        tracked, remotes = repository.answer("config", f"branch.{branch}.remote"), repository.line("remote").split()
        remote = (
            repository.answer("config", f"branch.{branch}.pushRemote")
            or repository.answer("config", "remote.pushDefault")
            or tracked
            or (remotes[0] if len(remotes) == 1 else "origin" if "origin" in remotes else None)
        )
        if not remote:
            raise Refusal("git-failed", "There is no remote to push to.", "Add one with `git remote add origin URL`.")
        count = int(repository.line("rev-list", "--count", "HEAD", "--not", f"--remotes={remote}", "--"))
        return Push(repository, branch, remote, bool(tracked), count)

    def run(self) -> None:
        first_time = [] if self.has_upstream else ["--set-upstream", "--", self.remote, f"refs/heads/{self.branch}"]
        status, said = self._run(["git", "push", *first_time], attended=True)
        if status:
            raise Refusal("git-failed", f"{self.branch} was not pushed to {self.remote}.", said)

    def open_pull_request(self) -> str:
        """Its address, also if there was one already. The title and the text come from the commits."""
        status, said = self._run(["gh", "pr", "create", "--fill"], attended=False)
        addresses = re.findall(r"^https?://\S+$", said, re.MULTILINE)
        if status and not (addresses and "already exists" in said):
            raise Refusal("git-failed", f"{self.branch} was pushed, but gh opened no pull request.", said)
        return str(addresses[-1]) if addresses else said

    def _run(self, command: list[str], *, attended: bool) -> tuple[int, str]:
        with tempfile.TemporaryDirectory(prefix="pando-push-") as folder:
            log = Path(folder, "log")
            status = run_logged(command, self.repository.top, self.repository.variables, log, attended=attended)
            return status, last_words(log)


def has_gh() -> bool:
    return shutil.which("gh") is not None
