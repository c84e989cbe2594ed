"""One page of one query."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from pando.backend.browse.query.aggregates import MatchCounts
from pando.backend.browse.query.context import Deadline, Item, OutOfTime, Search
from pando.backend.browse.query.cursor import Position, Scan
from pando.backend.browse.query.request import Query
from pando.backend.browse.query.validate import SELECTIONS
from pando.backend.browse.uncertainty import Uncertainty, uncertain_uses, unfollowed_files
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.code import UncertainUse
from pando.backend.model.syntax import Node
from pando.backend.workspace.view import View

# How many documents a full page looks through to learn whether it is the last.
_LOOKAHEAD = 32


@dataclass(frozen=True, slots=True)
class Row:
    """A group of an aggregate has no `origin`; an item's is its document and its kind."""

    position: Position
    wire: Json
    origin: tuple[Entry, str] | None = None


@dataclass
class Page:
    """`rest` is where the next page starts, or None after the last. `interruption` says why this one is partial."""

    view: View
    query: Query
    rest: Position | None
    rows: list[Row] = field(default_factory=list)
    facets: Json | None = None
    interruption: str | None = None
    warnings: set[str] = field(default_factory=set)
    uncertain: list[UncertainUse] = field(default_factory=list)
    uncertain_count: int = 0

    def drop_last(self) -> None:
        self.rest = self.rows.pop().position

    def to_wire(self) -> Json:
        wire: Json = {
            "key": self.query.key,
            "outcome": "partial" if self.interruption else "ok",
            "items": [row.wire for row in self.rows],
            "exhausted": self.rest is None,
        }
        if self.interruption:
            wire["reason"] = self.interruption
        if self.uncertain:
            wire |= {"uncertain": list(map(to_wire, self.uncertain)), "uncertainCount": self.uncertain_count}
        if self.warnings:
            wire["warnings"] = sorted(self.warnings)[:3]
        if self.facets is not None:
            wire["facets"] = self.facets
        if self.query.include_view_summary:
            wire["viewSummary"] = MatchCounts(
                self.view, Counter(row.origin for row in self.rows if row.origin)
            ).summary()
        return wire


def read_page(view: View, query: Query, start: Position, deadline: Deadline) -> Page:
    search = Search(view, query, deadline)
    page = Page(view, query, start, warnings=search.warnings)
    try:
        scan = Scan(SELECTIONS[query.select](search))
        if query.aggregate or query.facets:
            counts = MatchCounts.of(scan)
            page.facets = counts.facets(query.facets) if query.facets else None
        if query.aggregate:
            _fill_with_groups(page, counts.aggregate(query.aggregate), start)
        else:
            _fill_with_items(page, scan, start)
        uncertainty = _uncertainty(search)
        page.interruption = search.gap or uncertainty.reason
        page.uncertain, page.uncertain_count = uncertainty.listed(view), len(uncertainty.places)
    except OutOfTime as interruption:
        page.interruption = str(interruption)
    page.interruption = page.interruption or search.gap
    return page


def _uncertainty(search: Search) -> Uncertainty:
    admits = search.documents.admits
    if search.seeks_all_uses:
        return unfollowed_files(search.view, admits)
    # Not for the deadline: a whole page would be cut short, with nothing left for nextRequest to ask.
    unlimited = Deadline(math.inf, search.deadline.cancelled)
    return uncertain_uses(search.view, search.sought.values(), unlimited.check, admits)


def _fill_with_groups(page: Page, groups: list[Json], start: Position) -> None:
    stop = min(start.ordinal + (page.query.limit or PAGE_SIZE), len(groups))
    page.rows = [Row(Position(ordinal=ordinal), groups[ordinal]) for ordinal in range(start.ordinal, stop)]
    page.rest = Position(ordinal=stop) if stop < len(groups) else None


def _fill_with_items(page: Page, scan: Scan, start: Position) -> None:
    """`page.rest` is kept true throughout, since time can run out at any document."""
    limit, include, looked_ahead = page.query.limit or PAGE_SIZE, page.query.include or (), 0
    for pass_number, entry in scan.stops(start):
        first = start.ordinal if start[:2] == (pass_number, entry.document_id) else 0
        page.rest = Position(pass_number, entry.document_id, first)
        looked_ahead += len(page.rows) == limit
        if looked_ahead > _LOOKAHEAD:
            return
        matches = scan.matches(pass_number, entry)
        for ordinal in range(first, len(matches.kinds)):
            page.rest = Position(pass_number, entry.document_id, ordinal)
            if len(page.rows) == limit:
                return
            wire = _enriched(matches.item(ordinal), entry, include)
            page.rows.append(Row(page.rest, wire, (entry, matches.kinds[ordinal])))
        page.rest = Position(pass_number, entry.document_id, len(matches.kinds))
    page.rest = None


def _enriched(item: Item, entry: Entry, include: Collection[str]) -> Json:
    """What `include` adds to an item."""
    wire = dict(item.wire)
    if "editing" in include and item.node:
        wire["editing"] = _editing(item.node)
    if "metadata" in include:
        document = {"documentId": str(entry.document_id), "documentVersionId": str(entry.version_id)}
        wire["metadata"] = document | {"language": entry.language} | (_extent(item.node) if item.node else {})
        wire["metadata"] |= item.metadata
    return wire


def _editing(node: Node) -> Json:
    parent = node.parent
    wire: Json = {
        "parentNodeId": str(parent.id) if parent else None,
        "childIndex": parent.children.index(node) if parent else None,
    }
    if parent and parent.is_list and node.role != "separator":
        wire |= {"sequenceId": str(parent.id), "sequenceIndex": parent.values.index(node)}
    wire["childSequences"] = [
        {"role": child.role, "sequenceId": str(child.id), "length": len(child.values)}
        for child in node.children
        if child.is_list
    ]
    return wire


def _extent(node: Node) -> Json:
    return {
        "nodeKind": node.kind,
        "startByte": node.start,
        "endByte": node.end,
        "endLine": node.source.line_of(max(node.start, node.end - 1)),
        "depth": sum(1 for _ in node.ancestors()),
        "preorder": node.row,
        "subtreeSize": node.size,
    }
