"""The compiler's diagnostics for a whole snapshot."""

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.model.cache import ServiceCache
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_LISTED_PLACES
from pando.backend.model.manifest import folders_of
from pando.backend.model.replies.code import Problem, Problems
from pando.backend.model.text import printable
from pando.backend.workspace.unjudged import without_ignored_imports
from pando.backend.workspace.view import View


class _Checked(ServiceCache[SnapshotId, Problems]):
    CAPACITY = 16


def problems_of(view: View) -> Problems:
    cache = view.workspace.service(_Checked)
    return cache.get(view.snapshot_id) or cache.put(view.snapshot_id, _check(view))


def _check(view: View) -> Problems:
    files = [entry for entry in view.manifest if entry.kind == "file"]
    languages = view.workspace.languages.used_in(view.manifest)
    found = [each for language in languages for each in language.diagnostics(view, files)]
    found = without_ignored_imports(view, found)
    places = []
    for diagnostic in sorted(found, key=lambda each: (each.path, each.start))[:MAX_LISTED_PLACES]:
        message, node_id = diagnostic.place.message, str(diagnostic.node_id or "")
        problem = Problem(
            printable(diagnostic.path), diagnostic.line, 0, diagnostic.code, diagnostic.severity, message, node_id
        )
        if entry := view.manifest.by_path.get(diagnostic.path):
            problem.document_id = str(entry.document_id)
            problem.column = listing_of(view, entry).position(diagnostic.start)[1]
            problem.folder_ids = [str(view.manifest.by_path[path].document_id) for path in folders_of(entry.path)]
        places.append(problem)
    return Problems(places, len(found))
