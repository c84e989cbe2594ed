"""`TypeScriptEntryMoving`, by which the rest of Pando reaches this folder."""

from pando.backend.languages.capabilities.move_file import EntryMoving, Repairs
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.resolve import resolving
from pando.backend.languages.typescript.move_file.module_format import judge_circumstances
from pando.backend.languages.typescript.move_file.references import repair_references
from pando.backend.languages.typescript.move_file.settings import repair_settings
from pando.backend.model.paths import Relocation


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
