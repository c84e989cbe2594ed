"""What a scanner finds in a component: its tags and attributes, and where code stands among them."""

import re
from dataclasses import dataclass, field

from pando.backend.languages.typescript.syntax.names import MARKUP_NAME
from pando.backend.model.syntax import LIST

TEXT, NAME, UNREAD = "MarkupText", MARKUP_NAME, "UnreadCode"
MARKUP_KINDS = (TEXT, NAME, UNREAD, "Markup", "Tag", "Attribute", "Directive", "Interpolation", "Snippet")

Frame = tuple[bytes, bytes]
EXPRESSION: Frame = (b"_ = (", b")")
PATTERNS: Frame = (b"function _(", b") {}")
STATEMENTS: Frame = (b"{", b"}")
DECLARATORS: Frame = (b"const", b";")
SIGNATURE: Frame = (b"function", b"{}")
TYPE_PARAMETERS: Frame = (b"class _<", b"> {}")

_SUFFIXES = {
    b"": "js",
    b"js": "js",
    b"javascript": "js",
    b"jsx": "jsx",
    b"ts": "ts",
    b"typescript": "ts",
    b"tsx": "tsx",
}
_LANG = re.compile(rb"""\slang\s*=\s*["']?([\w-]*)""")
PLAIN_NAME = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")


@dataclass(frozen=True)
class Code:
    """TypeScript in the markup, which parses as what it is between the two halves of `frame`."""

    start: int
    end: int
    frame: Frame = EXPRESSION
    slot: str = "initializer"


@dataclass(frozen=True)
class Script:
    """What stands between a script's tags. `suffix` is that of a file in its language."""

    start: int
    end: int
    suffix: str


@dataclass(frozen=True)
class Part:
    """A node of the markup. What its `children` leave of it is text, unless it is a token itself."""

    kind: str
    start: int
    end: int
    children: list["Part | Code"] = field(default_factory=list)
    slot: str = ""


Found = Part | Code | Script


def name_part(span: tuple[int, int], slot: str) -> Part:
    return Part(NAME, *span, slot=slot)


def tag_part(opening: re.Match[bytes], attributes: list[Part], end: int) -> Part:
    """The pattern's group `tag` is the name. One with dots is a member of some value."""
    span = opening.span("tag")
    children: list[Part | Code] = [
        Code(*span, slot="tagName") if b"." in opening["tag"] else name_part(span, "tagName")
    ]
    if attributes:
        children.append(Part(LIST, attributes[0].start, attributes[-1].end, list(attributes), "attributes"))
    return Part("Tag", opening.start(), end, children)


def language_of_block(tag: bytes) -> bytes:
    return found[1] if (found := _LANG.search(tag)) else b""


def script_in(tag: bytes, start: int, end: int) -> Script | Part:
    suffix = _SUFFIXES.get(language_of_block(tag))
    return Script(start, end, suffix) if suffix else Part(UNREAD, start, end)


def raw_text_end(text: bytes, tag: bytes, start: int) -> int:
    """Where the closing tag begins of an element that holds no markup."""
    closing = re.compile(rb"</%b[\s/>]" % re.escape(tag), re.IGNORECASE).search(text, start)
    return closing.start() if closing else len(text)
