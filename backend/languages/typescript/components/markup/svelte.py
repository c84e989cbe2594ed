"""Finding the code in a component of Svelte.

    {#each rows as row (row.id)}<Row {row} />{/each}     the code `rows`, `row` and `row.id`; the names `Row` and `row`

Code ends at the brace that closes it, so strings, comments and regular expressions are stepped over. What is wrong with
the markup, and what each name means, is for Svelte's own library.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from pando.backend.languages.typescript.components.markup.parts import (
    DECLARATORS,
    PATTERNS,
    PLAIN_NAME,
    SIGNATURE,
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

Span = tuple[int, int]

_NEXT = re.compile(rb"<!--.*?(?:-->|\Z)|<(?P<closes>/?)(?P<tag>[A-Za-z$_\x80-\xff][^\s/>{]*)|(?P<brace>\{)", re.DOTALL)
_RAW_TAG = re.compile(rb"""(?>(?:"[^"]*+"|'[^']*+'|[^>])*)>?""")
_GENERICS = re.compile(rb"""\sgenerics\s*=\s*(["'])(.+?)\1""", re.DOTALL)
_BETWEEN_ATTRIBUTES = re.compile(rb"(?>(?:\s|//[^\n]*|/\*.*?\*/|/)*)", re.DOTALL)
_KEY = re.compile(rb"""(?:(?P<kind>[a-z]+):)?(?P<name>[^\s=/>"'|{]+)[^\s=/>"'{]*(?P<equals>\s*=\s*)?""")
_VALUE_STOPS = {b'"': re.compile(rb'[{"]'), b"'": re.compile(rb"[{']"), b"": re.compile(rb"[{\s>]|/>")}
_APPLIED = (b"use", b"transition", b"in", b"out", b"animate")
_KEYWORD = re.compile(rb"\s*+(:else\s+if\b|[#:@]\w+|/(?![/*])|\.\.\.|(?=(?:const|let)\s))")
_IN_CODE = re.compile(
    rb"""[(\[{}\])`]|"(?>(?:\\.|[^"\\\n])*)"|'(?>(?:\\.|[^'\\\n])*)'|//[^\n]*|/\*.*?\*/"""
    rb"|[(,=:!&|?]\s*+/(?![/*>])(?>(?:\\.|\[(?>(?:\\.|[^\]\\\n])*)\]|[^/\\\n])+)/",
    re.DOTALL,
)
_IN_TEMPLATE_STRING = re.compile(rb"\\.|`|\$\{", re.DOTALL)
# A regular expression is told from a division by what stands before it, which may be an opening bracket.
_REGULAR_EXPRESSION = re.compile(rb"\s*+/(?![/*>])(?>(?:\\.|\[(?>(?:\\.|[^\]\\\n])*)\]|[^/\\\n])+)/")


def scan_svelte(text: bytes) -> Iterator[Found]:
    at, in_head = 0, False
    while found := _NEXT.search(text, at):
        at, name = found.end(), found["tag"]
        if found["brace"]:
            part = _braces(text, found.start())
            at = part.end
            yield part
        elif name in (b"script", b"style", b"template") and not found["closes"] and _is_raw(text, found):
            start = _end_of(_RAW_TAG, text, at)
            tag = text[found.start() : start]
            at = start if tag.endswith(b"/>") else raw_text_end(text, name, start)
            if name == b"script" and not in_head:
                if generics := _GENERICS.search(text, found.start(), start):
                    yield Code(*generics.span(2), TYPE_PARAMETERS)
                yield script_in(tag, start, at)
            elif name == b"template":
                yield Part(UNREAD, start, at)
        elif name and name not in (b"script", b"style"):
            in_head = not found["closes"] if name == b"svelte:head" else in_head
            attributes, at = _attributes(text, at)
            yield tag_part(found, attributes, at)


def _is_raw(text: bytes, opening: re.Match[bytes]) -> bool:
    tag = text[opening.start() : _end_of(_RAW_TAG, text, opening.end())]
    return opening["tag"] != b"template" or language_of_block(tag) not in (b"", b"html")


def _end_of(pattern: re.Pattern[bytes], text: bytes, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _code_spans(text: bytes, start: int) -> Iterator[tuple[Span, int]]:
    """From an opening bracket to the one that closes it: each bracket, string and comment, and the depth after it."""
    at, opened = start, list[bytes]()
    while found := (_IN_TEMPLATE_STRING if opened[-1:] == [b"`"] else _IN_CODE).search(text, at):
        mark, at = found[0], found.end()
        if mark in (b")", b"]", b"}") or (mark == b"`" and opened[-1] == mark):
            opened.pop()
        elif mark in (b"(", b"[", b"{", b"${", b"`"):
            opened.append(mark)
            at = _end_of(_REGULAR_EXPRESSION, text, at) if mark in (b"(", b"[") else at
        yield (found.start(), at), len(opened)
        if not opened:
            return


def _braces(text: bytes, start: int) -> Part:
    """One `{…}`, which runs to the end of the file if nothing closes it."""
    keyword = _KEYWORD.match(text, start + 1)
    word, first = (keyword[1], keyword.end()) if keyword else (None, start + 1)
    if word == b"/":
        return Part("Interpolation", start, text.find(b"}", start) + 1 or len(text))
    spans = list(_code_spans(text, start))
    (last, end), depth = spans[-1]
    if depth:
        return Part(UNREAD, start, len(text))
    if word == b"#snippet":
        return Part("Snippet", start, end, [Code(first, last, SIGNATURE)])
    children: list[Part | Code]
    if word in (b"#each", b"#await"):
        split = _each if word == b"#each" else _awaited
        children = [*split(_outermost(text, spans)[first - start : -1], first)]
    elif word in (b":then", b":catch"):
        children = [Code(first, last, PATTERNS)]
    elif word in (b"@const", b""):
        children = [Code(first, last, DECLARATORS if word else STATEMENTS)]
    else:
        children = [Code(first, last, slot="initializer" if word in (None, b"...") else "expression")]
    return Part("Interpolation", start, end, children)


def _outermost(text: bytes, spans: list[tuple[Span, int]]) -> bytes:
    """The code with its strings, its comments and all that its brackets hold blotted out."""
    origin = spans[0][0][0]
    code = bytearray(text[origin : spans[-1][0][1]])
    for ((_, previous_end), depth), ((start, end), _) in pairwise(spans):
        first = previous_end if depth > 1 else start + 1
        code[first - origin : end - origin] = b"_" * (end - first)
    return bytes(code)


def _each(code: bytes, offset: int) -> Iterator[Code]:
    found = re.fullmatch(rb"(.*)\sas\s([^(]*)(?:\((_*)_)?\s*|([^,]*)(?:,(.*))?", code, re.DOTALL)
    for group in range(1, 6):
        if found and found[group]:
            start, end = offset + found.start(group), offset + found.end(group)
            yield Code(start, end, PATTERNS) if group in (2, 5) else Code(start, end, slot="expression")


def _awaited(code: bytes, offset: int) -> Iterator[Code]:
    settled = re.search(rb"\s(?:then|catch)(?![\w$])", code)
    yield Code(offset, offset + (settled.start() if settled else len(code)), slot="expression")
    if settled:
        yield Code(offset + settled.end(), offset + len(code), PATTERNS)


def _attributes(text: bytes, at: int) -> tuple[list[Part], int]:
    """And where their tag ends."""
    attributes = []
    while (at := _end_of(_BETWEEN_ATTRIBUTES, text, at)) < len(text):
        if text.startswith(b"{", at):
            attributes.append(_shorthand(text, _braces(text, at)))
        elif key := _KEY.match(text, at):
            attributes.append(_attribute(text, key))
        else:
            break
        at = attributes[-1].end
    return attributes, text.find(b">", at) + 1 or len(text)


def _shorthand(text: bytes, braces: Part) -> Part:
    name = re.compile(rb"\{\s*(%b)\s*\}" % PLAIN_NAME.pattern).fullmatch(text, braces.start, braces.end)
    return Part("Attribute", braces.start, braces.end, [name_part(name.span(1), "name")]) if name else braces


def _attribute(text: bytes, key: re.Match[bytes]) -> Part:
    values, end = _value(text, key.end()) if key["equals"] else ([], key.end())
    kind, name, span = key["kind"], key.span("name"), (key.start(), end)
    if kind == b"let":
        return Part("BindingElement", *span, _slot_binding(text, name, values))
    if kind == b"on":
        return Part("Directive", *span, [name_part(name, "event"), *values])
    if kind in _APPLIED:
        return Part("Directive", *span, [Code(*name, slot="expression"), *values])
    if (kind in (b"class", b"style") and key["equals"]) or (kind, key["name"]) == (b"bind", b"this"):
        return Part("Directive", *span, values)
    if kind not in (b"bind", b"class", b"style"):
        name = (key.start(), name[1])
    return Part("Attribute", *span, [name_part(name, "name"), *values])


def _slot_binding(text: bytes, name: Span, values: list[Part | Code]) -> list[Part | Code]:
    """`let:row={own}` is the pattern `{ row: own }`."""
    if not values:
        return [name_part(name, "name")]
    span = (values[0].start, values[0].end)
    local = Code(*span, slot="name") if PLAIN_NAME.fullmatch(text[slice(*span)].strip()) else Code(*span, PATTERNS)
    return [name_part(name, "propertyName"), local]


def _value(text: bytes, at: int) -> tuple[list[Part | Code], int]:
    """The code in an attribute's value, and where that value ends."""
    quote = text[at : at + 1] if text.startswith((b'"', b"'"), at) else b""
    codes: list[Part | Code] = []
    at += len(quote)
    while (stop := _VALUE_STOPS[quote].search(text, at)) and stop[0] == b"{":
        braces = _braces(text, stop.start())
        codes += [braces] if braces.kind == UNREAD else braces.children
        at = braces.end
    return codes, stop.start() + len(quote) if stop else len(text)
