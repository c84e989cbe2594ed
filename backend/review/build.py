"""Building changes: the files that they touch and all that depends on those, against the base."""

from collections.abc import Callable, Collection

from pando.backend.diff.file_changes import FileChange, with_changes
from pando.backend.diff.marked_text import first_new_marker
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import reach_of
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.model.facts import Diagnostic
from pando.backend.model.limits import MAX_BUILD_DIAGNOSTICS, PAGE_SIZE
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.receipts import PathReason, ReportedDiagnostic
from pando.backend.model.replies.review import Build
from pando.backend.model.text import counted, printable
from pando.backend.review.checkers.verdict import Verdict
from pando.backend.review.project_compiler import judge_build
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.missing_children import missing_children, missing_receipt
from pando.backend.workspace.unjudged import unjudged_by
from pando.backend.workspace.view import View


def build(
    base: View, work: FileTree, changes: Collection[FileChange], is_cancelled: Callable[[], bool] = bool
) -> Build:
    """The errors that the base would gain by just these changes of `work`.

    With none it has `passed`, or is `unchecked` if some code that the changes concern was not judged.
    """
    after = view_of(with_changes(FileTree(base), changes, work), work.view)
    affected = reach_of(NodeChanges.between(base, after)).recheck
    errors, verdict = judge_build(base, after, affected, is_cancelled)
    concerned = unjudged_by(base, after)
    unjudged = {path: reason for path, reason in concerned.items() if path not in verdict.judged} | verdict.unjudged
    reached = {after.manifest.entries[document_id].path for document_id in affected} | concerned.keys()
    return Build(
        status="failed" if errors else "unchecked" if unjudged else "passed",
        changed_file_count=len(changes),
        checked_file_count=len(reached - unjudged.keys()),
        unjudged=[PathReason(printable(path), reason) for path, reason in list(unjudged.items())[:PAGE_SIZE]],
        unjudged_count=len(unjudged),
        error_count=len(errors),
        diagnostics=_reported(errors),
        exact_compiler_versions=verdict.titles,
        notes=verdict.notes,
    )


def build_merge(before: View, after: View, excused: View | None = None) -> Build:
    """The errors that the checkout would gain, by the judges of any build. Those that `excused` has do not count."""
    errors, verdict = _new_errors(before, after)
    if errors and excused:
        also = {(error.path, error.line, error.column, error.code) for error in _new_errors(excused, after)[0]}
        errors = [error for error in errors if (error.path, error.line, error.column, error.code) in also]
    return Build(
        status="failed" if errors else "passed",
        error_count=len(errors),
        diagnostics=_reported(errors),
        exact_compiler_versions=verdict.titles,
    )


def _new_errors(before: View, after: View) -> tuple[list[Diagnostic], Verdict]:
    return judge_build(before, after, reach_of(NodeChanges.between(before, after)).recheck, bool)


def _reported(errors: list[Diagnostic]) -> list[ReportedDiagnostic]:
    return [
        ReportedDiagnostic(
            printable(error.path), error.line, error.column, error.code, error.severity, error.place.message
        )
        for error in errors[:MAX_BUILD_DIAGNOSTICS]
    ]


def refuse_unfinished(work: FileTree, changes: Collection[FileChange]) -> None:
    """Neither a missing child nor a conflict marker is a program, so not even force gets them past."""
    if missing := [child for child in missing_children(work.view) if child.place.path not in work.changes]:
        first = missing[0].place
        raise Refusal(
            "missing-children",
            f"A deletion left {counted(len(missing), 'required place')} empty. {first}: {first.message}.",
            'Fill each with insert, placement "fill-child", or delete what holds it.',
            places=[child.place for child in missing],
            details=missing_receipt(work.view),
        )
    places = [
        Place(change.path, line, "A conflict is marked here.")
        for change in changes
        if (line := first_new_marker(change))
    ]
    if places:
        message = f"There are conflict markers in {counted(len(places), 'file')}, first at {places[0]}."
        raise Refusal("conflict-markers", message, "Resolve each conflict, and remove its markers.", places=places)


def failure(result: Build, subject: str, hint: str) -> Refusal:
    places = [Place(error.path, error.line, error.message) for error in result.diagnostics]
    message = f"{subject} would add {counted(result.error_count, 'error')}. {places[0]}: {places[0].message}"
    wire = to_wire(result)
    details = {"places": wire["diagnostics"]} | {key: wire[key] for key in ("errorCount", "exactCompilerVersions")}
    return Refusal("new-diagnostics", message, hint, places=places, details=details)


def view_of(tree: FileTree, head: View) -> View:
    """It is made from the head, whose dependencies it has and for which the compiler is warm."""
    candidate = Candidate(head, checked=False)
    if changes := tree.changes_from(FileTree(head)):
        apply_text_changes(candidate, changes, tree.view)
    return candidate.view
