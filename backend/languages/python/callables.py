"""The signatures that Python's definitions spell out."""

from pando.backend.languages.capabilities.callables import Callables, CallableShape, ParameterShape
from pando.backend.languages.python.inference.returns import is_generator
from pando.backend.languages.python.syntax.nodes import (
    class_of,
    decorator_names,
    function_of,
    is_dunder,
    stars_of,
)
from pando.backend.languages.python.syntax.signatures import Parameter, signature_of
from pando.backend.languages.treesitter.description import first_child
from pando.backend.model.syntax import Node

_FLAGS = {"staticmethod": "static", "classmethod": "static", "abstractmethod": "abstract"}


class PythonCallables(Callables):
    def shape(self, declaration: Node) -> CallableShape | None:
        """A method's `self` or `cls` is left out, as callers leave it out."""
        function = function_of(declaration)
        if function is None:
            return None
        flags = {_FLAGS[name] for name in decorator_names(function) if name in _FLAGS}
        if first_child(function, "async_keyword"):
            flags.add("async")
        if is_generator(function):
            flags.add("generator")
        own = (declaration.child("name") or declaration.children[0]).text
        hidden = "private" if own.startswith("__") else "protected" if own.startswith("_") else "none"
        return CallableShape(
            tuple(map(_shape, signature_of(function).parameters)),
            function.child("return_type"),
            frozenset(flags),
            hidden if class_of(function) and not is_dunder(own) else "none",
        )


def _shape(parameter: Parameter) -> ParameterShape:
    node, has_default = parameter.node, parameter.node.child("value") is not None
    return ParameterShape(parameter.name, has_default, stars_of(node) > 0, has_default, node.child("type"))
