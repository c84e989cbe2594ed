"""Signatures and outlines of TypeScript and JavaScript."""

from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.languages.shared.outlines import bodies, is_spelled_out, signature_line, tokens_and_bodies
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.model.syntax import Node

_SIGNATURES = ("MethodSignature", "CallSignature", "ConstructSignature")
_CLASSES = ("ClassDeclaration", "ClassExpression", "InterfaceDeclaration", "EnumDeclaration")
_LITERALS = ("ObjectLiteralExpression", "ArrayLiteralExpression", "TypeLiteral", "JsxElement", "JsxFragment")
_NAMESPACES = (*_CLASSES, "ModuleBlock", "ObjectLiteralExpression", "TypeLiteral")
_BODY_FIELDS = ("statements", "members", "properties", "elements", "clauses", "children", "parts")
_BODY_OWNERS = (
    *_CLASSES,
    *_LITERALS,
    "SourceFile",
    "Block",
    "ModuleBlock",
    "CaseBlock",
    "CaseClause",
    "DefaultClause",
    "Markup",
)


class TypeScriptOutlining(Outlining):
    def signature(self, node: Node) -> str:
        return signature_line(tokens_and_bodies(node, _is_body))

    def parts(self, node: Node) -> list[Node]:
        return [part for body in bodies(node, _is_body) for part in body.values if not _is_blank(part)]

    def is_container(self, node: Node) -> bool:
        if node.kind == "ExpressionStatement":
            # A suite of tests, or a module in a closure; but not one test, whose body is plain statements.
            return any(part.kind == "ExpressionStatement" and _has_block(part) for part in self.parts(node))
        owners = {body.owner.kind for body in bodies(node, _is_body)}
        return not self.is_callable(node) and "Block" not in owners and not owners.isdisjoint(_NAMESPACES)

    def is_callable(self, node: Node) -> bool:
        return node.kind in FUNCTION_LIKE or node.kind in _SIGNATURES


def _is_body(node: Node, root: Node) -> bool:
    if node.field not in _BODY_FIELDS or (owner := node.owner).kind not in _BODY_OWNERS:
        return False
    return owner.kind not in _LITERALS or not is_spelled_out(node, root)


def _has_block(node: Node) -> bool:
    return any(body.owner.kind == "Block" for body in bodies(node, _is_body))


def _is_blank(node: Node) -> bool:
    """Or, in a component, only text, styles or a closing tag."""
    if node.kind == "MarkupText" or (node.kind == "Tag" and node.code.startswith(b"</")):
        return True
    return node.kind.startswith("JsxText") and not node.code.strip()
