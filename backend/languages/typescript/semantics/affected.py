"""Which documents a change can affect."""

from pando.backend.languages.typescript.compiler.paths import is_code, is_json
from pando.backend.languages.typescript.compiler.sessions import Session, text_changes
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.model.ids import DocumentId


def affected_between(before: Session, after: Session) -> set[DocumentId]:
    manifest = after.program.manifest
    changed = text_changes(before.layout, before.program, after.program)
    if changed is None:
        return {entry.document_id for entry in manifest if is_code(entry) or is_json(entry)}
    ids = [entry.document_id for entry in changed]
    return ImportGraph(before).dependants(ids) | ImportGraph(after).dependants(ids)
