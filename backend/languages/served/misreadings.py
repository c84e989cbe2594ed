"""Where macros defeat a grammar, the lengths of names decide what it skips, so a rename can change the tree.

    class API Box : public Base {};          the declarator is `Base`, and `Box : public` is an error
    class API Container : public Base {};    the declarator is `Container`

The compiler judges such a rename, so its plan allows for what the grammar will do.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pando.backend.languages.interface import Language, Unparsed
from pando.backend.languages.served.names import Mention
from pando.backend.languages.treesitter.branches import ERROR
from pando.backend.model.ids import NodeId
from pando.backend.model.syntax import Node, Source

# The numbers of a node's first token and of the one after its last, and its kind unless it is a token.
_Extent = tuple[int, int, str]


def read_otherwise(grammar: Language, old: Source, mentions: Sequence[Mention], new_name: str) -> set[NodeId]:
    """The nodes that get another kind, parent or slot when these mentions are respelled."""
    if not (old.table.of_kind(ERROR).any() and any(_is_near_error(each.token) for each in mentions)):
        return set()
    text = old.text
    for mention in sorted(set(mentions), key=lambda each: -each.start):
        text = text[: mention.start] + new_name.encode() + text[mention.end :]
    new = replace(old, text=text, table=grammar.parse([Unparsed(old.path, old.language, text)])[0])
    is_alike = np.array_equal(old.table.kinds, new.table.kinds) and np.array_equal(old.table.parents, new.table.parents)
    if is_alike or len(old.table.tokens) != len(new.table.tokens):
        return set()
    then, now = _places(old), _places(new)
    return {node.id for extent, (node, place) in then.items() if extent in now and now[extent][1] != place}


def _is_near_error(token: Node) -> bool:
    """Within one, or in a statement that has one."""
    whole = next((each for each in token.ancestors() if each.role in ("statement", "member", "declaration")), token)
    return bool(whole.descendants(ERROR)) or any(each.kind == ERROR for each in token.ancestors())


def _places(source: Source) -> dict[_Extent, tuple[Node, tuple[str, str, _Extent]]]:
    """Each node that has a token, with its kind, its slot and its parent."""
    table = source.table
    rows = np.arange(len(table))
    firsts, stops = (np.searchsorted(table.tokens, each).tolist() for each in (rows, rows + table.sizes))
    nodes = [Node(source, row) for row in rows.tolist()]
    extents = [(firsts[each.row], stops[each.row], each.kind if each.size > 1 else "") for each in nodes]
    return {
        extent: (node, (node.kind, node.field, extents[parent]))
        for node, extent, parent in zip(nodes, extents, table.parents.tolist(), strict=True)
        if parent >= 0 and extent[0] < extent[1]
    }
