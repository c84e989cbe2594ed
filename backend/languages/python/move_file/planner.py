"""Planning the move of a file or a folder: repairing what names it, and judging how modules then load."""

from pando.backend.languages.capabilities.move_file import EntryMoving, Repairs
from pando.backend.languages.interface import Program
from pando.backend.languages.python.effects.module_order import compare_loading, loading_outline
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.move_file.discovery import check_discovery
from pando.backend.languages.python.move_file.imports import follow_imports
from pando.backend.languages.python.move_file.module_names import MovePlan
from pando.backend.languages.python.move_file.own_location import check_circumstances
from pando.backend.languages.python.move_file.strings import follow_settings, follow_strings, moved_paths
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.model.ids import DocumentId
from pando.backend.model.paths import Relocation
from pando.backend.model.refusal import EditWarning


class PythonEntryMoving(EntryMoving):
    language: Python

    def repair_settings(self, before: Program, move: Relocation) -> Repairs:
        return moved_paths(before, move)

    def repair_references(self, before: Program, after: Program, move: Relocation) -> Repairs:
        if not _concerns_python(before, after, move):
            return Repairs()
        with self.language.analysing(before) as old, self.language.analysing(after) as new:
            plan = MovePlan(old, new, after, move)
            for source in plan.concerned:
                follow_imports(plan, source)
                follow_strings(plan, source)
            follow_settings(plan)
            check_circumstances(plan)
            check_discovery(plan)
            plan.repairs.rewrite = plan.changes.rewrite()
            return plan.repairs

    def judge_loading(
        self, before: Program, after: Program, move: Relocation
    ) -> tuple[list[EditWarning], list[EditWarning]]:
        if not _concerns_python(before, after, move):
            return [], []
        changed = {new.document_id for _, new in after.manifest.changes_since(before.manifest) if new}
        with self.language.analysing(before) as old, self.language.analysing(after) as new:
            # An import that is left as it is may begin to find the moved file.
            naming = {each.document_id for each in new.spelling([short_name(move.new)])}
            differing = {each for each in changed | naming if _outline(old, each) != _outline(new, each)}
            return compare_loading(old, new, changed | differing) if differing else ([], [])


def _outline(analysis: Analysis, document_id: DocumentId) -> list[object] | None:
    entry = analysis.program.manifest.entries.get(document_id)
    return loading_outline(analysis, analysis.program.source(entry)) if entry and entry.language == "python" else None


def _concerns_python(before: Program, after: Program, move: Relocation) -> bool:
    moved = (each for each in before.manifest if move.takes(each.path))
    return any("python" in (each.language, after.manifest.entries[each.document_id].language) for each in moved)
