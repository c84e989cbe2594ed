"""Which documents import which, and so which can be affected by a change."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from pando.backend.languages.shared.graphs import reachable
from pando.backend.languages.typescript.compiler.paths import is_code
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.file_imports import FileImports, imports_in
from pando.backend.model.ids import DocumentId


class ImportGraph:
    """A document imports what it does in any project that owns it, or that reaches it by imports."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._code: dict[DocumentId, FileImports] = {}
        code = {entry.document_id: entry for entry in filter(is_code, session.program.manifest)}
        for checker in session.checkers:
            waiting, seen = code.keys() & checker.project.owns, set[DocumentId]()
            while waiting:
                seen |= waiting
                found = imports_in(session, checker, [code[document_id] for document_id in waiting])
                for document_id, imports in found.items():
                    self._code[document_id] = _joined(imports, self._code.get(document_id))
                imported = set[DocumentId]().union(*(imports.documents for imports in found.values()))
                waiting = (imported - seen) & code.keys()

    @property
    def documents(self) -> set[DocumentId]:
        return set(self._code)

    def imports(self, document_id: DocumentId) -> frozenset[DocumentId]:
        return self._code[document_id].documents

    def resolved(self, document_id: DocumentId) -> Mapping[str, frozenset[DocumentId]]:
        """The documents that each of its specifiers leads to."""
        return self._code[document_id].resolved

    def unresolved(self, document_id: DocumentId) -> frozenset[str]:
        """What looks like a specifier, and leads to no document."""
        return self._code[document_id].unresolved

    def importers(self, imported: Set[DocumentId]) -> list[DocumentId]:
        return [document_id for document_id, each in self._code.items() if not each.documents.isdisjoint(imported)]

    def may_declare_globals(self, document_id: DocumentId) -> bool:
        return document_id in self._code and self._code[document_id].may_declare_globals

    def dependants(self, changed: Iterable[DocumentId]) -> set[DocumentId]:
        """These documents and all that can see them: all of a project, if a global declaration in it can."""
        reached, session = self.with_importers(changed), self._session
        declaring = set(filter(self.may_declare_globals, reached))
        checkers = (each for each in session.checkers if declaring and session.holds_any(each, declaring))
        return reached.union(*(self._code.keys() & checker.project.owns for checker in checkers))

    def with_importers(self, changed: Iterable[DocumentId]) -> set[DocumentId]:
        """These documents, and all that import them however indirectly."""
        reached, importers = set(changed), defaultdict(set)
        for document_id in self._code if reached else ():
            for imported in self.imports(document_id):
                importers[imported].add(document_id)
        return reached | reachable(reached, importers)


def _joined(one: FileImports, other: FileImports | None) -> FileImports:
    if other is None or one == other:
        return one
    resolved = {name: found | other.resolved.get(name, found) for name, found in one.resolved.items()}
    return FileImports(
        {**other.resolved, **resolved},
        one.unresolved | other.unresolved,
        one.documents | other.documents,
        one.may_declare_globals or other.may_declare_globals,
        one.may_have_more or other.may_have_more,
    )
