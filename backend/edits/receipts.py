"""What every receipt says of a candidate."""

from collections.abc import Iterable
from itertools import islice

from pando.backend.edits.candidate import Candidate
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.replies.receipts import PathReason, Receipt, ReportedWarning
from pando.backend.model.risks import Risk, reported_risks
from pando.backend.model.snapshots import SemanticStatus
from pando.backend.model.text import printable
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.missing_children import missing_children

# The code of a warning that passes on a checker's opinion.
ADVICE = "advice"
_MAX_ADVICE = 5


def receipt_of(candidate: Candidate, status: SemanticStatus) -> Receipt:
    """It names the head until the candidate is given a snapshot."""
    base, view, findings = candidate.base, candidate.view, candidate.findings
    paths = list(dict.fromkeys(entry.path for entry in candidate.changed_entries))
    languages = () if findings.compiler_failed else languages_concerned(base, view)
    missing, warnings = missing_children(view), list(dict.fromkeys(candidate.warnings))
    accepted = [risk for risk in warnings if isinstance(risk, Risk) and risk.code in candidate.accepted]
    if candidate.checked:
        warnings = [
            warning for warning in warnings if not isinstance(warning, Risk) or warning.code not in candidate.accepted
        ]
    advice = [warning for warning in warnings if warning.code == ADVICE]
    shown = [*(warning for warning in warnings if warning.code != ADVICE), *advice[:_MAX_ADVICE]]
    return Receipt(
        status="applied",
        snapshot_id=str(base.snapshot_id),
        previous_snapshot_id=str(base.snapshot_id),
        semantic_status=status,
        changed_file_count=len(paths),
        changed_paths=[printable(path) for path in paths[:PAGE_SIZE]],
        exact_compiler_versions=[name for language in languages for name in language.compilers()],
        missing_children=[child.reported for child in missing[:PAGE_SIZE]],
        missing_child_count=len(missing),
        new_diagnostic_count=findings.new_error_count,
        accepted_risks=reported_risks(accepted),
        warnings=[ReportedWarning.of(warning) for warning in shown[:PAGE_SIZE]],
        warning_count=len(warnings),
        unjudged=first_reasons(findings.unjudged.items()),
        unjudged_count=len(findings.unjudged),
    )


def first_reasons(reasons: Iterable[tuple[str, str]]) -> list[PathReason]:
    return [PathReason(printable(path), reason) for path, reason in islice(reasons, PAGE_SIZE)]
