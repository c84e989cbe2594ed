"""One server with its analyses. C and C++ are two languages with one engine."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from pando.backend.languages.code_files import Family
from pando.backend.languages.interface import Program
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.description import ServerDescription
from pando.backend.languages.served.files import Files, Words
from pando.backend.languages.served.installed import Installed
from pando.backend.languages.served.machine import Machine
from pando.backend.languages.served.names import Mention, offsets_of
from pando.backend.languages.served.server import Server
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.cache import Cache
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

# An edit's base and its candidate on each of a few forks, and what the person is looking at.
_PROGRAMS = 8
_WORDS = 2_000_000


class Engine:
    """`grammars` are by language, and know structure only."""

    def __init__(self, name: Family, description: ServerDescription, grammars: Mapping[str, DescribedLanguage]) -> None:
        self.name = name
        self.description = description
        self.languages = frozenset(grammars)
        self._grammars = grammars
        self._server: Server | None = None
        self._files: Cache[object, Files] = Cache(_PROGRAMS)
        self._analyses: Cache[object, Analysis] = Cache(_PROGRAMS)
        self._words: Words = Cache(_WORDS)
        self._latest: Analysis | None = None
        self._lock = threading.Lock()

    def serve(self, machine: Machine, installed: Installed) -> None:
        with self._lock:
            self._server = self._server or Server(self.name, self.description, machine, installed)

    @cached_property
    def server(self) -> Server:
        assert self._server
        return self._server

    def close(self) -> None:
        if self._server:
            self._server.close()

    def files(self, program: Program) -> Files:
        """They need no server."""
        known = self._files.get(program.identity)
        return known or self._files.put(program.identity, Files(program, self.description, self.languages, self._words))

    @contextlib.contextmanager
    def analysing(self, program: Program) -> Iterator[Analysis]:
        """One thread at a time may use an analysis, or several."""
        with self.server.lock:
            analysis = self._analyses.get(program.identity) or Analysis(self, self.files(program), self._latest)
            self._latest = self._analyses.put(program.identity, analysis)
            yield analysis

    def grammar(self, source: Source) -> DescribedLanguage:
        return self._grammars[source.language]

    def declarations(self, source: Source) -> list[Declaration]:
        return source.derived(self._declarations)

    def declaration_at(self, node: Node) -> Declaration | None:
        return self.description.declaration_at(self.grammar(node.source), node)

    def public_declarations(self, source: Source) -> list[Declaration]:
        """All but locals."""
        return source.derived(self._public_declarations)

    def declared_in(self, source: Source) -> Mapping[str, list[Declaration]]:
        """By name."""
        return source.derived(self._by_name)

    def declared_by(self, token: Node) -> Declaration | None:
        """The declaration whose name begins with this token."""
        return token.source.derived(self._by_start).get(token.start)

    def scope_of(self, declaration: Declaration) -> Node | None:
        return self.description.scope_of(self.grammar(declaration.node.source), declaration)

    def all_mentions(self, source: Source) -> list[Mention]:
        description, kinds = self.description, self.grammar(source).description.names
        names = {*source.nodes(source.table.of_kind(*kinds)), *(each.name_node for each in self.declarations(source))}
        found = [Mention.of(each) for each in names if each and each.end > each.start and description.is_name(each)]
        for token in source.nodes(source.table.of_kind(*description.holders_of_names)):
            found += description.names_in(token)
        return sorted(found, key=lambda mention: mention.start)

    def mentions(self, source: Source, name: str, within: Node | None = None) -> list[Mention]:
        """Wherever code spells it: not in a comment, nor in a string's plain text."""
        found, strings = [], self.grammar(source).description.strings
        span = (within.start, within.end) if within else (0, None)
        for token in dict.fromkeys(map(source.token_at, offsets_of(name, source.text, *span))):
            if token.kind in self.description.holders_of_names:
                found += [each for each in self.description.names_in(token) if each.name == name]
            elif token.row and token.text == name and token.owner.kind not in strings:
                found += [Mention.of(token)] if self.description.is_name(token) else []
        return found

    def _declarations(self, source: Source) -> list[Declaration]:
        return self.description.declarations(self.grammar(source), source)

    def _public_declarations(self, source: Source) -> list[Declaration]:
        return [each for each in self.declarations(source) if each.kind != "parameter" and not self.scope_of(each)]

    def _by_name(self, source: Source) -> Mapping[str, list[Declaration]]:
        found = defaultdict(list)
        for declaration in self.declarations(source):
            found[declaration.name].append(declaration)
        return dict(found)

    def _by_start(self, source: Source) -> dict[int, Declaration]:
        return {each.name_node.start: each for each in self.declarations(source) if each.name_node}
