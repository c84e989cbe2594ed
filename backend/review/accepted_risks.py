"""The risks that were accepted in a review's edits, and that it still runs.

An edit is in the review through any parent of a merge, or through a pick. It is out once it has been reverted, or
once no file that approval would write has a trace of it. A trace is a pair of neighbouring words that the edit made
more or less frequent, and that is not back to what it was. So an edit that was written over still counts.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from pando.backend.diff.file_changes import FileChange
from pando.backend.model.cache import Cache
from pando.backend.model.ids import SnapshotId
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.review import AcceptedRisk
from pando.backend.model.snapshots import Snapshot
from pando.backend.review.partial_approval import accepted_changes
from pando.backend.review.records import LeftOut, Review
from pando.backend.review.rejections import Rejections
from pando.backend.review.versions import Versions
from pando.backend.workspace.descent import parents_of, split
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_REPEATS = re.compile(r"(?:pick|revert) (\d+): ")
_WORD = re.compile(rb"\w+|[^\w\s]")


class AcceptedRisks:
    """Use `workspace.service(AcceptedRisks)`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: Cache[tuple[int, str], list[AcceptedRisk]] = Cache(64)

    def of(self, review: Review) -> list[AcceptedRisk]:
        """Oldest first."""
        left_out = self._workspace.service(Rejections).left_out(review)
        key = (review.id, repr(left_out))
        known = self._known.get(key)
        return self._known.put(key, list(self._find(review, left_out))) if known is None else known

    def _find(self, review: Review, left_out: dict[int, LeftOut]) -> Iterator[AcceptedRisk]:
        workspace, staged, versions = self._workspace, review.staged, None
        accepted: dict[int, FileChange | None] = {}
        for snapshot in self._standing(split(workspace, [staged.snapshot_id], [staged.base_id]).ours):
            if risks := workspace.store.history.caveats(snapshot.id).accepted_risks:
                versions = versions or Versions.of(workspace, review)
                accepted = accepted or accepted_changes(workspace, review, versions, left_out)
                if self._has_trace(snapshot, versions, accepted):
                    for risk in risks:
                        edit = (str(snapshot.id), snapshot.summary, snapshot.author)
                        yield AcceptedRisk(risk.code, risk.message, risk.places, risk.place_count, *edit)

    def _standing(self, work: list[Snapshot]) -> list[Snapshot]:
        standing: dict[SnapshotId, Snapshot] = {}
        for snapshot in reversed(work):
            for edit, is_added in self._effects(snapshot):
                if is_added:
                    standing[edit.id] = edit
                else:
                    standing.pop(edit.id, None)
        return [standing[key] for key in sorted(standing)]

    def _effects(self, snapshot: Snapshot) -> list[tuple[Snapshot, bool]]:
        """The edits that it adds or takes out, itself among them."""
        named = _REPEATS.match(snapshot.summary)
        if not (named and snapshot.operation in ("pick", "revert-snapshot")):
            return [(snapshot, True)]
        source = self._workspace.snapshot(int(named[1]))
        brought = split(self._workspace, [source.id], parents_of(self._workspace, source)[:1]).ours
        effects = [effect for each in reversed(brought) for effect in self._effects(each)]
        if snapshot.operation != "pick":
            effects = [(edit, not is_added) for edit, is_added in reversed(effects)]
        return [*effects, (snapshot, True)]

    def _has_trace(self, snapshot: Snapshot, versions: Versions, accepted: dict[int, FileChange | None]) -> bool:
        workspace = self._workspace
        before, after = workspace.view(parents_of(workspace, snapshot)[0]), workspace.view(snapshot.id)
        for old, new in after.manifest.changes_since(before.manifest):
            entry = new or old
            assert entry
            now = versions.view.manifest.entries.get(entry.document_id) or entry
            file = versions.by_path.get(now.path)
            change = file and accepted[file.number]
            if change and _is_left(_draft(before, old), _draft(after, new), change.new):
                return True
        return False


def _draft(view: View, entry: Entry | None) -> Draft:
    return Draft(entry.path, entry.kind, entry.mode, view.content(entry)) if entry else Draft("")


def _is_left(before: Draft, after: Draft, now: Draft) -> bool:
    if before.deleted or after.deleted:
        return now.deleted == after.deleted
    if before.path != after.path and now.path != before.path:
        return True
    was, became, is_now = (Counter(itertools.pairwise(_WORD.findall(each.content))) for each in (before, after, now))
    return any((became[pair] - was[pair]) * (is_now[pair] - was[pair]) > 0 for pair in {*was, *became})
