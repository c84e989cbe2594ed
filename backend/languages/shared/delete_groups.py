"""Which symbols can only be deleted together."""

from collections.abc import Iterable, Sequence

from pando.backend.model.facts import Symbol
from pando.backend.model.syntax import Node


def coupled(symbols: Sequence[Symbol], sites: Sequence[Iterable[Node]]) -> list[list[Symbol]]:
    """`sites` has each symbol's declarations and uses. Two are coupled if they share one, or one holds another."""
    claimants: dict[Node, set[int]] = {}
    for index, nodes in enumerate(sites):
        for node in nodes:
            claimants.setdefault(node, set()).add(index)
    groups = [{index} for index in range(len(symbols))]
    for node, own in claimants.items():
        sharing = own.union(*(claimants.get(each, ()) for each in node.ancestors()))
        merged = set[int]().union(*(groups[index] for index in sharing)) if len(sharing) > 1 else set()
        for index in merged:
            groups[index] = merged
    return [[symbols[each] for each in sorted(group)] for index, group in enumerate(groups) if index == min(group)]
