"""The rewrites that refill lists and swap nodes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pando.backend.languages.capabilities.structure import Fragment, Placement, Refill, Swap
from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.typescript.formatting.extents import Extent, comments_between, extent_of, extents_of
from pando.backend.languages.typescript.formatting.lists import arrange
from pando.backend.languages.typescript.formatting.style import indent_at, style_of
from pando.backend.languages.typescript.formatting.values import Item, Marks, Value
from pando.backend.languages.typescript.structure.jsx import jsx_children
from pando.backend.languages.typescript.structure.parentheses import Attempt, is_too_loose, parenthesised, swaps
from pando.backend.languages.typescript.structure.slots import TYPE_LISTS
from pando.backend.model.ids import NodeId
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Respelled, Rewrite, Splice
from pando.backend.model.syntax import Node, Source

_NEVER_EMPTY = ("declarations", "types", "templateSpans")


@dataclass
class _Draft:
    splices: defaultdict[Source, list[Splice]] = field(default_factory=lambda: defaultdict(list))
    removed: set[NodeId] = field(default_factory=set)
    homes: dict[NodeId, NodeId] = field(default_factory=dict)
    lengths: dict[NodeId, int] = field(default_factory=dict)
    grouped: set[NodeId] = field(default_factory=set)

    def placement(self, swap: Swap | None, attempt: Attempt) -> Placement:
        splices, homes, removed = dict(self.splices), dict(self.homes), set(self.removed)
        if swap:
            splices[swap.old.source] = [*self.splices[swap.old.source], *attempt.splices]
            homes |= {node.id: (node.parent or node).id for node in attempt.grouped}
            homes[swap.new.id] = swap.old.owner.id
            removed.add(swap.old.id)
        by_document = {source.document_id: nested(source, some) for source, some in splices.items()}
        rewrite = Rewrite(by_document, removed=frozenset(removed - homes.keys()), moved=frozenset(homes))
        return Placement(rewrite, homes, self.lengths, frozenset({*self.grouped, *(n.id for n in attempt.grouped)}))


def placements(refills: Sequence[Refill], swap: Swap | None, fragment: Fragment | None) -> Iterator[Placement]:
    draft, extents = _Draft(), _whole_extents(fragment) if fragment else {}
    for refill in refills:
        _refill(draft, refill, extents)
    attempts = swaps(swap.old, extents.get(swap.new) or extent_of(swap.new)) if swap else [Attempt(())]
    return (draft.placement(swap, attempt) for attempt in attempts)


def _whole_extents(fragment: Fragment) -> dict[Node, Extent]:
    """Extents that leave none of the new code's comments behind."""
    source, sequence = fragment.roots[0].source, fragment.roots[0].parent
    listed = {each.node: each for each in extents_of(sequence)} if sequence and sequence.is_list else {}
    extents, floor = {}, fragment.start
    for root in fragment.roots:
        extent = listed.get(root) or extent_of(root)
        if not (sequence and sequence.field == "children"):
            before = comments_between(source, max(floor, (extent.guard or root).full_start), extent.start)
            end = min(extent.end, fragment.end)
            if root == fragment.roots[-1]:
                end = max([end, *(stop for _, stop in comments_between(source, end, fragment.end))])
            extent = replace(extent, start=before[0][0] if before else max(extent.start, fragment.start), end=end)
        extents[root], floor = extent, extent.end
    return extents


def _refill(draft: _Draft, refill: Refill, extents: dict[Node, Extent]) -> None:
    sequence, owner = refill.sequence, refill.sequence.owner
    old = set(sequence.values)
    if not refill.values and sequence.field in _NEVER_EMPTY:
        place = owner.place(f"`{owner.preview}` would be left without any of its {sequence.field}")
        raise Refusal("shape-changed", f"{place.message}.", "Move or replace that node as a whole.", places=[place])
    if owner.kind in TYPE_LISTS and len(refill.values) == 1 and refill.values[0] in old and len(old) > 1:
        _dissolve(draft, owner, refill.values[0])
        return
    wanted = jsx_children(sequence, refill.values) if sequence.field == "children" else refill.values
    nodes = {each.token if isinstance(each, Respelled) else each for each in wanted if not isinstance(each, bytes)}
    draft.removed |= {value.id for value in old - nodes}
    draft.homes |= {value.id: sequence.id for value in nodes - old}
    values: list[Value | Extent] = []
    for value in wanted:
        if not isinstance(value, Node):
            values.append((value,))
        else:
            values.append(value if value in old else _arriving(draft, extents.get(value) or extent_of(value), sequence))
    draft.lengths[sequence.id] = len(values)
    vacated = _vacated(refill.replaced, [extents[each] for each in refill.values if each in extents])
    arranged = arrange(sequence, values, hug_next=refill.hug_next, spread=refill.spread, vacated=vacated)
    draft.splices[sequence.source] += arranged


def _arriving(draft: _Draft, extent: Extent, sequence: Node) -> Value | Extent:
    if not is_too_loose(extent.node, sequence):
        return extent
    draft.grouped.add(extent.node.id)
    return parenthesised(extent, sequence)


def _vacated(replaced: Node | None, arrivals: list[Extent]) -> Extent | None:
    """As much of a replaced value as goes: its comments stay, on each side where the new code brings none."""
    if replaced is None:
        return None
    extent = extent_of(replaced)
    if not (arrivals and arrivals[0].start < arrivals[0].node.start):
        extent = replace(extent, start=(extent.guard or replaced).start)
    if not (arrivals and arrivals[-1].end > arrivals[-1].bare_end):
        extent = replace(extent, end=extent.bare_end)
    return extent


def _dissolve(draft: _Draft, whole: Node, value: Node) -> None:
    """A union or intersection of one type is that type."""
    item, style, indent = Item(extent_of(value)), style_of(whole.source), indent_at(whole.source, whole.start)
    ending = style.newline + indent if item.ends_in_line_comment else b""
    start = min(whole.start, extent_of(whole.listed("types")[0]).start)
    draft.splices[whole.source].append(Splice(start, whole.end, (*item.written(indent, style, Marks()), ending)))
    draft.removed.add(whole.id)
    draft.homes[value.id] = (whole.parent or whole).id
