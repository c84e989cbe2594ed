"""What the compiler had to say about one attempt to relocate a node, kept for paging."""

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.check import new_diagnostics
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.retained_results import result_page, retain


def relocation_report(candidate: Candidate, refusal: Refusal | None) -> Json:
    """A `resultId` and the first page of each list."""
    before, after = candidate.base, candidate.view
    workspace, places = before.workspace, refusal.places if refusal else ()
    entries = [*(new for _, new in candidate.changes), *(after.manifest.by_path.get(each.path) for each in places)]
    documents = {entry.document_id for entry in entries if entry}
    languages = languages_concerned(before, after)
    blocked = refusal is not None and refusal.code == "new-diagnostics"
    added = [each for language in languages if blocked for each in new_diagnostics(language, before, after, documents)]
    resolved = [each for language in languages for each in new_diagnostics(language, after, before, documents)]
    lists = {
        "moveDiagnosticDelta": [
            {"change": change, **each.to_wire()}
            for change, some in (("added", added), ("resolved", resolved))
            for each in some
        ],
        "moveBindingChanges": [] if blocked else [each.to_wire() for each in places],
        "moveBlockingDiagnostics": [each.to_wire() for each in added],
    }
    result_id = retain(workspace, "insert", lists)
    pages = {name: result_page(workspace, "insert", result_id, name, None, PAGE_SIZE) for name in lists}
    return {"resultId": result_id} | {
        name: {key: value for key, value in page.items() if key not in ("resultId", "field")}
        for name, page in pages.items()
    }
