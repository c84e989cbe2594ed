"""Carrying node IDs from old trees to freshly parsed ones, with no knowledge of how the text was changed."""

from collections.abc import Sequence

import numpy as np

from pando.backend.model.syntax import Ids, Source
from pando.backend.workspace.identity.forest import Declarations, forests
from pando.backend.workspace.identity.moves import Moves
from pando.backend.workspace.identity.renames import Renames
from pando.backend.workspace.identity.top_down import Aligner


def matched_ids(olds: Sequence[Source], news: Sequence[Source], declarations: Declarations) -> list[Ids]:
    """For each new source an ID per row, or 0 where the node is new. No ID is given twice, nor to another kind.

    Sources of one document match from the root down. Then what is left is looked for in all of them, and only what is
    nowhere else is taken for renamed.
    """
    if not (olds and news):
        return [np.zeros(len(source.table), np.int64) for source in news]
    old, new, spellings = forests(olds, news, declarations)
    aligner = Aligner(old, new)
    roots = {source.document_id: root for source, root in zip(olds, old.roots, strict=True)}
    for source, right in zip(news, new.roots, strict=True):
        if (left := roots.get(source.document_id)) is not None and old.kinds[left] == new.kinds[right]:
            aligner.pair(left, right)
    aligner.descend()
    moves = Moves(aligner, spellings)
    moves.match()
    Renames(aligner, spellings).match()
    moves.match()
    partners = np.asarray(new.partners)
    return np.split(np.where(partners >= 0, old.ids[partners], 0), new.roots[1:])
