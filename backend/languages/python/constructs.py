"""Tests as pytest and unittest collect them, and routes as Flask and FastAPI declare them."""

from collections.abc import Iterator

from pando.backend.languages.capabilities.constructs import CodeConstruct, Constructs
from pando.backend.languages.python.syntax.nodes import (
    DEFINITIONS,
    callee_name,
    decorator_names,
    decorators,
    keyword,
    literal,
    positional,
)
from pando.backend.languages.python.syntax.test_names import is_collected
from pando.backend.model.syntax import Node, Source

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_MODIFIERS = {
    **dict.fromkeys(("skip", "skipif", "skipIf", "skipUnless"), "skip"),
    **dict.fromkeys(("xfail", "expectedFailure"), "fails"),
    "parametrize": "each",
}


class PythonConstructs(Constructs):
    def find(self, source: Source) -> list[CodeConstruct]:
        return [found for definition in source.root.descendants(*DEFINITIONS) for found in _constructs(definition)]


def _constructs(definition: Node) -> Iterator[CodeConstruct]:
    name = definition.child("name")
    if name and is_collected(definition, name.text):
        modifiers = tuple(dict.fromkeys(_MODIFIERS[each] for each in decorator_names(definition) if each in _MODIFIERS))
        is_suite = definition.kind == "class_definition"
        yield CodeConstruct(definition, "test-suite" if is_suite else "test-case", name.text, modifiers)
    for call in decorators(definition):
        called, path = callee_name(call), literal(next(iter(positional(call)), None))
        if called in (*_METHODS, "route") and path and path.startswith("/"):
            listed = keyword(call, "methods")
            methods = [each for string in (listed.descendants("string") if listed else ()) if (each := literal(string))]
            method = ",".join(methods) or ("get" if called == "route" else called)
            yield CodeConstruct(call, "http-route", f"{method.upper()} {path}")
