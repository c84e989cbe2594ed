"""Reads of the name of a function or a class that are not a plain `.__name__` on something in its flow."""

from collections.abc import Iterator

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.labels import attribute_reads, is_label
from pando.backend.languages.python.escapes.sources import flow_of
from pando.backend.languages.python.escapes.unseen import class_sources
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import statement_of
from pando.backend.languages.python.syntax.nodes import (
    DEFINITIONS,
    callee_name,
    class_of,
    enclosing,
    is_docstring,
)
from pando.backend.model.syntax import Node


def reads_in_other_words(analysis: Analysis, flow: Flow, definitions: list[Node]) -> Iterator[Node]:
    """Through a format field or `attrgetter`, a code object, or the `__qualname__` of what is defined within."""
    for mention in (each for name in ("__name__", "__qualname__") for each in analysis.spelled(name)):
        token, statement = mention.token, statement_of(mention.token)
        if mention.role == "text" and (callee_name(token.owner) == "attrgetter" or b"{" in token.code):
            if not is_docstring(token) and any(statement.contains(each.node) for each in flow.held):
                yield token
        elif mention.role == "name" and mention.spelling == "__qualname__" and class_of(token) in definitions:
            yield token
    yield from (each.owner for each in attribute_reads(flow, "__code__") if each.owner.code.endswith(b"name"))
    for token in (each.token for each in analysis.spelled("co_name") if each.role == "attribute"):
        if b"f_back" not in token.owner.code and enclosing(token, "function_definition") in definitions:
            yield token.owner
    if is_data_somewhere(analysis, "__qualname__"):
        inner = [each for one in definitions for each in one.descendants(*DEFINITIONS)[1:]]
        yield from attribute_reads(flow_of(analysis, inner), "__qualname__")


def is_data_somewhere(analysis: Analysis, attribute: str) -> bool:
    reads = (each.token.owner for each in analysis.spelled(attribute) if each.role == "attribute")
    return any(read.field != "left" and not is_label(analysis, read) for read in reads)


def reads_out_of_sight(analysis: Analysis, flow: Flow, classes: list[Node]) -> Iterator[Node]:
    """Asked the other way round: of each read of a name, whether what it reads may be this class."""
    if not classes:
        return
    further = Flow(analysis)
    for held in (each for one in classes for each in class_sources(analysis, flow, one)):
        further.add(held)
    yield from attribute_reads(further.run(), "__name__", "__qualname__")
    for mention in (each for name in ("__name__", "__qualname__") for each in analysis.spelled(name)):
        if mention.token.field != "attribute" or mention.receiver is None or flow.reaches(mention.receiver):
            continue
        is_typed = any(each in classes for each in analysis.values.type_of(mention.receiver).classes)
        if is_typed and mention.token.owner.field != "left":
            yield mention.token.owner
