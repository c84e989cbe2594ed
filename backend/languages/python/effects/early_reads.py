"""Top-level code that reads a name before it is bound: further down, or in a module that a cycle has left half run."""

from collections.abc import Collection, Iterator

from pando.backend.languages.capabilities.load_order import EarlyRead, LoadOrder
from pando.backend.languages.interface import Program
from pando.backend.languages.python.edit.modules import import_elements, module_name_of
from pando.backend.languages.python.effects.module_effects import Steps
from pando.backend.languages.python.effects.module_order import Loading
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.syntax.nodes import taken_by
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node, Source


class PythonLoadOrder(LoadOrder):
    language: Python

    def imports(self, source: Source) -> list[tuple[str, str]]:
        """Any name that is taken from a package may be a module."""
        return [(module_name_of(element), taken_by(element)) for element in import_elements(source)]

    def may_lead_to(self, program: Program, code: Collection[Node], others: Collection[Node]) -> bool:
        with self.language.analysing(program) as analysis:
            run = analysis.derived(Steps).run_by(code)
        around = {each for other in others for each in (other, *other.ancestors())}
        # An import within a function may run any module.
        return not around.isdisjoint(run) or any(effects.loads for effects in run.values())

    def early_reads(self, program: Program, changed: Collection[DocumentId], *, only_imported: bool) -> list[EarlyRead]:
        """From each entry point that leads to a changed file, and from that file, since any module may load first."""
        with self.language.analysing(program) as analysis:
            loading = Loading(analysis)
            concerned = sorted(loading.importers.keys() & changed)
            for module in concerned:
                concerned += sorted(loading.importers[module] - set(concerned))
            firsts = [module for module in concerned if module in changed or loading.is_entry(loading.source(module))]
            reads = [read for first in firsts for read in _reads(loading, first)]
        return [read for read in reads if not (only_imported and read.is_own)]

    def shared_early_reads(self, program: Program, reads: Collection[EarlyRead]) -> set[EarlyRead]:
        with self.language.analysing(program) as analysis:
            loading, firsts = Loading(analysis), {read.first for read in reads} & program.manifest.entries.keys()
            return {read for first in firsts for read in _reads(loading, first)}.intersection(reads)


def _reads(loading: Loading, first: DocumentId) -> Iterator[EarlyRead]:
    for token, statement, variable in loading.run(loading.source(first), as_script=True).early:
        yield EarlyRead(first, statement.id, variable.declarations[0].node.id, statement, token.text)
