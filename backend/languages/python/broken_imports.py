"""Imports that a deleted file leaves without a target. ty passes over those that are guarded or told to be ignored."""

from pando.backend.languages.capabilities.broken_imports import Importing
from pando.backend.languages.interface import Program
from pando.backend.languages.python.diagnostics.before_and_after import find_node
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.project.modules import Module, short_name
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import mention_at
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place


class PythonImporting(Importing):
    language: Python

    def stranded(self, before: Program, after: Program) -> list[Place]:
        changes = after.manifest.changes_since(before.manifest)
        gone = [old for old, new in changes if old and old.language == "python" and not (new and new.language)]
        if not gone:
            return []
        with self.language.analysing(before) as old, self.language.analysing(after) as new:
            return [place for entry in gone for place in _stranded(old, new, entry)]


def _stranded(before: Analysis, after: Analysis, gone: Entry) -> list[Place]:
    module = before.modules.of(gone)
    name = short_name(module.place)
    return [
        token.place(f"`{name}` would no longer lead to {gone.path}, nor anywhere else")
        for mention in before.mentions(name)
        if mention.role in ("module", "imported") and module in before.meanings.of(mention)
        if (token := find_node(mention.token, after))
        if not any(isinstance(each, Module) for each in after.meanings.of(mention_at(token)))
    ]
