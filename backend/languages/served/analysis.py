"""What a server has said of one program. Each question is asked once, and serves later programs while it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Location, Problem
from pando.backend.languages.lsp.positions import Positions
from pando.backend.languages.served.batch import Compiled, compile_in
from pando.backend.languages.served.files import Files
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.meanings import Meanings
from pando.backend.languages.served.names import Answer, Mention, Target
from pando.backend.languages.served.server import Session
from pando.backend.model.facts import Declaration
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Source

if TYPE_CHECKING:
    from pando.backend.languages.served.engine import Engine

T = TypeVar("T")
# So many files are opened before the first is asked about, so that the server reads them side by side.
_OPENED_AHEAD = 6


@dataclass
class _Reading:
    """Of one file. `targets` are by offset."""

    targets: dict[int, list[Target]] = field(default_factory=dict)
    problems: list[Problem] | None = None
    inactive: list[tuple[int, int]] = field(default_factory=list)


class Analysis:
    """It is used under the server's lock."""

    def __init__(self, engine: Engine, files: Files, earlier: Analysis | None) -> None:
        self.engine = engine
        self.description = engine.description
        self.files = files
        self.program: Program = files.program
        self.meanings = Meanings(self)
        self._linked: dict[tuple[Declaration, bool], LinkedNames] = {}
        self._positions: dict[str, Positions] = {}
        self._readings: dict[str, _Reading] = {}
        if earlier:
            outdated = files.outdated_by_others(earlier.files) | files.changed_since(earlier.files)
            self._readings = {path: each for path, each in earlier._readings.items() if path not in outdated}

    def ask(self, question: Callable[[Session], T]) -> T:
        return self.engine.server.ask(self, question)

    def source(self, path: str) -> Source:
        return self.program.source(self.files.sources[path])

    @cached_property
    def left_out(self) -> Mapping[str, str]:
        return self.description.left_out(self)

    @cached_property
    def compiled(self) -> Compiled:
        return self.ask(lambda session: compile_in(session.mirror, self.description.compilers, self.program))

    def targets(self, mention: Mention) -> list[Target]:
        """There are none where the server cannot account for the name."""
        known = self._reading(mention.source.path).targets
        if mention.start not in known:
            self.prefetch([mention])
        return known[mention.start]

    def prefetch(self, mentions: Iterable[Mention]) -> None:
        """Ask about many at once."""
        wanted: dict[str, list[Mention]] = {}
        for mention in mentions:
            known = self._reading(path := mention.source.path).targets
            if path in self.left_out:
                known[mention.start] = []
            elif mention.start not in known:
                wanted.setdefault(path, []).append(mention)

        def locate(session: Session, path: str, place: Path) -> None:
            answers = self.description.locate(session.client, place, wanted[path])
            for mention, some in zip(wanted[path], answers, strict=True):
                self._reading(path).targets[mention.start] = [self._target(session, each) for each in some]

        self._about_each(wanted, locate)

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Have a server that reads each file alone begin with these, without waiting for it."""
        if self.description.reopens:
            entries = [self.files.sources[path] for path in islice(paths, _OPENED_AHEAD)]
            self.ask(lambda session: [session.open(entry) for entry in entries])

    def linked_names(self, declaration: Declaration, *, with_ties: bool = True) -> LinkedNames:
        if (declaration, with_ties) not in self._linked:
            self._linked[declaration, with_ties] = LinkedNames(self, declaration, with_ties=with_ties)
        return self._linked[declaration, with_ties]

    def ties(self, methods: Sequence[Declaration]) -> list[tuple[Declaration, Target]]:
        """A server may know only of the files that it has had open, so all are opened before any is asked about."""
        paths = list(dict.fromkeys(each.node.source.path for each in methods))
        found: list[tuple[Declaration, Target]] = []

        def question(session: Session) -> None:
            for path in paths if self.description.reopens else ():
                session.client.problems([session.open(self.files.sources[path])])
            for method in methods:
                place = session.open(self.files.sources[method.node.source.path])
                tied = self.description.ties(session.client, place, method)
                found.extend((method, self._target(session, Answer((each,)))) for each in tied)

        if methods:
            self.ask(question)
        return found

    def types_at(self, path: str, offsets: Sequence[int]) -> list[Declaration]:
        """The project's types that the values at these places have, or have as arguments."""

        def question(session: Session) -> list[Target]:
            found = session.client.locations(
                "typeDefinition", session.open(self.files.sources[path]), offsets, lenient=True
            )
            return [self._target(session, Answer((each,))) for some in found for each in some]

        tokens = (self.source(home).token_at(offset) for each in self.ask(question) for home, offset in each.homes)
        return list(dict.fromkeys(filter(None, map(self.engine.declared_by, tokens))))

    def hover(self, source: Source, offset: int) -> str:
        """What an editor would show for the name at this place."""
        entry = self.files.sources[source.path]
        return self.ask(lambda session: session.client.hovers(session.open(entry), [offset])[0])

    def problems(self, entries: Sequence[Entry]) -> list[list[Problem]]:
        """The errors of files that are not left out."""
        if self.description.compilers:
            return [self.compiled.problems.get(entry.path, []) for entry in entries]
        return [each.problems or [] for each in self._read(entries)]

    def inactive(self, entry: Entry) -> list[tuple[int, int]]:
        return self._read([entry])[0].inactive

    def why_unjudged(self, entry: Entry) -> str | None:
        if reason := self.left_out.get(entry.path):
            return reason
        if self.description.compilers and (reason := self.compiled.why_unjudged(entry.path)):
            return reason
        return self.description.blind_spot(entry, self.problems([entry])[0])

    def _read(self, entries: Sequence[Entry]) -> list[_Reading]:
        def read(session: Session, path: str, place: Path) -> None:
            reading = self._reading(path)
            problems = [] if self.description.compilers else session.client.problems([place])[0]
            reading.inactive = self.description.inactive(session.client, place)
            reading.problems = [each for each in problems if each.severity == "error"]

        self._about_each([entry.path for entry in entries if self._reading(entry.path).problems is None], read)
        return [self._reading(entry.path) for entry in entries]

    def _about_each(self, paths: Iterable[str], question: Callable[[Session, str, Path], None]) -> None:
        pending = iter(paths)
        while batch := list(islice(pending, _OPENED_AHEAD)):

            def about_batch(session: Session, batch: list[str] = batch) -> None:
                places = [session.open(self.files.sources[path]) for path in batch]
                for path, place in zip(batch, places, strict=True):
                    question(session, path, place)

            self.ask(about_batch)

    def _reading(self, path: str) -> _Reading:
        if path not in self._readings:
            self._readings[path] = _Reading()
        return self._readings[path]

    def _target(self, session: Session, answer: Answer) -> Target:
        root, homes, outside = f"{session.mirror.root}/", [], ""
        for location in answer.locations:
            path = location.path.removeprefix(root)
            if path in self.files.sources:
                homes.append((path, self._offset(session, path, location)))
            elif path in self.program.manifest.by_path:
                # Its lines move with edits that no tree follows.
                outside = outside or f"{path}#"
            else:
                outside = outside or f"{path}#{location.line + 1}"
        key, family = answer.key.replace(root, ""), answer.family.replace(root, "")
        inside = tuple(dict.fromkeys(homes))
        return Target(inside, outside, key, answer.is_linked, family, answer.is_member, answer.is_defined)

    def _offset(self, session: Session, path: str, location: Location) -> int:
        if path not in self._positions:
            self._positions[path] = Positions(self.program.content(self.files.sources[path]), session.client.encoding)
        return location.offset_in(self._positions[path])
