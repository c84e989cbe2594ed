"""The places of a dry run's refusal or warnings, as the person can go to them."""

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.model.refusal import Json
from pando.backend.panes.diff_rows import diff_lines
from pando.backend.workspace.view import View


def tried_place(before: View, tried: View, path: str, line: int) -> Json:
    """A line of what was tried: its `runs`, and the `target` that is nearest to it in the program as it is."""
    old = before.manifest.by_path.get(path)
    view = tried if path in tried.manifest.by_path else before
    entry = view.manifest.by_path.get(path)
    if entry is None or entry.kind != "file":
        return {}
    listing, old = listing_of(view, entry), before.manifest.entries.get(entry.document_id, old)
    found: Json = {"runs": listing.lines([line])[0]} if 1 <= line <= len(listing) else {}
    if old is None:
        return found
    nearest = line
    for _, mark, left, right in diff_lines(listing_of(before, old).text, listing.text):
        if mark != "-" and right <= line:
            nearest = left + line - right if mark == " " else left - 1
    return found | {"target": {"documentId": str(old.document_id), "line": max(nearest, 1)}}
