"""Which parameter an argument fills, and which arguments fill a parameter."""

import re

from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import CONSTRUCTORS, is_called_by_python
from pando.backend.languages.python.semantics.targets import ClassValue, variables_among
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    class_of,
    decorator_names,
    defined_name,
    is_annotation,
    keyword,
    keyword_of,
    named_expression,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.languages.python.syntax.signatures import Kind, Parameter, receiver_of, signature_of
from pando.backend.model.syntax import Node

_ANYTHING = re.compile(rb"\b(?:Any|object|_?T)\b")


def reachable_functions(analysis: Analysis, callee: Node) -> list[Node]:
    """With their overrides. On a receiver of unknown type, every method of that name."""
    ends = analysis.meanings.ends(callee)
    if not ends and callee.kind == "attribute":
        declared = map(analysis.meanings.declared, analysis.spelled(callee.children[-1].text))
        return [function for each in declared if each and each.is_member for function in each.functions]
    functions = analysis.meanings.callees(callee)
    for member in (each for each in variables_among(ends) if each.is_member and each.name not in CONSTRUCTORS):
        heirs = analysis.descendants([member.scope]) if member.functions else []
        functions += [function for heir in heirs for function in Variable(heir, member.name).functions]
    return list(dict.fromkeys(functions))


def parameter_filled(analysis: Analysis, function: Node, argument: Node) -> Parameter | None:
    """None for the receiver, and where a spread comes first."""
    signature, call = signature_of(function), argument.owner
    if name := keyword_of(argument):
        node = signature.named(name) or signature.only(Kind.KEYWORDS)
        return signature.of(node) if node else None
    given = positional(call)[_receivers_written(analysis, function, call) :]
    if argument not in given or any(each.kind == "list_splat" for each in given[: given.index(argument)]):
        return None
    rest = [each for each in signature.parameters if each.kind is Kind.REST]
    return next(iter([*signature.positional[given.index(argument) :], *rest]), None)


def takes_anything(parameter: Node) -> bool:
    """Whether no annotation says which class it has."""
    annotation = parameter.child("type")
    return annotation is None or _ANYTHING.search(annotation.code) is not None


def _receivers_written(analysis: Analysis, function: Node, call: Node) -> int:
    """1 for `Base.method(self, …)`."""
    callee = call.children[0]
    if not receiver_of(function) or "classmethod" in decorator_names(function) or callee.kind != "attribute":
        return 0
    is_on_class = any(isinstance(e, ClassValue) and not e.instance for e in analysis.values.of(callee.children[0]))
    return int(is_on_class and callee_name(call) == defined_name(function))


def calls_of(analysis: Analysis, function: Node) -> list[Node] | None:
    """None unless it has some, and can be called in no other way."""
    if function.kind == "lambda" or is_called_by_python(function):
        return None
    if set(decorator_names(function)) - {"staticmethod", "classmethod"}:
        return None
    holder, name = class_of(function), defined_name(function)
    uses = analysis.references_to(function)
    if holder and name in CONSTRUCTORS:
        uses += [use for heir in analysis.descendants([holder]) for use in analysis.references_to(heir)]
    elif holder:
        if analysis.values.inherited(Variable(holder, name)):
            return None
        uses += [use for use in analysis.mentions(name) if use.role == "attribute" and not analysis.meanings.of(use)]
    calls = []
    for use in uses:
        used = named_expression(use.token)
        if analysis.meanings.declared(use) or use.role == "imported" or is_annotation(use.token):
            continue
        if used.field == "function":
            calls.append(used.owner)
        elif used.owner.kind != "class_definition":
            return None
    return calls or None


def arguments_for(analysis: Analysis, parameter: Node) -> list[Node] | None:
    """All the expressions that a parameter may be given, its default included. None if some are not known."""
    function = parameter.owner
    own, calls = signature_of(function).of(parameter), calls_of(analysis, function)
    if own is None or own.kind in (Kind.REST, Kind.KEYWORDS) or calls is None:
        return None
    found: list[Node] = []
    for call in calls:
        given = [
            e for e in positional(call) if e.kind != "list_splat" and parameter_filled(analysis, function, e) == own
        ]
        value = next(iter(given), keyword(call, own.name))
        if value is None and any("splat" in each.kind for each in call.listed("arguments")):
            return None
        found += filter(None, [value or parameter.child("value")])
    return found
