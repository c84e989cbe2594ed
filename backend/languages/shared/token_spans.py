"""Colouring from the tokens of a tree, which needs no lexing from the start of the file."""

from collections.abc import Callable

import numpy as np

from pando.backend.languages.capabilities.colours import Span
from pando.backend.model.syntax import Node, Source


def token_spans(
    source: Source, start: int, end: int, meaning_of: Callable[[Node], str], blanks: bytes | None = None
) -> list[Span]:
    """What lies between tokens is a comment, unless it is all `blanks`: white space, if they are not given."""
    table = source.table
    first, last = np.searchsorted(table.token_starts, np.array([start + 1, end], np.int32)).tolist()
    spans, reached = [], start
    for row in table.tokens[max(first - 1, 0) : last].tolist():
        token = Node(source, row)
        if token.end <= start:
            continue
        if source.text[reached : token.start].strip(blanks):
            spans.append((reached, token.start, "comment"))
        reached = min(token.end, end)
        if meaning := meaning_of(token):
            spans.append((max(token.start, start), reached, meaning))
    return [*spans, (reached, end, "comment")] if source.text[reached:end].strip(blanks) else spans
