"""What given names stand for, in a form that can be compared across an edit."""

from collections.abc import Collection, Mapping

from pando.backend.languages.interface import Binding
from pando.backend.languages.typescript.compiler.checker import IN_COMMENT
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.jsx import implied_bindings, implied_names
from pando.backend.languages.typescript.semantics.occurrences import resolve
from pando.backend.languages.typescript.syntax.names import may_spell, tokens_spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node


def bindings_of(session: Session, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
    """A key is filed under the node that holds it, since expanding shorthand makes a new token for it."""
    program = session.program
    entries = [
        entry
        for document_id, wanted in names.items()
        if (entry := program.manifest.entries.get(document_id))
        and session.follows(entry)
        and (any(may_spell(program.content(entry), name) for name in wanted) or _implies(session, entry, wanted))
    ]
    found: dict[int, Binding] = {}

    def record(node: Node, token: Node, keys: frozenset[int | str]) -> None:
        # What a comment declares has no identity that outlasts an edit.
        keys = frozenset(IN_COMMENT if str(key).startswith(IN_COMMENT) else key for key in keys)
        known = found.get(node.id)
        found[node.id] = Binding(token, keys | known.declarations if known else keys)

    spelled = {source: tokens_spelling(source, names[source.document_id]) for source in program.sources(entries)}
    for checker in session.checkers:
        checker.ask_ahead(spelled)
    for source, tokens in spelled.items():
        for checker in session.checkers_of(source.document_id):
            for occurrence in resolve(checker, tokens):
                if occurrence.split:
                    record(occurrence.token, occurrence.token, occurrence.own_keys)
                record(occurrence.holder or occurrence.token, occurrence.token, occurrence.outer_keys)
            if _implies(session, program.manifest.entries[source.document_id], names[source.document_id]):
                for element, keys in implied_bindings(checker, source, names[source.document_id]):
                    record(element, element, keys)
    return found


def _implies(session: Session, entry: Entry, names: Collection[str]) -> bool:
    if entry.path.endswith((".ts", ".mts", ".cts")):
        return False
    content = session.program.content(entry)
    return any(not implied_names(each, content).isdisjoint(names) for each in session.checkers_of(entry.document_id))
