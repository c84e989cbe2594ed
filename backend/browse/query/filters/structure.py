"""Filters on a node's place in its tree. Each gives a mask over the rows of one document."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from pando.backend.browse.query.context import Search
from pando.backend.browse.query.filters.name import NameTest
from pando.backend.browse.query.request import NodePredicate, Range, Where
from pando.backend.model.id_arrays import ranks
from pando.backend.model.ids import LARGEST_ID, parse_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import invalid
from pando.backend.model.syntax import VOCABULARY, Ids, Mask, Node, Source, SyntaxTable
from pando.backend.model.text import clip
from pando.backend.workspace.index.symbols import documents_declaring, require_symbol
from pando.backend.workspace.view import View

_POSITION_FIELDS = ("role", "childIndex", "depth", "preorder", "parent", "ancestor", "child")
POSITION_FILTERS = tuple(f"where.{name}" for name in _POSITION_FIELDS)
SUBTREE_FILTERS = ("scope.nodeIds", "scope.symbolIds", "where.region")
_CONTENT_ROLES = ("statements", "members", "properties", "elements")


class Subtrees:
    """Some nodes, with all that is below them."""

    def __init__(self, view: View, roots: Iterable[Node]) -> None:
        self.roots: defaultdict[Entry, list[Node]] = defaultdict(list)
        for root in roots:
            self.roots[view.entry_of(root.source)].append(root)

    def mask(self, entry: Entry, table: SyntaxTable) -> Mask:
        mask = np.zeros(len(table), np.bool_)
        for root in self.roots.get(entry, ()):
            mask[root.row : root.row + root.size] = True
        return mask


def region_of(search: Search, nodes: Iterable[Node]) -> list[Node]:
    """The nodes themselves, or their bodies, as `where.region` says."""
    return [body for node in nodes if (body := _body(node))] if search.where.region == "body" else list(nodes)


def _body(node: Node) -> Node | None:
    children = {child.role: child for child in node.children}
    if body := next((children[role] for role in ("body", *_CONTENT_ROLES) if role in children), None):
        return body
    return _body(children["initializer"]) if "initializer" in children else None


def scoped_subtrees(search: Search, *, with_symbols: bool = True) -> list[Subtrees]:
    """One for `scope.nodeIds` and one for the declarations of `scope.symbolIds`. A match lies within each."""
    view, scope, groups = search.view, search.scope, []
    if scope.node_ids is not None:
        groups.append(nodes_named(search, scope.node_ids, "scope.nodeIds"))
    if scope.symbol_ids is not None and with_symbols:
        groups.append([])
        for symbol_id in set(scope.symbol_ids):
            search.deadline.check()
            groups[-1] += [
                each.node for each in require_symbol(view, parse_id(symbol_id), "scope.symbolIds").declarations
            ]
    return [Subtrees(view, region_of(search, nodes)) for nodes in groups]


def nodes_named(search: Search, node_ids: Sequence[str], field_name: str) -> list[Node]:
    return [search.view.node(parse_id(node_id), field_name) for node_id in dict.fromkeys(node_ids)]


class NodeTest:
    """What a node itself must be."""

    def __init__(self, search: Search, predicate: NodePredicate | Where, field_name: str) -> None:
        self._search = search
        self._predicate = predicate
        self._name = search.name_test(predicate.name, f"{field_name}.name")
        node_ids = predicate.node_ids if isinstance(predicate, NodePredicate) else None
        nodes = None if node_ids is None else nodes_named(search, node_ids, f"{field_name}.nodeIds")
        self._listed = None if nodes is None else Subtrees(search.view, nodes).roots
        _check_kinds(search.view, predicate.kind or (), f"{field_name}.kind")

    def documents(self, *, everywhere: bool = False) -> list[Entry] | None:
        """Those of the scope, or from `everywhere`, that may hold a node that passes; None if any may."""
        if self._listed is not None:
            return list(self._listed)
        if self._name is None or self._name.exact is None:
            return None
        view, spelled = self._search.view, self._name.exact.encode()
        admits = (lambda _: True) if everywhere else self._search.documents.admits
        declaring = set(documents_declaring(view, self._name.exact, admits))
        return [
            entry
            for entry in view.manifest.managed
            if entry in declaring
            or (admits(entry) and (spelled in (content := view.content(entry)) or b"\\u" in content))
        ]

    def narrow(self, mask: Mask, entry: Entry, source: Source) -> Mask:
        """Clear the rows of `mask` that fail, and return it."""
        predicate, table = self._predicate, source.table
        if self._listed is not None:
            mask &= _marked(table, [node.row for node in self._listed.get(entry, ())])
        if predicate.kind is not None:
            mask &= table.of_kind(*predicate.kind)
        if predicate.role is not None:
            mask &= VOCABULARY.among(table.roles, predicate.role)
        if predicate.child_index is not None:
            mask &= np.isin(ranks(table.parents), [min(each, LARGEST_ID) for each in predicate.child_index])
            mask[0] = False
        if predicate.depth:
            mask &= _within(_enclosing(table, np.ones(len(table), np.bool_)), predicate.depth)
        if predicate.preorder:
            mask &= _within(np.arange(len(table)), predicate.preorder)
        if self._name and mask.any():
            self._narrow_by_name(mask, entry, source, self._name)
        return mask

    def _narrow_by_name(self, mask: Mask, entry: Entry, source: Source, test: NameTest) -> None:
        view, table = self._search.view, source.table
        tokens = table.tokens
        if test.exact is not None:
            spelling = re.compile(re.escape(test.exact.encode()) + rb"|\\u")
            offsets = [match.start() for match in spelling.finditer(source.text)]
            tokens = tokens[np.searchsorted(table.token_starts, offsets, "right") - 1] if len(tokens) else tokens
        likely = _marked(table, tokens)
        if (mask & (table.sizes > 1)).any():
            declared = view.workspace.trees.declared(entry)
            likely[declared.rows[list(test.positions(declared))]] = True
        mask &= likely
        name_of = view.language(source).name_of
        mask[mask.copy()] = test.mask([name_of(node) for node in source.nodes(mask)])


class TreeFilter:
    """All that `where` says of a node and its relatives. If it `is_open`, every node passes."""

    def __init__(self, search: Search, where: Where, subtrees: Sequence[Subtrees]) -> None:
        self._subtrees = subtrees
        self.is_open = not subtrees and not {"kind", "name", *_POSITION_FIELDS} & set(where.given)
        self._own = NodeTest(search, where, "where")
        self._parent = NodeTest(search, where.parent, "where.parent") if where.parent else None
        self._ancestor = NodeTest(search, where.ancestor, "where.ancestor") if where.ancestor else None
        self._child = NodeTest(search, where.child, "where.child") if where.child else None

    def narrowings(self) -> list[list[Entry] | None]:
        if self._subtrees:
            return [list(each.roots) for each in self._subtrees]
        return [test.documents() for test in (self._own, self._parent, self._ancestor, self._child) if test]

    def mask(self, entry: Entry, source: Source) -> Mask:
        table = source.table
        mask = np.ones(len(table), np.bool_)
        for subtrees in self._subtrees:
            mask &= subtrees.mask(entry, table)
        self._own.narrow(mask, entry, source)
        if self._parent and mask.any():
            mask[0] = False
            mask &= self._parent.narrow(_marked(table, table.parents[mask]), entry, source)[table.parents]
        if self._ancestor and mask.any():
            mask &= _enclosing(table, self._ancestor.narrow(table.sizes > 1, entry, source)) > 0
        if self._child and mask.any():
            children = self._child.narrow(mask[table.parents] & (table.parents >= 0), entry, source)
            mask &= _marked(table, table.parents[children])
        return mask


def _marked(table: SyntaxTable, rows: Sequence[int] | np.ndarray) -> Mask:
    mask = np.zeros(len(table), np.bool_)
    mask[np.asarray(rows, np.int64)] = True
    return mask


def _enclosing(table: SyntaxTable, mask: Mask) -> Ids:
    """For each row, how many of the masked rows are its ancestors."""
    rows, length = np.flatnonzero(mask), len(table) + 1
    steps = np.bincount(rows + 1, minlength=length) - np.bincount(rows + table.sizes[rows], minlength=length)
    return np.cumsum(steps[:-1])


def _within(numbers: Ids, limits: Range) -> Mask:
    most = LARGEST_ID if limits.max is None else min(limits.max, LARGEST_ID)
    return (numbers >= min(limits.min or 0, LARGEST_ID)) & (numbers <= most)


def _check_kinds(view: View, kinds: Iterable[str], field_name: str) -> None:
    """A misspelt kind would silently match nothing."""
    for kind in kinds:
        known = {name for language in view.workspace.languages.used_in(view.manifest) for name in language.node_kinds}
        if known and kind not in known:
            by_letters = {_letters(name): name for name in sorted(known)}
            close = [by_letters[each] for each in difflib.get_close_matches(_letters(kind[:80]), by_letters, 3, 0.5)]
            hint = f"Did you mean {' or '.join(close)}?" if close else "Leave it out to see which kinds there are."
            raise invalid(f"{field_name} {clip(kind, 80)!r} is no kind of node.", hint)


def _letters(kind: str) -> str:
    """Languages spell their kinds in different cases."""
    return kind.lower().replace("-", "").replace("_", "")
