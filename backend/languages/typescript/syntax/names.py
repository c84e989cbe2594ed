"""What tokens spell."""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from pando.backend.model.syntax import Node, Source

# A tag's name, an attribute's and their like, in a component.
MARKUP_NAME = "MarkupName"
IDENTIFIERS = ("Identifier", "PrivateIdentifier", MARKUP_NAME)
STRINGS = ("StringLiteral", "NoSubstitutionTemplateLiteral")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_SIMPLE_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_IDENTIFIER_ESCAPE = re.compile(rb"\\(?:u00[2-7]|u\{|x[2-7])")


def _unescape(match: re.Match[str]) -> str:
    if match[4] is not None:
        return _SIMPLE_ESCAPES.get(match[4], match[4])
    return chr(min(int(match[1] or match[2] or match[3], 16), 0x10FFFF))


def spelling(token: Node) -> str:
    """The name that an identifier or a literal stands for, without quotes or escapes."""
    text = token.text
    if text.isidentifier():
        return text
    if token.kind in STRINGS:
        text = text[1:-1]
    if "-" in text and token.kind == MARKUP_NAME and _is_folded(token):
        return _capitalized(camel_case(text)) if token.field == "tagName" else camel_case(text)
    if "\\" not in text:
        return text
    return _ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def spellings(token: Node) -> set[str]:
    """All the names that it may stand for. Vue takes `<my-row>` for `MyRow` or `myRow`, and Svelte `$a` for `a`."""
    name = spelling(token)
    if token.kind == MARKUP_NAME and _is_folded(token):
        return {
            name,
            token.text,
            *((_capitalized(name), name[:1].lower() + name[1:]) if token.field == "tagName" else ()),
        }
    return {name, name.removeprefix("$")} if token.source.language == "svelte" and token.kind in IDENTIFIERS else {name}


def _is_folded(name: Node) -> bool:
    return name.source.language == "vue" and name.field not in ("slot", "reference")


def _capitalized(name: str) -> str:
    return name[:1].upper() + name[1:]


def camel_case(name: str) -> str:
    return re.sub(r"-(\w)", lambda match: match[1].upper(), name)


def kebab_case(name: str) -> str:
    return re.sub(r"\B([A-Z])", r"-\1", name).lower()


@lru_cache(256)
def markup_spellings(name: str) -> tuple[bytes, ...]:
    """The other ways in which Vue's markup may write a name."""
    return tuple(each.encode() for each in {kebab_case(name), _capitalized(name), name[:1].lower() + name[1:]} - {name})


def is_identifier(name: str) -> bool:
    plain = name.replace("$", "_")
    return plain[:1].isidentifier() and plain.replace("\u200c", "").replace("\u200d", "").isidentifier()


def may_spell(content: bytes, name: str) -> bool:
    """A quick test of a file's bytes, which escapes cannot fool."""
    if name.encode() in content:
        return True
    if b"<template" in content and any(each in content for each in markup_spellings(name)):
        return True
    return b"\\" in content and (not name.isascii() or _IDENTIFIER_ESCAPE.search(content) is not None)


def _component_names(source: Source) -> list[tuple[Node, set[str]]]:
    return [(token, spellings(token)) for token in source.root.descendants(*IDENTIFIERS, *STRINGS)]


def tokens_spelling(source: Source, names: Collection[str]) -> list[Node]:
    """The identifiers and strings that spell one of these names, in source order."""
    table = source.table
    rows = np.flatnonzero(table.of_kind(*IDENTIFIERS, *STRINGS))
    quotes = table.of_kind(*STRINGS)[rows]
    starts, ends = table.starts[rows] + quotes, table.ends[rows] - quotes
    if source.language in ("vue", "svelte"):
        return [token for token, spelled in source.derived(_component_names) if not spelled.isdisjoint(names)]
    wanted = {name.encode() for name in names}
    likely = np.isin(ends - starts, [len(name) for name in wanted], kind="sort")
    if b"\\" in source.text:
        backslashes = np.flatnonzero(np.frombuffer(source.text, np.uint8) == ord("\\"))
        likely |= np.searchsorted(backslashes, starts) < np.searchsorted(backslashes, ends)
    return [
        Node(source, row)
        for row, start, end in zip(rows[likely].tolist(), starts[likely].tolist(), ends[likely].tolist(), strict=True)
        if (text := source.text[start:end]) in wanted or (b"\\" in text and spelling(Node(source, row)) in names)
    ]
