"""One step back from an expression to the expressions that its value, or a part of that, may come from."""

from collections.abc import Iterator

from pando.backend.languages.typescript.effects import builtins
from pando.backend.languages.typescript.effects.access_paths import CALLED, WITHIN, Lead, Path, beyond, joined, leads
from pando.backend.languages.typescript.effects.assignments import stored_through
from pando.backend.languages.typescript.effects.call_syntax import (
    ANY_KEY,
    INVOCATIONS,
    arguments_of,
    callee_of,
    key_declared,
    key_read,
    method_of,
    results_of,
    root_of,
)
from pando.backend.languages.typescript.effects.name_uses import NameUses
from pando.backend.languages.typescript.modules.top_level import is_reference
from pando.backend.languages.typescript.syntax.declarations import bases_of
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, CLASSES, FUNCTIONS
from pando.backend.languages.typescript.syntax.uses import WRAPPERS, scope_of_this, unwrapped
from pando.backend.model.syntax import Node

_CHOICES = (b"||", b"&&", b"??", b"||=", b"&&=", b"??=")


def sources_of(naming: NameUses, node: Node, path: Path) -> Iterator[Lead]:
    """Nothing for a value that is made on the spot. Names and `this` are not followed here."""
    kind = node.kind
    if kind in (*WRAPPERS, "AwaitExpression", "ExportAssignment"):
        yield from leads([node.child("expression")], path)
    elif kind in ACCESSES:
        if key_read(node) != "length" and node.children[0].code not in (b"process.env", b"import.meta.env"):
            yield node.children[0], joined((key_read(node),), path)
    elif kind == "SpreadElement":
        yield node.children[-1], joined((ANY_KEY,), path)
    elif kind == "ConditionalExpression":
        yield from leads([node.child("whenTrue"), node.child("whenFalse")], path)
    elif kind == "BinaryExpression":
        left, operator, right = node.children
        if operator.code in (*_CHOICES, b"=", b","):
            yield from leads([left, right] if operator.code in _CHOICES else [right], path)
    elif kind == "ArrayLiteralExpression":
        yield from leads(node.listed("elements"), beyond(path, (ANY_KEY,)))
    elif kind in INVOCATIONS:
        yield from _returned(naming, node, path)
    elif kind in (*FUNCTIONS, "MethodDeclaration"):
        is_generator = node.child("asteriskToken") is not None
        rest = beyond(path, (CALLED,))
        yield from leads(results_of(node), WITHIN if rest and is_generator else rest)
        yield from leads(_captured(naming, node) if path == WITHIN else (), path)
    elif path and kind in ("ObjectLiteralExpression", *CLASSES):
        yield from _members(naming, node, path)
    elif path and kind == "ModuleDeclaration":
        for each in node.descendants("VariableDeclaration", "FunctionDeclaration", "ClassDeclaration"):
            yield from leads([each], beyond(path, (key_declared(each),)))


def declared_values(binder: Node, path: Path) -> Iterator[Lead]:
    """What a variable, a parameter or an element of a pattern starts with, arguments aside."""
    yield from leads([binder.child("initializer")], path)
    if binder.kind == "BindingElement":
        key = key_declared(binder) if binder.owner.kind == "ObjectBindingPattern" else ANY_KEY
        if binder.child("dotDotDotToken") is None:
            yield binder.owner.owner, joined((key,), path)
        elif path:
            yield binder.owner.owner, path
    elif binder.owner.field == "initializer" and binder.owner.owner.kind == "ForOfStatement":
        yield from leads([binder.owner.owner.child("expression")], joined((ANY_KEY,), path))


def _members(naming: NameUses, holder: Node, path: Path) -> Iterator[Lead]:
    """A class stands for its instances too."""
    members = holder.listed("properties") or holder.listed("members")
    fields = [each for one in members if one.kind == "Constructor" for each in one.listed("parameters")]
    for member in (*members, *(each for each in fields if each.child("modifiers"))):
        rest = beyond(path, (key_declared(member),))
        match member.kind:
            case "SpreadAssignment":
                yield member.children[-1], path
            case "PropertyAssignment" | "PropertyDeclaration":
                yield from leads([member.child("initializer")], rest)
            case "ShorthandPropertyAssignment":
                yield from leads([member.child("name")], rest)
            case "GetAccessor":
                yield from leads(results_of(member), rest)
            case "MethodDeclaration" | "Parameter":
                yield from leads([member], rest)
    yield from leads(bases_of(holder), path)
    selves = (each for each in holder.descendants("ThisKeyword") if scope_of_this(each) in members)
    yield from stored_through(naming, selves, path)


def _captured(naming: NameUses, function: Node) -> Iterator[Node]:
    binders = (naming.local(each) for each in function.descendants("Identifier") if is_reference(each))
    return (each for each in binders if each and not function.contains(each))


def _returned(naming: NameUses, call: Node, path: Path) -> Iterator[Lead]:
    callee, arguments = callee_of(call), arguments_of(call)
    receiver, method = method_of(call)
    root, named = root_of(callee), naming.value_named(callee)
    if naming.is_global(root) and builtins.SHARES_NOTHING.fullmatch(callee.code):
        return
    if naming.is_global(root) and builtins.QUIET_GLOBALS.fullmatch(root.text):
        if builtins.RETURNS_ARGUMENT.fullmatch(callee.code):
            yield from leads(arguments if path else arguments[:1], path)
        elif path or builtins.RETURNS_PART.fullmatch(callee.code):
            yield from leads(arguments, WITHIN)
        yield from leads([callee] if method == "getPrototypeOf" else (), ())
    elif call.kind == "NewExpression":
        is_plain = named and named.kind in CLASSES and not bases_of(named)
        yield from leads([named or callee] if path and not naming.is_global(root) else (), path)
        yield from leads(arguments if path and not is_plain else (), WITHIN)
    elif named or callee.kind in FUNCTIONS:
        yield callee, joined((CALLED,), path)
    elif builtins.COPIERS.fullmatch(method):
        yield from leads([receiver, *arguments] if path else (), WITHIN if arguments or method != "slice" else path)
    elif method.startswith("reduce") and len(arguments) == 2 and unwrapped(arguments[0]).kind in FUNCTIONS:
        yield from [(arguments[0], joined((CALLED,), path)), (arguments[1], path)]
    elif method == "bind":
        yield from leads([receiver], path)
    elif not builtins.SCALARS.fullmatch(method):
        yield callee, joined((CALLED,), path)
        yield from leads([receiver, *arguments], WITHIN)
