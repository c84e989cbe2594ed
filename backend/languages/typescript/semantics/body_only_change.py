"""Whether a change stays within code that no other file can see into: a body behind a settled type."""

import re
from collections.abc import Hashable

import numpy as np

from pando.backend.languages.typescript.compiler.checker import INTERSECTION_TYPE, UNION_TYPE, Checker
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.syntax.grammar import CLASSES
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node, Source

_FUNCTIONS = ("FunctionDeclaration", "FunctionExpression", "ArrowFunction", "MethodDeclaration", "GetAccessor")
_TYPE_DECLARATIONS = (*CLASSES, "InterfaceDeclaration", "TypeAliasDeclaration", "EnumDeclaration")
_DEEPEST = 150
_UNTRUNCATED_AND_QUALIFIED = 1 | 64
_REFERENCE, _INSTANTIATED = 0x4, 0x40
_MOST_PARTS = 60
# Names alone. An object type has members with IDs of their own, and a literal type may or may not widen.
_NAMED_TYPE = re.compile(r"""(?>(?:import\("[^"]*"\)|[^\W\d][\w$]*+|[<>\[\]|&,() ]|\.(?!\.))*)""")


def is_sealed(before: Session, after: Session, old: Source, new: Source) -> bool:
    """If so, the diagnostics and facts of other files are as they were."""
    # JavaScript declares types in comments, and members by assignment within any body.
    return old.language == new.language == "ts" and _Comparison(before, after).alike(old.root, new.root, 0)


class _Comparison:
    def __init__(self, before: Session, after: Session) -> None:
        self._before = before
        self._after = after

    def alike(self, old: Node, new: Node, depth: int) -> bool:
        """Whether two nodes in the same slot look the same from outside the file."""
        if old.code == new.code and np.array_equal(_ids(old), _ids(new)):
            return True
        if _is_behind_written_type(old) and _is_behind_written_type(new):
            return True
        if old.id == new.id and old.kind == new.kind and old.size > 1 and depth < _DEEPEST:
            olds, news = old.children, new.children
            if len(olds) == len(news) and all(self.alike(a, b, depth + 1) for a, b in zip(olds, news, strict=True)):
                return True
        if old.field == new.field == "body" and old.owner.kind in _FUNCTIONS:
            returned = _inferred_type(self._before, old)
            return returned is not None and returned == _inferred_type(self._after, new)
        return False


def _ids(node: Node) -> np.ndarray:
    return node.source.table.ids[node.row : node.row + node.size]


def _is_behind_written_type(node: Node) -> bool:
    owner = node.owner
    if node.field == "initializer" and owner.kind in ("VariableDeclaration", "PropertyDeclaration"):
        written = owner.child("type")
        # Assigning to a variable of a union type narrows it, and so decides what is inferred from it further down.
        return written is not None and (owner.kind == "PropertyDeclaration" or _cannot_narrow(written, node))
    if node.field != "body":
        return False
    if owner.kind in ("Constructor", "ClassStaticBlockDeclaration"):
        properties = [each for each in owner.owner.listed("members") if each.kind == "PropertyDeclaration"]
        return all(each.child("type") or each.child("initializer") for each in properties)
    return owner.kind == "SetAccessor" or (owner.kind in _FUNCTIONS and owner.child("type") is not None)


def _cannot_narrow(written: Node, initializer: Node) -> bool:
    if written.kind in ("TypeLiteral", "FunctionType", "ArrayType", "StringKeyword", "NumberKeyword"):
        return True
    name = initializer.owner.child("name")
    text = initializer.source.text
    return name is not None and name.kind == "Identifier" and text.find(name.code, initializer.end) < 0


def _inferred_type(session: Session, body: Node) -> list[Hashable] | None:
    """What the function returns and asserts in each project, if names alone say it."""
    if body.descendants(*_TYPE_DECLARATIONS):
        return None
    described: list[Hashable] = []
    for checker in session.checkers_of(body.source.document_id):
        signature = checker.call("getSignatureFromDeclaration", location=checker.locations([body.owner])[0])["id"]
        predicate = checker.call("getTypePredicateOfSignature", signature=signature)
        returned = checker.call("getReturnTypeOfSignature", objectId=signature)
        if predicate:
            return None
        text = checker.call("typeToString", type=returned["id"], flags=_UNTRUNCATED_AND_QUALIFIED)
        if not _NAMED_TYPE.fullmatch(text) or (parts := _parts(checker, returned)) is None:
            return None
        described += [text, *parts]
    return described


def _parts(checker: Checker, whole: Json) -> list[Hashable] | None:
    """What each name in a type stands for: two types that are not exported may well be called alike."""
    types = [whole]
    parts: list[Hashable] = []
    for each in types:
        asked, flags = {"objectId": each["id"]}, each.get("objectFlags", 0)
        if "aliasSymbol" in each:
            method, inner = "getAliasSymbolOfType", checker.call("getAliasTypeArgumentsOfType", **asked)
        elif each["flags"] & (UNION_TYPE | INTERSECTION_TYPE):
            method, inner = None, checker.call("getTypesOfType", **asked)
        elif flags & _REFERENCE:
            method, inner = "getSymbolOfType", checker.call("getTypeArguments", type=each["id"])
        elif "symbol" in each and not flags & _INSTANTIATED:
            method, inner = "getSymbolOfType", None
        elif "intrinsicName" in each or "value" in each:
            method, inner = None, None
        else:
            return None
        meaning = checker.meanings(method, [asked])[0] if method else None
        parts.append((meaning.keys if meaning else None, each.get("value")))
        types += inner or ()
        if len(types) > _MOST_PARTS:
            return None
    return parts
