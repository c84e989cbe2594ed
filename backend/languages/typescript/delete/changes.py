"""What a deletion does to each node, collected in any order and turned into one rewrite."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pando.backend.languages.capabilities.delete import Blocker
from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.typescript.formatting.lists import arrange
from pando.backend.languages.typescript.formatting.values import Value
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.refusal import EditWarning
from pando.backend.model.splices import Piece, Rewrite, Splice
from pando.backend.model.syntax import Node, Source


class Changes:
    def __init__(self) -> None:
        self.blockers: dict[Blocker, None] = {}
        self.warnings: list[EditWarning] = []
        self.reshaped: set[NodeId] = set()
        self.sources: dict[DocumentId, Source] = {}
        self._removed: set[NodeId] = set()
        self._moved: dict[NodeId, Node] = {}
        self._lists: defaultdict[Node, dict[Node, Sequence[Value]]] = defaultdict(dict)
        self._endings: dict[Node, Value] = {}
        self._splices: defaultdict[DocumentId, list[Splice]] = defaultdict(list)

    def block(self, code: str, node: Node, message: str) -> None:
        self.blockers[Blocker(code, node.place(message))] = None

    def substitute(self, value: Node, values: Sequence[Value] = (), keeping: Iterable[Node] = ()) -> None:
        """Put any number of values, which may include the old one, in the place of a list's value."""
        assert value.parent
        self._lists[value.parent][value] = values
        self._note(value.source, [] if value in values else [value], keeping)

    def append(self, sequence: Node, value: Value) -> None:
        self._lists.setdefault(sequence, {})
        self._endings[sequence] = value

    def replace(self, node: Node, *pieces: Piece, keeping: Iterable[Node] = ()) -> None:
        self.splice(node.source, Splice(node.start, node.end, pieces), node, keeping=keeping)

    def splice(self, source: Source, splice: Splice, *removed: Node, keeping: Iterable[Node] = ()) -> None:
        self._splices[source.document_id].append(splice)
        self._note(source, removed, keeping)

    def is_gone(self, node: Node) -> bool:
        named = (each.id for each in (node, *node.ancestors()) if each.id in self._removed or each.id in self._moved)
        return next(named, None) in self._removed

    def is_wholly_gone(self, node: Node) -> bool:
        return self.is_gone(node) and not any(map(node.contains, self._moved.values()))

    def successors(self, value: Node) -> Sequence[Value]:
        """What stands where a list's value stood."""
        return self._lists.get(value.parent or value, {}).get(value, [value])

    def rewrite(self) -> Rewrite:
        splices = {key: list(self._splices[key]) for key in self.sources}
        for sequence in self._lists:
            values = [each for value in sequence.values for each in self.successors(value)]
            values += [self._endings[sequence]] if sequence in self._endings else []
            splices[sequence.source.document_id] += arrange(sequence, values)
        return Rewrite(
            {key: nested(self.sources[key], some) for key, some in splices.items()},
            removed=frozenset(self._removed),
            moved=frozenset(self._moved),
            reshaped=frozenset(self.reshaped),
            warnings=tuple(self.warnings),
        )

    def _note(self, source: Source, removed: Iterable[Node], keeping: Iterable[Node]) -> None:
        self.sources[source.document_id] = source
        self._removed.update(node.id for node in removed)
        self._moved.update((node.id, node) for node in keeping)
