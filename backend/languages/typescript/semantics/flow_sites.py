"""The places where a value of one type is taken for another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerType
from pando.backend.languages.typescript.components.markup.names import is_shorthand
from pando.backend.model.syntax import VOCABULARY, Node, Source

FlowKind = Literal["value", "literal", "spread"]
CASTS = ("AsExpression", "TypeAssertionExpression")
_VALUES = (
    *("Identifier", "ThisKeyword", "PropertyAccessExpression", "ElementAccessExpression", "CallExpression"),
    *("NewExpression", "AwaitExpression", "ObjectLiteralExpression", "ArrowFunction", "FunctionExpression"),
    *("ClassExpression", "NonNullExpression", "SatisfiesExpression", "TaggedTemplateExpression", "BinaryExpression"),
    *("ArrayLiteralExpression", "SpreadElement", "JsxAttributes", "YieldExpression", *CASTS),
)
_TAKING_FIELDS = ("initializer", "objectAssignmentInitializer", "body", "whenTrue", "whenFalse", "attributes")
_TAKING_PARENTS = (
    *("ReturnStatement", "YieldExpression", "AwaitExpression", "ParenthesizedExpression", "SatisfiesExpression"),
    *("SpreadAssignment", "JsxExpression", "JsxSpreadAttribute", "ShorthandPropertyAssignment", "TemplateSpan"),
    "BinaryExpression",
)
_CHOICES = ("QuestionQuestionToken", "BarBarToken")


class Signature(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    id: int
    target: int = 0
    parameters: tuple[msgspec.Raw, ...] = ()


@dataclass(frozen=True, slots=True)
class Flow:
    """Only the outermost members count for a `literal`, whose values are flows of their own, and for a `spread`,
    where what is overwritten need not resemble what replaces it.
    """

    site: Node
    given: CompilerType | None
    wanted: CompilerType | None
    kind: FlowKind = "value"


def passed_values(source: Source) -> list[Node]:
    """The expressions that may be objects, and stand where the code around them may expect a type."""
    table = source.table
    parents = table.parents
    in_list = VOCABULARY.among(table.fields, ["arguments"])[parents]
    in_list |= table.of_kind("ArrayLiteralExpression")[parents[parents]] & table.of_kind("SyntaxList")[parents]
    taken = in_list | VOCABULARY.among(table.fields, _TAKING_FIELDS) | table.of_kind(*_TAKING_PARENTS)[parents]
    values = [Node(source, row) for row in np.flatnonzero(taken & table.of_kind(*_VALUES)).tolist()]
    attributes = (each.child("name") for each in source.root.descendants("Attribute"))
    return values + [name for name in attributes if name and is_shorthand(name)]


def flows_in(checker: Checker, source: Source) -> Iterator[Flow]:
    values = passed_values(source)
    types = dict(zip(values, checker.types_at(values), strict=True))
    placed = [value for value in values if not _takes_its_types_from_context(value)]
    for value, wanted in zip(placed, checker.types_of("getContextualType", placed), strict=True):
        is_literal = value.kind == "ObjectLiteralExpression" and not any(
            member.child("body") for member in value.listed("properties")
        )
        yield Flow(value, types[value], wanted, "literal" if is_literal else "value")
    yield from _into_constraints(checker, types)
    yield from _between(checker, list(_conversions(source)), "value")
    yield from _between(checker, list(_overloads(source)), "value")
    yield from _between(checker, list(_spreads(source)), "spread")
    yield from _spread_arguments(checker, source)
    yield from _into_arrays(checker, types)
    yield from _type_arguments(checker, source)


def _takes_its_types_from_context(value: Node) -> bool:
    """Then only what it holds or returns can differ from what is wanted, and those are values of their own."""
    if value.kind in ("ArrowFunction", "FunctionExpression"):
        return not any(each.child("type") or each.child("initializer") for each in (value, *value.listed("parameters")))
    return value.kind == "ArrayLiteralExpression"


def _between(checker: Checker, sites: list[tuple[Node, Node, Node]], kind: FlowKind) -> Iterator[Flow]:
    givens, wanteds = (checker.types_at([site[side] for site in sites]) for side in (1, 2))
    return (Flow(site[0], given, wanted, kind) for site, given, wanted in zip(sites, givens, wanteds, strict=True))


def _conversions(source: Source) -> Iterator[tuple[Node, Node, Node]]:
    """Each site with the node that has the given type and the node that has the wanted one."""
    root = source.root
    for cast in root.descendants(*CASTS):
        value = cast
        while value.kind in (*CASTS, "ParenthesizedExpression") and (inner := value.child("expression")):
            value = inner
        yield value, value, cast
    for clause in root.descendants("HeritageClause"):
        yield from ((base, clause.owner, base) for base in clause.listed("types"))
    # The type of a choice drops the alternatives that fit another.
    for choice in root.descendants("ConditionalExpression", *_CHOICES):
        whole = choice if choice.size > 1 else choice.owner
        parts = map(whole.child, ("whenTrue", "whenFalse", "left", "right"))
        yield from ((part, part, whole) for part in parts if part and part.kind in _VALUES)
    for predicate in root.descendants("TypePredicate"):
        subject, claimed = predicate.child("parameterName"), predicate.child("type")
        for parameter in predicate.owner.listed("parameters"):
            if subject and claimed and (name := parameter.child("name")) and name.code == subject.code:
                yield predicate, name, claimed


def _overloads(source: Source) -> Iterator[tuple[Node, Node, Node]]:
    """An implementation takes what its overloads declare, and they give what it returns."""
    waiting: list[Node] = []
    for function in source.root.descendants("FunctionDeclaration", "MethodDeclaration", "Constructor"):
        if function.child("body") is None:
            waiting.append(function)
            continue
        for overload in (each for each in waiting if each.parent == function.parent and _name(each) == _name(function)):
            pairs = zip(overload.listed("parameters"), function.listed("parameters"), strict=False)
            yield from ((declared, declared, taken) for declared, taken in pairs)
            if promised := overload.child("type"):
                returned = (each.child("expression") for each in function.descendants("ReturnStatement"))
                results = [function.child("type")] if function.child("type") else list(returned)
                yield from ((result, result, promised) for result in results if result)
        waiting = []


def _name(function: Node) -> bytes:
    return name.code if (name := function.child("name")) else b""


def _spreads(source: Source) -> Iterator[tuple[Node, Node, Node]]:
    for spread in source.root.descendants("SpreadAssignment", "JsxSpreadAttribute"):
        if value := spread.child("expression"):
            yield spread.owner, value, spread.owner
    for call in source.root.descendants("CallExpression") if b"Object.assign" in source.text else ():
        if call.children[0].code == b"Object.assign":
            parts = call.listed("arguments")
            yield from ((later, later, earlier) for index, later in enumerate(parts) for earlier in parts[:index])


def _into_constraints(checker: Checker, types: dict[Node, CompilerType | None]) -> Iterator[Flow]:
    """The context of an argument for a type parameter is its own type, so the declared parameter is asked too."""
    arguments = [value for value in types if value.parent and value.parent.field == "arguments"]
    calls = list({argument.owner: None for argument in arguments})
    signatures = dict(zip(calls, resolved_signatures(checker, calls), strict=True))
    generic = [(argument, found) for argument in arguments if (found := signatures[argument.owner]) and found.target]
    targets = {found.target: found.id for _, found in generic}
    # The compiler knows a signature by number only once it has handed it out.
    checker.each("getTargetOfSignature", ({"objectId": instance} for instance in targets.values()))
    requests = (
        {"signature": found.target, "index": argument.owner.listed("arguments").index(argument)}
        for argument, found in generic
    )
    declared = checker.each("getParameterType", requests, CompilerType | None)
    return (Flow(argument, types[argument], wanted) for (argument, _), wanted in zip(generic, declared, strict=True))


def _spread_arguments(checker: Checker, source: Source) -> Iterator[Flow]:
    spreads = [each for each in source.root.descendants("SpreadElement") if each.owner.kind != "ArrayLiteralExpression"]
    held = checker.type_arguments(checker.types_at([spread.children[-1] for spread in spreads]))
    signatures = resolved_signatures(checker, [spread.owner for spread in spreads])
    for spread, elements, signature in zip(spreads, held, signatures, strict=True):
        first = spread.owner.listed("arguments").index(spread)
        requests = ({"signature": signature.id, "index": first + at} for at in range(len(elements)) if signature)
        wanted = checker.each("getParameterType", requests, CompilerType | None)
        yield from (Flow(spread, *pair) for pair in zip(elements, wanted, strict=False))


def resolved_signatures(checker: Checker, calls: Sequence[Node]) -> list[Signature | None]:
    return checker.each("getResolvedSignature", ({"location": at} for at in checker.locations(calls)), Signature | None)


def _into_arrays(checker: Checker, types: dict[Node, CompilerType | None]) -> Iterator[Flow]:
    """Like a choice, an array literal takes the widest type of its elements."""
    elements = [each for each in types if each.owner.kind == "ArrayLiteralExpression" and types.get(each.owner)]
    for element, held in zip(elements, checker.type_arguments([types[each.owner] for each in elements]), strict=True):
        if len(held) == 1:
            yield Flow(element, types[element], held[0])


def _type_arguments(checker: Checker, source: Source) -> Iterator[Flow]:
    """The type arguments of a base class or interface stand in for its constraints."""
    clauses = source.root.descendants("HeritageClause")
    bases = [base for clause in clauses for base in clause.listed("types") if base.child("typeArguments")]
    generic = [
        (base, found) for base, found in zip(bases, checker.types_at(bases), strict=True) if found and found.target
    ]
    targets = checker.each("getTargetOfType", ({"objectId": found.id} for _, found in generic), CompilerType | None)
    given, declared = checker.type_arguments([found for _, found in generic]), checker.type_arguments(targets)
    for (base, _), arguments, parameters in zip(generic, given, declared, strict=True):
        yield from (Flow(base, *pair) for pair in zip(arguments, parameters, strict=False))
