"""The dialogs that find a place in a snapshot: by a name or an ID, and by text."""

from dataclasses import dataclass, replace

from pando.app.workstation.host_link import HostLink
from pando.backend.model.replies.code import Found, FoundPlaces, SearchHit, SearchHits
from pando.backend.model.text import counted
from pando.widgets.dialogs import Picker
from pando.widgets.node_browser import glyph_of
from pando.widgets.row_list import Row


@dataclass(frozen=True)
class Hits:
    """What a search of every file found, and the one of them that the person is at."""

    text: str
    found: SearchHits
    index: int

    @property
    def current(self) -> SearchHit:
        return self.found.places[self.index]

    @property
    def caption(self) -> str:
        return f"hit {self.index + 1} of {len(self.found.places)}{'+' if self.found.has_more else ''}"

    def step(self, direction: int) -> "Hits":
        return replace(self, index=(self.index + direction) % len(self.found.places))


def place_picker(host: HostLink, snapshot_id: str) -> Picker[Found]:
    async def search(text: str) -> tuple[list[Row[Found]], str]:
        found = await host.ask("pane-find", FoundPlaces, snapshotId=snapshot_id, text=text)
        waiting = found.unparsed_count
        remark = f"Symbols of {counted(waiting, 'file')} not yet parsed are missing." if waiting else ""
        return [_found_row(place) for place in found.places], remark

    return Picker("Go to", "Some letters of a symbol or a file, or an ID", search)


def text_picker(host: HostLink, snapshot_id: str) -> Picker[Hits]:
    async def search(text: str) -> tuple[list[Row[Hits]], str]:
        if not text:
            return [], ""
        found = await host.ask("pane-search", SearchHits, snapshotId=snapshot_id, pattern=text)
        remark = f"These are the first {len(found.places)}, from the newest files." if found.has_more else ""
        return [_hit_row(Hits(text, found, index)) for index in range(len(found.places))], remark

    return Picker("Search", "Text, or a /regular expression/", search)


def _hit_row(hits: Hits) -> Row[Hits]:
    place = hits.current
    return Row([(f" {place.path}:{place.line}  ", "muted"), (place.preview, "")], target=hits)


def _found_row(place: Found) -> Row[Found]:
    glyph, meaning = glyph_of(place.kind)
    where = f"{place.path}:{place.line}" if place.line else place.path
    runs = [(f" {glyph or '  '}", meaning), (place.name, ""), (f"  {where}", "muted")]
    return Row(runs, aside=[(f" #{place.node_id or place.document_id} ", "muted")], target=place)
