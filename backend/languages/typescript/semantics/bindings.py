"""What given names stand for, in a form that can be compared across an edit."""

from collections.abc import Collection, Mapping

from pando.backend.languages.interface import Binding
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.occurrences import resolve
from pando.backend.languages.typescript.syntax.names import may_spell, tokens_spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node


def bindings_of(session: Session, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
    """A key is filed under the node that holds it, since expanding shorthand makes a new token for it."""
    program = session.program
    entries = [
        entry
        for document_id, wanted in names.items()
        if (entry := program.manifest.entries.get(document_id))
        and is_managed(entry)
        and any(may_spell(program.content(entry), name) for name in wanted)
    ]
    found: dict[int, Binding] = {}

    def record(node: Node, token: Node, keys: frozenset[int | str]) -> None:
        known = found.get(node.id)
        found[node.id] = Binding(token, keys | known.declarations if known else keys)

    for source in program.sources(entries):
        tokens = tokens_spelling(source, names[source.document_id])
        for checker in session.checkers_of(source.document_id):
            for occurrence in resolve(checker, tokens):
                if occurrence.split:
                    record(occurrence.token, occurrence.token, occurrence.own_keys)
                record(occurrence.holder or occurrence.token, occurrence.token, occurrence.outer_keys)
    return found
