"""Doc comments: which code one describes, and its tags."""

import re
from dataclasses import dataclass

from pando.backend.languages.typescript.syntax.declarations import constructors_of
from pando.backend.model.syntax import Node, Source

_COMMENT = re.compile(rb"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TAG = re.compile(rb"(?<=[\s*])@(\w+)")
_SUBJECT = re.compile(rb"[\s*]*\[?\s*(?:\.\.\.)?((?:[\w$.\x80-\xff]|\[\])+)")
_BLANKS = re.compile(rb"[\s*]*")
_MARGIN_BACKWARDS = re.compile(rb"(?:\s|\*(?=[ \t]*[\r\n]))*")
_PARAMETER_TAGS = (b"param", b"arg", b"argument")
# Where to look next for the function that a comment above a node is about.
_LEADS = {
    "VariableStatement": ("declarationList",),
    "VariableDeclarationList": ("declarations",),
    "BinaryExpression": ("right",),
    "TypeAliasDeclaration": ("type",),
    "CallExpression": ("arguments",),
    **dict.fromkeys(
        ("VariableDeclaration", "PropertyDeclaration", "PropertySignature", "PropertyAssignment"),
        ("initializer", "type"),
    ),
    **dict.fromkeys(
        (
            *("ExpressionStatement", "ExportAssignment", "ReturnStatement"),
            *("ParenthesizedExpression", "AsExpression", "SatisfiesExpression"),
        ),
        ("expression",),
    ),
}


@dataclass(frozen=True, slots=True)
class Tag:
    """It runs to the next tag. `subject` is the dotted name after its type, which begins at `subject_start`."""

    name: bytes
    start: int
    end: int
    subject: bytes
    subject_start: int

    @property
    def is_parameter(self) -> bool:
        return self.name in _PARAMETER_TAGS

    @property
    def path(self) -> list[bytes]:
        return self.subject.replace(b"[]", b"").split(b".")


@dataclass(frozen=True, slots=True)
class DocComment:
    """`token` is the first one after it."""

    token: Node
    start: int
    end: int

    @property
    def described(self) -> list[Node]:
        """The node below the comment and those that it leads to, such as a variable and then its function."""
        token = node = self.token
        for above in token.ancestors():
            if above.start != token.start or above.row == 0:
                break
            node = node if above.is_list else above
        chain = [node]
        for each in chain:
            for child in filter(None, map(each.child, _LEADS.get(each.kind, ()))):
                chain += child.values[:1] if child.is_list else [child]
            if each.kind in ("ClassDeclaration", "ClassExpression"):
                chain += constructors_of(each)
        return chain

    @property
    def tags(self) -> list[Tag]:
        """Those about the code below, which end where the comment begins to declare a type of its own."""
        text, stop = self.token.source.text, self.end - 2
        found = list(_TAG.finditer(text, self.start + 2, stop))
        tags = []
        for match, end in zip(found, [*(each.start() for each in found[1:]), stop], strict=False):
            if match[1] in (b"callback", b"typedef"):
                break
            subject = _SUBJECT.match(text, _after_type(text, match.end(), end), end)
            named = (subject[1], subject.start(1)) if subject else (b"", end)
            tags.append(Tag(match[1], match.start(), content_end(text, match.start(), end), *named))
        return tags


def content_end(text: bytes, start: int, end: int) -> int:
    """Where a stretch of a comment ends without the blanks, and the asterisks that begin lines, at its end."""
    margin = _MARGIN_BACKWARDS.match(text[start:end][::-1])
    return end - (margin.end() if margin else 0)


def _after_type(text: bytes, start: int, end: int) -> int:
    blanks = _BLANKS.match(text, start, end)
    opening = blanks.end() if blanks else start
    if text[opening : opening + 1] != b"{":
        return start
    depth = 0
    for offset in range(opening, end):
        depth += (text[offset] == ord("{")) - (text[offset] == ord("}"))
        if depth == 0:
            return offset + 1
    return end


def comments_before(token: Node) -> list[DocComment]:
    found = _COMMENT.finditer(token.source.text, token.full_start, token.start)
    return [DocComment(token, *match.span()) for match in found if match[0].startswith(b"/**")]


def comment_at(source: Source, offset: int) -> DocComment | None:
    return next((each for each in comments_before(source.token_at(offset)) if each.start <= offset < each.end), None)


def comments_about(function: Node) -> list[DocComment]:
    starts = {node.start for node in (function, *function.ancestors())}
    comments = (each for start in sorted(starts) for each in comments_before(function.source.token_at(start)))
    return list({each.start: each for each in comments if function in each.described}.values())
