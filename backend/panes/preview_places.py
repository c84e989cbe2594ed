"""The places of a dry run's refusal or warnings, as the person can go to them."""

import itertools

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.model.replies.code import CodeSpot, TriedLine
from pando.backend.panes.diff_rows import lines_by_hunk
from pando.backend.workspace.view import View


def tried_place(before: View, tried: View, path: str, line: int) -> TriedLine:
    old = before.manifest.by_path.get(path)
    view = tried if path in tried.manifest.by_path else before
    entry = view.manifest.by_path.get(path)
    if entry is None or entry.kind != "file":
        return TriedLine()
    listing, old = listing_of(view, entry), before.manifest.entries.get(entry.document_id, old)
    runs = listing.lines([line])[0] if 1 <= line <= len(listing) else None
    if old is None:
        return TriedLine(runs)
    nearest = line
    for mark, left, right in itertools.chain(*lines_by_hunk(listing_of(before, old).text, listing.text)):
        if mark != "-" and right <= line:
            nearest = left + line - right if mark == " " else left - 1
    return TriedLine(runs, CodeSpot(str(old.document_id), line=max(nearest, 1)))
