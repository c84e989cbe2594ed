"""Imports that a deleted file or a changed config leaves without a target. Plain JavaScript gets no error for them."""

from collections.abc import Iterator

from pando.backend.languages.capabilities.broken_imports import Importing
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.semantics.file_imports import RESOLUTION_MODES, SPECIFIER
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place


class TypeScriptImporting(Importing):
    language: TypeScript

    def stranded(self, before: Program, after: Program) -> list[Place]:
        return self.language.within_both(before, after, lambda old, new: list(_stranded(old, new)))


def _stranded(before: Session, after: Session) -> Iterator[Place]:
    old, new = ImportGraph(before), ImportGraph(after)
    for entry in filter(is_managed, after.program.manifest):
        earlier = before.program.manifest.entries.get(entry.document_id)
        if entry.document_id not in old.documents or old.imports(entry.document_id) <= new.imports(entry.document_id):
            continue
        source = after.program.source(entry)
        text = source.text.decode()
        for match in SPECIFIER.finditer(text):
            offset = len(text[: match.start(2)].encode())
            in_code = source.token_at(offset).start <= offset
            targets = [before.entry_at(path) for path in _resolved(before, earlier, match[2])] if earlier else []
            if in_code and (target := next(filter(None, targets), None)) and not _resolved(after, entry, match[2]):
                yield source.place(offset, f"`{match[2]}` would no longer lead to {target.path}, nor anywhere else")


def _resolved(session: Session, entry: Entry, name: str) -> list[str]:
    requests = [{"file": session.layout.path_of(entry), "moduleName": name, "mode": mode} for mode in RESOLUTION_MODES]
    return [
        answer["resolvedFileName"]
        for checker in session.checkers_of(entry.document_id)
        for answer in checker.each("getResolvedModule", requests)
        if answer and answer["resolvedFileName"]
    ]
