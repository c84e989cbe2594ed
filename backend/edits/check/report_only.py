"""The check for changes that must be able to come in whatever they break: it records, and never refuses."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pando.backend.edits.candidate import Candidate, CheckFindings, Verdict
from pando.backend.edits.check.check import advice_among, all_added_diagnostics, errors_among
from pando.backend.edits.commit import Consequences, carried_symbols
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.receipts import receipt_of
from pando.backend.languages.interface import Reach
from pando.backend.model.refusal import EditWarning, Place, Refusal
from pando.backend.model.replies.receipts import Receipt
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.unjudged import unjudged_by

COMPILER_TROUBLE = ("compiler-unavailable", "compiler-failed")


def reach_of(node_changes: NodeChanges) -> Reach:
    before, after = node_changes.before, node_changes.after
    if before.generation != after.generation:
        everything = frozenset(entry.document_id for entry in after.manifest.managed)
        return Reach(everything, everything)
    rewritten = frozenset(source.document_id for source in node_changes.new)
    reach = Reach(rewritten, rewritten)
    for language in languages_concerned(before, after):
        reach |= language.reach(before, after)
    return reach


def note_coverage(candidate: Candidate) -> bool:
    """Whether the check judges all that a candidate concerns. If not, its receipt gets the files that are left."""
    unjudged = unjudged_by(candidate.base, candidate.view, candidate.watched if candidate.only_respelled else ())
    candidate.findings = replace(candidate.findings, unjudged=unjudged)
    return not unjudged


def survey(candidate: Candidate) -> tuple[Consequences, Receipt]:
    """What follows from a candidate, and its receipt. Added errors become warnings, and then it is `unchecked`.

    With no compiler to ask it is `unavailable`, and no fact is taken to hold any longer.
    """
    before, after = candidate.base, candidate.view
    verdict = candidate.standing_verdict or judge(candidate)
    if verdict.reach:
        with noting_compiler_trouble(candidate):
            node_changes = NodeChanges.between(before, after)
            consequences = Consequences(node_changes, verdict.reach.reindex, carried_symbols(node_changes))
            return consequences, receipt_of(candidate, verdict.status)
    nothing = np.empty(0, np.int64)
    everything = [entry.document_id for entry in after.manifest.managed]
    consequences = Consequences(NodeChanges(before, after, [], [], nothing, nothing), everything, {})
    return consequences, receipt_of(candidate, "unavailable")


def judge(candidate: Candidate, *, diagnose: bool = True) -> Verdict:
    """The errors that a candidate adds become its warnings."""
    before, after, reach = candidate.base, candidate.view, None
    with noting_compiler_trouble(candidate):
        reach = reach_of(NodeChanges.between(before, after))
        if after.incomplete or not diagnose:
            return Verdict(after, "unavailable" if after.incomplete else "unchecked", reach)
        added = all_added_diagnostics(before, after, reach.recheck)
        errors = errors_among(added)
        candidate.warnings += [EditWarning("new-diagnostics", error.place) for error in errors]
        candidate.warnings += advice_among(added)
        candidate.findings = CheckFindings(new_error_count=len(errors))
        return Verdict(after, "checked" if note_coverage(candidate) and not errors else "unchecked", reach, added)
    return Verdict(after, "unavailable", reach)


@contextlib.contextmanager
def noting_compiler_trouble(candidate: Candidate) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code not in COMPILER_TROUBLE:
            raise
        path = next((entry.path for entry in candidate.changed_entries), "")
        candidate.warnings.append(EditWarning(refusal.code, Place(path, 1, f"Nothing was checked. {refusal.message}")))
        candidate.findings = replace(candidate.findings, compiler_failed=True)
