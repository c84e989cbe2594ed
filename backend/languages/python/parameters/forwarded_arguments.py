"""Functions that take `*args, **kwargs` only to pass them on."""

from pando.backend.languages.python.effects.timing import body_of
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import FUNCTIONS, callee_name, named_expression
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.python.syntax.signatures import Kind, Parameter, signature_of
from pando.backend.model.syntax import Node


def _catch_all(function: Node) -> list[Parameter]:
    """Its `*args` and `**kwargs`, if it has both and no other parameter. A method's wrapper may have a `self`."""
    parameters = signature_of(function).parameters if function.kind in FUNCTIONS else []
    parameters = parameters[1:] if parameters and parameters[0].name == "self" else parameters
    return parameters if [each.kind for each in parameters] == [Kind.REST, Kind.KEYWORDS] else []


def ignores_arguments(function: Node) -> bool:
    """Whether it has only `*args, **kwargs`, and does nothing with them."""
    parameters, words = _catch_all(function), {each.text for each in body_of(function).descendants("identifier")}
    return bool(parameters) and words.isdisjoint(each.name for each in parameters)


def forwarding_calls(function: Node) -> list[Node]:
    """The calls that get all of a function's arguments and no others. None, if it does anything else with them."""
    variables = [Variable(function, parameter.name) for parameter in _catch_all(function)]
    uses = [use for variable in variables for use in variable.reads]
    calls = list(dict.fromkeys(each.owner.owner for each in uses))
    splats = {each.owner for each in uses if each.owner.kind in ("list_splat", "dictionary_splat")}
    for call in calls:
        given = call.listed("arguments")
        if len(splats.intersection(given[-2:])) < 2 or any(each.code not in (b"self", b"cls") for each in given[:-2]):
            return []
    is_rebound = any(len(variable.declarations) > 1 for variable in variables)
    return calls if len(uses) == 2 * len(calls) and not is_rebound else []


def passes_arguments_on(analysis: Analysis, decorator: Node) -> bool:
    """Whether a decorator of the project gives back its function, or a wrapper that only forwards to it."""
    is_made = decorator.kind == "call"
    functions = analysis.meanings.callees(decorator.children[0] if is_made else decorator)
    if is_made:
        scopes = [(one, each) for one in functions for each in one.descendants(*FUNCTIONS)[1:]]
        functions = [each for one, each in scopes if scopes_of(each.source).scope_at(each) == one]
    return bool(functions) and all(map(_only_wraps, functions))


def _only_wraps(decorator: Node) -> bool:
    parameters = signature_of(decorator).positional
    wrapped = Variable(decorator, parameters[0].name) if parameters else None
    if wrapped is None or len(wrapped.declarations) > 1 or decorator.owner.kind == "class_definition":
        return False
    for use in map(named_expression, wrapped.reads):
        if use.field == "function":
            is_harmless = use.owner in forwarding_calls(scopes_of(use.source).scope_at(use))
        else:
            is_named = use.field == "object" and use.owner.children[-1].code in (b"__name__", b"__qualname__")
            is_wrapped = callee_name(use.owner) in ("wraps", "update_wrapper")
            is_harmless = is_named or is_wrapped or use.owner.kind == "return_statement"
        if not is_harmless:
            return False
    return True
