"""Annotations that something evaluates at run time, although the file postpones them.

pydantic, `singledispatch` and `get_type_hints` look each name up in the module. An import under `TYPE_CHECKING` is
not there for them.
"""

from collections.abc import Iterator

from pando.backend.languages.python.escapes.lookups import lookups_in
from pando.backend.languages.python.escapes.sources import flow_of
from pando.backend.languages.python.frameworks.libraries import is_third_party, third_party_bases
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    class_of,
    decorator_names,
    decorators,
    defined_name,
    enclosing,
)
from pando.backend.model.syntax import Node

_READERS = ("get_type_hints", "get_annotations", "signature", "__annotations__")
_NO_FIELDS = ("ClassVar", "InitVar", "KW_ONLY")
# They give an annotation as it is stored: an object, or with the future import a string.
_RAW_READERS = (b"__annotations__", b"get_annotations", b"signature", b"fields")


def is_evaluated(analysis: Analysis, token: Node) -> bool:
    """For a name in an annotation."""
    definition = _annotated_by(token)
    if definition is None:
        return False
    # A dataclass tells these from fields by looking them up in its module.
    if (token.owner.children[-1] if token.field == "object" else token).text in _NO_FIELDS:
        return True
    if "register" in decorator_names(definition) or any(is_third_party(analysis, e) for e in decorators(definition)):
        return True
    is_class = definition.kind == "class_definition"
    if is_class and third_party_bases(analysis, definition):
        return True
    if class_of(definition) and any(_is_read(each.token.owner) for each in analysis.spelled(defined_name(definition))):
        # A container that builds classes reads `kind.__init__`, whatever the kind.
        return True
    definitions = analysis.descendants([definition]) if is_class else [definition]
    flow = flow_of(analysis, definitions)
    if any(_is_read(held.node) for held in flow.held):
        return True
    is_a_model_field = any(third_party_bases(analysis, each) for each in flow.records)
    return is_class and (
        is_a_model_field or any(is_third_party(analysis, call) for held, call in flow.handed if not held.is_instance)
    )


def raw_readers(analysis: Analysis, code: Node) -> Iterator[Node]:
    """The places that could tell whether this code's annotations are postponed."""
    definitions = filter(None, map(_annotated_by, code.descendants("type")))
    for lookup in lookups_in(analysis, flow_of(analysis, dict.fromkeys(definitions))):
        is_used = any(each in lookup.node.source.text for each in (b".type", b"annotation"))
        if is_used and any(each in lookup.node.code for each in _RAW_READERS):
            yield lookup.node


def _annotated_by(token: Node) -> Node | None:
    """The function or the class that stores this annotation. That of a local is never stored."""
    holder = enclosing(token, "assignment", "function_definition")
    if holder is None or holder.kind == "function_definition":
        return holder
    return class_of(holder) if holder.children[0].kind == "identifier" else None


def _is_read(value: Node) -> bool:
    owner = value.owner
    return (owner.children[-1].text if value.field == "object" else callee_name(owner)) in _READERS
