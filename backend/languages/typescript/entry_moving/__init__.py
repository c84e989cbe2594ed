"""Making specifiers and settings follow a moved file."""

from pando.backend.languages.capabilities.entry_moving import EntryMoving, Repairs
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.entry_moving.circumstances import judge_circumstances
from pando.backend.languages.typescript.entry_moving.references import repair_references
from pando.backend.languages.typescript.entry_moving.settings import repair_settings
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.resolving import resolving
from pando.backend.model.relocation import Relocation


class TypeScriptEntryMoving(EntryMoving):
    language: TypeScript

    def repair_settings(self, before: Program, move: Relocation) -> Repairs:
        return self.language.within(before, lambda session: repair_settings(session, move))

    def repair_references(self, before: Program, after: Program, move: Relocation) -> Repairs:
        def repair(old_session: Session, new_session: Session) -> Repairs:
            with resolving(old_session) as old, resolving(new_session) as new:
                repairs = Repairs()
                imported = repair_references(old, new, move, repairs)
                judge_circumstances(old, new, imported, repairs)
                return repairs

        return self.language.within(before, lambda old: self.language.within(after, lambda new: repair(old, new)))


IMPLEMENTATION = TypeScriptEntryMoving
