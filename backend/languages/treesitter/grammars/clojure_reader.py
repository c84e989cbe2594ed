"""Reading Clojure's forms. Their syntax is small, and no grammar for it comes as a wheel."""

import re

from pando.backend.languages.treesitter.branches import ERROR, Branch
from pando.backend.languages.treesitter.description import Description, Flaw

_REST = rb"""[^\s,;"@^`~()\[\]{}\\]"""
_TOKEN = re.compile(
    rb"""(?P<trivia>[\s,]+|\A\xef\xbb\xbf|(?:;|\#!)[^\r\n]*)
    |(?P<string>"(?>(?:[^"\\]++|\\.)*)")
    |(?P<regex>\#"(?>(?:[^"\\]++|\\.)*)")
    |(?P<character>\\.REST*)
    |(?P<opener>[(\[{]|\#[({]|\#\?@?\(|\#:REST*\{)
    |(?P<closer>[)\]}])
    |(?P<constant>\#\#REST+|(?:nil|true|false)(?!REST))
    |(?P<mark>~@|\#['_^=]|['`~@^])
    |(?P<tag>\#REST+)
    |(?P<number>[+-]?\d REST*)
    |(?P<keyword>:REST+)
    |(?P<symbol>(?![\#:])REST+)
    |(?P<ERROR>\#?".*|.)""".replace(b"REST", _REST),
    re.VERBOSE | re.DOTALL,
)
_ATOMS = ("string", "regex", "character", "constant", "number", "keyword", "symbol", "tag")
_COLLECTIONS = {"(": "list", "[": "vector", "{": "map", "#{": "set", "#(": "short_function", "#?(": "conditional"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_MARKS = {
    "'": "quote",
    "`": "syntax_quote",
    "~": "unquote",
    "~@": "unquote_splicing",
    "@": "deref",
    "#'": "var_quote",
    "#_": "discard",
    "#=": "evaluation",
    "^": "with_metadata",
    "#^": "with_metadata",
    "tag": "tagged_literal",
}


class ClojureReader:
    kinds = frozenset({"source", *_ATOMS, *_COLLECTIONS, *_COLLECTIONS.values(), *")]}", *_MARKS, *_MARKS.values()})

    def read(self, text: bytes, description: Description) -> Branch:
        return _Reading(text).root

    def flaws(self, text: bytes) -> list[Flaw]:
        return _Reading(text).flaws


class _Reading:
    """The forms that are open are a stack, so nesting has no limit."""

    def __init__(self, text: bytes) -> None:
        self.root = Branch("source", 0, len(text))
        self.flaws: list[Flaw] = []
        self._open = [self.root]
        for found in _TOKEN.finditer(text):
            if (kind := found.lastgroup or ERROR) != "trivia":
                self._take(kind, found)
        while len(self._open) > 1:
            self._abandon()

    def _take(self, kind: str, found: re.Match[bytes]) -> None:
        start, end = found.span()
        if kind == "opener":
            spelled = found[0].decode()
            opener = "{" if spelled.startswith("#:") else spelled.replace("@", "")
            self._begin(_COLLECTIONS[opener], Branch(opener, start, end, named=False))
        elif kind in ("mark", "tag"):
            mark = kind if kind == "tag" else found[0].decode()
            self._begin(_MARKS[mark], Branch(mark, start, end, named=False))
        elif kind == "closer":
            self._close(Branch(found[0].decode(), start, end, named=False))
        else:
            if kind == ERROR:
                self.flaws.append(
                    Flaw(start, end, "A string does not end" if b'"' in found[0] else "A form is cut short")
                )
            self._add(Branch(kind, start, end, word=found[0].decode() if kind == "symbol" else ""))

    def _begin(self, kind: str, token: Branch) -> None:
        self._open.append(Branch(kind, token.start, token.end, children=[token]))

    def _add(self, form: Branch) -> None:
        """A mark is complete with its form. Metadata takes two, and a discarded form does not count."""
        while True:
            holder = self._open[-1]
            holder.children.append(form)
            if holder.kind not in _MARKS.values():
                return
            if sum(each.kind != "discard" for each in holder.children) < (3 if holder.kind == "with_metadata" else 2):
                return
            form = self._open.pop()

    def _close(self, closer: Branch) -> None:
        while self._open[-1].kind in _MARKS.values():
            self._abandon()
        holder = self._open[-1]
        if holder is self.root or _CLOSERS[holder.children[0].kind[-1]] != closer.kind:
            self.flaws.append(Flaw(closer.start, closer.end, f"`{closer.kind}` closes nothing"))
            holder.children.append(Branch(ERROR, closer.start, closer.end))
            return
        kinds = [each.kind for each in holder.children[1:] if each.kind != "discard"]
        if holder.kind == "map" and len(kinds) % 2 and not {"conditional", "unquote_splicing"} & {*kinds}:
            self.flaws.append(Flaw(holder.start, closer.end, "A map has a key without a value"))
        holder.children.append(closer)
        self._add(self._open.pop())

    def _abandon(self) -> None:
        form = self._open.pop()
        self.flaws.append(Flaw(form.start, form.end, f"Nothing completes `{form.children[0].kind}`"))
        form.kind = ERROR
        self._open[-1].children.append(form)
