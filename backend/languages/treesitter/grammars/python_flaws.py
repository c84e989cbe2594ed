"""The errors that Python's grammar lets pass, such as bad indentation. The interpreter's own parser finds them."""

import ast
import re
import sys
import warnings

from pando.backend.languages.treesitter.description import Flaw
from pando.backend.model.syntax import Node, Source

_FILE_NAME = "<managed source>"
_POSITION = re.compile(r" (?:on|\(detected at) line \d+\)?")
_INDENT = re.compile(rb"[\r\n\f]((?:[ \t]|\\\r?\n)+)")
_MOST_INDENTS = 350
# What the project's Python may know while Pando's does not, by the version that brought it.
_NEWER = {
    (3, 12): re.compile(rb"\btype\s+\w+\s*[=\[]|\b(?:def|class)\s+\w+\s*\[|\b(?i:r?fr?)[\"']"),
    (3, 13): re.compile(rb"\b(?:def|class|type)\s+\w+\s*\["),
    (3, 14): re.compile(rb"\b(?i:r?tr?)[\"']|\bexcept\b[^:(]*,"),
}

warnings.filterwarnings("ignore", module=_FILE_NAME)


def python_flaws(source: Source) -> list[Flaw]:
    """At most one, since the interpreter stops there; but every empty block, which needs no interpreter."""
    blocks = [each for each in source.nodes(source.table.of_kind("SyntaxList")) if each.size == 1 and each.row > 1]
    if empty := [each for each in blocks if each.role in ("statements", "members", "clauses")]:
        return [Flaw(each.start, each.end, "An indented block must follow, if only `pass`") for each in empty]
    try:
        compile(source.text.decode("utf-8-sig"), _FILE_NAME, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    except SyntaxError as error:
        start = int(source.line_starts[min(error.lineno or 1, len(source.line_starts)) - 1])
        token = source.token_at(start)
        if isinstance(error, IndentationError) or not _may_be_newer(token):
            message = _POSITION.sub("", error.msg)
            return [Flaw(token.start, token.end, message[:1].upper() + message[1:])]
    except (ValueError, RecursionError, MemoryError):
        pass  # A null byte, or nesting past the interpreter's limit: the grammar's word stands.
    return []


def too_deep(text: bytes) -> str | None:
    """The grammar's scanner keeps its open blocks in a fixed buffer, and writes past the end of it."""
    return "Too many levels of indentation" if len(set(_INDENT.findall(text))) > _MOST_INDENTS else None


def _may_be_newer(token: Node) -> bool:
    """Whether the statement, short of its block, holds syntax that this interpreter may not know."""
    around = (token, *token.ancestors())
    statement = next((e for e in around if e.role in ("statement", "member") or e.kind.endswith("_clause")), token)
    block = statement.child("statements") or statement.child("members")
    head = statement.source.text[statement.start : block.start if block else statement.end]
    return any(sys.version_info < version and pattern.search(head) for version, pattern in _NEWER.items())
