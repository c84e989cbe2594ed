"""What a change means, read from the IDs of its declarations, so that it holds however the change was made.

    function getUser(id)  →  function fetchUser(id, fresh)      added a parameter to fetchUser: fresh
    getUser(1)            →  fetchUser(1)                       renamed getUser → fetchUser, 1 reference (mechanical)

Traps:
- A review folds what is mechanical out of sight, so a hunk that is in doubt is never called so.
- A member's name may be data. Its rename explains the lines that follow it, but is mechanical only if it was checked.
- The rename of a local name explains tokens only in its own file.
"""

import contextlib
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pando.backend.browse.file_outline import outline_of
from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import ChangedLines
from pando.backend.diff.line_pairs import WORDS
from pando.backend.diff.lines import LineEdit
from pando.backend.languages.capabilities.callables import Callables
from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.model.content import split_lines
from pando.backend.model.facts import Declaration
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.limits import MAX_SUMMARY_ITEMS, PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import ReviewSummary, SummaryItem
from pando.backend.model.syntax import Node, Source
from pando.backend.model.text import clip, counted, printable
from pando.backend.review.mechanical_hunks import Mechanics, Respelling, module_path
from pando.backend.review.records import ReviewFile
from pando.backend.workspace.declaration_extent import comment_finder, whole_of
from pando.backend.workspace.descent import split
from pando.backend.workspace.view import View

_MEMBERS = ("property", "method", "accessor")
_MOST_DECLARATIONS = 200


@dataclass(frozen=True, slots=True)
class _Declared:
    """`title` is its name with its containers', or None if it is too local for an outline."""

    declaration: Declaration
    file: int
    title: str | None
    container: NodeId | None

    @property
    def id(self) -> NodeId:
        return self.declaration.node.id


def explain(
    before: View, after: View, changes: Sequence[FileChange], authors: Mapping[str, list[str]]
) -> tuple[list[ReviewFile], ReviewSummary]:
    """A review's files, and its summary: what needs thought comes first."""
    reader = _Reader(before, after, changes)
    files = [reader.file(number, change, authors.get(change.path, [])) for number, change in enumerate(changes, 1)]
    items = [*reader.declaration_items(), *reader.items, *reader.mechanical_items(files)]
    # Each sort has its share, so that neither can crowd the other out.
    thoughtful = [item for item in items if not item.mechanical][:MAX_SUMMARY_ITEMS]
    mechanical = [item for item in items if item.mechanical][:MAX_SUMMARY_ITEMS]
    return files, ReviewSummary([*thoughtful, *mechanical], len(items))


def renames_between(before: View, after: View, documents: Sequence[DocumentId]) -> list[Respelling]:
    """Of the declarations in these documents."""
    both = [key for key in documents if key in before.manifest.entries and key in after.manifest.entries]
    was, now = (
        _declared(view, _sources(view, [view.manifest.entries[key].path for key in both])) for view in (before, after)
    )
    return list(_renames(was, now))


class _Reader:
    def __init__(self, before: View, after: View, changes: Sequence[FileChange]) -> None:
        self._before, self._after = before, after
        self._olds = _sources(before, [None if change.old.deleted else change.old.path for change in changes])
        self._news = _sources(after, [None if change.new.deleted else change.path for change in changes])
        self._was, self._now = _declared(before, self._olds), _declared(after, self._news)
        self._earlier = _counterparts(self._was, self._now)
        self._surviving = {was.id for was in self._earlier.values()}
        self._outlined = [_by_file(self._was), _by_file(self._now)]
        self._renames, checked = _renames(self._was, self._now), _checked_renames(before, after)
        scopes = {pair: _seen_in(declared) for pair, declared in self._renames.items()}
        moves = {(module_path(each.old.path), module_path(each.path)) for each in changes if each.change == "moved"}
        # Every rename explains the lines that follow it, but only a sure one makes them mechanical.
        self._explaining = Mechanics(scopes, moves)
        sure = {pair: scopes[pair] for pair, declared in self._renames.items() if _is_sure(pair, declared, checked)}
        self._mechanics = Mechanics(sure, moves)
        self.items: list[SummaryItem] = []

    def file(self, number: int, change: FileChange, authors: list[str]) -> ReviewFile:
        lines = ChangedLines(change)
        hunks, old, new = lines.hunks, self._olds.get(number), self._news.get(number)
        verdicts = [""] * len(hunks)
        if old and new:
            self._explaining.count(number, old, new)
            verdicts = self._mechanics.judge(old, new, [hunk.edits for hunk in hunks])
        same_sort = (change.old.kind, change.old.mode) == (change.new.kind, change.new.mode)
        mechanical = same_sort and all(verdicts) and (bool(hunks) or change.old.content == change.new.content)
        if change.change == "moved":
            self.items.append(_item("moved", f"moved {change.old.path} → {change.path}", [number], mechanical=True))
        if not mechanical:
            edits = [edit for hunk, verdict in zip(hunks, verdicts, strict=True) if not verdict for edit in hunk.edits]
            if old and new:
                reasons = self._explaining.judge(old, new, [[edit] for edit in edits])
                edits = [edit for edit, reason in zip(edits, reasons, strict=True) if not reason]
            if edits or not (same_sort and self._follows_unsure_rename(number)):
                self.items += self._file_items(number, change, edits)
        return ReviewFile(
            number=number,
            stored_path=os.fsencode(change.path),
            stored_old_path=os.fsencode(change.old.path),
            change=change.change,
            kind=change.kind,
            added=len(lines.added),
            removed=len(lines.removed),
            mechanical=mechanical,
            hunks=verdicts,
            authors=authors,
            document_id=(self._before if change.new.deleted else self._after).manifest.by_path[change.path].document_id,
            digest=_digest_of_change(lines),
            outcome=_digest(change.path, change.new.kind, change.new.mode, change.new.content),
        )

    def declaration_items(self) -> Iterator[SummaryItem]:
        for key, now in self._now.items():
            was = self._earlier.get(key)
            if now.title and was:
                yield from self._parameter_items(was, now)
                if was.file != now.file and now.container is None:
                    path = now.declaration.node.source.path
                    yield _item("moved", f"moved {now.title} to {path}", [was.file, now.file], [was, now])
        sides = (("added", self._now, self._earlier.keys()), ("removed", self._was, self._surviving))
        for kind, these, others in sides:
            for key, each in these.items():
                if each.title and key not in others and (each.container is None or each.container in others):
                    yield _item(kind, f"{kind} {each.declaration.kind} {each.title}", [each.file], [each])

    def mechanical_items(self, files: Sequence[ReviewFile]) -> Iterator[SummaryItem]:
        for pair, declared in self._renames.items():
            references = max(self._explaining.respelled[pair] - len(declared), 0)
            text = f"renamed {pair[0].decode()} → {pair[1].decode()}, {counted(references, 'reference')}"
            numbers = self._explaining.files.get(pair, [declared[0].file])
            yield _item("renamed", text, numbers, declared, mechanical=pair in self._mechanics.renames)
        for verdict, kind, words in (
            ("path", "paths", "updated import paths in"),
            ("format", "format", "changed only the layout in parts of"),
        ):
            if numbers := [file.number for file in files if verdict in file.hunks]:
                yield _item(kind, f"{words} {counted(len(numbers), 'file')}", numbers, mechanical=True)

    def _follows_unsure_rename(self, number: int) -> bool:
        return any(
            number in files for pair, files in self._explaining.files.items() if pair not in self._mechanics.renames
        )

    def _file_items(self, number: int, change: FileChange, edits: list[LineEdit]) -> list[SummaryItem]:
        """There is none if the edits only add, remove or move declarations, which have items of their own."""
        old, new = change.old, change.new
        if old.deleted or new.deleted:
            return [_item("file", f"{change.change} {change.path}", [number])]
        if (old.kind, old.mode) != (new.kind, new.mode):
            text = f"changed {change.path} from {old.kind} {old.mode:o} to {new.kind} {new.mode:o}"
            return [_item("file", text, [number])]
        removed = {line for edit in edits for line in edit.old_lines}
        added = {line for edit in edits for line in edit.new_lines}
        olds, news = (side.get(number, []) for side in self._outlined)
        old_lines = {each.id: lines_of(self._before, each.declaration.node) for each in olds}
        new_lines = {each.id: lines_of(self._after, each.declaration.node) for each in news}
        changed, stayed = [], set[NodeId]()
        for now in news:
            if not (was := self._earlier.get(now.id)):
                continue
            if was.file == number:
                stayed |= {was.id, now.id}
            is_touched = not (added.isdisjoint(new_lines[now.id]) and removed.isdisjoint(old_lines.get(was.id, ())))
            if is_touched and self._differs(was, now):
                changed.append(now)
        told = {each.id for each in changed} | {self._earlier[each.id].id for each in changed}
        told |= (old_lines.keys() | new_lines.keys()) - stayed
        has_more = not told
        for lines, extents, side in ((removed, old_lines, old), (added, new_lines, new)):
            untold = lines - {line for key in told & extents.keys() for line in extents[key]} if told else ()
            texts = split_lines(side.content) if untold else []
            has_more = has_more or any(texts[line].strip() for line in untold)
        if not (names := list(dict.fromkeys(each.title or "" for each in changed))):
            return [_item("changed", f"changed {change.path}", [number])] if has_more else []
        more = f" and {len(names) - 3} more" if len(names) > 3 else " and other lines" if has_more else ""
        return [_item("changed", f"changed {', '.join(names[:3])}{more} in {change.path}", [number])]

    def _differs(self, was: _Declared, now: _Declared) -> bool:
        old, new = _own_words(self._before, was), _own_words(self._after, now)
        pairs = zip(old, new, strict=False)
        return len(old) != len(new) or any(pair[0] != pair[1] and pair not in self._renames for pair in pairs)

    def _parameter_items(self, was: _Declared, now: _Declared) -> Iterator[SummaryItem]:
        old, new = _parameters(self._before, was.declaration), _parameters(self._after, now.declaration)
        if old is None or new is None or old == new:
            return
        old = [next((each for each in new if (name.encode(), each.encode()) in self._renames), name) for name in old]
        added, removed = [name for name in new if name not in old], [name for name in old if name not in new]
        for verb, names, link in (("added", added, "to"), ("removed", removed, "from")):
            if names:
                some = "a parameter" if len(names) == 1 else counted(len(names), "parameter")
                yield _item(
                    "parameters", f"{verb} {some} {link} {now.title}: {', '.join(names)}", [now.file], [was, now]
                )
        if not added and not removed and old != new:
            yield _item("parameters", f"changed the parameters of {now.title}", [now.file], [was, now])


def _item(
    kind: str, text: str, files: Sequence[int], about: Sequence[_Declared] = (), *, mechanical: bool = False
) -> SummaryItem:
    file_ids = [str(number) for number in files[:PAGE_SIZE]]
    node_ids = list(dict.fromkeys(str(declared.id) for declared in about))[:_MOST_DECLARATIONS]
    return SummaryItem(kind, clip(printable(text), 300), mechanical, file_ids, len(files), node_ids)


def _digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def _digest_of_change(lines: ChangedLines) -> str:
    """Each edit counts with the line above it, so that it may shift but not move."""
    old, new = lines.change.old, lines.change.new
    edits = [
        (lines.new[max(edit.new_start - 1, 0) : edit.new_end], lines.old[edit.old_start : edit.old_end])
        for edit in lines.edits
    ]
    return _digest(old.path, old.kind, old.mode, new.path, new.kind, new.mode, edits or new.content)


def _counterparts(was: dict[NodeId, _Declared], now: dict[NodeId, _Declared]) -> dict[NodeId, _Declared]:
    """What each declaration was before. One that was written anew has a new ID, and is known by its name."""
    earlier = {key: was[key] for key in now if key in was}
    for is_in_same_file in (True, False):
        taken, gone = {each.id for each in earlier.values()}, defaultdict(list)
        for each in was.values():
            if each.title and each.id not in taken:
                gone[each.title, each.file if is_in_same_file else each.declaration.node.code].append(each)
        for key, each in now.items():
            if each.title and key not in earlier:
                namesakes = gone[each.title, each.file if is_in_same_file else each.declaration.node.code]
                if namesakes:
                    earlier[key] = namesakes.pop(0)
    return earlier


def _by_file(declared: dict[NodeId, _Declared]) -> dict[int, list[_Declared]]:
    """Those of the outlines, in source order."""
    found = defaultdict(list)
    for each in declared.values():
        if each.title:
            found[each.file].append(each)
    return found


def _own_words(view: View, declared: _Declared) -> list[bytes]:
    """Without its members, which answer for themselves, and the signs that only part them."""
    node = declared.declaration.node
    whole, text = whole_of(view.language(node.source), node), node.source.text
    pieces, start = [], whole.start
    for member in outline_of(view, node.source).members.get(node.row, ()):
        first, last = extent_of(view, member.node)
        pieces.append(text[start:first])
        start = last
    words = WORDS.findall(b" ".join([*pieces, text[start : whole.end]]))
    return [word for word in words if word not in (b",", b";")]


def extent_of(view: View, node: Node) -> tuple[int, int]:
    """The bytes of a declaration, with its statement and the comments that lead it."""
    language = view.language(node.source)
    whole = whole_of(language, node)
    return comment_finder(language)(whole), whole.end


def lines_of(view: View, node: Node) -> range:
    """The same as lines, from 0."""
    start, end = extent_of(view, node)
    return range(node.source.line_of(start) - 1, node.source.line_of(max(end - 1, start)))


def _renames(was: dict[NodeId, _Declared], now: dict[NodeId, _Declared]) -> dict[Respelling, list[_Declared]]:
    """An import that names something else is no rename."""
    found: dict[Respelling, list[_Declared]] = {}
    for key in (key for key in now if key in was):
        old, new = was[key].declaration, now[key].declaration
        if not (old.name_node and new.name_node) or old.name == new.name or new.kind == "alias":
            continue
        found.setdefault((old.name_node.code, new.name_node.code), []).append(now[key])
    return found


def _is_sure(pair: Respelling, declared: list[_Declared], checked: set[str]) -> bool:
    """A member's name may be data, or begin or end an override, so only a check can vouch for it."""
    is_checked = f"rename {pair[0].decode()} → {pair[1].decode()}" in checked
    return is_checked or any(item.declaration.kind not in _MEMBERS for item in declared)


def _checked_renames(before: View, after: View) -> set[str]:
    """The summaries of the checked refactorings since the base."""
    workspace = after.workspace
    snapshots = split(workspace, [after.snapshot_id], [before.snapshot_id]).ours
    checked = (each for each in snapshots if (each.type, each.semantic_status) == ("semantic", "checked"))
    return {part for snapshot in checked for part in snapshot.summary.split("; ")}


def _seen_in(declared: list[_Declared]) -> set[str] | None:
    if any(item.title or item.declaration.kind in _MEMBERS for item in declared):
        return None
    return {item.declaration.node.source.path for item in declared}


def _sources(view: View, paths: Sequence[str | None]) -> dict[int, Source]:
    """By file number. There are none if no compiler can parse them."""
    entries = {number: view.manifest.by_path[path] for number, path in enumerate(paths, 1) if path}
    managed = {number: entry for number, entry in entries.items() if entry.language}
    with contextlib.suppress(Refusal):
        return dict(zip(managed, view.sources(list(managed.values())), strict=True))
    return {}


def _declared(view: View, sources: dict[int, Source]) -> dict[NodeId, _Declared]:
    found: dict[NodeId, _Declared] = {}
    for number, source in sources.items():
        found |= {
            each.node.id: _Declared(each, number, None, None) for each in view.language(source).declarations(source)
        }
        outline, full_name = outline_of(view, source), view.language(source).capability(Outlining).full_name
        for each in outline.declarations:
            chain = outline.around(each.node)
            container = chain[-2].node.id if len(chain) > 1 else None
            found[each.node.id] = _Declared(each, number, ".".join(map(full_name, chain)), container)
    return found


def _parameters(view: View, declaration: Declaration) -> list[str] | None:
    with contextlib.suppress(Refusal):
        if shape := view.language(declaration.node.source).capability(Callables).shape(declaration.node):
            return [parameter.name or "a pattern" for parameter in shape.parameters]
    return None
