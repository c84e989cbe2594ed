"""Signatures and outlines of TypeScript and JavaScript."""

from collections.abc import Iterator

from pando.backend.languages.capabilities.outlining import Outlining
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip

_SIGNATURE_LENGTH = 240
# A literal or a type this short says more than an ellipsis would.
_SHORT_BYTES = 60
_FUNCTIONS = (
    *("FunctionDeclaration", "FunctionExpression", "ArrowFunction", "MethodDeclaration", "Constructor"),
    *("GetAccessor", "SetAccessor"),
)
_SIGNATURES = ("MethodSignature", "CallSignature", "ConstructSignature")
_CLASSES = ("ClassDeclaration", "ClassExpression", "InterfaceDeclaration", "EnumDeclaration")
_LITERALS = ("ObjectLiteralExpression", "ArrayLiteralExpression", "TypeLiteral", "JsxElement", "JsxFragment")
_NAMESPACES = (*_CLASSES, "ModuleBlock", "ObjectLiteralExpression", "TypeLiteral")
_BODY_FIELDS = ("statements", "members", "properties", "elements", "clauses", "children")
_BODY_OWNERS = (*_CLASSES, *_LITERALS, "SourceFile", "Block", "ModuleBlock", "CaseBlock", "CaseClause", "DefaultClause")


class TypeScriptOutlining(Outlining):
    def signature(self, node: Node) -> str:
        text, pieces, position, length = node.source.text, list[bytes](), None, 0
        for each, is_body in _walk(node):
            if each.start == each.end:
                continue
            if position is not None and each.start > position:
                pieces.append(b" ")
            pieces.append("…".encode() if is_body else text[each.start : min(each.end, each.start + 1000)])
            position, length = each.end, length + len(pieces[-1])
            if length > 4 * _SIGNATURE_LENGTH:
                break
        line = " ".join(b"".join(pieces).decode(errors="ignore").split())
        return clip(line, _SIGNATURE_LENGTH)

    def parts(self, node: Node) -> list[Node]:
        return [part for body in _bodies(node) for part in body.values if not _is_blank(part)]

    def is_container(self, node: Node) -> bool:
        if node.kind == "ExpressionStatement":
            # A suite of tests, or a module in a closure; but not one test, whose body is plain statements.
            return any(part.kind == "ExpressionStatement" and _has_block(part) for part in self.parts(node))
        owners = {body.owner.kind for body in _bodies(node)}
        return not self.is_callable(node) and "Block" not in owners and not owners.isdisjoint(_NAMESPACES)

    def is_callable(self, node: Node) -> bool:
        return node.kind in _FUNCTIONS or node.kind in _SIGNATURES


def _walk(root: Node) -> Iterator[tuple[Node, bool]]:
    """The tokens of a subtree, with each body standing in for its own. Comments are passed over."""
    row, stop = root.row, root.row + root.size
    while row < stop:
        node = Node(root.source, row)
        is_body = node.size > 1 and _is_body(node, root)
        if is_body or node.size == 1:
            yield node, is_body
        row += node.size if is_body else 1


def _bodies(node: Node) -> list[Node]:
    return [each for each, is_body in _walk(node) if is_body]


def _is_body(node: Node, root: Node) -> bool:
    if not node.is_list or node.field not in _BODY_FIELDS or (owner := node.owner).kind not in _BODY_OWNERS:
        return False
    return owner.kind not in _LITERALS or root in (node, owner) or node.end - node.start > _SHORT_BYTES


def _has_block(node: Node) -> bool:
    return any(body.owner.kind == "Block" for body in _bodies(node))


def _is_blank(node: Node) -> bool:
    return node.kind.startswith("JsxText") and not node.code.strip()


IMPLEMENTATION = TypeScriptOutlining
