"""TypeScript and JavaScript behind the language interface."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pando.backend.languages.interface import Binding, Capability, Language, Program, Reach, Unparsed
from pando.backend.languages.json_rpc import retried
from pando.backend.languages.typescript.compiler.install import VERSION, compiler_executable
from pando.backend.languages.typescript.compiler.paths import (
    COMPONENTS,
    compiler_name,
    is_code,
    is_json,
    visible_changes,
)
from pando.backend.languages.typescript.compiler.process import CompilerProcess
from pando.backend.languages.typescript.compiler.sessions import Session, Sessions
from pando.backend.languages.typescript.components.mapper.libraries import Libraries, find_libraries
from pando.backend.languages.typescript.components.markup.parts import MARKUP_KINDS
from pando.backend.languages.typescript.components.markup.tree import component_trees, is_javascript
from pando.backend.languages.typescript.semantics.affected import reach_between
from pando.backend.languages.typescript.semantics.bindings import bindings_of
from pando.backend.languages.typescript.semantics.diagnostics import diagnostics_of
from pando.backend.languages.typescript.semantics.facts import facts_of, is_aliased
from pando.backend.languages.typescript.semantics.uncertain import (
    files_naming,
    may_import,
    uncertain_places,
    unexplained_tokens,
)
from pando.backend.languages.typescript.syntax.concrete_tree import concrete_tree
from pando.backend.languages.typescript.syntax.declarations import declaration_at, declarations, is_member, may_merge
from pando.backend.languages.typescript.syntax.grammar import KIND_NAMES
from pando.backend.languages.typescript.syntax.names import (
    IDENTIFIERS,
    STRINGS,
    markup_spellings,
    spelling,
    spellings,
    tokens_spelling,
)
from pando.backend.languages.typescript.syntax.raw_tree import Encoded, RawTree
from pando.backend.model.facts import Declaration, Diagnostic, Facts, Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.syntax import MISSING, Node, Source, SyntaxTable

T = TypeVar("T")
# Reading the trees of more takes longer than starting the compiler to tell which of them matter.
_MOST_READ_BYTES = 10_000_000


class TypeScript(Language):
    """Two compiler processes: one parses and reads configs, so that a long check in the other holds up no read."""

    title = "TypeScript and JavaScript"
    node_kinds = frozenset({*KIND_NAMES, *MARKUP_KINDS, MISSING})

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._executable: Path | None = None
        self._processes: dict[str, CompilerProcess] = {}
        self._closed = False
        self._sessions = Sessions(lambda: self._process("checking"), lambda: self._process("parsing"), self._found)
        self._libraries: Libraries | Refusal | None = None

    def within(self, program: Program, work: Callable[[Session], T]) -> T:
        """Do some work on the program's session, and once more if the compiler is lost meanwhile."""

        def attempt() -> T:
            with self._sessions.use(program) as session:
                return work(session)

        return retried(attempt)

    def within_both(self, before: Program, after: Program, work: Callable[[Session, Session], T]) -> T:
        return self.within(before, lambda old: self.within(after, lambda new: work(old, new)))

    def with_parser(self, work: Callable[[CompilerProcess], T]) -> T:
        """Do some work that needs no program, and once more if the compiler is lost meanwhile."""
        return retried(lambda: work(self._process("parsing")))

    def parse(self, texts: Sequence[Unparsed]) -> list[SyntaxTable]:
        components = iter(component_trees([each for each in texts if each.language in COMPONENTS], self._parse_modules))
        modules = iter(self._parse_modules([each for each in texts if each.language not in COMPONENTS]))
        return [next(components if each.language in COMPONENTS else modules) for each in texts]

    def _parse_modules(self, texts: Sequence[Unparsed]) -> list[SyntaxTable]:
        def attempt(process: CompilerProcess) -> list[RawTree]:
            requests = [
                {
                    "fileName": f"/{compiler_name(each.path, each.language)}",
                    "sourceText": each.text.decode(),
                    "options": {},
                }
                for each in texts
            ]
            replies = process.batch((("createSourceFile", request) for request in requests), Encoded)
            trees = [RawTree(reply.data, each.text) for reply, each in zip(replies, texts, strict=True)]
            process.batch(("releaseSourceFile", {"lease": tree.lease}) for tree in trees)
            return trees

        trees = self.with_parser(attempt) if texts else []
        return [concrete_tree(tree, each.text) for tree, each in zip(trees, texts, strict=True)]

    def declarations(self, source: Source) -> list[Declaration]:
        return declarations(source)

    def declaration_at(self, node: Node) -> Declaration | None:
        return declaration_at(node)

    def name_of(self, node: Node) -> str | None:
        if node.kind in IDENTIFIERS:
            return spelling(node)
        declaration = declaration_at(node) if node.row and node.kind != "BinaryExpression" else None
        return declaration.name if declaration else None

    def names_among(self, tokens: Sequence[Node]) -> set[str]:
        return {name for each in tokens if each.kind in IDENTIFIERS or each.kind in STRINGS for name in spellings(each)}

    def other_spellings(self, name: str) -> Collection[bytes]:
        return markup_spellings(name)

    def may_merge(self, declaration: Declaration) -> bool:
        return may_merge(declaration)

    def may_hide_names(self, source: Source) -> bool:
        exports = source.root.descendants("ExportAssignment", "DefaultKeyword", "ExportSpecifier")
        return b"module.exports" in source.text or any(
            node.kind == "ExportAssignment" or node.role == "modifier" or (node.size > 1 and b"default" in node.code)
            for node in exports
        )

    def able_to_see(self, program: Program, symbol: Symbol, entries: set[Entry]) -> set[Entry]:
        homes = {declaration.node.source.document_id for declaration in symbol.declarations}
        documents = {entry.document_id for entry in entries}

        def in_projects_with_it(session: Session) -> set[Entry]:
            owning = [each for each in session.checkers if not each.project.owns.isdisjoint(documents)]
            holding = [each.project for each in owning if session.holds_any(each, homes)]
            return {entry for entry in entries if any(entry.document_id in project.owns for project in holding)}

        return self.within(program, in_projects_with_it)

    def may_respell(self, source: Source, names: Collection[str]) -> bool:
        # JavaScript also makes aliases by assignment, by `require` and in doc comments.
        return is_javascript(source) or any(map(is_aliased, tokens_spelling(source, names)))

    def facts(self, program: Program, source: Source) -> Facts:
        facts = self.within(program, lambda session: facts_of(session, source))
        return replace(facts, is_provisional=True) if isinstance(self._libraries, Refusal) else facts

    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]:
        own = [entry for entry in entries if is_code(entry) or is_json(entry)]
        return self.within(program, lambda session: diagnostics_of(session, own)) if own else []

    def bindings(self, program: Program, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
        return self.within(program, lambda session: bindings_of(session, names)) if names else {}

    def uncertain_references(self, program: Program, symbol: Symbol) -> list[Place]:
        entries = files_naming(program, symbol)
        is_costly = sum(each.size for each in entries) > _MOST_READ_BYTES or not all(map(program.known_facts, entries))
        if is_costly and not is_member(symbol.declarations[0].node):
            entries = self.within(program, lambda session: may_import(session, symbol, entries))
        tokens = unexplained_tokens(program, symbol, entries)
        return self.within(program, lambda session: list(uncertain_places(session, symbol, tokens))) if tokens else []

    def reach(self, before: Program, after: Program) -> Reach:
        return self.within_both(before, after, reach_between) if visible_changes(before, after) else Reach()

    def compilers(self) -> list[str]:
        return [f"typescript@{VERSION}"]

    def capabilities(self) -> Sequence[type[Capability]]:
        # A first answer needs none of the planners, and should not wait for their import.
        from pando.backend.languages.typescript.capabilities import CAPABILITIES

        return CAPABILITIES

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._processes.values():
                process.close()

    def _found(self) -> Libraries | Refusal:
        """They are sought once, since a fetch that fails takes long."""
        if self._libraries is None:
            try:
                self._libraries = find_libraries()
            except Refusal as refusal:
                self._libraries = refusal
        return self._libraries

    def _process(self, job: str) -> CompilerProcess:
        with self._lock:
            if self._closed:
                raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
            process = self._processes.get(job)
            if process is None or not process.alive:
                if process:
                    process.close()
                self._executable = self._executable or compiler_executable()
                process = self._processes[job] = CompilerProcess(self._executable, with_callbacks=job == "parsing")
            return process


LANGUAGE = TypeScript
