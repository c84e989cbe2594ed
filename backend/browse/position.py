"""A place in the program that the person points at."""

from dataclasses import dataclass

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.code import Definition
from pando.backend.model.syntax import Node
from pando.backend.model.text import printable
from pando.backend.workspace.view import View


@dataclass(frozen=True, slots=True)
class Spot:
    """A document and, within it, a node, a position, or nothing more."""

    document_id: int
    node_id: int | None = None
    line: int | None = None
    column: int = 0

    def resolve(self, view: View) -> tuple[Entry, Node | None]:
        """A node is found wherever it has moved. One that is not in this snapshot leaves its document."""
        if self.node_id and (node := view.find_node(self.node_id)):
            return view.entry_of(node.source), node
        entry = view.entry(self.document_id)
        if self.line is None or not has_tree(view, entry):
            return entry, None
        return entry, view.source(entry).token_at(listing_of(view, entry).offset(self.line, self.column))


def has_tree(view: View, entry: Entry) -> bool:
    """False also while the compiler is known to be missing, so that moving the cursor does not fetch it again."""
    workspace = view.workspace
    return bool(entry.language) and (workspace.trees.is_parsed(entry) or not workspace.indexing_failed)


def place_of(view: View, node: Node) -> Definition:
    entry = view.entry_of(node.source)
    line, column = listing_of(view, entry).position(node.start)
    return Definition(str(entry.document_id), line=line, column=column, path=printable(entry.path))
