"""What a git commit of just a review's changes holds, and what the person's index holds afterwards.

If the review changes line 2 of a file in which the person has staged line 20 and typed line 30, the commit has line 2,
the index has lines 2 and 20, and the file has all three. A file that git does not track stays out, as it does with
`git commit -a`, unless the review adds it.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass

from pando.backend.checkout.git_repository import SUBMODULE_MODE, WITHOUT_GIT, Blob, Entries, Repository, differing
from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.unified import git_mode
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.text import printable
from pando.backend.workspace.drafts import Draft

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class PlannedFile:
    """What one path has in the parent and in the commit, and in the person's index before and after."""

    stored_path: bytes
    parent: Blob | None
    committed: Blob | None
    staged_before: Blob | None
    staged: Blob | None

    @property
    def path(self) -> str:
        return os.fsdecode(self.stored_path)


@dataclass(frozen=True)
class CommitPlan:
    """It has several `review_ids` if the commit of an earlier one failed. `untracked` paths were left out."""

    review_ids: list[int]
    message: str
    parent: str | None
    branch: bytes | None
    files: list[PlannedFile]
    untracked: list[str]


def plan_commit(
    repository: Repository,
    review_id: int,
    message: str,
    changes: Collection[FileChange],
    *,
    new_branch: str | None = None,
    failed: CommitPlan | None = None,
) -> CommitPlan:
    """It refuses if the commit cannot be made. What is left of a `failed` one goes with it, as if it were staged."""
    _check(repository, new_branch)
    parent = repository.head()
    head, index = repository.tree(parent), repository.staged()
    committed, staged = dict[str, Blob | None](head), dict[str, Blob | None](index)
    carried = still_uncommitted(repository, failed, head) if failed else []
    for file in carried:
        _require_in_checkout(repository, file)
        committed[file.path] = file.committed
        staged[file.path] = _applied(repository, file.path, file.parent, file.committed, index.get(file.path))
    before, staged_before, untracked = dict(committed), dict(staged), []
    for change in changes:
        if change.change == "moved":
            committed[repository.prefix + change.old.path] = staged[repository.prefix + change.old.path] = None
    for change in changes:
        old_path, path = repository.prefix + change.old.path, repository.prefix + change.path
        for each in (old_path, path):
            _refuse_other_repository(repository, each, head, index)
        was, was_staged = before.get(old_path), staged_before.get(old_path)
        is_the_persons = was is None and change.old.kind in ("file", "symlink")
        if is_the_persons and not change.new.deleted:
            untracked.append(printable(change.path))
        if is_the_persons and was_staged is None:
            continue
        old, new = _blob(repository, old_path, change.old), _blob(repository, path, change.new)
        if is_the_persons:
            staged[path] = _applied(repository, path, old, new, was_staged)
            continue
        committed[path] = _applied(repository, path, old, new, was)
        # A removal that the person has staged stays staged.
        is_removed = was is not None and was_staged is None
        staged[path] = None if is_removed else _applied(repository, path, was, committed[path], was_staged)
    if not differing(head, committed):
        why = f"Git does not track {untracked[0]}, so there" if untracked else "There"
        raise Refusal("git-failed", f"{why} is nothing for git to commit. Nothing was written.", WITHOUT_GIT)
    files = [
        PlannedFile(os.fsencode(path), head.get(path), committed.get(path), index.get(path), staged.get(path))
        for path in sorted({*differing(head, committed), *differing(index, staged)})
    ]
    branch = new_branch or repository.branch()
    review_ids = sorted({review_id, *(failed.review_ids if failed and carried else ())})
    return CommitPlan(review_ids, message, parent, os.fsencode(branch) if branch else None, files, untracked)


def still_uncommitted(repository: Repository, plan: CommitPlan, head: Entries) -> list[PlannedFile]:
    """Less what the person has since committed by hand, or discarded."""
    files = [file for file in plan.files if file.committed != file.parent == head.get(file.path)]
    return [file for file in files if _on_disk(repository, file) != file.parent]


def _require_in_checkout(repository: Repository, file: PlannedFile) -> None:
    now = _on_disk(repository, file)
    if repository.merged(file.parent or file.committed, file.committed, now) != (now, False):
        raise _entangled(file.path)


def _on_disk(repository: Repository, file: PlannedFile) -> Blob | None:
    location = repository.top / file.path
    if location.is_symlink():
        return repository.store("120000", os.fsencode(os.readlink(location)))
    if not location.is_file():
        return None
    name = repository.line("hash-object", "-w", "--", file.path)
    modes = [blob.mode for blob in (file.committed, file.parent) if blob]
    on_disk = "100755" if location.stat().st_mode & 0o100 else "100644"
    return Blob(on_disk if on_disk in modes else modes[0], name)


def _check(repository: Repository, branch: str | None) -> None:
    folder = repository.top / repository.line("rev-parse", "--git-dir")
    if any((folder / name).exists() for name in _UNDER_WAY) or repository.run("ls-files", "-u"):
        hint = f"Finish it first. Or: {WITHOUT_GIT}"
        raise Refusal("git-failed", "Git is in the middle of a merge or a rebase.", hint)
    if branch is None:
        return
    is_unsafe = branch.startswith("-") or branch == "HEAD" or "\0" in branch
    if is_unsafe or repository.answer("check-ref-format", f"refs/heads/{branch}") is None:
        raise invalid(f"{branch!r} cannot be a branch's name.", "Choose another.")
    if repository.answer("show-ref", "--verify", "-q", f"refs/heads/{branch}") is not None:
        raise Refusal("git-failed", f"The branch {branch} exists already.", "Choose another name.")


def _refuse_other_repository(repository: Repository, path: str, *listings: dict[str, Blob]) -> None:
    """Git would put the file in the place of the submodule that holds it."""
    for folder in folders_of(path):
        modes = [listing[folder].mode for listing in listings if folder in listing]
        if SUBMODULE_MODE in modes or os.path.lexists(repository.top / folder / ".git"):
            message = f"{printable(path)} belongs to the repository in {printable(folder)}. Nothing was written."
            raise Refusal("git-failed", message, WITHOUT_GIT)


def _blob(repository: Repository, path: str, draft: Draft) -> Blob | None:
    if draft.kind not in ("file", "symlink"):
        return None
    return repository.store(git_mode(draft), draft.content, path if draft.kind == "file" else None)


def _applied(repository: Repository, path: str, old: Blob | None, new: Blob | None, onto: Blob | None) -> Blob | None:
    if new is None:
        return None
    result, conflicts = repository.merged(old, new, onto)
    if conflicts:
        raise _entangled(path)
    return result


def _entangled(path: str) -> Refusal:
    message = f"The review's change to {printable(path)} cannot be told apart from your own uncommitted one."
    return Refusal("git-failed", f"{message} Nothing was written.", f"Commit yours first. Or: {WITHOUT_GIT}")
