"""Colours for text that has no syntax tree, from Pygments."""

from functools import cache, lru_cache
from typing import Any

Run = tuple[str, str]

_MEANINGS = {
    "Token.Comment": "comment",
    "Token.Keyword.Type": "type",
    "Token.Keyword.Constant": "constant",
    "Token.Keyword": "keyword",
    "Token.Literal.Number": "constant",
    "Token.Literal": "string",
    "Token.Name.Function": "function",
    "Token.Name.Tag": "function",
    "Token.Name.Class": "type",
    "Token.Generic.Heading": "keyword",
    "Token.Generic.Subheading": "keyword",
    "Token.Operator": "punctuation",
    "Token.Punctuation": "punctuation",
}
# Lexers are regular expressions, some of them slow on long input, and they run in the host.
_MOST_LEXED_CHARACTERS = 32_768


def lexed(file_name: str, lines: list[str]) -> list[list[Run]]:
    plain = [[(line, "")] for line in lines]
    text = "".join(f"{line}\n" for line in lines)
    if len(text) > _MOST_LEXED_CHARACTERS or (lexer := _lexer_for(file_name)) is None:
        return plain
    coloured: list[list[Run]] = [[]]
    for _, token, value in lexer.get_tokens_unprocessed(text):
        for position, part in enumerate(value.split("\n")):
            if position:
                coloured.append([])
            if part:
                coloured[-1].append((part, _meaning_of(token)))
    faithful = ["".join(part for part, _ in runs) for runs in coloured[:-1]] == lines
    return coloured[:-1] if faithful else plain


@lru_cache(256)
def _lexer_for(file_name: str) -> Any:
    # Imported here, since a host that only serves agents never needs it.
    from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]

    kind = find_lexer_class_for_filename(file_name)
    return kind() if kind else None


@cache
def _meaning_of(token: object) -> str:
    return next((meaning for prefix, meaning in _MEANINGS.items() if str(token).startswith(prefix)), "")
