"""Rewriting a pattern for RE2, whose `\\w`, `\\d`, `\\s` and `\\b` know only ASCII, and which lacks `\\u`."""

import re

TOKEN = re.compile(r"\\.|\[\^?\]?(?>(?:\[:\^?\w+:\]|\\.|[^\]\\])*)\]|\{\d+(?:,\d*)?\}|.", re.DOTALL)
LONG_ESCAPE = re.compile(r"\\[0-9xpPQ]")

_ESCAPE = re.compile(r"\\Q.*?(?:\\E|\Z)|\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]+)\})|\\.", re.DOTALL)
_MEMBERS = {r"\w": r"\pL\pM\p{Nd}\p{Nl}\p{Pc}", r"\d": r"\p{Nd}", r"\s": r"\s\x0b\x85\pZ"}
_CLASSES = {name: f"[{members}]" for name, members in _MEMBERS.items()} | {
    name.upper(): f"[^{members}]" for name, members in _MEMBERS.items()
}
_NOT_WORD = "[^\\n" + _MEMBERS[r"\w"] + "]"
# These two read a pattern's shape. RE2 cannot look around, but at a pattern's edge a boundary can take a character.
_WORD = r"(?:w|\((?:\?:)?w+(?:!w+)*\))"
_OPENING = re.compile(rf"(?:^(?:\(\?w+\))?|\|)b(?={_WORD}(?![*?{{]))")
_CLOSING = re.compile(rf"{_WORD}\+?b(?=$|\|)")


def with_code_points(source: str) -> str:
    return _ESCAPE.sub(lambda found: f"\\x{{{digits}}}" if (digits := found[1] or found[2]) else found[0], source)


def for_unicode(source: str) -> str:
    """With classes for every script. `\\b` becomes one too where it stands between the pattern's edge and a word."""
    if r"\Q" in source:
        return source
    tokens = TOKEN.findall(source)
    shape = "" if LONG_ESCAPE.search(source) else _shape(tokens)
    rewritten = [_widened(token) for token in tokens]
    for edge, anchor in ((_OPENING, "^"), (_CLOSING, "$")):
        for found in edge.finditer(shape):
            rewritten[found.end() - 1] = f"(?m:{anchor}|{_NOT_WORD})"
    return "".join(rewritten)


def _widened(token: str) -> str:
    if token[0] == "[":
        return _ESCAPE.sub(lambda found: _MEMBERS.get(found[0], found[0]), token)
    return _CLASSES.get(token, token)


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
