"""What the person means when they point at a spot and ask for an edit or for its history."""

from collections import deque

from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.position import Spot
from pando.backend.model.facts import Symbol
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.code import ParameterCode, Subject
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.declaration_extent import declaration_of, whole_of
from pando.backend.workspace.view import View

_NO_SIGNATURE = ("body", "argument", "member", "statement")


def node_at(view: View, spot: Spot) -> tuple[Entry, Node | None]:
    """The node that is named; for a position, the outline's declaration around it, or else its top-level statement."""
    entry, node = spot.resolve(view)
    if node is None or not node.row:
        return entry, None
    if node.id != spot.node_id:
        outline = outline_of(view, node.source)
        statements = [ancestor for ancestor in node.ancestors() if ancestor.role == "statement"]
        if around := outline.around(node):
            node = around[-1].node
        elif statements:
            first = outline.first_within(statements[-1])
            node = first.node if first else statements[-1]
        else:
            return entry, None
    return entry, whole_of(view.language(node.source), node)


def described(view: View, entry: Entry, node: Node | None) -> Subject:
    where = (str(entry.document_id), printable(entry.path))
    if node is None:
        return Subject(*where, entry.kind, printable(entry.name), version_id=str(entry.version_id))
    declaration = declaration_of(view.language(node.source), node)
    name = clip(printable(declaration.name), 200) if declaration else node.preview
    return Subject(*where, declaration.kind if declaration else "syntax", name, node_id=str(node.id))


def described_symbol(view: View, symbol: Symbol, pointed: Node | None) -> Subject:
    """With the parameters of the declaration that is pointed at, or else of the last that has any."""
    nodes = [each.node for each in reversed(symbol.declarations)]
    nodes.sort(key=lambda node: not (pointed and node.contains(pointed)))
    subject = described(view, view.entry_of(nodes[0].source), nodes[0])
    subject.symbol_id = str(symbol.id)
    for node in nodes:
        if (parameters := _parameters_of(view, node, symbol.kind)) is not None:
            subject.node_id = str(node.id)
            subject.parameters = [ParameterCode(str(value.id), value.preview) for value in parameters.values]
            break
    return subject


def _parameters_of(view: View, declaration: Node, kind: str) -> Node | None:
    """The nearest list of parameters that is not inside a body. A class has its constructor's."""
    if kind == "class":
        members = outline_of(view, declaration.source).members.get(declaration.row, [])
        pending = deque(each.node for each in reversed(members) if each.kind == "constructor")
    else:
        pending = deque([declaration])
    while pending:
        for child in pending.popleft().children:
            if child.is_list and child.role == "parameters":
                return child
            if child.role not in _NO_SIGNATURE:
                pending.append(child)
    return None
