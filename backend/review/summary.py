"""What a change means, read from the IDs of its declarations, so that it holds however the change was made.

    function getUser(id)  →  function fetchUser(id, fresh)      added a parameter to fetchUser: fresh
    getUser(1)            →  fetchUser(1)                       renamed getUser → fetchUser, 1 reference (mechanical)

Traps:
- A review folds what is mechanical out of sight, so a hunk that is in doubt is never called so.
- A member's name may be data. Its rename explains the lines that follow it, but is mechanical only if it was checked.
- The rename of a local name explains tokens only in its own file.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pando.backend.browse.file_outline import outline_of
from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import hunks_of
from pando.backend.diff.lines import LineEdit
from pando.backend.languages.capabilities.callables import Callables
from pando.backend.model.facts import Declaration
from pando.backend.model.ids import NodeId
from pando.backend.model.limits import MAX_SUMMARY_ITEMS, PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import ReviewSummary, SummaryItem
from pando.backend.model.syntax import Source
from pando.backend.model.text import clip, counted, printable
from pando.backend.review.mechanical_hunks import Mechanics, Respelling, module_path
from pando.backend.review.records import ReviewFile
from pando.backend.workspace.descent import split
from pando.backend.workspace.view import View

_MEMBERS = ("property", "method", "accessor")


@dataclass(frozen=True, slots=True)
class _Declared:
    """`title` is its name with its containers', or None if it is too local for an outline."""

    declaration: Declaration
    file: int
    title: str | None
    container: NodeId | None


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


class _Reader:
    def __init__(self, before: View, after: View, changes: Sequence[FileChange]) -> None:
        self._before, self._after = before, after
        self._olds = _sources(before, [None if change.old.deleted else change.old.path for change in changes])
        self._news = _sources(after, [None if change.new.deleted else change.path for change in changes])
        self._was, self._now = _declared(before, self._olds), _declared(after, self._news)
        self._renames, checked = _renames(self._was, self._now), _checked_renames(before, after)
        scopes = {pair: _seen_in(declared) for pair, declared in self._renames.items()}
        moves = {(module_path(each.old.path), module_path(each.path)) for each in changes if each.change == "moved"}
        # Every rename explains the lines that follow it, but only a sure one makes them mechanical.
        self._explaining = Mechanics(scopes, moves)
        sure = {pair: scopes[pair] for pair, declared in self._renames.items() if _is_sure(pair, declared, checked)}
        self._mechanics = Mechanics(sure, moves)
        self.items: list[SummaryItem] = []

    def file(self, number: int, change: FileChange, authors: list[str]) -> ReviewFile:
        hunks, old, new = hunks_of(change), self._olds.get(number), self._news.get(number)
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
                self.items.append(self._file_item(number, change, edits))
        added = sum(edit.new_end - edit.new_start for hunk in hunks for edit in hunk.edits)
        removed = sum(edit.old_end - edit.old_start for hunk in hunks for edit in hunk.edits)
        paths = (os.fsencode(change.path), os.fsencode(change.old.path))
        return ReviewFile(number, *paths, change.change, change.kind, added, removed, mechanical, verdicts, authors)

    def declaration_items(self) -> Iterator[SummaryItem]:
        for key, now in self._now.items():
            was = self._was.get(key)
            if now.title and was:
                yield from self._parameter_items(was, now)
                if was.file != now.file and now.container is None:
                    path = now.declaration.node.source.path
                    yield _item("moved", f"moved {now.title} to {path}", [was.file, now.file])
        for kind, these, others in (("added", self._now, self._was), ("removed", self._was, self._now)):
            for key, each in these.items():
                if each.title and key not in others and (each.container is None or each.container in others):
                    yield _item(kind, f"{kind} {each.declaration.kind} {each.title}", [each.file])

    def mechanical_items(self, files: Sequence[ReviewFile]) -> Iterator[SummaryItem]:
        for pair, declared in self._renames.items():
            references = max(self._explaining.respelled[pair] - len(declared), 0)
            text = f"renamed {pair[0].decode()} → {pair[1].decode()}, {counted(references, 'reference')}"
            numbers = self._explaining.files.get(pair, [declared[0].file])
            yield _item("renamed", text, numbers, mechanical=pair in self._mechanics.renames)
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

    def _file_item(self, number: int, change: FileChange, edits: list[LineEdit]) -> SummaryItem:
        old, new = change.old, change.new
        if old.deleted or new.deleted:
            return _item("file", f"{change.change} {change.path}", [number])
        if (old.kind, old.mode) != (new.kind, new.mode):
            text = f"changed {change.path} from {old.kind} {old.mode:o} to {new.kind} {new.mode:o}"
            return _item("file", text, [number])
        names: dict[str, None] = {}
        if source := self._news.get(number):
            outline, starts = outline_of(self._after, source), source.line_starts
            for line in (edit.new_start for edit in edits):
                end = starts.item(line + 1) if line + 1 < len(starts) else len(source.text)
                start = starts.item(min(line, len(starts) - 1))
                around = outline.around(source.token_at(max(start + len(source.text[start:end].rstrip()) - 2, start)))
                if around and around[-1].node.id in self._was:
                    names[".".join(declaration.name for declaration in around)] = None
        listed = ", ".join(list(names)[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        return _item("changed", f"changed {listed} in {change.path}" if names else f"changed {change.path}", [number])

    def _parameter_items(self, was: _Declared, now: _Declared) -> Iterator[SummaryItem]:
        old, new = _parameters(self._before, was.declaration), _parameters(self._after, now.declaration)
        if old is None or new is None or old == new:
            return
        old = [next((each for each in new if (name.encode(), each.encode()) in self._renames), name) for name in old]
        added, removed = [name for name in new if name not in old], [name for name in old if name not in new]
        for verb, names, link in (("added", added, "to"), ("removed", removed, "from")):
            if names:
                some = "a parameter" if len(names) == 1 else counted(len(names), "parameter")
                yield _item("parameters", f"{verb} {some} {link} {now.title}: {', '.join(names)}", [now.file])
        if not added and not removed and old != new:
            yield _item("parameters", f"changed the parameters of {now.title}", [now.file])


def _item(kind: str, text: str, files: Sequence[int], *, mechanical: bool = False) -> SummaryItem:
    file_ids = [str(number) for number in files[:PAGE_SIZE]]
    return SummaryItem(kind, clip(printable(text), 300), mechanical, file_ids, len(files))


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
        outline = outline_of(view, source)
        for each in outline.declarations:
            chain = outline.around(each.node)
            container = chain[-2].node.id if len(chain) > 1 else None
            found[each.node.id] = _Declared(each, number, ".".join(link.name for link in chain), container)
    return found


def _parameters(view: View, declaration: Declaration) -> list[str] | None:
    with contextlib.suppress(Refusal):
        if shape := view.language(declaration.node.source).capability(Callables).shape(declaration.node):
            return [parameter.name or "a pattern" for parameter in shape.parameters]
    return None
