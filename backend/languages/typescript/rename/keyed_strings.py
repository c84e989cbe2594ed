"""Strings that name a member because their place wants a `keyof` type."""

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerType, Meaning
from pando.backend.languages.typescript.semantics.flow_sites import resolved_signatures
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.syntax import Node

_TYPE_PARAMETER = 0x80000
_KEYOF = 0x200000
_COMPARISONS = (b"===", b"!==", b"==", b"!=")


def members_named_by(checker: Checker, string: Node) -> list[Meaning]:
    holder = (
        _annotated(checker, string) or keyed_type(checker, _expected(checker, string)) or _inferred(checker, string)
    )
    return checker.properties([(holder, spelling(string))])[0]


def _related(checker: Checker, method: str, type_: CompilerType) -> CompilerType | None:
    found: CompilerType | None = checker.call(method, CompilerType | None, objectId=type_.id)
    return found


def _annotated(checker: Checker, string: Node) -> CompilerType | None:
    """The compiler forgets that the keys of a type with one member came from `keyof`."""
    annotation = string.owner.child("type")
    if annotation is None or annotation.kind != "TypeOperator" or not annotation.code.startswith(b"keyof"):
        return None
    return checker.types_at(annotation.children[-1:])[0]


def _expected(checker: Checker, string: Node) -> CompilerType | None:
    owner = string.owner
    if owner.kind == "CaseClause":
        other = owner.owner.owner.child("expression")
    elif owner.kind == "BinaryExpression" and owner.children[1].code in _COMPARISONS:
        other = owner.child("right" if string.field == "left" else "left")
    else:
        return checker.expected_type(string)
    # The declared type, since each comparison narrows the one at hand.
    named = other and (other.child("name") or other)
    meaning = checker.meanings_of_names([named])[0] if named else None
    return checker.types_of_symbols([meaning.symbol])[0] if meaning else None


def keyed_type(checker: Checker, keys: CompilerType | None) -> CompilerType | None:
    """The `T` of `keyof T`."""
    if keys and keys.flags & _TYPE_PARAMETER:
        keys = _related(checker, "getConstraintOfTypeParameter", keys)
    if keys and keys.origin:
        keys = _related(checker, "getOriginOfType", keys)
    return _related(checker, "getTargetOfType", keys) if keys and keys.flags & _KEYOF else None


def _inferred(checker: Checker, string: Node) -> CompilerType | None:
    """What `T` became in a call of `pick<T, K extends keyof T>(from: T, key: K)`."""
    in_array = string.owner.kind == "ArrayLiteralExpression"
    argument = string.owner if in_array else string
    if argument.parent is None or argument.parent.field != "arguments":
        return None
    signature = resolved_signatures(checker, [argument.owner])[0]
    if signature is None or not signature.target:
        return None
    declared = checker.call("getTargetOfSignature", objectId=signature.id)
    position = argument.parent.values.index(argument)
    wanted = checker.call("getParameterType", CompilerType | None, signature=declared["id"], index=position)
    holder = keyed_type(checker, next(iter(checker.type_arguments([wanted])[0]), None) if in_array else wanted)
    parameters: list[int] = declared.get("typeParameters", [])
    if holder is None or holder.id not in parameters:
        return holder
    given: list[CompilerType] = checker.call(
        "getTypeArgumentsForResolvedSignature", list[CompilerType], objectId=signature.id
    )
    return given[parameters.index(holder.id)]
