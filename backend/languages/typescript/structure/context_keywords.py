"""The keywords and operators whose meaning comes from where they stand."""

from collections.abc import Iterator

from pando.backend.languages.capabilities.structure import ContextKeyword
from pando.backend.languages.typescript.modules.top_level import is_reference
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.uses import wrapped
from pando.backend.model.syntax import Node

_LOOPS = ("ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement", "DoStatement")
_INITIALIZERS = ("PropertyDeclaration", "ClassStaticBlockDeclaration")
_MEMBERS = ("MethodDeclaration", "Constructor", "GetAccessor", "SetAccessor", *_INITIALIZERS)
_TYPE_HOLDERS = ("ClassDeclaration", "ClassExpression", "InterfaceDeclaration")
_KINDS = (
    *("ThisKeyword", "SuperKeyword", "ThisType", "AwaitKeyword", "YieldKeyword", "ReturnKeyword"),
    *("BreakKeyword", "ContinueKeyword", "MetaProperty", "QuestionDotToken"),
)
_LINKS = ("PropertyAccessExpression", "ElementAccessExpression", "CallExpression")


def context_keywords(root: Node) -> list[ContextKeyword]:
    kinds = (*_KINDS, "Identifier") if b"arguments" in root.code else _KINDS
    found = (node for node in root.descendants(*kinds) if node.kind != "Identifier" or node.code == b"arguments")
    return [_keyword(node) for node in found if node.kind != "Identifier" or is_reference(node)]


def _keyword(token: Node) -> ContextKeyword:
    kind = token.kind
    if kind in ("BreakKeyword", "ContinueKeyword"):
        return _jump(token)
    if kind == "QuestionDotToken":
        return _chain(token)
    if kind == "ThisType":
        return ContextKeyword(token, next((each for each in token.ancestors() if each.kind in _TYPE_HOLDERS), None))
    if kind == "MetaProperty" and token.code.startswith(b"import"):
        return ContextKeyword(token, token.source.root)
    if kind in ("AwaitKeyword", "YieldKeyword", "ReturnKeyword"):
        return ContextKeyword(token, next(_scopes(token), None))
    scope = next((each for each in _scopes(token) if each.kind != "ArrowFunction"), None)
    if kind in ("ThisKeyword", "SuperKeyword") and scope and scope.kind in _MEMBERS:
        # All the members of one side of a class share their `this`.
        is_static = scope.kind == "ClassStaticBlockDeclaration" or has_modifier(scope, "StaticKeyword")
        return ContextKeyword(token, scope.owner, "static" if is_static else "instance")
    return ContextKeyword(token, scope)


def _chain(token: Node) -> ContextKeyword:
    """`?.` skips the links after it, up to the first parenthesis: `(a?.b).c` throws where `a?.b.c` does not."""
    link, is_cut = token.owner, False
    while (outer := wrapped(link)).field == "expression" and outer.owner.kind in _LINKS:
        if any(each.kind == "QuestionDotToken" for each in outer.owner.children):
            break
        while link != outer:
            link = link.owner
            is_cut |= link.kind == "ParenthesizedExpression"
        link = outer.owner
    return ContextKeyword(token, link, "cut short by parentheses" if is_cut else "", is_free=True)


def _scopes(node: Node) -> Iterator[Node]:
    """The functions around a node. A computed name or a decorator is outside the member that it stands on."""
    for parent in node.ancestors():
        if parent.kind in (*FUNCTION_LIKE, *_INITIALIZERS) and node.field not in ("name", "modifiers"):
            yield parent
        node = parent


def _jump(token: Node) -> ContextKeyword:
    label = token.owner.child("label")
    for each in token.ancestors():
        if each.kind in FUNCTION_LIKE:
            break
        if label:
            if each.kind == "LabeledStatement" and each.children[0].code == label.code:
                return ContextKeyword(token, each, "label")
        elif each.kind in _LOOPS:
            return ContextKeyword(token, each, "loop")
        elif each.kind == "SwitchStatement" and token.kind == "BreakKeyword":
            return ContextKeyword(token, each, "switch")
    return ContextKeyword(token, None)
