"""A parameter's entry in a docstring, in the styles of Sphinx, Google and NumPy."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import class_of, is_docstring
from pando.backend.model.syntax import Node

_FIELD = re.compile(rb"[:@](?:param|parameter|arg|argument|key|keyword|type)\s+(?:[^:\n]*\s)?\\?\**$")
_SECTION = re.compile(rb"^\s*([A-Z][A-Za-z ]+)(?::\s*$|\s*\n\s*-{3,}\s*$)", re.M)
_PARAMETER_SECTIONS = (b"Args", b"Arguments", b"Parameters", b"Params", b"Keyword Args", b"Other Parameters")
_ENTRY_END = re.compile(rb"[ \t]*(?:\([^\n]*\))?[ \t]*(?::|\r?\n)")


def documented(component: Component) -> Iterator[Mention]:
    functions = [each.node.owner for each in component.declarations if each.kind == "parameter"]
    # A constructor's parameters are often described with its class.
    holders = [class_of(each) for each in functions if (name := each.child("name")) and name.code == b"__init__"]
    strings = {_docstring(each) for each in (*functions, *holders) if each}
    return (each for each in component.mentions if each.token in strings and _is_entry(each))


def _docstring(definition: Node) -> Node | None:
    first = next(iter(definition.listed("statements") or definition.listed("members")), None)
    return first.children[0] if first and first.children and is_docstring(first.children[0]) else None


def _is_entry(mention: Mention) -> bool:
    text = mention.source.text
    before = text[mention.token.start : mention.start]
    line = before.rpartition(b"\n")[2]
    if not _ENTRY_END.match(text, mention.end):
        return False
    if _FIELD.search(line):
        return True
    sections = _SECTION.findall(before)
    return not line.strip(b" \t*") and bool(sections) and sections[-1].strip() in _PARAMETER_SECTIONS
