"""Commit, which stages a review and applies nothing; and revert, which takes changes back."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pando.backend.checkout.new_base import git_of
from pando.backend.diff.file_changes import FileChange, with_changes
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.refusal import Json, Refusal, cancelled_before_commit
from pando.backend.model.replies.base import to_wire
from pando.backend.model.snapshots import Author
from pando.backend.model.text import counted
from pando.backend.review.build import build, failure, refuse_unfinished
from pando.backend.review.change_set import Unapproved
from pando.backend.review.records import Review, Staged
from pando.backend.review.reviews import Reviews
from pando.backend.review.summary import explain
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.rights import Rights
from pando.backend.workspace.workspace import Workspace

_UNLOCKED_BUILDS = 2


@dataclass(frozen=True)
class _Chosen:
    """What a commit is about. Its drafts wait in `series`, which is good only until `workspace.writing` is let go."""

    series: SnapshotBatch
    work: Unapproved
    tree: FileTree
    changes: list[FileChange]
    whole: bool

    def builds_like(self, other: "_Chosen") -> bool:
        return (
            self.work.base.snapshot_id == other.work.base.snapshot_id
            and self.tree.view.generation == other.tree.view.generation
            and self.changes == other.changes
        )


def commit(
    workspace: Workspace,
    author: Author,
    message: str,
    paths: Sequence[str] | None,
    *,
    force: bool,
    is_cancelled: Callable[[], bool],
) -> Json:
    """The drafts among the changes are kept together with the review, or not at all.

    A build can take minutes, so others may write meanwhile. It counts only if the changes are then still the same.
    """
    if not workspace.service(Rights).allows(author, "changes"):
        switch = f"pando allow changes on --agent {shlex.quote(author.name)}"
        hint = f"Your edits are kept. Once the person has run `{switch}`, the same commit will work."
        raise Refusal("changes-not-allowed", f"Allow changes is off for {author.name}.", hint)
    with workspace.writing:
        chosen = _choose(workspace, author, paths)
    for _ in range(_UNLOCKED_BUILDS):
        built = _build_or_force(chosen, force, is_cancelled)
        with workspace.writing:
            earlier, chosen = chosen, _choose(workspace, author, paths)
            if chosen.builds_like(earlier):
                return _stage(chosen, author, message, built, is_cancelled)
    # Somebody keeps editing these very files. Now they wait, or the commit might never happen.
    with workspace.writing:
        chosen = _choose(workspace, author, paths)
        return _stage(chosen, author, message, _build_or_force(chosen, force, is_cancelled), is_cancelled)


def _choose(workspace: Workspace, author: Author, paths: Sequence[str] | None) -> _Chosen:
    series, work = SnapshotBatch(workspace), Unapproved.of(workspace)
    changes = work.take(series, author, paths, "commit")
    if not changes:
        raise Refusal("nothing-to-commit", "Nothing differs from the checkout's last state.", "Make a change first.")
    tree = FileTree(series.view)
    refuse_unfinished(tree, changes)
    whole = paths is None or len(changes) == len(Unapproved(work.base, tree).changes)
    return _Chosen(series, work, tree, changes, whole)


def _stage(chosen: _Chosen, author: Author, message: str, built: Json, is_cancelled: Callable[[], bool]) -> Json:
    series, work, changes, base = chosen.series, chosen.work, chosen.changes, chosen.work.base
    workspace, reviews = series.workspace, series.workspace.service(Reviews)
    authors = {path: names or [author.name] for path, names in work.authors(changes).items()}
    files, outline = explain(base, series.view, changes, authors)
    if is_cancelled():
        raise cancelled_before_commit()
    about = (
        author,
        message,
        base.snapshot_id,
        series.last.id,
        chosen.whole,
        git_of(workspace, base.snapshot_id)["branch"],
    )
    counts = (len(files), sum(each.added for each in files), sum(each.removed for each in files))
    staged = Staged(*about, workspace.now(), built["status"] in ("failed", "unavailable"), built, *counts)
    touched: list[Review] = []

    def store() -> None:
        older = reviews.newest(-1, state="open", author=author.name)
        touched.append(review := reviews.add(staged, files, outline))
        touched.extend(reviews.decide(each, "superseded", {"supersededBy": str(review.id)}) for each in older)

    series.commit(store)
    for each in reversed(touched):
        reviews.announce(each, "staged" if each.state == "open" else "decided")
    result = touched[0].to_wire() | {"superseded": [str(each.id) for each in touched[1:]], "build": built}
    return result | ({"warning": forced_warning(built)} if staged.forced else {})


def forced_warning(built: Json) -> str:
    if built["status"] == "unavailable":
        return f"FORCED: this change was NOT BUILT. {built['reason']}"
    return f"FORCED: this change DOES NOT BUILD. It adds {counted(built['errorCount'], 'error')}."


def revert(workspace: Workspace, author: Author, paths: Sequence[str] | None) -> Json:
    """The drafts are kept first, so selecting `previousSnapshotId` brings everything back."""
    with workspace.writing:
        series, work = SnapshotBatch(workspace), Unapproved.of(workspace)
        undone = [FileChange(each.new, each.old) for each in work.take(series, author, paths, "revert")]
        head, candidate = FileTree(series.view), Candidate(series.view, checked=False)
        receipt = receipt_of(candidate, series.last.semantic_status)
        receipt.snapshot_id = str(series.last.id)
        if undone:
            apply_text_changes(candidate, with_changes(head, undone, FileTree(work.base)).changes_from(head), work.base)
            candidate.summaries.append(f"revert {undone[0].path if len(undone) == 1 else counted(len(undone), 'file')}")
            consequences, status = survey(candidate)
            receipt = series.add(
                SnapshotMeta(author, "history", "revert"),
                candidate,
                consequences,
                receipt_of(candidate, status),
            )
        series.commit()
        return to_wire(receipt) | {"revertedFileCount": len(undone)}


def _build_or_force(chosen: _Chosen, force: bool, is_cancelled: Callable[[], bool]) -> Json:
    try:
        built = build(chosen.work.base, chosen.tree, chosen.changes, is_cancelled)
    except Refusal as refusal:
        if not (force and refusal.code.startswith("compiler-")):
            raise
        return {
            "status": "unavailable",
            "reason": refusal.message,
            "errorCount": 0,
            "diagnostics": [],
            "exactCompilerVersions": [],
        }
    if built["errorCount"] and not force:
        raise failure(
            built, "The commit", "Correct them, or include the files that do. force stages it anyway, marked as broken."
        )
    return built
