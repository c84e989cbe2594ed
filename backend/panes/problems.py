"""The compiler's diagnostics for a whole snapshot."""

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.model.cache import Cache
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_LISTED_PLACES
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Json
from pando.backend.workspace.unjudged import without_ignored_imports
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


class _Problems:
    def __init__(self, _: Workspace) -> None:
        self.cache: Cache[SnapshotId, Json] = Cache(16)


def problems_of(view: View) -> Json:
    cache = view.workspace.service(_Problems).cache
    return cache.get(view.snapshot_id) or cache.put(view.snapshot_id, _check(view))


def _check(view: View) -> Json:
    files = [entry for entry in view.manifest if entry.kind == "file"]
    languages = view.workspace.languages.used_in(view.manifest)
    found = [each for language in languages for each in language.diagnostics(view, files)]
    found = without_ignored_imports(view, found)
    places = []
    for diagnostic in sorted(found, key=lambda each: (each.path, each.start))[:MAX_LISTED_PLACES]:
        place = diagnostic.to_wire() | {"column": 0}
        if entry := view.manifest.by_path.get(diagnostic.path):
            column = listing_of(view, entry).position(diagnostic.start)[1]
            folders = [str(view.manifest.by_path[each].document_id) for each in folders_of(entry.path)]
            place |= {"documentId": str(entry.document_id), "column": column, "folderIds": folders}
        places.append(place)
    return {"places": places, "count": len(found)}
