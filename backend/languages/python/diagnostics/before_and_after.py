"""The same code before and after a change."""

from collections.abc import Iterable
from functools import cached_property

from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.model.syntax import Node, Source


class Counterparts:
    def __init__(self, before: Analysis, after: Analysis) -> None:
        self.before = before
        self.after = after

    def earlier(self, node: Node) -> Node | None:
        return find_node(node, self.before, self.old_sources)

    def later(self, node: Node) -> Node | None:
        return find_node(node, self.after, self._new_sources)

    @cached_property
    def old_sources(self) -> list[Source]:
        """Of the files that changed or went."""
        return _changed(self.before, self.after)

    @cached_property
    def _new_sources(self) -> list[Source]:
        return _changed(self.after, self.before)


def _changed(own: Analysis, other: Analysis) -> list[Source]:
    changes = own.program.manifest.changes_since(other.program.manifest)
    return own.program.sources([entry for _, entry in changes if entry and entry.language == "python"])


def find_node(node: Node, analysis: Analysis, changed: Iterable[Source] = ()) -> Node | None:
    """The same node in this program: in its own file, or in another that `changed`, since it may have moved."""
    entry = analysis.program.manifest.entries.get(node.source.document_id)
    own = [analysis.program.source(entry)] if entry and entry.language == "python" else []
    return next(filter(None, (source.node(node.id) for source in (*own, *changed))), None)
