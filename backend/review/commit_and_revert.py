"""Commit, which stages a review and applies nothing; and revert, which takes changes back."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import asdict

from pando.backend.checkout.new_base import git_of
from pando.backend.diff.file_changes import FileChange, with_changes
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal, cancelled_before_commit
from pando.backend.model.replies.changes import Committed, Reverted
from pando.backend.model.replies.review import Build, ReviewDecision
from pando.backend.model.snapshots import Author
from pando.backend.model.text import first_and_more, printable
from pando.backend.review.build import build, failure, refuse_unfinished
from pando.backend.review.change_set import Unapproved
from pando.backend.review.checks.service import Checks
from pando.backend.review.omitted_files import OMITTED_NOTE, omitted_from
from pando.backend.review.partial_approval import rejected_parts
from pando.backend.review.records import Review, ReviewFile, Staged
from pando.backend.review.rejections import Rejections, by_file
from pando.backend.review.reviews import Reviews
from pando.backend.review.rounds import earlier_rounds, lineage
from pando.backend.review.summary import explain
from pando.backend.review.versions import Versions
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.workspace import Workspace

_TRIES_WITH_DRAFTS = 2


@dataclass(frozen=True)
class _Chosen:
    """What a commit is about. Its drafts wait in `batch`, which is good only until `workspace.writing` is let go."""

    batch: SnapshotBatch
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
) -> Committed:
    """The drafts among the changes are kept together with the review, or not at all.

    A build can take minutes, so others may write meanwhile. It counts only if the changes are then still the same.
    """
    with workspace.writing:
        chosen = _choose(workspace, author, paths)
    for _ in range(_TRIES_WITH_DRAFTS):
        built = _build_or_force(chosen, force, is_cancelled)
        with workspace.writing:
            earlier, chosen = chosen, _choose(workspace, author, paths)
            if chosen.builds_like(earlier):
                return _stage(chosen, author, message, built, is_cancelled)
    # Somebody keeps editing these very files. So they are kept as they are now, and that snapshot is the review's.
    with workspace.writing:
        chosen = _choose(workspace, author, paths)
        chosen.batch.commit()
        tree = FileTree(chosen.batch.view)
        chosen = replace(chosen, tree=tree, work=replace(chosen.work, tree=tree))
    built = _build_or_force(chosen, force, is_cancelled)
    with workspace.writing:
        return _stage(chosen, author, message, built, is_cancelled)


def _choose(workspace: Workspace, author: Author, paths: Sequence[str] | None) -> _Chosen:
    batch, work = SnapshotBatch(workspace), Unapproved.of(workspace)
    changes = work.take(batch, author, paths, "commit")
    if not changes:
        raise Refusal("nothing-to-commit", "Nothing differs from the checkout's last state.", "Make a change first.")
    tree = FileTree(batch.view)
    refuse_unfinished(tree, changes)
    whole = paths is None or len(changes) == len(replace(work, tree=tree).changes)
    return _Chosen(batch, work, tree, changes, whole)


def _stage(chosen: _Chosen, author: Author, message: str, built: Build, is_cancelled: Callable[[], bool]) -> Committed:
    batch, work, changes, base = chosen.batch, chosen.work, chosen.changes, chosen.work.base
    workspace, reviews = batch.workspace, batch.workspace.service(Reviews)
    authors = {path: names or [author.name] for path, names in work.authors(changes).items()}
    files, summary = explain(base, batch.view, changes, authors)
    if is_cancelled():
        raise cancelled_before_commit()
    overlapping, others = _overlapping(workspace, author, files)
    earlier = earlier_rounds(workspace, author, files, overlapping, whole=chosen.whole)
    follows, number = lineage(earlier)
    versions, differing = Versions(base, batch.view, files, follows), {change.path for change in work.changes}
    last_round = [file for each in earlier if each.state != "approved" for file in reviews.files(each)]
    gone = {file.path for file in last_round if not versions.counterpart(file)}
    staged = Staged(
        author=author,
        message=message,
        base_id=base.snapshot_id,
        snapshot_id=batch.last.id,
        whole=chosen.whole,
        branch=git_of(workspace, base.snapshot_id).branch,
        created_at=workspace.now(),
        forced=built.status in ("failed", "unavailable"),
        build=built,
        file_count=len(files),
        omitted=omitted_from(workspace, changes),
        added=sum(file.added for file in files),
        removed=sum(file.removed for file in files),
        follows=follows,
        round=number,
        withdrawn=[printable(path) for path in sorted(gone - differing)[:PAGE_SIZE]],
    )
    touched: list[Review] = []

    def store() -> None:
        touched.append(review := reviews.add(workspace.fork, staged, files, summary))
        rejections.add_effects(review.id, effects)
        touched.extend(
            reviews.decide(each, "superseded", ReviewDecision(superseded_by=str(review.id))) for each in overlapping
        )

    rejections = workspace.service(Rejections)
    with rejections.lock:
        effects = rejections.carried_into(versions, workspace)
        batch.commit(store)
    rejected = rejected_parts(versions, by_file(effect for _, effect in effects))
    review, *replaced = touched
    for older in reversed(replaced):
        reviews.announce(older, "decided")
    reviews.announce(review, "staged")
    report = workspace.service(Checks).report(review)
    return Committed(
        **asdict(review.to_reply()),
        superseded=[str(older.id) for older in replaced],
        build=built,
        warning=review.warning or "",
        checks=[check.name for check in report.checks] if report else [],
        omitted=staged.omitted,
        omitted_note=OMITTED_NOTE if staged.omitted else "",
        unstaged=[printable(path) for path in sorted(others & differing)[:PAGE_SIZE]],
        rejected=list(itertools.islice(rejected, PAGE_SIZE)),
    )


def _overlapping(workspace: Workspace, author: Author, files: list[ReviewFile]) -> tuple[list[Review], set[str]]:
    """The author's open reviews that have a path in common with these files, and the paths of their other files."""
    reviews, paths = workspace.service(Reviews), {path for file in files for path in file.paths}
    found, others = [], set[str]()
    for review in reviews.newest(-1, state="open", author=author.name, fork=workspace.fork):
        held = reviews.files(review)
        if any(paths & file.paths for file in held):
            found.append(review)
            others |= {file.path for file in held if not paths & file.paths}
    return found, others


def revert(workspace: Workspace, author: Author, paths: Sequence[str] | None) -> Reverted:
    """The drafts are kept first, so selecting `previousSnapshotId` brings everything back."""
    with workspace.writing:
        batch, work = SnapshotBatch(workspace), Unapproved.of(workspace)
        undone = [FileChange(change.new, change.old) for change in work.take(batch, author, paths, "revert")]
        head, candidate = FileTree(batch.view), Candidate(batch.view, checked=False)
        receipt = receipt_of(candidate, batch.last.semantic_status)
        receipt.snapshot_id = str(batch.last.id)
        if undone:
            apply_text_changes(candidate, with_changes(head, undone, FileTree(work.base)).changes_from(head), work.base)
            candidate.summaries.append(f"revert {first_and_more([change.path for change in undone])}")
            receipt = batch.add(SnapshotMeta(author, "history", "revert"), candidate, *survey(candidate))
        batch.commit()
        return Reverted(**asdict(receipt), reverted_file_count=len(undone))


def _build_or_force(chosen: _Chosen, force: bool, is_cancelled: Callable[[], bool]) -> Build:
    try:
        built = build(chosen.work.base, chosen.tree, chosen.changes, is_cancelled)
    except Refusal as refusal:
        if not (force and refusal.code.startswith("compiler-")):
            raise
        return Build(
            status="unavailable", reason=refusal.message, error_count=0, diagnostics=[], exact_compiler_versions=[]
        )
    if built.error_count and not force:
        hint = "Correct them, or include the files that do. force stages it anyway, marked as broken."
        if used := [file.path for file in omitted_from(chosen.batch.workspace, chosen.changes) if file.is_used]:
            hint += f" The change uses what is ignored, and so was not built with it: {', '.join(used[:5])}. Mend"
            hint += " .gitignore, or use force and ask the person to include that."
        raise failure(built, "The commit", hint)
    return built
