"""The values that a list can be given, and what must stand between two of them."""

import re
from dataclasses import dataclass

from pando.backend.languages.typescript.formatting.extents import Extent, comments_between, last_token
from pando.backend.languages.typescript.formatting.indentation import indented, reindented
from pando.backend.languages.typescript.formatting.style import SEMICOLON_KINDS, Style, has_break, indent_at
from pando.backend.model.splices import Kept, Piece, Respelled, Splice, insertion
from pando.backend.model.syntax import Node

# A node of any source, which brings its comments and keeps its IDs; new code; or pieces, which are put as they are.
Value = Node | bytes | tuple[Piece, ...]

_SIGNATURES = ("PropertySignature", "MethodSignature", "CallSignature", "ConstructSignature", "IndexSignature")
_MAY_LACK_BODY = ("FunctionDeclaration", "MethodDeclaration", "Constructor", "GetAccessor", "SetAccessor")
_ENDS_IN_STATEMENT = ("IfStatement", "WhileStatement", "ForStatement", "ForInStatement", "ForOfStatement")
_WRAPPERS = (*_ENDS_IN_STATEMENT, "LabeledStatement", "WithStatement")
_SPACIOUS = (*_MAY_LACK_BODY, "ClassDeclaration", "InterfaceDeclaration", "EnumDeclaration", "ModuleDeclaration")
_CONTINUES = re.compile(rb"[(\[`*<]|/(?![/*])|\+(?!\+)|-(?!-)|in(?:stanceof)?\b")


def is_unterminated(node: Node) -> bool:
    """Whether a statement or member relies on a line break, or a closing brace, to end it."""
    while node.kind in _WRAPPERS:
        node = node.children[-1]
    bodiless = node.kind in (*_MAY_LACK_BODY, "ModuleDeclaration") and node.child("body") is None
    may_be = bodiless or node.kind in SEMICOLON_KINDS or node.kind in _SIGNATURES
    return may_be and last_token(node).code not in (b";", b",")


def continues(code: bytes) -> bool:
    """Whether code that begins so would be read as more of an unterminated line above it."""
    return _CONTINUES.match(code) is not None


def is_spacious(node: Node) -> bool:
    """Whether this is a declaration of the sort that authors set off with blank lines."""
    exported = node.kind in ("VariableStatement", "TypeAliasDeclaration") and node.owner.kind == "SourceFile"
    return (node.kind in _SPACIOUS or exported) and has_break(node.code)


@dataclass(frozen=True)
class Item:
    """A value on its way into a list. It has an `extent` if it is a node, and `pieces` if not."""

    extent: Extent | None
    pieces: bytes | tuple[Piece, ...] = ()

    @property
    def code(self) -> bytes:
        if self.extent:
            return self.extent.node.source.text[self.extent.node.start : self.extent.code_end]
        return self.pieces if isinstance(self.pieces, bytes) else b"".join(map(_text, self.pieces))

    @property
    def kind(self) -> str:
        return self.extent.node.kind if self.extent else ""

    @property
    def is_import(self) -> bool:
        return re.match(rb"import\b\s*[^(.\s]", self.code) is not None

    @property
    def is_spacious(self) -> bool:
        return is_spacious(self.extent.node) if self.extent else has_break(self.code) and not self.is_import

    @property
    def is_unterminated(self) -> bool:
        if self.extent:
            return self.extent.code_end < self.extent.node.end or is_unterminated(self.extent.node)
        return not self.code.endswith((b";", b",")) and (self.is_import or not self.code.endswith(b"}"))

    @property
    def ends_in_line_comment(self) -> bool:
        if not (extent := self.extent) or extent.end == extent.code_end:
            return False
        source = extent.node.source
        after = comments_between(source, extent.bare_end, extent.end)
        return bool(after) and source.text.startswith(b"//", after[-1][0])

    @property
    def needs_own_line(self) -> bool:
        """Whether its comments rule out a place within a line."""
        extent = self.extent
        above = extent is not None and has_break(extent.node.source.text[extent.start : extent.node.start])
        return above or self.ends_in_line_comment

    def written(self, indent: bytes, style: Style, marks: "Marks") -> list[Piece]:
        """The value and its comments, for a line of this depth."""
        if not (extent := self.extent):
            code = (indented(self.pieces, indent, style),) if isinstance(self.pieces, bytes) else self.pieces
            return [marks.guard, *code, marks.terminator or b"", marks.separator]
        source = extent.node.source
        changes = marks.splices(extent, fresh=True)
        return [reindented(source, extent.start, extent.end, indent_at(source, extent.start), indent, style, changes)]


@dataclass(frozen=True, slots=True)
class Marks:
    """The punctuation that a value needs where it stands. A `terminator` of None takes the value's own away."""

    guard: bytes = b""
    terminator: bytes | None = b""
    separator: bytes = b""

    def splices(self, extent: Extent, *, fresh: bool) -> list[Splice]:
        """With `fresh`, old punctuation is written anew, since its tokens belong to other parents."""
        node, end, changes = extent.node, extent.code_end, []
        if (fresh and extent.guard) or bool(extent.guard) != bool(self.guard):
            start = (extent.guard or node).start
            rest = node.source.text[extent.guard.end : node.start].lstrip() if extent.guard else b""
            changes.append(Splice(start, node.start - len(rest), (self.guard,)))
        if self.terminator is None:
            changes.append(Splice(end - 1, end))
        elif self.terminator:
            changes.append(insertion(end, self.terminator))
        if extent.separator and (fresh or not self.separator):
            start = end if node.source.text[end : extent.separator.start] == b" " else extent.separator.start
            changes.append(Splice(start, extent.separator.end, (self.separator,)))
        elif self.separator and not extent.separator:
            # A comment within the line would read as the next value's if it followed the comma.
            ends_line = node.source.text[extent.end : extent.end + 200].lstrip(b" \t")[:1] in b"\r\n"
            changes.append(insertion(end if ends_line else extent.end, self.separator))
        return changes


def _text(piece: Piece) -> bytes:
    if isinstance(piece, Kept):
        return piece.source.text[piece.start : piece.end]
    return piece.text if isinstance(piece, Respelled) else piece if isinstance(piece, bytes) else b""
