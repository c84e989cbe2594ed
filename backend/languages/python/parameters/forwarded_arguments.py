"""Functions that take `*args, **kwargs` only to pass them on."""

from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import FUNCTIONS, callee_name, named_expression, parameter_name
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.languages.python.syntax.signatures import Kind, signature_of
from pando.backend.model.syntax import Node


def forwarding_calls(function: Node) -> list[Node]:
    """The calls that get all of a function's arguments and no others. None, if it does anything else with them."""
    parameters = signature_of(function).parameters if function.kind in FUNCTIONS else []
    if [each.kind for each in parameters] != [Kind.REST, Kind.KEYWORDS]:
        return []
    uses = [use for each in parameters for use in _uses(function, each.node)]
    calls = list(dict.fromkeys(each.owner.owner for each in uses))
    splats = {each.owner for each in uses if each.owner.kind in ("list_splat", "dictionary_splat")}
    for call in calls:
        given = call.listed("arguments")
        is_whole = (
            len(given) >= 2 and set(given[-2:]) <= splats and all(e.code in (b"self", b"cls") for e in given[:-2])
        )
        if not is_whole:
            return []
    return calls if len(uses) == 2 * len(calls) else []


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
    if not parameters or decorator.owner.kind == "class_definition":
        return False
    for use in map(named_expression, _uses(decorator, parameters[0].node)):
        if use.field == "function":
            is_harmless = use.owner in forwarding_calls(scopes_of(use.source).scope_at(use))
        else:
            is_named = use.field == "object" and use.owner.children[-1].code in (b"__name__", b"__qualname__")
            is_harmless = is_named or use.owner.kind == "return_statement" or callee_name(use.owner) == "wraps"
        if not is_harmless:
            return False
    return True


def _uses(function: Node, parameter: Node) -> list[Node]:
    name, scopes = parameter_name(parameter) or parameter, scopes_of(function.source)
    tokens = (e for e in scopes.spelled(name.text) if e != name and e.field not in ("attribute", "name"))
    return [each for each in tokens if (found := scopes.find(name.text, each)) and found.scope == function]
