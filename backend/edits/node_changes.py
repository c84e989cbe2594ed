"""Which nodes a candidate created and removed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pando.backend.model.facts import Declaration
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import NodeId
from pando.backend.model.syntax import Ids, Node, Source
from pando.backend.workspace.view import View


@dataclass(frozen=True)
class NodeChanges:
    """`old` and `new` are the sources of the documents whose versions differ."""

    before: View
    after: View
    old: list[Source]
    new: list[Source]
    created: Ids
    removed: Ids

    @staticmethod
    def between(before: View, after: View) -> "NodeChanges":
        pairs = [
            (old, new)
            for old, new in after.manifest.changes_since(before.manifest)
            if not (old and new and old.version_id == new.version_id)
        ]
        old = before.sources([entry for entry, _ in pairs if entry and entry.language])
        new = after.sources([entry for _, entry in pairs if entry and entry.language])
        # A respelled table shares its IDs with the old one.
        shared = {id(source.table.ids) for source in old} & {id(source.table.ids) for source in new}
        old_ids, new_ids = (
            np.concatenate([np.empty(0, np.int64), *(s.table.ids for s in sources if id(s.table.ids) not in shared)])
            for sources in (old, new)
        )
        return NodeChanges(
            before, after, old, new, new_ids[~among(new_ids, old_ids)], old_ids[~among(old_ids, new_ids)]
        )

    def created_roots(self) -> list[Node]:
        return _roots(self.new, self.created)

    def removed_roots(self) -> list[Node]:
        return _roots(self.old, self.removed)

    def reparented(self) -> list[NodeId]:
        """The surviving nodes that have another parent, in whichever of the files."""
        if not (self.old and self.new):
            return []
        (old_ids, old_parents), (new_ids, new_parents) = _with_parents(self.old), _with_parents(self.new)
        ids, old_rows, new_rows = np.intersect1d(old_ids, new_ids, assume_unique=True, return_indices=True)
        moved: list[NodeId] = ids[old_parents[old_rows] != new_parents[new_rows]].tolist()
        return moved

    def created_declarations(self) -> Iterator[Declaration]:
        return _declarations(self.after, self.new, self.created)

    def removed_declarations(self) -> Iterator[Declaration]:
        return _declarations(self.before, self.old, self.removed)


def _with_parents(sources: list[Source]) -> tuple[Ids, Ids]:
    """Roots are left out."""
    tables = [source.table for source in sources]
    ids = np.concatenate([table.ids[1:] for table in tables])
    return ids, np.concatenate([table.ids[table.parents[1:]] for table in tables])


def _roots(sources: list[Source], ids: Ids) -> list[Node]:
    """The nodes among these whose parents are not."""
    roots = []
    for source in sources if len(ids) else ():
        held = among(source.table.ids, ids)
        roots += source.nodes(held & ~(held[source.table.parents] & (source.table.parents >= 0)))
    return roots


def _declarations(view: View, sources: list[Source], ids: Ids) -> Iterator[Declaration]:
    for source in sources if len(ids) else ():
        language = view.language(source)
        for node in source.nodes(among(source.table.ids, ids)):
            if node.row and (declaration := language.declaration_at(node)):
                yield declaration
