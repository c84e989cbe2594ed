"""Where an edit is made, in the few words that begin its summary: `Cart.add`, or `cart.ts` at the top of a file."""

from pando.backend.model.syntax import Node
from pando.backend.workspace.view import View

_NAMED = ("function", "method", "accessor", "constructor", "class", "interface", "type", "enum", "namespace")


def site_of(view: View, node: Node) -> str:
    """The two innermost declarations around a node. A variable counts only where nothing is around it."""
    language = view.language(node.source)
    ancestors = (language.declaration_at(each) for each in node.ancestors() if each.row)
    around = [declaration for declaration in ancestors if declaration][::-1]
    names = [each.name for each in around if each.name and (each.kind in _NAMED or each is around[0])]
    return ".".join(names[-2:]) or node.source.path.rpartition("/")[2]
