"""Reading source with a tree-sitter grammar."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property

import tree_sitter

from pando.backend.languages.treesitter.branches import ERROR, TEXT, Branch
from pando.backend.languages.treesitter.description import Description, Flaw
from pando.backend.model.text import clip

_BLANK = re.compile(rb"(?:\s|\\\r?\n|\xef\xbb\xbf)*")


class Grammar:
    """`load` is the `language` function of a grammar's package. The `trivia` kinds are dropped like comments.

    `hazard` says why a text would crash the grammar, if it would. Such a text is read as one error.
    """

    def __init__(
        self,
        load: Callable[[], object],
        trivia: Callable[[str], bool] = lambda _: False,
        hazard: Callable[[bytes], str | None] = lambda _: None,
    ) -> None:
        self._is_trivia = trivia
        self._hazard = hazard
        self._language = tree_sitter.Language(load())

    @cached_property
    def kinds(self) -> frozenset[str]:
        language = self._language
        visible = filter(language.node_kind_is_visible, range(language.node_kind_count))
        return frozenset(_kind(language.node_kind_for_id(n) or "", language.node_kind_is_named(n)) for n in visible)

    def read(self, text: bytes, description: Description) -> Branch:
        if self._hazard(text):
            return Branch(ERROR, 0, len(text))
        # A stack rather than recursion: a long chain of operators is as deep as it is long.
        cursor = self._parse(text).walk()
        assert cursor.node
        root = Branch(cursor.node.type, 0, len(text))
        if not cursor.goto_first_child():
            return root
        strings, interpolations = description.strings, description.interpolations
        open_, reached = [root], 0
        while True:
            node, parent = cursor.node, open_[-1]
            assert node
            kind, start, end, named = node.type, node.start_byte, node.end_byte, node.is_named
            if start > reached and (parent.kind in strings or not text[reached:start].isspace()):
                _add_text(parent, text, reached, start, parent.kind in strings)
            reached = start
            if kind == ERROR or not (node.is_extra or self._is_trivia(kind)):
                branch = Branch(kind if named else _kind(kind, named), start, end, cursor.field_name or "", named)
                whole = kind in strings and not any(child.type in interpolations for child in node.children)
                if not whole and cursor.goto_first_child():
                    open_.append(branch)
                    continue
                _add_token(parent, branch, text, whole or parent.kind in strings)
            reached = end
            while not cursor.goto_next_sibling():
                if len(open_) == 1:
                    return root
                cursor.goto_parent()
                branch = open_.pop()
                if branch.end > reached:
                    _add_text(branch, text, reached, branch.end, branch.kind in strings)
                    reached = branch.end
                open_[-1].children.append(branch)

    def flaws(self, text: bytes) -> list[Flaw]:
        if hazard := self._hazard(text):
            return [Flaw(0, len(text), hazard)]
        flaws, pending = [], [self._parse(text).root_node]
        while pending:
            node = pending.pop()
            troubled = [child for child in node.children if child.has_error or child.is_error]
            if node.is_missing:
                flaws.append(Flaw(node.start_byte, node.end_byte, f"Missing `{node.type}`"))
            elif node.is_error or (node.has_error and not troubled):
                excerpt = text[node.start_byte : min(node.end_byte, node.start_byte + 200)].decode(errors="ignore")
                flaws.append(
                    Flaw(node.start_byte, node.end_byte, f"Cannot read `{clip(' '.join(excerpt.split()), 40)}`")
                )
            else:
                pending += reversed(troubled)
        return flaws

    def _parse(self, text: bytes) -> tree_sitter.Tree:
        # A parser is cheap to make, and is not for two threads.
        return tree_sitter.Parser(self._language).parse(text)


def _kind(name: str, named: bool) -> str:
    """Some grammars give a construct the name of its keyword."""
    return name if named or not name.isidentifier() else f"{name}_keyword"


def _add_text(parent: Branch, text: bytes, start: int, end: int, in_string: bool) -> None:
    if in_string or not _BLANK.fullmatch(text, start, end):
        _add_token(parent, Branch(TEXT, start, end, named=False), text, in_string)


def _add_token(parent: Branch, token: Branch, text: bytes, in_string: bool) -> None:
    """Outside strings, the blanks at a token's ends are trivia, such as the line break that ends a directive."""
    if not in_string and token.end > token.start and (text[token.start] <= 32 or text[token.end - 1] <= 32):
        code = text[token.start : token.end]
        token.end = token.start + len(code.rstrip())
        token.start = token.end - len(code.strip())
    if token.named or token.end > token.start:
        parent.children.append(token)
