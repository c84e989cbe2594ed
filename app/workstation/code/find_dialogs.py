"""The dialogs that find a place in a snapshot: by a name or an ID, and by text."""

from pando.app.workstation.hits import Hits
from pando.app.workstation.host_link import HostLink
from pando.backend.model.replies.code import Found, FoundPlaces, SearchHit, SearchHits
from pando.backend.model.text import counted
from pando.widgets.dialogs import Picker
from pando.widgets.node_browser import glyph_of
from pando.widgets.row_list import Row


def place_picker(host: HostLink, snapshot_id: str) -> Picker[Found]:
    async def search(text: str) -> tuple[list[Row[Found]], str]:
        found = await host.ask("pane-find", FoundPlaces, snapshotId=snapshot_id, text=text)
        waiting = found.unparsed_count
        remark = f"Symbols of {counted(waiting, 'file')} not yet parsed are missing." if waiting else ""
        return [_found_row(place) for place in found.places], remark

    return Picker("Go to", "Some letters of a symbol or a file, or an ID", search)


def text_picker(host: HostLink, snapshot_id: str) -> Picker[Hits[SearchHit]]:
    async def search(text: str) -> tuple[list[Row[Hits[SearchHit]]], str]:
        if not text:
            return [], ""
        found = await host.ask("pane-search", SearchHits, snapshotId=snapshot_id, pattern=text)
        remark = f"These are the first {len(found.places)}, from the newest files." if found.has_more else ""
        return [_hit_row(Hits(text, found.places, at, found.has_more)) for at in range(len(found.places))], remark

    return Picker("Search", "Text, or a /regular expression/", search)


def _hit_row(hits: Hits[SearchHit]) -> Row[Hits[SearchHit]]:
    place = hits.current
    return Row([(f" {place.path}:{place.line}  ", "muted"), (place.preview, "")], target=hits)


def _found_row(place: Found) -> Row[Found]:
    glyph, meaning = glyph_of(place.kind)
    where = f"{place.path}:{place.line}" if place.line else place.path
    runs = [(f" {glyph or '  '}", meaning), (place.name, ""), (f"  {where}", "muted")]
    return Row(runs, aside=[(f" #{place.node_id or place.document_id} ", "muted")], target=place)
