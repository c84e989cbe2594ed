"""Replacing the white space and comments before a node."""

import re

from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.syntax.concrete_tree import TRIVIA
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node

_BOM = re.compile(rb"(?:\xef\xbb\xbf)?")
_SHEBANG = re.compile(rb"#![^\r\n]*")


def trivia_splice(node: Node, trivia: bytes) -> Splice:
    """The text is put as it is given, in the file's line ending. A BOM stays, and a shebang unless one is given."""
    source = node.source
    node = node if node.row else source.token_at(0)
    start, end = (node.full_start, node.start) if node.row else (0, len(source.text))
    # An unterminated comment would run on over the token that is put after it here.
    found = TRIVIA.match(trivia + b"\n;")
    if not found or found.end() != len(trivia) + 1 or (start and trivia.startswith(b"#!")):
        hint = "Send white space and complete comments only. Code goes in with insert."
        raise Refusal("syntax-error", "`trivia` holds something other than white space and comments.", hint)
    newline = style_of(source).newline
    trivia = re.sub(rb"\r\n|\r|\n", newline, trivia)
    if start == 0 and (mark := _BOM.match(source.text)):
        start, trivia = mark.end(), trivia.removeprefix(mark[0])
        if (shebang := _SHEBANG.match(source.text, start)) and not trivia.startswith(b"#!"):
            start, trivia = shebang.end(), newline + trivia.removeprefix(newline)
    return Splice(start, end, (trivia,))
