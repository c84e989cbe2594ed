"""The lines that make up one item of a review's summary, so that it can be rejected by its meaning."""

import contextlib
from collections.abc import Iterator, Sequence

from pando.backend.diff.hunks import ChangedLines
from pando.backend.diff.line_pairs import WORDS, differing_bytes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.rename import plan_rename
from pando.backend.model.content import split_lines
from pando.backend.model.facts import Declaration
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import SummaryItem
from pando.backend.model.syntax import Source
from pando.backend.review.records import LeftOut, Respelled, ReviewFile
from pando.backend.review.summary import lines_of
from pando.backend.review.versions import Versions
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View

_VERDICTS = {"paths": "path", "format": "format"}
_Found = Iterator[tuple[ReviewFile, LeftOut]]


def declarations_in(view: View, node_ids: Sequence[int]) -> list[Declaration]:
    nodes = filter(None, map(view.find_node, node_ids))
    return [found for node in nodes if (found := view.language(node.source).declaration_at(node))]


def lines_of_item(versions: Versions, item: SummaryItem, items: Sequence[SummaryItem]) -> _Found:
    """For any item but a rename. What is added or moved takes its uses along, and parameters their calls."""
    if verdict := _VERDICTS.get(item.kind):
        for file in (file for file in versions.files if verdict in file.hunks):
            hunks = zip(versions.lines(file).hunks, file.hunks, strict=False)
            yield file, LeftOut.of(edit for hunk, why in hunks if why == verdict for edit in hunk.edits)
        return
    if item.kind == "changed" and (file := versions.by_number[int(item.file_ids[0])]).hunks:
        hunks = zip(versions.lines(file).hunks, file.hunks, strict=False)
        thoughtful = LeftOut.of(edit for hunk, why in hunks if not why for edit in hunk.edits)
        others = (
            each for each in items if each.kind in ("added", "removed", "moved") and item.file_ids[0] in each.file_ids
        )
        told = LeftOut.union(
            left for each in others for owner, left in _declared_lines(versions, each) if owner is file
        )
        yield file, LeftOut(False, thoughtful.old - told.old, thoughtful.new - told.new)
        return
    if not item.node_ids:
        for file in (versions.by_number[int(key)] for key in item.file_ids):
            yield file, LeftOut(whole=True)
            if file.change == "moved":
                yield from _imports_of(versions, file)
        return
    yield from _declared_lines(versions, item)
    news = declarations_in(versions.view, [int(key) for key in item.node_ids])
    is_member = any(declaration.node.role == "member" for declaration in news)
    if news and (item.kind == "parameters" or (item.kind in ("added", "moved") and not is_member)):
        yield from _uses(versions, news[0].name.encode(), with_calls=item.kind == "parameters")


def _declared_lines(versions: Versions, item: SummaryItem) -> _Found:
    for view in (versions.base, versions.view):
        for declaration in declarations_in(view, [int(key) for key in item.node_ids]):
            if file := versions.by_path.get(declaration.node.source.path):
                extent, lines = lines_of(view, declaration.node), versions.lines(file)
                if view is versions.base:
                    yield file, _around(lines, _with_blanks(extent, lines.old, lines.removed), ())
                else:
                    yield file, _around(lines, (), _with_blanks(extent, lines.new, lines.added))


def lines_of_rename(versions: Versions, node_ids: Sequence[int], name: str) -> _Found:
    """Renames them back. A line that holds other changes too keeps those, and so does new code that uses the name."""
    now = {each.node.id: each for each in declarations_in(versions.view, node_ids) if each.name == name}
    olds = [each for each in declarations_in(versions.base, list(now)) if each.name != name]
    if not olds:
        return
    candidate = Candidate(versions.view, checked=False)
    # Where the language cannot rename, or not in this code, only the lines that it changed can be left out.
    with contextlib.suppress(Refusal):
        for old in olds:
            node = candidate.view.node(old.node.id)
            if (symbol := symbol_declared_by(candidate.view, node)) and symbol.name == name:
                plan_rename(candidate, symbol.id, old.name)
    undone, was = FileTree(candidate.view), olds[0].name.encode()
    for file in versions.files:
        if name.encode() not in (content := versions.change(file).new.content):
            continue
        lines, texts = versions.lines(file), split_lines(undone[file.path].content)
        if candidate.view is versions.view or len(texts) != len(lines.new):
            pairs = ((left, right) for left, right in lines.pairs if left is not None and right is not None)
            renamed = {b for a, b in pairs if _spells(lines.old[a], was) and _spells(lines.new[b], name.encode())}
            yield file, _around(lines, (), renamed)
        elif undone[file.path].content != content:
            yield file, _respelled(lines, texts)


def _respelled(lines: ChangedLines, texts: list[bytes]) -> LeftOut:
    whole, words = set(), list[Respelled]()
    for left, right in lines.pairs:
        if right is None or texts[right] == lines.new[right]:
            continue
        if left is not None and texts[right] == lines.old[left]:
            whole.add(right)
        else:
            spans = differing_bytes(lines.new[right], texts[right])
            words += [Respelled(right, *span, texts[right][start:end]) for span, (start, end) in spans]
    return LeftOut(False, *lines.with_partners((), whole), tuple(words))


def _around(lines: ChangedLines, old: Sequence[int] | set[int], new: Sequence[int] | set[int]) -> LeftOut:
    return LeftOut(False, *lines.with_partners(set(old), set(new)))


def _with_blanks(extent: range, texts: list[bytes], changed: frozenset[int]) -> range:
    """With the blank lines that came or went with it: those below, or else those above."""
    start, stop = extent.start, extent.stop
    if start in changed and stop - 1 in changed:
        while stop in changed and not texts[stop].strip():
            stop += 1
        while stop == extent.stop and start - 1 in changed and not texts[start - 1].strip():
            start -= 1
    return range(start, stop)


def _spells(line: bytes, name: bytes) -> bool:
    return name in line and name in WORDS.findall(line)


def _uses(versions: Versions, name: bytes, *, with_calls: bool) -> _Found:
    for file in versions.files:
        change = versions.change(file)
        if name not in change.old.content and name not in change.new.content:
            continue
        lines, found = versions.lines(file), []
        for view, path, texts in ((versions.base, file.old_path, lines.old), (versions.view, file.path, lines.new)):
            entry = view.manifest.by_path.get(path)
            source = view.source(entry) if entry and entry.language and texts else None
            found.append(set(_lines_using(source, name, with_calls=with_calls)) if source else set())
        yield file, _around(lines, *found)


def _lines_using(source: Source, name: bytes, *, with_calls: bool) -> Iterator[int]:
    start = -1
    while (start := source.text.find(name, start + 1)) >= 0:
        token = source.token_at(start)
        if token.code != name:
            continue
        yield token.line - 1
        around = list(token.ancestors())[:3] if with_calls else []
        for arguments in (child for node in around for child in node.children if child.role == "arguments"):
            if arguments.start >= token.end and not source.text[token.end : arguments.start].strip(b"( \t\r\n"):
                yield from range(token.line - 1, source.line_of(arguments.end))


def _imports_of(versions: Versions, moved: ReviewFile) -> _Found:
    """The edits of other files that only follow a move, and spell the name of this file or of its folder."""
    words = {word for word in WORDS.findall(moved.stored_path.rpartition(b".")[0]) if word.isalnum()}
    name = moved.stored_path.rpartition(b"/")[2].partition(b".")[0]
    for file in (file for file in versions.files if file is not moved and "path" in file.hunks):
        lines = versions.lines(file)
        edits = (
            edit for hunk, why in zip(lines.hunks, file.hunks, strict=False) if why == "path" for edit in hunk.edits
        )
        added = (line for edit in edits for line in edit.new_lines)
        wanted = words if name == b"index" else {name}
        yield file, _around(lines, (), {line for line in added if any(word in lines.new[line] for word in wanted)})
