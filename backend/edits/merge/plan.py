"""Merging another state of the program into a candidate.

1. `sides.py` matches nodes by ID, and finds what each side did.
2. `replay.py` brings each side's refactorings to the other's new code.
3. `sources.py` merges the trees of the files that both contest.
4. `diff/merge_trees.py` settles paths, modes and folders, and merges other files by lines.
5. `check.py` turns a new error or a changed binding into a conflict, and `load_order.py` a read that comes too early.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pando.backend.diff.merge_lines import Labels
from pando.backend.diff.merge_trees import Conflict, merge_trees
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate, Verdict
from pando.backend.edits.check.check import all_added_diagnostics
from pando.backend.edits.check.report_only import judge, noting_compiler_trouble
from pando.backend.edits.merge.check import MergeCheck
from pando.backend.edits.merge.clashes import Clash
from pando.backend.edits.merge.conflicts import conflicts_in, marked_differences, statement_around
from pando.backend.edits.merge.imports import without_repeated_imports
from pando.backend.edits.merge.load_order import early_reads
from pando.backend.edits.merge.replay import Doubt, Replay
from pando.backend.edits.merge.sides import Sides
from pando.backend.edits.merge.sources import MergedSources, merge_sources
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node, Source
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View


def plan_merge(candidate: Candidate, origin: View, theirs: View, labels: Labels) -> list[Conflict]:
    """Bring in what `theirs` changed since `origin`. `candidate.view` is ours. None of the three need be committed.

    To pick a snapshot, `origin` is its parent. To revert one, `origin` is the snapshot and `theirs` its parent.

    Afterwards the candidate holds the merge, with the IDs of both sides and without markers. Source that conflicts
    stays as ours, and `conflict_drafts` gives the marked files to lay over it.

    A checked candidate's merge checks itself, since an error that either side already had is no reason to refuse.
    `survey` and the pipeline take that verdict as long as the candidate is not changed again. Without a compiler, all
    files merge by lines and the verdict is `unavailable`.
    """
    changes = theirs.manifest.changes_since(origin.manifest)
    if changes and candidate.view.manifest.changes_since(origin.manifest):
        trial = candidate.fork()
        with noting_compiler_trouble(candidate):
            conflicts = _Merge(trial, origin, theirs, labels).by_identity()
            candidate.become(trial)
            return conflicts
        conflicts = _merge_files(candidate, origin, theirs, labels)
        candidate.verdict = Verdict(candidate.view, "unavailable", None)
        return conflicts
    _take(candidate, theirs, [each.document_id for pair in changes for each in pair if each])
    candidate.verdict = judge(candidate, diagnose=candidate.checked)
    return []


class _Merge:
    def __init__(self, candidate: Candidate, origin: View, theirs: View, labels: Labels) -> None:
        self._candidate, self._labels, self._ours = candidate, labels, candidate.view
        self._sides = Sides.of(origin, candidate.view, theirs, (labels.ours, labels.theirs))

    def by_identity(self) -> list[Conflict]:
        candidate, replay = self._candidate, Replay(self._sides, self._candidate.accepted)
        sides = without_repeated_imports(replay.sides)
        merged = merge_sources(candidate, sides)
        conflicts = self._write(sides, merged)
        self._renumber_repeated_ids()
        candidate.warnings += replay.warnings
        unjudged = list(candidate.warnings)
        check = MergeCheck(self._sides, candidate.view, merged.twins) if candidate.checked else None
        verdict = judge(candidate, diagnose=candidate.checked)
        doubts = [*replay.doubts, *(check.rebindings() if check else ())]
        # Beside a conflict, a part of one side is held back, and errors follow from that.
        errors = self._new_errors(check, verdict) if check and not conflicts else []
        if check and not (conflicts or doubts or errors) and verdict.status != "unavailable":
            doubts += early_reads(self._sides, candidate.view)
        if found := self._hold_back(doubts, errors, {conflict.path for conflict in conflicts}):
            self._renumber_repeated_ids()
            candidate.warnings = unjudged
            verdict = judge(candidate, diagnose=candidate.checked)
        candidate.verdict = verdict
        return sorted([*conflicts, *found], key=lambda conflict: conflict.path)

    def _new_errors(self, check: MergeCheck, verdict: Verdict) -> list[Place]:
        added, view = verdict.added, self._candidate.view
        if verdict.status == "unavailable" or verdict.reach is None:
            return []
        if self._ours.manifest is not self._candidate.base.manifest and added:
            added = all_added_diagnostics(self._ours, view, verdict.reach.recheck)
        return check.new_errors(added)

    def _write(self, sides: Sides, merged: MergedSources) -> list[Conflict]:
        """Each merged version is put into both sides, which leaves the merge of files nothing to do about its text."""
        candidate, theirs = self._candidate, Candidate(sides.theirs.view, checked=False)
        _take(candidate, sides.ours.view, sides.ours.view.manifest.entries.keys() | self._ours.manifest.entries.keys())
        for document_id, source in merged.sources.items():
            holder = next(each.view for each in (candidate, theirs) if document_id in each.view.manifest.entries)
            entry = replace(candidate.revise(holder.entry(document_id), len(source.text)), link_group=None)
            source = replace(source, table=candidate.with_ids(source.table, source.table.ids))
            for each in (candidate, theirs):
                _put(each, entry, source)
        for view, documents in ((sides.origin.view, merged.yielded), (self._ours, merged.clashes)):
            for entry in filter(None, map(view.manifest.entries.get, documents)):
                for each in (candidate, theirs):
                    _put(each, entry, view.unstored.get(entry.version_id))
        conflicts = _merge_files(candidate, sides.origin.view, theirs.view, self._labels)
        for document_id, clashes in merged.clashes.items():
            entry = candidate.view.manifest.entries.get(document_id) or theirs.view.entry(document_id)
            ours, other = merged.choices[document_id]
            if ours == other and (own := sides.ours.sources.get(document_id)):
                ours = own.text
            conflicts += conflicts_in(
                self._ours, entry, clashes, marked_differences(ours, other, self._labels), self._labels
            )
        return conflicts

    def _hold_back(self, doubts: list[Doubt], errors: list[Place], settled: set[str]) -> list[Conflict]:
        """Make conflicts of what the check found, and give those files our text again."""
        candidate, view = self._candidate, self._candidate.view
        found: defaultdict[Entry, dict[int, tuple[Node | None, str, str]]] = defaultdict(dict)
        for place in errors:
            entry = view.manifest.by_path[place.path]
            source = view.source(entry) if entry.language else None
            node = source.token_at(source.line_starts.item(place.line - 1)) if source else None
            found[entry][place.line] = node, "new-error", f"Only the merge has this error: {place.message.rstrip('.')}"
        for doubt in doubts:
            if (node := view.find_node(doubt.node_id)) and node.source.path not in settled:
                lines = found[view.entry_of(node.source)]
                lines[node.line] = node, lines[node.line][1] if node.line in lines else doubt.kind, doubt.reason
        conflicts = []
        for entry, lines in found.items():
            own = self._ours.manifest.entries.get(entry.document_id)
            text = marked_differences(self._ours.content(own) if own else b"", view.content(entry), self._labels, lines)
            clashes = [self._clash(node, kind, reason) for node, kind, reason in lines.values() if node]
            conflicts += conflicts_in(view, entry, clashes, text, self._labels)
            drafts = (replace(FileTree(view)[entry.path], content=text),)
            conflicts += [
                Conflict(entry.path, kind, drafts, why, line) for line, (at, kind, why) in lines.items() if not at
            ]
            if own:
                _put(candidate, own, self._ours.unstored.get(own.version_id))
        return conflicts

    def _clash(self, node: Node, kind: str, reason: str) -> Clash:
        statement = statement_around(node)
        ours, theirs = (side.view.find_node(statement.id) for side in (self._sides.ours, self._sides.theirs))
        return Clash(kind, reason, node, (ours,) if ours else (), (theirs,) if theirs else ())

    def _renumber_repeated_ids(self) -> None:
        """A file that stays as ours may hold code that the other side took elsewhere. Ours keeps the IDs."""
        candidate, view, own = self._candidate, self._candidate.view, self._ours.manifest.entries
        documents = {*self._sides.ours.sources, *(entry.document_id for entry in candidate.changed_entries)}
        entries = [entry for entry in map(view.manifest.entries.get, documents) if entry and entry.language]
        entries.sort(key=lambda e: (e.document_id not in own or own[e.document_id].version_id != e.version_id, e.path))
        sources = view.sources(entries)
        ids = np.concatenate([np.empty(0, np.int64), *(source.table.ids for source in sources)])
        first = np.zeros(len(ids), np.bool_)
        first[np.unique(ids, return_index=True)[1]] = True
        parts = np.split(first, np.cumsum([len(source.table) for source in sources]))
        for entry, source, keeps in zip(entries, sources, parts, strict=False):
            if not keeps.all():
                table = candidate.with_ids(source.table, np.where(keeps, source.table.ids, 0))
                candidate.write({candidate.revise(entry, entry.size): replace(source, table=table)})


def _merge_files(candidate: Candidate, origin: View, theirs: View, labels: Labels) -> list[Conflict]:
    ours = FileTree(candidate.view)
    merge = merge_trees(FileTree(origin), ours, FileTree(theirs), labels)
    apply_text_changes(candidate, merge.tree.changes_from(ours), theirs)
    return merge.conflicts


def _take(candidate: Candidate, view: View, documents: Iterable[DocumentId]) -> None:
    """Give these documents the very entries that another view has."""
    own = candidate.view.manifest.entries
    differing = {key: entry for key in documents if (entry := view.manifest.entries.get(key)) != own.get(key)}
    if differing:
        written = {entry: view.unstored.get(entry.version_id) for entry in differing.values() if entry}
        candidate.write(written, [key for key, entry in differing.items() if entry is None])


def _put(candidate: Candidate, version: Entry, content: Source | bytes | None) -> None:
    """Give a document another version, at the path and with the mode that it has. One that is not there stays away."""
    if entry := candidate.view.manifest.entries.get(version.document_id):
        candidate.write({replace(version, path=entry.path, mode=entry.mode): content})
