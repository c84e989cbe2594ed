"""Code that has moved may reach the same declaration through other aliases."""

from collections.abc import Callable

from pando.backend.edits.node_changes import NodeChanges
from pando.backend.languages.capabilities.move_symbol import SymbolMoving
from pando.backend.languages.interface import Binding, Language
from pando.backend.workspace.view import View

Change = tuple[Binding, Binding]


def without_alias_changes(language: Language, node_changes: NodeChanges, changes: list[Change]) -> list[Change]:
    """The changes of binding that remain once every alias is followed to its end."""
    if not language.offers(SymbolMoving):
        return changes
    mover = language.capability(SymbolMoving)
    old = _follower(mover, node_changes.before, [then for then, _ in changes])
    new = _follower(mover, node_changes.after, [now for _, now in changes])
    created, removed = set(node_changes.created.tolist()), set(node_changes.removed.tolist())
    return [(then, now) for then, now in changes if old(then) - removed != new(now) - created]


def _follower(mover: SymbolMoving, view: View, bindings: list[Binding]) -> Callable[[Binding], set[int | str]]:
    keys = {key for binding in bindings for key in binding.declarations if isinstance(key, int)}
    ends = mover.alias_ends(view, list(filter(None, map(view.find_node, keys))))
    return lambda binding: {end for key in binding.declarations for end in ends.get(key, [key])}
