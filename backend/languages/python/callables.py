"""The signatures that Python's definitions spell out."""

from pando.backend.languages.capabilities.callables import Callables, CallableShape, ParameterShape
from pando.backend.languages.python.syntax.nodes import (
    class_of,
    decorator_names,
    function_of,
    is_dunder,
    parameter_name,
    spelling,
    stars_of,
)
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.model.syntax import Node

_FLAGS = {"staticmethod": "static", "classmethod": "static", "abstractmethod": "abstract"}


class PythonCallables(Callables):
    def shape(self, declaration: Node) -> CallableShape | None:
        """A method's `self` or `cls` is left out, as callers leave it out."""
        function = function_of(declaration)
        if function is None:
            return None
        scopes, decorated = scopes_of(function.source), decorator_names(function)
        flags = {_FLAGS[name] for name in decorated if name in _FLAGS}
        flags |= {"async" for each in function.children if each.kind == "async_keyword"}
        flags |= {"generator" for each in function.descendants("yield") if scopes.scope_at(each) == function}
        parameters = [
            _parameter(each, name) for each in function.listed("parameters") if (name := parameter_name(each))
        ]
        is_bound = class_of(function) and "staticmethod" not in decorated and parameters and not parameters[0].rest
        own = (declaration.child("name") or declaration.children[0]).text
        hidden = "private" if own.startswith("__") else "protected" if own.startswith("_") else "none"
        return CallableShape(
            tuple(parameters[bool(is_bound) :]),
            function.child("return_type"),
            frozenset(flags),
            hidden if class_of(function) and not is_dunder(own) else "none",
        )


def _parameter(node: Node, name: Node) -> ParameterShape:
    has_default = node.child("value") is not None
    return ParameterShape(spelling(name), has_default, stars_of(node) > 0, has_default, node.child("type"))
