"""Working the head's facts out afresh. Queries go on meanwhile, since nothing is removed before it is replaced."""

import re
from collections.abc import Callable

from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.jobs import Reindexed
from pando.backend.model.text import clip
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View


def reindex(view: View, entries: list[Entry], is_cancelled: Callable[[], bool]) -> Reindexed:
    relationships = 0
    for batch in in_batches(entries):
        for entry, source in zip(batch, view.sources(batch), strict=True):
            if is_cancelled():
                raise Refusal("cancelled", "Reindexing was cancelled.", "What it had not reached is as it was.")
            facts = view.language(source).facts(view, source)
            view.workspace.store.facts.replace((entry.document_id, view.manifest.epoch_of(entry.document_id)), facts)
            relationships += len(facts)
    return Reindexed(str(view.snapshot_id), len(entries), relationships)


def sources_meant(view: View, target: str, folder: str) -> list[Entry]:
    """Those at or below a path as seen from `folder`, or else those that declare a kind of symbol."""
    managed = list(view.manifest.managed)
    path = view.manifest.resolve(f"{folder}/{target}".strip("/"), view.content)
    if not target or path == "" or target == "File":
        return managed
    if path in view.manifest.by_path:
        found = [entry for entry in managed if f"{entry.path}/".startswith(f"{path}/")]
    else:
        found = [
            view.entry_of(source)
            for source in view.sources(managed)
            if any(_letters(each.kind) == _letters(target) for each in view.language(source).declarations(source))
        ]
    if not found:
        message = f"No source file is at {clip(target, 200)}, and none declares that kind of symbol."
        raise Refusal("not-found", message, "Name a file, a folder or a kind such as Function, or name nothing.")
    return found


def _letters(kind: str) -> str:
    return re.sub("[-_]", "", kind).lower()
