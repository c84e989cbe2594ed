"""A git commit of just a review's changes, made by the user's own git so that hooks and signing hold.

It is made from an index of its own. What the user has changed or staged, even in the same files, stays out of it.
"""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.merge_lines import merge_lines
from pando.backend.diff.unified import git_mode
from pando.backend.model.content import is_binary
from pando.backend.model.limits import GIT_COMMIT_SECONDS
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import GitOutcome
from pando.backend.model.text import clip, printable
from pando.backend.workspace.capture.git import REDIRECTIONS
from pando.backend.workspace.drafts import Draft

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_SUBMODULE_MODE = "160000"
_WITHOUT = "Approve without a git commit, and commit by hand."


@dataclass(frozen=True, slots=True)
class _Blob:
    mode: str
    name: str


_Entries = dict[str, _Blob | None]


class GitCommit:
    """Making one plans it, and refuses if it cannot be made. `environment` replaces the host's own."""

    def __init__(
        self, checkout: Path, changes: Collection[FileChange], branch: str | None, environment: Mapping[str, str] | None
    ) -> None:
        self._top, self._branch = checkout, branch
        self._variables = {
            name: value for name, value in (environment or os.environ).items() if name not in REDIRECTIONS
        }
        prefix = self._line("rev-parse", "--show-prefix")
        self._top = Path(self._line("rev-parse", "--show-toplevel"))
        self._check()
        self._born = self._succeeds("rev-parse", "--verify", "-q", "HEAD")
        head = _parsed(self._git("ls-tree", "-rz", "HEAD"), 2) if self._born else {}
        index = _parsed(self._git("ls-files", "-sz"), 1)
        self._committed: _Entries = {}
        self._staged: _Entries = {}
        for change in changes:
            old_path, path = prefix + change.old.path, prefix + change.path
            for each in (old_path, path):
                self._refuse_other_repository(each, head, index)
            old, new = self._blob(old_path, change.old), self._blob(path, change.new)
            # What git has never had is committed whole.
            committed = self._merged(path, old, new, head[old_path]) if old_path in head else new
            self._committed |= {old_path: None, path: committed}
            # A removal that the user has staged stays staged.
            is_removed = old_path in head and old_path not in index
            staged = None if is_removed else self._merged(path, head.get(old_path), committed, index.get(old_path))
            self._staged |= {old_path: None, path: staged}
        self._staged_before: _Entries = {path: index.get(path) for path in self._staged}

    def switch(self) -> None:
        """To the new branch, if one is wanted. No file changes."""
        if self._branch:
            self._git("checkout", "-q", "-b", self._branch)

    def make(self, message: str) -> GitOutcome:
        """After an error the index is as it was."""
        try:
            # The user's index goes first: cut short after this, it has the changes staged and has lost nothing.
            self._update(self._staged)
            try:
                self._commit(message)
            except Refusal:
                self._update(self._staged_before)
                raise
        except Refusal as refusal:
            return GitOutcome(error=refusal.message)
        # A hook may have changed what was committed.
        head = _parsed(self._git("ls-tree", "-rz", "HEAD"), 2)
        clean = [path for path, blob in self._committed.items() if blob == self._staged[path]]
        with contextlib.suppress(Refusal):
            self._update({path: head.get(path) for path in clean})
        return GitOutcome(self._line("rev-parse", "HEAD"), printable(self._line("branch", "--show-current")) or None)

    def _check(self) -> None:
        folder = self._top / self._line("rev-parse", "--git-dir")
        if any((folder / name).exists() for name in _UNDER_WAY) or self._git("ls-files", "-u"):
            hint = f"Finish it first. Or: {_WITHOUT}"
            raise Refusal("git-failed", "Git is in the middle of a merge or a rebase.", hint)
        if (branch := self._branch) is None:
            return
        is_unsafe = branch.startswith("-") or branch == "HEAD" or "\0" in branch
        if is_unsafe or not self._succeeds("check-ref-format", f"refs/heads/{branch}"):
            raise Refusal("invalid-request", f"{branch!r} cannot be a branch's name.", "Choose another.")
        if self._succeeds("show-ref", "--verify", "-q", f"refs/heads/{branch}"):
            raise Refusal("git-failed", f"The branch {branch} exists already.", "Choose another name.")

    def _refuse_other_repository(self, path: str, *listings: dict[str, _Blob]) -> None:
        """Git would put the file in the place of the submodule that holds it."""
        for folder in folders_of(path):
            modes = [listing[folder].mode for listing in listings if folder in listing]
            if _SUBMODULE_MODE in modes or os.path.lexists(self._top / folder / ".git"):
                message = f"{printable(path)} belongs to the repository in {printable(folder)}. Nothing was written."
                raise Refusal("git-failed", message, _WITHOUT)

    def _commit(self, message: str) -> None:
        with tempfile.TemporaryDirectory(prefix="pando-index-") as folder:
            index = f"{folder}/index"
            self._git("read-tree", "HEAD" if self._born else "--empty", index=index)
            self._update(self._committed, index)
            self._git("commit", "-q", "-F", "-", given=message.encode(), index=index)

    def _blob(self, path: str, draft: Draft) -> _Blob | None:
        if draft.kind not in ("file", "symlink"):
            return None
        filters = f"--path={path}" if draft.kind == "file" else "--no-filters"
        return _Blob(git_mode(draft), self._line("hash-object", "-w", "--stdin", filters, given=draft.content))

    def _merged(self, path: str, base: _Blob | None, ours: _Blob | None, theirs: _Blob | None) -> _Blob | None:
        if theirs in (base, ours) or ours is None:
            return ours
        if base and theirs:
            mode = theirs.mode if ours.mode == base.mode else ours.mode
            if base.name in (ours.name, theirs.name):
                return _Blob(mode, theirs.name if ours.name == base.name else ours.name)
            texts = [self._git("cat-file", "blob", side.name) for side in (base, ours, theirs)]
            if not any(map(is_binary, texts)) and not (merged := merge_lines(*texts)).marked:
                return _Blob(mode, self._line("hash-object", "-w", "--stdin", "--no-filters", given=merged.content))
        message = (
            f"The review's change to {path} cannot be told apart from your own uncommitted one. Nothing was written."
        )
        raise Refusal("git-failed", message, f"Commit yours first. Or: {_WITHOUT}")

    def _update(self, entries: _Entries, index: str | None = None) -> None:
        nothing = _Blob("0", "0" * len(self._line("hash-object", "--stdin")))
        ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
        rows = (f"{(blob or nothing).mode} {(blob or nothing).name}\t{path}\0" for path, blob in ordered)
        self._git("update-index", "-z", "--index-info", given=os.fsencode("".join(rows)), index=index)

    def _succeeds(self, *arguments: str) -> bool:
        try:
            self._git(*arguments)
        except Refusal:
            return False
        return True

    def _line(self, *arguments: str, given: bytes = b"") -> str:
        return os.fsdecode(self._git(*arguments, given=given)).removesuffix("\n")

    def _git(self, *arguments: str, given: bytes = b"", index: str | None = None) -> bytes:
        variables = self._variables | ({"GIT_INDEX_FILE": index} if index else {})
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self._top,
                env=variables,
                input=given,
                capture_output=True,
                timeout=GIT_COMMIT_SECONDS,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise Refusal("git-failed", f"git {arguments[0]} did not run to its end: {error}", _WITHOUT) from error
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace").strip()
            raise Refusal("git-failed", f"git {arguments[0]} failed: {clip(said, 2000)}", _WITHOUT)
        return done.stdout


def _parsed(listing: bytes, name_column: int) -> dict[str, _Blob]:
    rows = (os.fsdecode(row).partition("\t") for row in listing.split(b"\0") if row)
    return {path: _Blob(facts.split()[0], facts.split()[name_column]) for facts, _, path in rows}
