"""Finding a symbol or a file by some letters of its name, anything by its ID, and text within a file."""

import heapq
import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.position import place_of
from pando.backend.model.ids import DocumentId, first_declaration_of, is_symbol_id, parse_id
from pando.backend.model.limits import MAX_FOUND
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.code import Found, TextMatch
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.view import View

Rank = tuple[int, int]


def find(view: View, text: str) -> list[Found]:
    """The best matches first. Symbols are looked for in the files that are parsed so far."""
    if re.fullmatch("#?[0-9]+", text) and (found := place_with_id(view, parse_id(text.lstrip("#")))):
        return [found]
    matcher = _Matcher(text)
    files = ranked_files((entry for entry in view.manifest if entry.kind != "directory"), text)
    symbols = itertools.islice(_symbols(view, matcher), MAX_FOUND) if text else ()
    matches = [*symbols, *((rank, _file(entry)) for rank, entry in files)]
    return [match for _, match in sorted(matches, key=lambda pair: pair[0])[:MAX_FOUND]]


def ranked_files(entries: Iterable[Entry], text: str) -> list[tuple[Rank, Entry]]:
    matcher = _Matcher(text)
    ranked = ((matcher.rank_path(entry), entry) for entry in entries)
    return heapq.nsmallest(MAX_FOUND, ((rank, entry) for rank, entry in ranked if rank), key=lambda pair: pair[0])


def find_text(view: View, entry: Entry, text: str, line: int, column: int, backwards: bool) -> TextMatch:
    """The next occurrence after a position, or the one before it, going round the ends. Lower case matches both."""
    listing = listing_of(view, entry)
    content, offset = listing.text.decode(), len(listing.text[: listing.offset(line, column)].decode())
    pattern = re.compile(re.escape(text), re.IGNORECASE if text == text.lower() else 0)
    starts = [match.start() for match in pattern.finditer(content)]
    if not starts:
        return TextMatch(0)
    index = (bisect_left(starts, offset) - 1 if backwards else bisect_right(starts, offset)) % len(starts)
    line, column = listing.position(len(content[: starts[index]].encode()))
    return TextMatch(len(starts), index + 1, line, column)


class _Matcher:
    def __init__(self, text: str) -> None:
        self._exact = text.replace(" ", "")
        self._text = self._exact.lower()
        self._scattered = re.compile("".join(f"[^{re.escape(each)}]*+{re.escape(each)}" for each in self._text))

    def rank(self, name: str) -> Rank | None:
        """Lower is better: the name itself, its beginning, a part of it, then letters of it in order."""
        lower = name.lower()
        if not self._scattered.match(lower):
            return None
        tests = (name == self._exact, lower == self._text, lower.startswith(self._text), self._text in lower, True)
        return tests.index(True), len(name) if self._text else 0

    def rank_path(self, entry: Entry) -> Rank | None:
        whole = self.rank(entry.path)
        return whole and (self.rank(entry.name) or (whole[0] + 1, whole[1]))

    def best(self, names: Iterable[str], count: int) -> list[tuple[Rank, str]]:
        return heapq.nsmallest(count, ((rank, name) for name in names if (rank := self.rank(name))))


def _symbols(view: View, matcher: _Matcher) -> Iterator[tuple[Rank, Found]]:
    documents, trees = view.workspace.store.documents, view.workspace.trees
    # Most declared names are those of locals, which no outline lists.
    for rank, name in matcher.best(documents.declared_names(), 4 * MAX_FOUND):
        for entry in map(view.manifest.entries.get, documents.declaring(name)):
            if entry and entry.language and trees.is_parsed(entry):
                outline = outline_of(view, view.source(entry))
                named = {
                    outline.name_around(each.node): each for each in outline.declarations[::-1] if each.name == name
                }
                for full_name, each in reversed(named.items()):
                    is_member = full_name != name
                    yield (rank[0], rank[1] + is_member), _node(view, each.node, each.name_node, each.kind, full_name)


def place_with_id(view: View, number: int) -> Found | None:
    if entry := view.manifest.entries.get(DocumentId(number)):
        return _file(entry)
    node = view.find_node(first_declaration_of(number) if is_symbol_id(number) else number)
    if node is None:
        return None
    if declaration := view.language(node.source).declaration_at(node):
        return _node(view, node, declaration.name_node, declaration.kind, declaration.name)
    return None if is_symbol_id(number) else _node(view, node, None, "syntax", f"{node.kind} {node.preview}")


def _node(view: View, node: Node, name_node: Node | None, kind: str, name: str) -> Found:
    at, name = place_of(view, name_node or node), clip(printable(name), 200)
    return Found(at.document_id, str(node.id), at.line, at.column, path=at.path, kind=kind, name=name)


def _file(entry: Entry) -> Found:
    return Found(str(entry.document_id), path=printable(entry.path), kind=entry.kind, name=printable(entry.name))
