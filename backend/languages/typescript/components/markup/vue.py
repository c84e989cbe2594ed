"""Finding the code in a single-file component of Vue.

    <my-row v-for="row in rows" :max-size="2" />     the names `my-row` and `max-size`; the code `row`, `rows` and `2`

It only has to tell code from text. What is wrong with the markup, and what each name means, is for Vue's own library.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.typescript.components.markup.parts import (
    EXPRESSION,
    PATTERNS,
    PLAIN_NAME,
    STATEMENTS,
    TYPE_PARAMETERS,
    UNREAD,
    Code,
    Found,
    Part,
    language_of_block,
    name_part,
    raw_text_end,
    script_in,
    tag_part,
)

_TAG_START = rb"<!--.*?(?:-->|\Z)|<(?P<closes>/?)(?P<tag>[A-Za-z][^\s/>]*)"
_IN_FILE = re.compile(_TAG_START, re.DOTALL)
_IN_TEMPLATE = re.compile(rb"\{\{(?P<code>.*?)(?:\}\}|\Z)|" + _TAG_START, re.DOTALL)
_ATTRIBUTE = re.compile(
    rb"""[\s/]*+(?P<key>(?>(?:\[[^\]\s=]*+\]|[^\s/>=])+))"""
    rb"""(?:\s*=\s*(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|(?P<bare>[^\s>]++)))?"""
)
_DIRECTIVE = re.compile(rb"(?:(?P<name>v-[^:.]+):?|(?P<mark>[:.@#]))(?:\[(?P<computed>[^\]]*)\]|(?P<argument>[^.]+))?")
_MARKS = {b":": b"v-bind", b".": b"v-bind", b"@": b"v-on", b"#": b"v-slot"}
_BUILT_IN = re.compile(rb"v-(?:bind|on|slot|model|for|if|else-if|else|show|html|text|once|memo|pre|cloak)")
_LOOP = re.compile(rb"\s*+\(?(.*?)\)?\s+(?:in|of)\s+(.*)", re.DOTALL)
_SEVERAL_STATEMENTS = re.compile(rb";|\A\s*(?:if|const|let|return)\b")
_STYLE_BINDING = re.compile(
    rb"""/\*.*?\*/|v-bind\(\s*+(?:"([^"]*)"|'([^']*)'|((?>(?:[^()]|\([^()]*\))+)))""", re.DOTALL
)


def scan_vue(text: bytes) -> Iterator[Found]:
    at = 0
    while opening := _IN_FILE.search(text, at):
        at = opening.end()
        if not opening["tag"] or opening["closes"]:
            continue
        attributes, at = _attributes(text, at)
        name, tag = opening["tag"], text[opening.start() : at]
        if tag.endswith(b"/>"):
            continue
        if name == b"template" and language_of_block(tag) in (b"", b"html"):
            parts, at = _template(text, at)
            yield from parts
            continue
        start, at = at, raw_text_end(text, name, at)
        if name == b"script":
            generic = (_value(each) for each in attributes if each["key"] == b"generic")
            yield from (Code(*span, TYPE_PARAMETERS) for span in generic if span)
            yield script_in(tag, start, at)
        elif name == b"style":
            bindings = _STYLE_BINDING.finditer(text, start, at)
            yield from (Code(*each.span(each.lastindex), slot="expression") for each in bindings if each.lastindex)
        elif name == b"template":
            yield Part(UNREAD, start, at)


def _template(text: bytes, at: int) -> tuple[list[Part], int]:
    """Its parts, and where it ends."""
    parts, depth = [], 1
    while found := _IN_TEMPLATE.search(text, at):
        at = found.end()
        if found["code"] is not None and found[0].endswith(b"}}"):
            parts.append(Part("Interpolation", *found.span(), [Code(*found.span("code"), slot="expression")]))
        elif found["tag"]:
            attributes, at = _attributes(text, at)
            is_empty = text.endswith(b"/>", 0, at)
            if not is_empty and any(each["key"] == b"v-pre" for each in attributes):
                at = _verbatim_end(text, found["tag"], at)
                continue
            if found["tag"] == b"template" and not is_empty:
                depth += -1 if found["closes"] else 1
            if not depth:
                return parts, at
            parts.append(tag_part(found, [_attribute(text, each, found["tag"]) for each in attributes], at))
    return parts, len(text)


def _verbatim_end(text: bytes, tag: bytes, start: int) -> int:
    depth = 1
    for found in _IN_FILE.finditer(text, start):
        if found["tag"] == tag:
            depth += -1 if found["closes"] else 1
            if not depth:
                return found.end()
    return start


def _attributes(text: bytes, at: int) -> tuple[list[re.Match[bytes]], int]:
    """And where their tag ends."""
    attributes = []
    while found := _ATTRIBUTE.match(text, at):
        attributes.append(found)
        at = found.end()
    return attributes, text.find(b">", at) + 1 or len(text)


def _value(attribute: re.Match[bytes]) -> tuple[int, int] | None:
    return next((attribute.span(group) for group in ("double", "single", "bare") if attribute[group]), None)


def _attribute(text: bytes, attribute: re.Match[bytes], tag: bytes) -> Part:
    span, value = (attribute.start("key"), attribute.end()), _value(attribute)
    if directive := _DIRECTIVE.match(text, *attribute.span("key")):
        return _directive(text, directive, span, value)
    if value and attribute["key"] == b"ref" and PLAIN_NAME.fullmatch(text, *value):
        return Part("Directive", *span, [name_part(value, "reference")])
    if value and (tag, attribute["key"]) == (b"slot", b"name"):
        return Part("Directive", *span, [name_part(value, "slot")])
    return Part("Attribute", *span, [name_part(attribute.span("key"), "name")])


def _directive(text: bytes, directive: re.Match[bytes], span: tuple[int, int], value: tuple[int, int] | None) -> Part:
    name = directive["name"] or _MARKS[directive["mark"]]
    slot = {b"v-bind": "name", b"v-model": "name", b"v-on": "event", b"v-slot": "slot"}.get(name)
    children: list[Part | Code] = []
    if not _BUILT_IN.fullmatch(name):
        children.append(name_part(directive.span("name"), "directive"))
    if directive["computed"]:
        children.append(Code(*directive.span("computed"), slot="expression"))
    elif directive["argument"] and slot:
        children.append(name_part(directive.span("argument"), slot))
    if value and name == b"v-for" and (loop := _LOOP.match(text, *value)):
        children += [Code(*loop.span(1), PATTERNS), Code(*loop.span(2), slot="expression")]
    elif value and name == b"v-slot":
        children.append(Code(*value, PATTERNS))
    elif value:
        is_block = name == b"v-on" and _SEVERAL_STATEMENTS.search(text[slice(*value)])
        children.append(Code(*value, STATEMENTS if is_block else EXPRESSION))
    return Part("Attribute" if directive["argument"] and slot == "name" else "Directive", *span, children)
