"""Python behind the language interface."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib.metadata import version

from pando.backend.languages.interface import Binding, Capability, Program, Reach
from pando.backend.languages.python.diagnostics.regressions import Regressions
from pando.backend.languages.python.diagnostics.report import diagnostics_of
from pando.backend.languages.python.diagnostics.untyped_uses import untyped_uses
from pando.backend.languages.python.project.layout import is_python, is_settings
from pando.backend.languages.python.semantics.affected import Dependants
from pando.backend.languages.python.semantics.analysers import Analysers
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.bindings import bindings_of, redirected_names, starred_names
from pando.backend.languages.python.semantics.facts import facts_of
from pando.backend.languages.python.syntax.exports import star_imports
from pando.backend.languages.python.syntax.mentions import STRING_TOKENS, mentions_in
from pando.backend.languages.python.syntax.nodes import spelling
from pando.backend.languages.python.syntax.padding import padded_text
from pando.backend.languages.python.syntax.scopes import scopes_of, variable_declared_by
from pando.backend.languages.python.uncertainty import uncertain_references
from pando.backend.languages.treesitter.description import Flaw
from pando.backend.languages.treesitter.grammars.python import DESCRIPTION
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.languages.treesitter.tables import table_of
from pando.backend.model.cache import Cache
from pando.backend.model.facts import Declaration, Diagnostic, Facts, Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node, Source


class Python(DescribedLanguage):
    def __init__(self) -> None:
        super().__init__(DESCRIPTION, ["python"])
        self.analysers = Analysers()
        self.dependants = Dependants()
        self.unjudged_imports: Cache[object, tuple[frozenset[str], bool]] = Cache(50_000)
        self._compilers = [f"ty@{version('ty')}"]

    def analysing(self, program: Program) -> AbstractContextManager[Analysis]:
        """One thread at a time may use an analysis, or several."""
        return self.analysers.analysing(program)

    def flaws(self, source: Source) -> list[Flaw]:
        if not source.missing:
            return super().flaws(source)
        padded = padded_text(source)
        whole = replace(source, text=padded.text, table=table_of(padded.text, self.description))
        stored = padded.stored_offset
        return [Flaw(stored(each.start), stored(each.end), each.message) for each in super().flaws(whole)]

    def names_among(self, tokens: Sequence[Node]) -> set[str]:
        strings = [token for token in tokens if token.kind in STRING_TOKENS and token.size == 1]
        quoted = {each.spelling for string in strings for each in mentions_in(string, text=False)}
        return quoted | {spelling(token) for token in tokens if token.kind == "identifier"}

    def may_merge(self, declaration: Declaration) -> bool:
        variable = variable_declared_by(declaration)
        return variable is not None and len(variable.declarations) > 1

    def may_respell(self, source: Source, names: Collection[str]) -> bool:
        tokens = (token for name in names for token in scopes_of(source).spelled(name))
        return any(token.owner.owner.kind == "aliased_import" for token in tokens)

    def facts(self, program: Program, source: Source) -> Facts:
        with self.analysing(program) as analysis:
            return facts_of(analysis, program, source)

    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]:
        own = [entry for entry in entries if entry.language in self.names]
        if not own:
            return []
        with self.analysing(program) as analysis:
            return diagnostics_of(analysis, own)

    def judge_change(self, before: Program, after: Program, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        with self.analysing(before) as old, self.analysing(after) as new:
            regressions = Regressions(old, new)
            judged = [replace(each, severity="error") if regressions.is_one(each) else each for each in added]
            if any(each.severity == "error" for each in judged):
                return judged
            return [
                *untyped_uses(regressions.counterparts),
                *(each for each in judged if not regressions.is_familiar(each)),
            ]

    def bindings(self, program: Program, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
        entries = filter(None, map(program.manifest.entries.get, names))
        if not any(entry.language in self.names for entry in entries):
            return {}
        with self.analysing(program) as analysis:
            return bindings_of(analysis, names)

    def unsettled_names(self, before: Program, old: Source, after: Program, new: Source) -> set[str]:
        names = redirected_names(old, new)
        # Most edits need not wait for an analysis, which the search for errors is using.
        if old.derived(star_imports) or new.derived(star_imports):
            with self.analysing(before) as then, self.analysing(after) as now:
                names |= starred_names(then, old, now, new)
        return names

    def uncertain_references(self, program: Program, symbol: Symbol) -> list[Place]:
        if program.manifest.entries[symbol.source.document_id].language not in self.names:
            return []
        with self.analysing(program) as analysis:
            return uncertain_references(analysis, symbol)

    def reach(self, before: Program, after: Program) -> Reach:
        changed = [entry for pair in after.manifest.changes_since(before.manifest) for entry in pair if entry]
        if not any(is_python(entry) or is_settings(entry) or entry.kind == "symlink" for entry in changed):
            return Reach()
        with self.analysing(before) as old, self.analysing(after) as new:
            return self.dependants.reach(old, new)

    def compilers(self) -> list[str]:
        return self._compilers

    def capabilities(self) -> Sequence[type[Capability]]:
        # A first answer needs none of the planners, and should not wait for their import.
        from pando.backend.languages.python.capabilities import CAPABILITIES

        return CAPABILITIES

    def close(self) -> None:
        self.analysers.close()


LANGUAGE = Python
