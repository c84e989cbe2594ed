"""Decorators of the project that are seen to file nothing under the name of what they decorate.

Such a one only calls the function, returns it or copies its attributes, and at most puts its name into an error:

    def guarded(function):
        name = function.__name__
        @wraps(function)
        def wrapper(self):
            self.require_open(name)    # raises f"{name} needs an open connection"
            return function(self)
        return wrapper
"""

from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import variables_among
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    class_of,
    decorator_names,
    decorators,
    enclosing,
    parameter_name,
    positional,
    spelling,
    stars_of,
    wrapped,
)
from pando.backend.languages.python.syntax.scopes import Variable, variable_given
from pando.backend.model.syntax import Node

_COPIERS = ("wraps", "update_wrapper")
# How many assignments and calls a name is followed through.
_DEPTH = 4


def only_wraps(analysis: Analysis, decorator: Node) -> bool:
    functions = [] if decorator.kind == "call" else analysis.meanings.callees(decorator)
    return bool(functions) and all(_only_wraps(analysis, function) for function in functions)


def _only_wraps(analysis: Analysis, function: Node) -> bool:
    parameters = function.listed("parameters")
    token = parameter_name(parameters[0]) if len(parameters) == 1 and not stars_of(parameters[0]) else None
    if token is None or decorators(function) or class_of(function):
        return False
    # A wrapper takes the function's name over, and could be filed under it instead.
    inner = function.descendants("function_definition")[1:]
    if any(set(decorator_names(each)) - {"wraps"} for each in inner):
        return False
    variables = [Variable(function, spelling(token)), *filter(None, map(analysis.variable_of, inner))]
    return all(_is_kept(analysis, use) for variable in variables for use in variable.reads)


def _is_kept(analysis: Analysis, use: Node) -> bool:
    """Whether this use of a function hands neither it nor its name to anything else."""
    owner = wrapped(use).owner
    if use.field == "function" or owner.kind in ("return_statement", "decorator"):
        return True
    if use.field == "object":
        return _ends_in_errors(analysis, owner, _DEPTH)
    if callee_name(owner) in (*_COPIERS, "cast"):
        return owner.owner.kind == "expression_statement" or _is_kept(analysis, _applied(owner))
    return False


def _applied(call: Node) -> Node:
    """`wraps(function)(wrapper)` as a whole."""
    return call.owner if call.field == "function" else call


def _ends_in_errors(analysis: Analysis, value: Node, depth: int) -> bool:
    if enclosing(value, "raise_statement"):
        return True
    owner = value.owner
    if owner.kind == "assignment":
        holders = [variable_given(value)]
    elif owner.kind == "call" and value in positional(owner):
        holders = [_parameter_given(function, owner, value) for function in _callees(analysis, owner)]
    else:
        return False
    variables = [each for each in holders if each and not (each.is_global or each.is_member)]
    is_followed = depth > 0 and bool(holders) and len(variables) == len(holders)
    return is_followed and all(_ends_in_errors(analysis, use, depth - 1) for each in variables for use in each.reads)


def _callees(analysis: Analysis, call: Node) -> list[Node]:
    """With their overrides. Nothing for a call that is not of a function or a method by its name."""
    variables = variables_among(analysis.meanings.ends(call.children[0]))
    for member in [each for each in variables if each.is_member]:
        variables += [Variable(heir, member.name) for heir in analysis.descendants([member.scope])]
    return list(dict.fromkeys(each.node for variable in variables for each in variable.declarations))


def _parameter_given(function: Node, call: Node, argument: Node) -> Variable | None:
    parameters, arguments = function.listed("parameters"), positional(call)
    if function.kind != "function_definition" or decorators(function):
        return None
    index = arguments.index(argument) + (class_of(function) is not None)
    if index >= len(parameters) or any(each.code.startswith((b"*", b"/")) for each in (*parameters, *arguments)):
        return None
    token = parameter_name(parameters[index])
    return Variable(function, spelling(token)) if token else None
