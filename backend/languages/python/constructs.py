"""Tests as pytest and unittest collect them, and routes as Flask, FastAPI and Django declare them."""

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
_ANY_METHOD = ("route", "api_route")
_MODIFIERS = {
    **dict.fromkeys(("skip", "skipif", "skipIf", "skipUnless"), "skip"),
    **dict.fromkeys(("xfail", "expectedFailure"), "fails"),
    "parametrize": "each",
}


class PythonConstructs(Constructs):
    def find(self, source: Source) -> list[CodeConstruct]:
        found = [each for definition in source.root.descendants(*DEFINITIONS) for each in _constructs(definition)]
        patterns = list(_url_patterns(source))
        return sorted([*found, *patterns], key=lambda each: each.node.row) if patterns else found


def _constructs(definition: Node) -> Iterator[CodeConstruct]:
    name = definition.child("name")
    if name and is_collected(definition, name.text):
        modifiers = tuple(dict.fromkeys(_MODIFIERS[each] for each in decorator_names(definition) if each in _MODIFIERS))
        is_suite = definition.kind == "class_definition"
        yield CodeConstruct(definition, "test-suite" if is_suite else "test-case", name.text, modifiers)
    for call in decorators(definition):
        called, path = callee_name(call), literal(next(iter(positional(call)), None))
        if called in (*_METHODS, *_ANY_METHOD) and path is not None and path[:1] in ("", "/"):
            listed = keyword(call, "methods")
            methods = [each for string in (listed.descendants("string") if listed else ()) if (each := literal(string))]
            method = ",".join(methods) or ("get" if called in _ANY_METHOD else called)
            yield CodeConstruct(call, "http-route", f"{method.upper()} {path or '/'}")


def _url_patterns(source: Source) -> Iterator[CodeConstruct]:
    """Django routes by the path alone. An `include` only gives other routes their prefix."""
    for call in source.root.descendants("call") if b"urlpatterns" in source.text else ():
        arguments = positional(call) if callee_name(call) in ("path", "re_path") else []
        view = arguments[1] if len(arguments) > 1 else keyword(call, "view")
        if arguments and view and callee_name(view) != "include" and (path := literal(arguments[0])) is not None:
            path = path.removeprefix("^").removesuffix("$") if callee_name(call) == "re_path" else path
            yield CodeConstruct(call, "http-route", f"ALL /{path}")
