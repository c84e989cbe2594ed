"""The imports and re-exports that a file is to gain, and their text."""

import json
from dataclasses import dataclass
from typing import Literal

from pando.backend.languages.typescript.formatting.style import Style
from pando.backend.languages.typescript.modules.mentions import escaped
from pando.backend.languages.typescript.modules.top_level import NAMESPACE, Alias
from pando.backend.languages.typescript.syntax.names import is_identifier
from pando.backend.model.splices import Piece, keep
from pando.backend.model.syntax import Node


@dataclass(frozen=True, slots=True)
class Link:
    """`name` of the module at `specifier`, imported or offered as `local`. An export of a local name has no specifier.

    It is written like `model`, and takes over that alias's node and ID if it `replaces` it. `after` is the statement
    that it should follow.
    """

    verb: Literal["import", "export"]
    specifier: str | None
    name: str
    local: str
    is_type: bool = False
    model: Alias | None = None
    replaces: bool = False
    after: Node | None = None

    @property
    def is_named(self) -> bool:
        return self.name != NAMESPACE and (self.verb == "export" or self.name != "default")

    @property
    def attributes(self) -> bytes:
        found = self.model.statement.child("attributes") if self.model else None
        return b" " + found.code if found else b""

    @property
    def is_type_clause(self) -> bool:
        return self.is_type and not (self.model and self.model.is_inline_type and self.is_named)

    @property
    def is_as_before(self) -> bool:
        return self.replaces and self.model is not None and self.model.name == self.name

    def element(self, *, in_type_clause: bool) -> Node | bytes:
        """Its value in a list between braces."""
        names = [each if is_identifier(each) else json.dumps(each) for each in dict.fromkeys((self.name, self.local))]
        code = (b"type " if self.is_type and not in_type_clause else b"") + " as ".join(names).encode()
        is_kept = (
            self.replaces and self.model and self.model.node.code == code and self.model.node.kind != "ImportClause"
        )
        return self.model.node if self.model and is_kept else code


def statement_for(links: list[Link], style: Style, padding: bytes) -> tuple[Piece, ...]:
    """One statement for links that agree in verb, specifier and form."""
    first = links[0]
    head = first.verb.encode() + (b" type " if first.is_type_clause else b" ")
    literal = quoted(first.specifier, style) if first.specifier is not None else b""
    if first.model and first.model.node.kind == "ImportEqualsDeclaration":
        return (head + first.local.encode() + b" = require(" + literal + b")" + style.semicolon,)
    tail = (b" from " + literal if literal else b"") + first.attributes + style.semicolon
    named = [link for link in links if link.is_named]
    lone = [(b"* as " if link.name == NAMESPACE else b"") + link.local.encode() for link in links if not link.is_named]
    if not named:
        return (head + lone[0] + tail,)
    return (head + b"".join(each + b", " for each in lone), *braces_for(named, padding), tail)


def braces_for(links: list[Link], padding: bytes) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    for link in links:
        element = link.element(in_type_clause=link.is_type_clause)
        pieces += [b", ", keep(element) if isinstance(element, Node) else element]
    return (b"{" + padding, *pieces[1:], padding + b"}")


def quoted(specifier: str, style: Style) -> bytes:
    return style.quote + escaped(specifier, style.quote) + style.quote
