"""The programs that the compiler holds loaded. A new one is made from the nearest by sending what differs.

In a large repository a project is loaded when it is first asked about, and one that was only indexed is let go again.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection, Iterator, Set
from dataclasses import replace

from pando.backend.languages.interface import Program
from pando.backend.languages.json_rpc import ServerLost
from pando.backend.languages.typescript.compiler.checker import Checker, Meaning
from pando.backend.languages.typescript.compiler.layout import Layout, Project
from pando.backend.languages.typescript.compiler.paths import is_component, visible_changes
from pando.backend.languages.typescript.compiler.process import CompilerProcess
from pando.backend.languages.typescript.compiler.snapshot import CompilerSnapshot
from pando.backend.languages.typescript.components.diagnostics import MAPPED, SYNTAX, UNREAD, is_the_mappers
from pando.backend.languages.typescript.components.mapper.libraries import Libraries
from pando.backend.languages.typescript.syntax.names import may_spell
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node, Source

# For each fork, the head and a candidate made from it. Each holds its checkers' types, and a larger heap slows every
# check. So those before the last two stay only while they have judged little.
_KEPT_SESSIONS = 2
# A checker's types take some fifty times the room of the code that it judged. Past this, they are dropped before
# another program is judged.
_MOST_JUDGED_BYTES = 2_000_000
# A loaded project takes some thirty times the room of its code. Up to this much is loaded without need.
_MOST_SPARE_BYTES = 10_000_000


class Session(CompilerSnapshot):
    """One program as the compiler sees it, with a checker for each of its projects."""

    def __init__(self, process: CompilerProcess, program: Program, layout: Layout, number: int) -> None:
        super().__init__(process, program, layout, number)
        self.checkers = [Checker(self, project) for project in layout.projects]
        self.users = 0
        self.judged: set[Entry] = set()
        # For each project in which no edit was checked, the documents that were indexed since it was loaded.
        self.only_indexed: dict[Project, set[DocumentId]] = {project: set() for project in layout.projects}
        self._resolvers: dict[int, int] = {}

    @property
    def judged_bytes(self) -> int:
        return sum(entry.size for entry in self.judged.copy())

    def updated(self, program: Program, texts: dict[str, str], without: Collection[Project] = ()) -> Session:
        """A new session, in which the compiler reads these files again, and has let these projects go."""
        with self.loading:
            number, loaded = self.number, dict(self.loaded)
        changes: Json = {"fileSystem": {"kind": "layer", "files": texts}, "ensurePrograms": True}
        changes["removePrograms"] = [loaded.pop(project).name for project in without]
        reply = self.process.call("updateSnapshot", {"snapshot": number, "changes": changes})
        session = Session(self.process, program, self.layout, reply["snapshot"])
        session.loaded = {project: replace(each, snapshot=session.number) for project, each in loaded.items()}
        session.only_indexed = self.only_indexed
        differences: Json = (reply.get("changes") or {}).get("changedProjects") or {}
        for old, checker in zip(self.checkers, session.checkers, strict=True):
            if old.project in loaded:
                difference = differences.get(loaded[old.project].name) or {}
                checker.inherit(old, [*difference.get("changedFiles", ()), *difference.get("deletedFiles", ())])
        session.hear_mapper()
        return session

    def spare_projects(self) -> list[Project]:
        """Those that were loaded only for the index, which is done with them. The first few are worth their room."""
        spare, room = [], _MOST_SPARE_BYTES
        for position, project in enumerate(() if self.layout.frameworks.used else self.loaded.copy()):
            room -= self.layout.sizes[project]
            indexed = self.only_indexed.get(project)
            if position and room < 0 and indexed and self.layout.indexed_ahead[project] <= indexed:
                spare.append(project)
        return spare

    def holds_any(self, checker: Checker, documents: Set[DocumentId]) -> bool:
        """Whether one of these is part of a project's program, in whatever way. That does not leave it loaded."""
        project, entries = checker.project, self.program.manifest.entries
        if not project.owns.isdisjoint(documents):
            return True
        held = self.layout.last_held.get(project)
        if held is None or any(entries[entry.document_id].version_id != entry.version_id for entry in held):
            request = project.to_request(project.roots)
            with (
                contextlib.nullcontext(checker) if project in self.loaded else checker.scratch_program(request) as asked
            ):
                held = list(filter(None, map(self.entry_at, asked.call("getSourceFileNames"))))
            self.layout.last_held[project] = held
        return any(entry.document_id in documents for entry in held)

    def resolver(self, options: Json) -> int:
        """The compiler's module resolver for these options, which needs no project loaded."""
        if id(options) not in self._resolvers:
            self._resolvers[id(options)] = self.process.call("createModuleResolver", {"compilerOptions": options})
        return self._resolvers[id(options)]

    def hear_mapper(self) -> None:
        """The compiler takes a component for empty once its mapper has failed, and starts no other. So it must go."""
        frameworks = self.layout.frameworks
        components = list(filter(is_component, self.program.manifest.managed)) if frameworks.used else []
        for checker in self.checkers:
            mapped = (each for each in components if each.document_id not in frameworks.why_unmapped)
            own = [self.layout.path_of(each) for each in mapped if each.document_id in checker.project.owns]
            found = list(filter(is_the_mappers, (own and checker.call("getSyntacticDiagnostics", files=own)) or ()))
            if sum(raw["code"] == MAPPED for raw in found) < len(own):
                self.process.close()
                raise ServerLost("The reader of components", "stopped")
            for raw in found:
                if raw["code"] in (SYNTAX, UNREAD) and (entry := self.entry_at(raw["fileName"])):
                    self.unread[entry.document_id] = raw["text"] if raw["code"] == UNREAD else "It does not parse."

    def release(self) -> None:
        self.checkers.clear()
        with contextlib.suppress(ServerLost):
            self.process.batch(("releaseModuleResolver", {"resolver": handle}) for handle in self._resolvers.values())
            for number in (*self.earlier, self.number):
                self.process.call("release", {"snapshot": number})

    def checkers_of(self, document_id: DocumentId) -> list[Checker]:
        """Every project that judges this document. A source file has at least one."""
        return [checker for checker in self.checkers if document_id in checker.project.owns]

    def checker_of(self, document_id: DocumentId) -> Checker:
        return next(checker for checker in self.checkers if document_id in checker.project.owns)

    def checker_at(self, node: Node) -> Checker:
        return self.checker_of(node.source.document_id)

    def meaning_at(self, node: Node) -> Meaning | None:
        """What a name or a module specifier stands for."""
        return self.checker_at(node).meanings_of_names([node])[0]

    def sources_with(self, test: Callable[[bytes], object]) -> list[Source]:
        """The managed files whose text passes a quick test. The others are not parsed."""
        program = self.program
        return program.sources(
            [each for each in program.manifest if self.follows(each) and test(program.content(each))]
        )

    def sources_spelling(self, name: str) -> list[Source]:
        return self.sources_with(lambda text: may_spell(text, name))

    def sources_of(self, document_ids: Collection[DocumentId]) -> list[Source]:
        """Those of these documents that are managed, in the order of the manifest."""
        manifest = self.program.manifest
        return self.program.sources(
            [each for each in manifest if each.document_id in document_ids and self.follows(each)]
        )


def text_changes(layout: Layout, before: Program, after: Program) -> list[Entry] | None:
    """The files that the compiler must read again, or None if `after` needs a layout of its own."""
    if after.surroundings != layout.surroundings:
        return None
    changed = []
    for old, new in visible_changes(before, after):
        is_same_file = old and new and (old.path, old.kind, old.language) == (new.path, new.kind, new.language)
        if not (new and is_same_file) or layout.is_shaped_by(new):
            return None
        changed.append(new)
    return changed


def _renewed(session: Session) -> Session:
    """The same program with new checkers. The compiler makes those only for a change, so one is made and undone."""
    program, layout = session.program, session.layout
    owned = ([program.manifest.entries[each] for each in project.owns] for project in layout.projects)
    texts = layout.texts_of(program, [min(entries, key=lambda entry: entry.size) for entries in owned])
    between = session.updated(program, {path: f"{text}\n" for path, text in texts.items()})
    try:
        return between.updated(program, texts)
    finally:
        between.release()


class Sessions:
    def __init__(
        self,
        checking: Callable[[], CompilerProcess],
        parsing: Callable[[], CompilerProcess],
        libraries: Callable[[], Libraries | Refusal],
    ) -> None:
        self._libraries = libraries
        self._checking = checking
        self._parsing = parsing
        self._sessions: list[Session] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def use(self, program: Program) -> Iterator[Session]:
        """The program's session, which stays loaded for the length of the block."""
        with self._lock:
            process = self._checking()
            self._sessions = [session for session in self._sessions if session.process is process]
            session = self._find(program) or self._derive(program) or self._load(process, program)
            if spare := session.spare_projects():
                session = self._without(session, spare)
            self._sessions = [*(other for other in self._sessions if other is not session), session]
            session.users += 1
            self._release_oldest(_KEPT_SESSIONS * program.active_forks)
        try:
            yield session
        finally:
            with self._lock:
                session.users -= 1
                if not session.users and session not in self._sessions:
                    session.release()

    def _without(self, session: Session, spare: list[Project]) -> Session:
        """It takes the place of the session, which goes with its last user."""
        lighter = session.updated(session.program, {}, spare)
        lighter.judged = {
            entry for entry in session.judged.copy() if not any(entry.document_id in each.owns for each in spare)
        }
        for project in spare:
            lighter.only_indexed[project] = set()
        self._sessions = [other for other in self._sessions if other is not session]
        if not session.users:
            session.release()
        return lighter

    def _find(self, program: Program) -> Session | None:
        for session in reversed(self._sessions):
            if session.program.identity is program.identity and session.layout.surroundings == program.surroundings:
                return session
        return None

    def _derive(self, program: Program) -> Session | None:
        differences = [(text_changes(each.layout, each.program, program), each) for each in reversed(self._sessions)]
        usable = [(changed, base) for changed, base in differences if changed is not None]
        if not usable:
            return None
        changed, base = min(usable, key=lambda pair: len(pair[0]))
        if base.judged_bytes > _MOST_JUDGED_BYTES:
            self._sessions.append(base := _renewed(base))
        return base.updated(program, base.layout.texts_of(program, changed))

    def _load(self, process: CompilerProcess, program: Program) -> Session:
        layout = Layout(self._parsing(), program, self._libraries)
        configs = list(layout.mapping_configs())
        is_small = len(layout.projects) == 1 or sum(layout.sizes.values()) <= _MOST_SPARE_BYTES
        # The mapper of components is heard for all projects at once.
        projects = layout.projects if is_small or configs else []
        programs = [project.to_request(project.roots) for project in projects]
        request = {"openProjects": configs} if configs else {"createPrograms": programs}
        reply = process.call("createSnapshot", request | {"fileSystem": layout.file_system(program, process.library)})
        session = Session(process, program, layout, reply["snapshot"])
        session.note_loaded(projects, reply, configs)
        session.hear_mapper()
        return session

    def _release_oldest(self, most: int) -> None:
        room = _MOST_JUDGED_BYTES
        for age, session in enumerate(self._sessions[::-1][_KEPT_SESSIONS:], _KEPT_SESSIONS):
            if age < most and session.judged_bytes <= room:
                room -= session.judged_bytes
            elif not session.users:
                self._sessions.remove(session)
                session.release()
