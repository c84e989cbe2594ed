"""What must hold of every snapshot."""

import numpy as np

from pando.backend.languages.capabilities.placeholders import Placeholders
from pando.backend.languages.interface import Unparsed


def assert_trees_match_a_fresh_parse(view):
    sources = view.sources(view.manifest.managed)
    for source in sources:
        stored = view.workspace.store.documents.tree(view.entry_of(source).version_id)
        fresh = view.language(source).parse([Unparsed(source.path, source.language, source.text)])[0]
        if source.missing:
            placeholders = view.language(source).capability(Placeholders)
            fresh = placeholders.parse(
                Unparsed(source.path, source.language, source.text), [n.start for n in source.missing]
            )
        for column in ("kinds", "roles", "fields", "starts", "ends", "parents", "sizes"):
            assert np.array_equal(getattr(stored, column), getattr(fresh, column)), (source.path, column)
    ids = [node_id for source in sources for node_id in source.table.ids.tolist()]
    assert len(set(ids)) == len(ids) and all(ids)


def assert_facts_match_fresh_ones(view):
    for source in view.sources(view.manifest.managed):
        stored, fresh = view.facts(view.entry_of(source)), view.language(source).facts(view, source)
        for column in ("kinds", "sources", "targets", "vias", "comment_lines", "merged"):
            assert np.array_equal(getattr(stored, column), getattr(fresh, column)), (source.path, column)
