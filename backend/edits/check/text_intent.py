"""Changes of binding that are only what an edit's new text says, though the name itself lies outside that text.

const user = find();  ->  const { user } = find();      a later `user` is still the one of that block
a: string             ->  a: string[]                   `a.length` still reads the member `length`
"""

from collections.abc import Collection

from pando.backend.edits.node_changes import NodeChanges
from pando.backend.languages.interface import Binding
from pando.backend.model.facts import MEMBER_KINDS, Declaration
from pando.backend.model.syntax import Node
from pando.backend.workspace.view import View


def follows_from_text(node_changes: NodeChanges, then: Binding, now: Binding, unsettled: Collection[str]) -> bool:
    if not now.declarations:
        return False
    # Only a star import, which unsettles the name, can swap one library's declaration for another's by scope.
    if all(isinstance(key, str) for key in then.declarations ^ now.declarations) and now.token.text not in unsettled:
        return True
    return _is_of_another_type(node_changes, then, now) or _is_declared_again(node_changes, then, now)


def _is_of_another_type(node_changes: NodeChanges, then: Binding, now: Binding) -> bool:
    sides = ((node_changes.before, then), (node_changes.after, now))
    declared = [_declaration(view, key) for view, each in sides for key in each.declarations if isinstance(key, int)]
    return bool(declared) and all(each and each.kind in MEMBER_KINDS for each in declared)


def _is_declared_again(node_changes: NodeChanges, then: Binding, now: Binding) -> bool:
    """The old declarations of the name are gone, and new ones stand in the same block."""
    before, after = node_changes.before, node_changes.after
    lost, gained = then.declarations - now.declarations, now.declarations - then.declarations
    if not (lost and gained) or any(_declaration(before, key) for key in gained):
        return False
    if any((left := _declaration(after, key)) and left.name == now.token.text for key in lost):
        return False
    blocks = {_shared_ancestor(before, then.token, key) for key in lost}
    blocks |= {_shared_ancestor(after, now.token, key) for key in gained}
    return len(blocks) == 1 and None not in blocks


def _declaration(view: View, key: int | str) -> Declaration | None:
    node = view.find_node(key) if isinstance(key, int) else None
    return view.language(node.source).declaration_at(node) if node else None


def _shared_ancestor(view: View, token: Node, key: int | str) -> int | None:
    node = view.find_node(key) if isinstance(key, int) else None
    around = {each.id for each in node.ancestors()} if node else set()
    return next((each.id for each in token.ancestors() if each.id in around), None)
