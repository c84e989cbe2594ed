"""The rewrites that refill lists and swap nodes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pando.backend.languages.capabilities.structure import Fragment, Placement, Refill, Swap
from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.treesitter.description import Description
from pando.backend.languages.treesitter.structure.extents import Extent, whole_extents
from pando.backend.languages.treesitter.structure.lists import Arrangement, needs_filler
from pando.backend.languages.treesitter.structure.writer import Writer
from pando.backend.model.ids import NodeId
from pando.backend.model.splices import Rewrite, Splice
from pando.backend.model.syntax import Node, Source


def placements(
    description: Description, refills: Sequence[Refill], swap: Swap | None, fragment: Fragment | None
) -> Iterator[Placement]:
    """As the code around it is written; else in parentheses or, in a list, on lines of its own."""
    fresh = {each.node: each for each in whole_extents(description, fragment)} if fragment else {}
    return (_placement(description, refills, swap, fresh, forced) for forced in (False, True))


def _placement(
    description: Description, refills: Sequence[Refill], swap: Swap | None, fresh: Mapping[Node, Extent], forced: bool
) -> Placement:
    splices: defaultdict[Source, list[Splice]] = defaultdict(list)
    homes, lengths, removed = dict[NodeId, NodeId](), dict[NodeId, int](), set[NodeId]()
    for refill in refills:
        sequence, old, new = refill.sequence, set(refill.sequence.values), set(refill.values)
        removed |= {value.id for value in old - new}
        homes |= {value.id: sequence.id for value in new - old}
        lengths[sequence.id] = len(new) + needs_filler(description, refill)
        arrangement = Arrangement(description, refill, fresh, forced and not new <= old)
        splices[sequence.source].append(arrangement.splice())
    grouped = frozenset([swap.new.id] if swap and forced and not description.aligns else [])
    if swap:
        extent = fresh.get(swap.new) or Extent.bare(swap.new)
        splices[swap.old.source].append(_swapped(description, swap.old, extent, swap.new in fresh, bool(grouped)))
        homes[swap.new.id] = swap.old.owner.id
        removed.add(swap.old.id)
    by_document = {source.document_id: nested(source, some) for source, some in splices.items()}
    rewrite = Rewrite(by_document, removed=frozenset(removed - homes.keys()), moved=frozenset(homes))
    return Placement(rewrite, homes, lengths, grouped)


def _swapped(description: Description, old: Node, new: Extent, is_new: bool, grouped: bool) -> Splice:
    writer = Writer(description, old.source, old.start)
    margin, text = writer.margin, old.source.text
    writer.text(b"(" if grouped else _space_beside(text[old.start - 1 : old.start]))
    writer.code(new, is_new=is_new)
    ends_line = not grouped and text[old.end : old.end + 1] in (b"\r", b"\n", b"")
    if new.ends_in_comment and not ends_line:
        writer.text(margin.newline + margin.indent)
    writer.text(b")" if grouped else _space_beside(text[old.end : old.end + 1]))
    return writer.splice(old.end)


def _space_beside(character: bytes) -> bytes:
    return b" " if character.isalnum() else b""
