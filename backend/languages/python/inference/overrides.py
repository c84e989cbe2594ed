"""An unannotated parameter of an override has the type that the overridden method gives it.

ty is asked for that too: a generic function takes the base's method and returns the type of one of its parameters.
"""

from collections.abc import Collection, Iterator

from pando.backend.languages.python.inference.inserted_names import ANY, TYPING, type_of
from pando.backend.languages.python.syntax.nodes import (
    decorator_names,
    defined_name,
    is_dunder,
    last_name,
    positional,
    spelling,
)
from pando.backend.languages.python.syntax.padding import Insertion
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.syntax import Node, Source

_VARIABLE = "_pando_parameter"


def inherited_annotations(source: Source, overloaded: Collection[str]) -> Iterator[tuple[Insertion, str]]:
    """Each with the definitions that it needs. Which of several bases has the method cannot be told here."""
    for class_node in source.root.descendants("class_definition"):
        bases = positional(class_node)
        if len(bases) != 1 or last_name(bases[0]) is None or bases[0].code == b"object" or b"\n" in bases[0].code:
            continue
        for method in (each for each in class_node.listed("members") if each.kind == "function_definition"):
            name = defined_name(method)
            # Of overloads, ty would take only the first.
            if is_dunder(name) or name in overloaded or set(decorator_names(method)) - {"override"}:
                continue
            for position, parameter in _plain_parameters(method):
                inherited = type_of(f"{_VARIABLE}_{position}({bases[0].text}.{name})")
                yield (parameter.end, f": {inherited!r}"), _getter(position)


def _plain_parameters(method: Node) -> Iterator[tuple[int, Node]]:
    for position, parameter in enumerate(method.listed("parameters")):
        if parameter.code.startswith((b"*", b"/")):
            return
        # ty would hold what is assigned to it later to the annotation.
        if position and parameter.kind == "identifier" and len(Variable(method, spelling(parameter)).declarations) == 1:
            yield position, parameter


def _getter(position: int) -> str:
    variable = f"{_VARIABLE}_type_{position}"
    parameters = ", ".join([*[ANY] * position, variable, "..."])
    method = f"{TYPING}.Callable[{TYPING}.Concatenate[{parameters}], {ANY}]"
    return (
        f'{variable} = {TYPING}.TypeVar("{variable}")\ndef {_VARIABLE}_{position}(method: {method}) -> {variable}: ...'
    )
