"""Rewriting a pattern for RE2, whose `\\w`, `\\d`, `\\s` and `\\b` know only ASCII, and which lacks `\\u`."""

import re
import unicodedata

TOKEN = re.compile(r"\\.|\[\^?\]?(?>(?:\[:\^?\w+:\]|\\.|[^\]\\])*)\]|\{\d+(?:,\d*)?\}|.", re.DOTALL)
LONG_ESCAPE = re.compile(r"\\[0-9xpPQ]")

_ESCAPE = re.compile(r"\\Q.*?(?:\\E|\Z)|\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]+)\})|\\.", re.DOTALL)
_WORD_CATEGORIES = ("L", "M", "Nd", "Nl", "Pc")
_IN_WORDS = "".join(f"\\p{{{category}}}" for category in _WORD_CATEGORIES)
# These two read a pattern's shape. RE2 cannot look around, but at a pattern's edge a boundary can take a character.
_WORD = r"(?:w|\((?:\?:)?w+(?:!w+)*\))"
_OPENING = re.compile(rf"(?:^(?:\(\?w+\))?|\|)b(?={_WORD}(?![*?{{]))")
_CLOSING = re.compile(rf"{_WORD}\+?b(?=$|\|)")


def with_code_points(source: str) -> str:
    return _ESCAPE.sub(lambda found: f"\\x{{{digits}}}" if (digits := found[1] or found[2]) else found[0], source)


def word_characters_of(text: bytes) -> str:
    """Members for a class that is `\\w` in this text, and far smaller than the one that is right for every text."""
    present = {each for each in text.decode(errors="ignore") if not each.isascii()}
    others = sorted(ord(each) for each in present if not unicodedata.category(each).startswith(_WORD_CATEGORIES))
    gaps = zip([0x7F, *others], [*others, 0x110000], strict=True)
    return r"\w" + "".join(f"\\x{{{low + 1:x}}}-\\x{{{high - 1:x}}}" for low, high in gaps if high - low > 1)


def for_unicode(source: str, in_words: str = _IN_WORDS) -> str:
    """With classes for every script. `\\b` becomes one too where it stands between the pattern's edge and a word."""
    if r"\Q" in source:
        return source
    tokens = TOKEN.findall(source)
    shape = "" if LONG_ESCAPE.search(source) else _shape(tokens)
    members = {r"\w": in_words, r"\d": r"\p{Nd}", r"\s": r"\s\x0b\x85\pZ"}
    rewritten = [_widened(token, members) for token in tokens]
    for edge, anchor in ((_OPENING, "^"), (_CLOSING, "$")):
        for found in edge.finditer(shape):
            rewritten[found.end() - 1] = f"(?m:{anchor}|[^\\n{in_words}])"
    return "".join(rewritten)


def _widened(token: str, members: dict[str, str]) -> str:
    if token[0] == "[":
        return _ESCAPE.sub(lambda found: members.get(found[0], found[0]), token)
    if token in members:
        return f"[{members[token]}]"
    return f"[^{members[token.lower()]}]" if token.lower() in members else token


def _shape(tokens: list[str]) -> str:
    """A character for each token: `w` for a word's character, `b` for a boundary, and `!` for a `|` in a group."""
    shape, depth = "", 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if token.isalnum() or token in ("_", r"\w", r"\d"):
            shape += "w"
        else:
            shape += {r"\b": "b", "|": "!" if depth else "|", "!": "."}.get(token, token[0])
    return shape
