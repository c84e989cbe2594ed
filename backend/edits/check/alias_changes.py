"""Code that has moved may reach the same declaration through other aliases."""

from collections.abc import Collection

from pando.backend.edits.node_changes import NodeChanges
from pando.backend.languages.capabilities.move_symbol import SymbolMoving
from pando.backend.languages.interface import Binding, Language
from pando.backend.workspace.view import View

Change = tuple[Binding, Binding]


def without_alias_changes(language: Language, node_changes: NodeChanges, changes: list[Change]) -> list[Change]:
    """The changes of binding that remain once every alias is followed to its end."""
    olds = past_aliases(language, node_changes.before, [then for then, _ in changes])
    news = past_aliases(language, node_changes.after, [now for _, now in changes])
    created, removed = set(node_changes.created.tolist()), set(node_changes.removed.tolist())
    return [change for change, old, new in zip(changes, olds, news, strict=True) if old - removed != new - created]


def past_aliases(language: Language, view: View, bindings: Collection[Binding]) -> list[frozenset[int | str]]:
    """The declarations of each binding, with every alias led to its end."""
    keys = {key for binding in bindings for key in binding.declarations if isinstance(key, int)}
    if not (keys and language.offers(SymbolMoving)):
        return [binding.declarations for binding in bindings]
    ends = language.capability(SymbolMoving).alias_ends(view, list(filter(None, map(view.find_node, keys))))
    return [frozenset(end for key in binding.declarations for end in ends.get(key, [key])) for binding in bindings]
