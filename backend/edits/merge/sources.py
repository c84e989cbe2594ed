"""Merging the syntax trees of all the files that the two sides contest."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge.clashes import Clash, changed_and_deleted, clash_over, twice_changed
from pando.backend.edits.merge.extents import extents_of
from pando.backend.edits.merge.sides import Side, Sides
from pando.backend.edits.merge.writer import ANY_KIND, Writer
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.registry import why_opaque
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Ids, Node, Source, SyntaxTable
from pando.backend.workspace.identity.nodes import matched_ids


@dataclass
class MergedSources:
    """A contested document is in `sources` or in `clashes`, or else one side deleted it and is in `yielded` if the
    other side's changes to it need no home. `choices` has a conflicting document's text with each side preferred.

    `twins` gives, for the ID of a node that was left out as an identical addition, the ID that stands for it.
    """

    sources: dict[DocumentId, Source] = field(default_factory=dict)
    clashes: dict[DocumentId, list[Clash]] = field(default_factory=dict)
    choices: dict[DocumentId, tuple[bytes, bytes]] = field(default_factory=dict)
    yielded: set[DocumentId] = field(default_factory=set)
    twins: dict[int, int] = field(default_factory=dict)


def merge_sources(candidate: Candidate, sides: Sides) -> MergedSources:
    """The candidate only parses and numbers."""
    merged = _merge(candidate, sides)
    if not merged.clashes:
        return merged
    # Code that was replaced whole has new IDs, however little of it differs. Tree matching finds the old ones.
    renumbered: dict[int, int] = {}
    ours, theirs = (_rematched(side, set(merged.clashes), renumbered) for side in (sides.ours, sides.theirs))
    if not renumbered:
        return merged
    retried = _merge(candidate, sides.with_sources(ours, theirs))
    if retried.clashes:
        return merged
    for key, source in retried.sources.items():
        ids = np.array([renumbered.get(each, each) for each in source.table.ids.tolist()], np.int64)
        retried.sources[key] = replace(source, table=replace(source.table, ids=ids))
    return retried


def _merge(candidate: Candidate, sides: Sides) -> MergedSources:
    merged, known = MergedSources(), defaultdict(list)
    beforehand = [*changed_and_deleted(sides), *twice_changed(sides)]
    for clash in beforehand:
        known[clash.at.source.document_id].append(clash)
    disputed = {clash.at.id for clash in beforehand}
    writer = Writer(sides, sides.ours, disputed)
    for document_id in sorted({*sides.ours.sources, *sides.theirs.sources}):
        holders = [side for side in (sides.ours, sides.theirs) if document_id in side.sources]
        source = holders[0].sources[document_id]
        if len(holders) == 1 and document_id in sides.origin.sources:
            old = sides.origin.sources[document_id]
            arrivals = ~among(source.table.ids, old.table.ids) & among(source.table.ids, holders[0].other.ids)
            if not (known[document_id] or arrivals.any()) and _margins(old) == _margins(source):
                merged.yielded.add(document_id)
        elif len(holders) == 2 and _have_come_to_the_same(sides, document_id):
            writer.twins.append((sides.theirs.sources[document_id].root, source.root))
        elif _is_contested(sides, holders, document_id) or known[document_id]:
            try:
                text, rows = writer.write(document_id)
            except RecursionError:
                reason = "Both sides changed code that is nested too deeply to merge"
                merged.clashes[document_id] = [clash_over(sides, source.root.id, "content", reason)]
                merged.choices[document_id] = (source.text, holders[-1].sources[document_id].text)
                continue
            clashes = [*known[document_id], *writer.clashes]
            result = None if clashes else _parsed(candidate, source, text, rows)
            if isinstance(result, Source):
                merged.sources[document_id] = result
                continue
            merged.clashes[document_id] = clashes or [_misread(sides, source, rows, result or 0)]
            merged.choices[document_id] = (text, Writer(sides, sides.theirs, disputed).write(document_id)[0])
    for left_out, kept in writer.twins:
        if left_out.size == kept.size:
            ids = (node.source.table.ids[node.row : node.row + node.size].tolist() for node in (left_out, kept))
            merged.twins.update(zip(*ids, strict=True))
    return merged


def _have_come_to_the_same(sides: Sides, document_id: DocumentId) -> bool:
    return sides.ours.sources[document_id].text == sides.theirs.sources[document_id].text


def _is_contested(sides: Sides, holders: list[Side], document_id: DocumentId) -> bool:
    """Whether no side's version will do as it is."""
    old = sides.origin.sources.get(document_id)
    changers = [side for side in holders if not (old and _is_same(old, side.sources[document_id]))]
    if len(changers) == 2:
        return True
    # One side may have brought code here that the other changed in its old home.
    return any(side.contested[side.row(side.sources[document_id].root)] for side in changers)


def _margins(source: Source) -> list[bytes]:
    extents = source.derived(extents_of)
    return (extents.header + extents.footer).split()


def _is_same(one: Source, other: Source) -> bool:
    return one.text == other.text and np.array_equal(one.table.ids, other.table.ids)


def _parsed(candidate: Candidate, model: Source, text: bytes, rows: Ids) -> Source | int:
    """The source, or the first row that does not come out as it was meant."""
    if why_opaque(text):
        return 0
    table: SyntaxTable = candidate.parse([Unparsed(model.path, model.language, text)])[0]
    kinds, sizes, ids = rows[:, : len(table)]
    wrong = (table.kinds[: len(kinds)] != kinds) & (kinds != ANY_KIND)
    if wrong.any():
        return int(wrong.argmax())
    if (wrong := table.sizes[: len(sizes)] != sizes).any():
        return int(np.flatnonzero(wrong)[-1])
    return replace(model, text=text, table=replace(table, ids=ids))


def _misread(sides: Sides, source: Source, rows: Ids, row: int) -> Clash:
    found = (sides.versions(each)[1:] for each in rows[2, row::-1].tolist())
    ours, theirs = next((pair for pair in found if any(pair)), (None, None))
    mine, other = (tuple[Node, ...]([node] if node else []) for node in (ours, theirs))
    reason = "Put together, the two sides' code would be read as something that neither wrote"
    return Clash("content", reason, ours or theirs or source.root, mine, other)


def _rematched(side: Side, documents: set[DocumentId], renumbered: dict[int, int]) -> dict[DocumentId, Source]:
    """The side's sources with the origin's IDs on what replaced them. `renumbered` is told the way back."""
    rematched = {}
    for key in documents & side.sources.keys() & side.origin.sources.keys():
        source = side.sources[key]
        found = matched_ids([side.origin.sources[key]], [source], side.view.language(source).declarations)[0]
        takes = ~among(source.table.ids, side.origin.ids) & among(found, side.origin.ids[side.removed])
        renumbered.update(zip(found[takes].tolist(), source.table.ids[takes].tolist(), strict=True))
        rematched[key] = replace(source, table=replace(source.table, ids=np.where(takes, found, source.table.ids)))
    return rematched
