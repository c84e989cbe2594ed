"""Where a value may turn up although no chain of assignments and calls leads there.

    def kind(node): return type(node).__name__
    def apply(function, value): return function(value)
    apply(kind, Num())

The flow of `Num` is lost in `function(value)`, and `kind` is called from somewhere unknown. So the two may meet.
Likewise a class comes out of `Heir.__mro__`, out of a descriptor's `owner`, and out of the annotations that name it.
"""

from collections.abc import Iterator

from pando.backend.languages.python.escapes.calls import takes_anything
from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.escapes.sources import decorating, descriptor_parameters
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import is_called_by_python
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    decorator_names,
    decorators,
    enclosing,
    is_annotation,
    named_expression,
    positional,
    unwrapped,
)
from pando.backend.languages.python.syntax.scopes import variable_at
from pando.backend.languages.python.syntax.signatures import signature_of
from pando.backend.model.syntax import Node

# What gives classes, and within how many containers.
_ANCESTORS = {"__mro__": 1, "mro": 1, "__bases__": 1, "__base__": 0}
_ANNOTATIONS = {"get_type_hints": 1, "get_annotations": 1, "__annotations__": 1, "annotation": 0}


def instance_behind(expression: Node) -> Node | None:
    """The `x` of `type(x)` or `x.__class__`."""
    node = unwrapped(expression)
    if callee_name(node) == "type" and len(arguments := positional(node)) == 1:
        return arguments[0]
    return node.children[0] if node.kind == "attribute" and node.children[-1].code == b"__class__" else None


def may_arrive(analysis: Analysis, flow: Flow, expression: Node) -> bool:
    """Whether it is a parameter that one of the calls in which an instance is lost may fill."""
    variable = variable_at(expression) if any(each.is_instance for each in flow.lost) else None
    if variable is None or not variable.declarations or variable.declarations[0].kind != "parameter":
        return False
    function, parameter = variable.scope, variable.declarations[0].node
    if not (signature_of(function).of(parameter) and takes_anything(parameter)):
        return False
    is_filed = "register" in decorator_names(function) or any(decorating(analysis, e) for e in decorators(function))
    if function.kind == "lambda" or is_called_by_python(function) or is_filed:
        return True
    uses = (each for each in analysis.references_to(function) if each.role in ("name", "attribute"))
    return any(named_expression(each.token).field not in ("function", "name", "object") for each in uses)


def class_sources(analysis: Analysis, flow: Flow, class_node: Node) -> Iterator[Held]:
    """The expressions that may give the class although its `flow` does not reach them."""
    for read in (*_reads(analysis, "type"), *_reads(analysis, "__class__")):
        asked = read.owner
        instance = instance_behind(asked)
        if instance is None or flow.reaches(asked):
            continue
        if class_node in analysis.values.type_of(instance).classes or may_arrive(analysis, flow, instance):
            yield Held(asked)
    for hook, position in (("__set_name__", 0), ("__get__", 1)):
        for owner in descriptor_parameters(analysis, class_node, hook, position):
            yield from map(Held, owner.reads)
    heirs = set(analysis.descendants([class_node]))
    for name, depth in _ANCESTORS.items():
        for read in _reads(analysis, name):
            subject = named_expression(read).children[0] if read.field == "attribute" else read
            if not heirs.isdisjoint(analysis.values.type_of(instance_behind(subject) or subject).classes):
                yield Held(_result_of(read), depth=depth)
    annotating = [each.token for each in analysis.references_to(class_node) if is_annotation(each.token)]
    for name, depth in _ANNOTATIONS.items() if annotating else ():
        yield from (Held(_result_of(read), depth=depth) for read in _reads(analysis, name))
    if any(enclosing(each, "assignment") for each in annotating):
        of_fields = (each for each in _reads(analysis, "type") if b"fields(" in each.source.text)
        yield from (Held(each.owner) for each in of_fields if each.field == "attribute")


def _reads(analysis: Analysis, name: str) -> Iterator[Node]:
    """The tokens of that attribute, and of calls of a function of that name."""
    for mention in (each for each in analysis.spelled(name) if not each.in_string):
        if mention.token.field in ("attribute", "function"):
            yield mention.token


def _result_of(token: Node) -> Node:
    used = named_expression(token)
    is_getter = token.code in (b"mro", b"get_type_hints", b"get_annotations")
    return used.owner if is_getter and used.field == "function" else used
