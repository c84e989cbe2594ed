"""The places where a file names another."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.paths import is_code, is_component, is_managed
from pando.backend.languages.typescript.components.markup.parts import TEXT, UNREAD
from pando.backend.languages.typescript.semantics.file_imports import SPECIFIER
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.model.content import ascii_compatible
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node, Source

# The first four are module specifiers, which differ in how they are resolved. A "path" or "url" is relative to its
# file. A "prefix" is the fixed beginning of a computed specifier or of a pattern.
Kind = Literal["import", "require", "dynamic", "mock", "path", "url", "prefix"]

_TEMPLATES = (".vue", ".svelte", ".astro", ".mdx", ".html")
_STYLES = (".css", ".scss", ".sass", ".less")
_CALLEES: dict[Kind, re.Pattern[bytes]] = {
    "dynamic": re.compile(rb"import(\.defer|\.meta\.resolve)?"),
    "require": re.compile(rb"(module\.)?require(\.resolve)?"),
    "mock": re.compile(
        rb"(vi|vitest|jest)\.((do|dont|set|doUn|un|deepUn)?[mM]ock|(import|require)(Actual|Mock)"
        rb"|unstable_(un)?mockModule|(create|gen)MockFromModule)|mock\.module"
    ),
    "prefix": re.compile(rb"import\.meta\.glob|require\.context"),
}
_MAY_LOAD = re.compile(rb"import\s*[(.]|require\s*[(.]|(?:vi|vitest|jest|mock)\.")
_LONGEST_CALLEE = 40
_DOC_COMMENT = re.compile(rb"/\*\*.*?\*/", re.DOTALL)
_DOC_IMPORT = re.compile(rb"""(?:\bimport\s*\(\s*|@import\b[^"'@]*?\bfrom[\s*]*)(["'])(.+?)\1""")
_REFERENCE = re.compile(rb"""///\s*<reference\s+(?:path\s*=\s*|types\s*=\s*(?=.\.))(["'])(.+?)\1""")
_TEXT_IMPORT = re.compile(SPECIFIER.pattern.encode(), re.DOTALL)
_TEXT_URL = re.compile(
    rb"""(?:\b(?:src|href)\s*=\s*|@(?:import|use|forward)\s+|\bnew URL\(\s*)(["'])([^"'\n{}]{1,1000})\1"""
    rb"""|\burl\(\s*(["']?)([^"'\n(){}]{1,1000}?)\3\s*\)"""
)


@dataclass(frozen=True, slots=True)
class Mention:
    """`text` stands from `start` to `end`, within `quote`. One in a comment or an unmanaged file has no `token`."""

    entry: Entry
    kind: Kind
    text: str
    start: int
    end: int
    line: int
    quote: bytes
    token: Node | None = None

    @property
    def is_module(self) -> bool:
        return self.kind not in ("path", "url", "prefix")

    def place(self, message: str) -> Place:
        return Place(self.entry.path, self.line, message)


def escaped(text: str, quote: bytes) -> bytes:
    """What to write between these quotes of a string literal."""
    special = r"[\\\n\r" + quote.decode() + "]" + (r"|\$(?=\{)" if quote == b"`" else "")
    return os.fsencode(re.sub(special, lambda match: "\\" + {"\n": "n", "\r": "r"}.get(match[0], match[0]), text))


def all_mentions(program: Program) -> list[Mention]:
    managed = [entry for entry in program.manifest if is_managed(entry)]
    sources = zip(managed, program.sources(managed), strict=True)
    found = [mention for entry, source in sources for mention in mentions_in(entry, source)]
    for entry in program.manifest:
        is_readable = entry.kind == "file" and not entry.language and entry.size <= MAX_SOURCE_BYTES
        if is_readable and (is_code(entry) or entry.name.endswith((*_TEMPLATES, *_STYLES))):
            found += _in_text(entry, ascii_compatible(program.content(entry)))
    return found


def mentions_in(entry: Entry, source: Source) -> list[Mention]:
    known = source.derived(_by_entry)
    if entry not in known:
        known[entry] = [*_in_code(entry, source), *_in_comments(entry, source), *_in_markup(entry, source)]
    return known[entry]


def _by_entry(_: Source) -> dict[Entry, list[Mention]]:
    """A source outlasts a change of its entry's mode."""
    return {}


def loading_calls(source: Source) -> Iterator[tuple[Kind, Node]]:
    """The first argument of each call that takes a specifier or a path relative to its file."""
    for call in source.root.descendants("CallExpression", "NewExpression") if _MAY_LOAD.search(source.text) else ():
        callee = call.child("expression")
        if callee is None or callee.end - callee.start > _LONGEST_CALLEE:
            continue
        code = callee.code
        kind = next((kind for kind, pattern in _CALLEES.items() if pattern.fullmatch(code)), None)
        if code == b"URL" and [each.code for each in call.listed("arguments")[1:]] == [b"import.meta.url"]:
            kind = "url"
        if kind and (arguments := call.listed("arguments")):
            yield kind, arguments[0]


def leading_text(argument: Node) -> Node | None:
    """The token that a computed string begins with."""
    while argument.kind in ("BinaryExpression", "TemplateExpression"):
        argument = argument.children[0]
    return argument if argument.kind in (*STRINGS, "TemplateHead") else None


def _in_code(entry: Entry, source: Source) -> Iterator[Mention]:
    def mention(kind: Kind, token: Node) -> Mention:
        is_head = token.kind == "TemplateHead"
        text = token.text[1:-2] if is_head else spelling(token)
        return Mention(entry, kind, text, token.start + 1, token.end - 1 - is_head, token.line, token.code[:1], token)

    holders = ("ImportDeclaration", "ExportDeclaration", "ExternalModuleReference", "ModuleDeclaration", "ImportType")
    for holder in source.root.descendants(*holders):
        slots = ("moduleSpecifier", "expression", "name", "argument")
        token = next(filter(None, map(holder.child, slots)), None)
        token = token.children[0] if token and token.kind == "LiteralType" else token
        if token and token.kind in STRINGS:
            attributes = holder.child("attributes")
            requires = holder.kind == "ExternalModuleReference" or (attributes and b"require" in attributes.code)
            yield mention("require" if requires else "import", token)
    for kind, argument in loading_calls(source):
        for each in argument.listed("elements") if argument.kind == "ArrayLiteralExpression" else [argument]:
            if token := leading_text(each):
                yield mention(kind if token == each else "prefix", token)


def _in_comments(entry: Entry, source: Source) -> Iterator[Mention]:
    def is_comment(offset: int) -> bool:
        token = source.token_at(offset)
        return token.row == 0 or token.start > offset

    text = source.text
    for match in _REFERENCE.finditer(text):
        if is_comment(match.start()):
            yield _matched(entry, "path", match, 2)
    for match in _DOC_IMPORT.finditer(text):
        opening = text.rfind(b"/**", 0, match.start())
        comment = _DOC_COMMENT.match(text, opening) if opening >= 0 else None
        if comment and comment.end() > match.start() and is_comment(opening) and is_comment(match.start(2)):
            yield _matched(entry, "import", match, 2)


def _in_markup(entry: Entry, source: Source) -> Iterator[Mention]:
    """A component's pictures and style sheets."""
    for mention in _in_text(entry, source.text) if is_component(source) else ():
        kind = source.token_at(mention.start).kind
        if kind == UNREAD or (kind == TEXT and mention.kind == "url"):
            yield mention


def _in_text(entry: Entry, text: bytes) -> Iterable[Mention]:
    found: dict[int, Mention] = {}
    for match in () if entry.name.endswith(_STYLES) else _TEXT_IMPORT.finditer(text):
        kind: Kind = "require" if match[0].startswith(b"require") else "import"
        found[match.start(2)] = _matched(entry, "prefix" if b"${" in match[2] else kind, match, 2)
    for match in _TEXT_URL.finditer(text):
        group = 2 if match[2] else 4
        found[match.start(group)] = _matched(entry, "url", match, group)
    return found.values()


def _matched(entry: Entry, kind: Kind, match: re.Match[bytes], group: int) -> Mention:
    line = match.string.count(b"\n", 0, match.start(group)) + 1
    return Mention(entry, kind, os.fsdecode(match[group]), *match.span(group), line, match[group - 1])
