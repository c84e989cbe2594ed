"""A described language with its server behind it. Without the server it is that language at the structure level."""

from collections.abc import Callable, Collection, Mapping, Sequence

from pando.backend.languages.interface import Binding, C, Capability, Program, Reach
from pando.backend.languages.served.changes import Change
from pando.backend.languages.served.engine import Engine
from pando.backend.languages.served.facts import facts_of
from pando.backend.languages.served.installed import Installed, Missing
from pando.backend.languages.served.meanings import keys_of
from pando.backend.languages.served.risks import uncertain_uses
from pando.backend.languages.treesitter.description import Flaw
from pando.backend.languages.treesitter.language import DescribedLanguage, diagnostic_at
from pando.backend.model.facts import Declaration, Diagnostic, Facts, Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.syntax import Node, Source


class ServedLanguage(DescribedLanguage):
    """`find` looks for the server, and gives the engine one if it is there."""

    # That would start a server which nobody needs, and keep it from becoming idle.
    is_indexed_ahead = False

    def __init__(self, grammar: DescribedLanguage, engine: Engine, find: Callable[[], Installed | Missing]) -> None:
        super().__init__(grammar.description, grammar.names)
        self.engine = engine
        self._grammar = grammar
        self._find = find

    @property
    def is_served(self) -> bool:
        return isinstance(self._find(), Installed)

    def declarations(self, source: Source) -> list[Declaration]:
        return list(self.engine.declarations(source))

    def declaration_at(self, node: Node) -> Declaration | None:
        return self.engine.declaration_at(node)

    def may_merge(self, declaration: Declaration) -> bool:
        return self.engine.description.links_by_name and not self.engine.scope_of(declaration) and self.is_served

    def facts(self, program: Program, source: Source) -> Facts:
        if not self.is_served:
            return self._grammar.facts(program, source)
        with self.engine.analysing(program) as analysis:
            return facts_of(analysis, program, source)

    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]:
        own = [entry for entry in entries if entry.language in self.names]
        if not (own and self.is_served):
            return super().diagnostics(program, own)
        with self.engine.analysing(program) as analysis:
            built = [entry for entry in own if entry.path not in analysis.left_out]
            found = super().diagnostics(program, [entry for entry in own if entry.path in analysis.left_out])
            for entry, problems in zip(built, analysis.problems(built), strict=True):
                for each in problems:
                    flaw = Flaw(each.start, each.end, " ".join(each.message.split()))
                    found.append(diagnostic_at(program.source(entry), flaw, each.code, "error"))
        return found

    def judge_change(self, before: Program, after: Program, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        if not self.is_served:
            return list(added)
        with self.engine.analysing(before) as old, self.engine.analysing(after) as new:
            found = self.diagnostics(after, Change(self.engine, before, after).bystanders())
            troubled = [old.files.sources[path] for path in {each.path for each in found} & old.files.sources.keys()]
            known = {(each.code, each.node_id) for each in (*self.diagnostics(before, troubled), *added)}
            beside = [each for each in found if (each.code, each.node_id) not in known]
            judged = self.engine.description.judge_change(old, new, [*added, *beside])
        return [each for each in judged if after.manifest.by_path[each.path].language in self.names]

    def bindings(self, program: Program, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
        """A token that holds several of the names has the declarations of them all."""
        entries = [
            entry for key in names if (entry := program.manifest.entries.get(key)) and entry.language in self.names
        ]
        if not (entries and self.is_served):
            return {}
        with self.engine.analysing(program) as analysis:
            mentions = [
                mention
                for entry in entries
                for name in analysis.files.words(entry).intersection(names[entry.document_id])
                for mention in self.engine.mentions(program.source(entry), name)
            ]
            analysis.prefetch(mentions)
            keys: dict[Node, set[int | str]] = {}
            for mention in mentions:
                keys.setdefault(mention.token, set()).update(*map(keys_of, analysis.meanings.bound_to(mention)))
        return {token.id: Binding(token, frozenset(some)) for token, some in keys.items()}

    def uncertain_references(self, program: Program, symbol: Symbol) -> list[Place]:
        if not (self.is_served and symbol.declarations[0].name_node):
            return []
        with self.engine.analysing(program) as analysis:
            linked = analysis.linked_names(symbol.declarations[0], with_ties=False)
            places = [risk.place for risk in uncertain_uses(linked)]
            # A library or the build's options may have come since then, which no snapshot records.
            for mention in linked.mentions:
                facts = program.known_facts(program.manifest.entries[mention.source.document_id])
                if (
                    facts is not None
                    and not self.engine.declared_by(mention.token)
                    and mention.token.id not in facts.sources
                ):
                    places.append(
                        mention.place("This use was not known when the file was indexed. Type `run reindex` in a job.")
                    )
        return places

    def reach(self, before: Program, after: Program) -> Reach:
        return Change(self.engine, before, after).reach() if self.is_served else Reach()

    def unjudged(self, before: Program, after: Program) -> dict[str, str]:
        change = Change(self.engine, before, after)
        if not (self.is_served and change.reach().recheck):
            return change.embedded()
        with self.engine.analysing(before) as old, self.engine.analysing(after) as new:
            own = self.engine.description.unjudged(old, new)
            return own | change.embedded() | change.blinded(old, new) | change.unjudged(new)

    def compilers(self) -> list[str]:
        found = self._find()
        return list(found.titles) if isinstance(found, Installed) else []

    def capabilities(self) -> Sequence[type[Capability]]:
        if not self.is_served:
            return super().capabilities()
        # A first answer needs none of the planners, and should not wait for their import.
        from pando.backend.languages.served.capabilities import CAPABILITIES

        return CAPABILITIES

    def capability(self, kind: type[C]) -> C:
        try:
            return super().capability(kind)
        except Refusal as refusal:
            from pando.backend.languages.served.capabilities import CAPABILITIES

            if isinstance(found := self._find(), Missing) and any(issubclass(each, kind) for each in CAPABILITIES):
                refusal.hint += f" It could, but {found.reason}: see `pando doctor`."
            raise

    def close(self) -> None:
        self.engine.close()
