"""Source of a served language that its server is not given: what is in `.pandoignore`, and what is kept as bytes."""

from collections.abc import Collection, Sequence

from pando.backend.languages.capabilities.unjudged import (
    IgnoredImport,
    UnjudgedCode,
    UnjudgedFile,
    any_word,
    lines_matching,
)
from pando.backend.languages.interface import Program
from pando.backend.languages.served.changes import Change
from pando.backend.languages.served.language import ServedLanguage
from pando.backend.model.facts import Diagnostic, Symbol
from pando.backend.model.manifest import Entry


class ServedUnjudgedCode(UnjudgedCode):
    """Such a file is taken to use whatever it spells."""

    language: ServedLanguage

    def __init__(self, language: ServedLanguage) -> None:
        super().__init__(language)
        self.families = (language.engine.name,)

    def affected(self, before: Program, after: Program, files: Sequence[UnjudgedFile]) -> list[UnjudgedFile]:
        return list(_spelling(Change(self.language.engine, before, after).altered_names(), files))

    def uses(
        self, program: Program, symbol: Symbol, files: Sequence[UnjudgedFile], *, under_aliases: bool
    ) -> dict[UnjudgedFile, list[int]]:
        return {} if self.language.engine.scope_of(symbol.declarations[0]) else _spelling([symbol.name], files)

    def importers(
        self, program: Program, modules: Collection[Entry], files: Sequence[UnjudgedFile]
    ) -> list[UnjudgedFile]:
        engine = self.language.engine
        sources = program.sources([entry for entry in modules if entry.path in engine.files(program).sources])
        return list(_spelling({each.name for source in sources for each in engine.public_declarations(source)}, files))

    def ignored_imports(self, program: Program, entry: Entry, ignored: Collection[str]) -> list[IgnoredImport]:
        """An import that is not found makes its whole file unjudged, so none needs to be excused."""
        return []

    def follows_from(self, diagnostic: Diagnostic, imports: Sequence[IgnoredImport]) -> bool:
        return any(diagnostic.line in each.lines for each in imports)


def _spelling(names: Collection[str], files: Sequence[UnjudgedFile]) -> dict[UnjudgedFile, list[int]]:
    pattern = any_word(names)
    return {file: lines for file in files if (lines := lines_matching(pattern, file.read()))}
