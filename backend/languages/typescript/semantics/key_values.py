"""What a computed key may be, by its type."""

from pando.backend.languages.typescript.compiler.checker import INSTANTIABLE_TYPE, UNION_TYPE, Checker
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node

ANY_NAME, ANY_NUMBER = object(), object()
_LITERAL, _NUMBER, _TEMPLATE = 0x400 | 0x800, 0x40, 0x400000
# Symbols, and what is absent.
_NO_NAME = 0x200 | 0x4000 | 0x4 | 0x8


def key_values(checker: Checker, key: Node) -> set[object]:
    """The strings and numbers, with `ANY_NAME` and `ANY_NUMBER` for those that are not listed."""
    return _values(checker, checker.call("getTypeAtLocation", location=checker.locations([key])[0]))


def _values(checker: Checker, type_: Json | None) -> set[object]:
    if type_ is None:
        return {ANY_NAME}
    flags = type_["flags"]
    if flags & UNION_TYPE:
        return {one for each in checker.call("getTypesOfType", objectId=type_["id"]) for one in _values(checker, each)}
    if flags & (INSTANTIABLE_TYPE | _TEMPLATE):
        bound = checker.call("getBaseConstraintOfType", type=type_["id"])
        return _values(checker, bound if bound and bound["id"] != type_["id"] else None)
    if flags & _LITERAL:
        return {type_.get("value", ANY_NAME)}
    return {ANY_NUMBER} if flags & _NUMBER else set() if flags & _NO_NAME else {ANY_NAME}
