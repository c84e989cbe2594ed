"""Code that only the merge makes run before a declaration that it needs.

    origin  const rate = 2; function tax() { return rate; }
    ours    moves `rate` to the end of the file            theirs  adds `const due = tax();` after `tax`

No compiler objects, and each name keeps its meaning, but the merged program fails as it loads.

To be sure takes reading every module, so that is done only where the two sides can combine to such a read: one changes
the order of modules or of top-level statements, or the code that one wrote leads to code that the other wrote.
"""

from collections.abc import Iterator
from functools import cached_property

from pando.backend.edits.merge.replay import Doubt
from pando.backend.edits.merge.sides import Side, Sides
from pando.backend.languages.capabilities.load_order import LoadOrder
from pando.backend.languages.capabilities.merging import Placing
from pando.backend.model.syntax import Node, Source
from pando.backend.workspace.view import View


def early_reads(sides: Sides, merged: View) -> Iterator[Doubt]:
    """`sides` are as they were before any refactoring was replayed."""
    ours, theirs = sides.ours, sides.theirs
    for language in dict.fromkeys(merged.language(source) for source in ours.sources.values()):
        if not language.offers(LoadOrder):
            continue
        order = language.capability(LoadOrder)
        changes = [_Change(order, side, merged) for side in (ours, theirs)]
        if any(change.only_renames for change in changes):
            continue
        meet = any(change.moves_statements for change in changes) or _meet(order, merged, *changes)
        if not (meet or any(change.changes_imports for change in changes)):
            continue
        reads = order.early_reads(merged, ours.changed | theirs.changed, only_imported=not meet)
        for side in (ours, theirs):
            known = order.shared_early_reads(side.view, reads) if reads else set()
            reads = [read for read in reads if read not in known]
        for read in reversed(reads):
            first = merged.entry(read.first).path
            reason = f"In the merge, this reads `{read.name}` before it is ready, when {first} is loaded first"
            yield Doubt(read.statement_id, "load-order", reason)


class _Change:
    """What one side did in one language."""

    def __init__(self, order: LoadOrder, side: Side, merged: View) -> None:
        self._order, self._side, self._merged = order, side, merged
        self._sources = {
            key: source
            for key, source in side.sources.items()
            if key in side.changed and key in merged.manifest.entries and merged.language(source) is order.language
        }

    @cached_property
    def written(self) -> list[Node]:
        """The statements, members and bodies of the merge in which it wrote something. Renames and layout are not."""
        side, holders = self._side, set[Node]()
        for token in side.nodes((side.fresh | side.within_moved) & (side.sizes == 1)):
            old, row = side.origin.get(token.id), side.row(token)
            is_written = old is None or side.within_moved[row] or side.rewords(old, token)
            if is_written and token.source.document_id in self._sources and not side.merging(token).is_layout(token):
                holders.add(next((each for each in (token, *token.ancestors()) if _runs_by_itself(each)), token))
        found = (each for each in holders if side.merging(each).placing(each) != Placing.IMPORT)
        return [node for each in found if (node := self._in_merge(each))]

    def _in_merge(self, node: Node) -> Node | None:
        merged = self._merged
        return merged.source(merged.entry(node.source.document_id)).node(node.id) or merged.find_node(node.id)

    @property
    def only_renames(self) -> bool:
        """Or does nothing in this language."""
        side = self._side
        if not self._sources:
            return True
        is_same_code = not (side.new | side.moved | side.reshaped).any() and not side.removed.any()
        tokens = ((side.origin.get(token.id), token) for token in side.nodes(side.respelled))
        return is_same_code and not any(old and side.rewords(old, token) for old, token in tokens)

    @property
    def moves_statements(self) -> bool:
        """At the top level. One that goes while another comes may be the same declaration, written elsewhere."""
        origin = self._side.origin
        for key, source in self._sources.items():
            now, old = _statement_ids(source), origin.sources.get(key)
            then = _statement_ids(old) if old else []
            went, came = set(then) - set(now), set(now) - set(then)
            is_shuffled = [each for each in then if each not in went] != [each for each in now if each not in came]
            if is_shuffled or (went and came) or any(map(origin.get, came)):
                return True
        return False

    @property
    def changes_imports(self) -> bool:
        """A new file that imports anything is a new place for loading to begin."""
        olds, imports = self._side.origin.sources, self._order.imports
        for key, new in self._sources.items():
            if key not in olds:
                if any(imports(new)):
                    return True
                continue
            is_touched = self._side.moved.any() or self._order.touches_imports(olds[key], self._changed_tokens)
            if is_touched and imports(olds[key]) != imports(new):
                return True
        return False

    @cached_property
    def _changed_tokens(self) -> list[Node]:
        """Those that came or went."""
        side, origin = self._side, self._side.origin
        respelled = (origin.get(token.id) for token in side.nodes(side.respelled))
        return [*side.nodes(side.fresh), *origin.nodes(side.removed & (origin.sizes == 1)), *filter(None, respelled)]


def _meet(order: LoadOrder, merged: View, ours: _Change, theirs: _Change) -> bool:
    """Whether what one side wrote may run what the other wrote."""
    for one, other in ((ours.written, theirs.written), (theirs.written, ours.written)):
        around = {each for node in other for each in (node, *node.ancestors())}
        if one and other and (not around.isdisjoint(one) or order.may_lead_to(merged, one, other)):
            return True
    return False


def _statement_ids(source: Source) -> list[int]:
    table = source.table
    statements = next(each for each in source.root.children if each.is_list)
    ids: list[int] = table.ids[table.parents == statements.row].tolist()
    return ids


def _runs_by_itself(node: Node) -> bool:
    return node.role in ("statement", "member") or node.field == "body"
