"""The programs that the compiler holds loaded. A new one is made from the nearest by sending what differs."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection, Iterator

from pando.backend.languages.interface import Program
from pando.backend.languages.json_rpc import ServerLost
from pando.backend.languages.typescript.compiler.checker import Checker, Meaning
from pando.backend.languages.typescript.compiler.layout import Layout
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


class Session(CompilerSnapshot):
    """One program as the compiler sees it, with a checker for each of its projects."""

    def __init__(self, process: CompilerProcess, program: Program, layout: Layout, number: int) -> None:
        super().__init__(process, program, layout, number)
        self.checkers: list[Checker] = []
        self.users = 0
        self.judged: set[Entry] = set()
        # The compiler's module resolvers, by the `id` of their options.
        self.resolvers: dict[int, int] = {}

    @property
    def judged_bytes(self) -> int:
        return sum(entry.size for entry in self.judged.copy())

    def updated(self, program: Program, texts: dict[str, str]) -> Session:
        """A new session, in which the compiler reads these files again."""
        changes = {"fileSystem": {"kind": "layer", "files": texts}, "ensurePrograms": True}
        reply = self.process.call("updateSnapshot", {"snapshot": self.number, "changes": changes})
        session = Session(self.process, program, self.layout, reply["snapshot"])
        differences: Json = (reply.get("changes") or {}).get("changedProjects") or {}
        for old in self.checkers:
            checker = Checker(session, old.project, old.name, old.number)
            difference = differences.get(old.name) or {}
            checker.inherit(old, [*difference.get("changedFiles", ()), *difference.get("deletedFiles", ())])
            session.checkers.append(checker)
        session.hear_mapper()
        return session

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
            self.process.batch(("releaseModuleResolver", {"resolver": handle}) for handle in self.resolvers.values())
            self.process.call("release", {"snapshot": self.number})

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
            self._sessions = [*(other for other in self._sessions if other is not session), session]
            session.users += 1
            self._release_oldest(_KEPT_SESSIONS * program.active_forks)
        try:
            yield session
        finally:
            with self._lock:
                session.users -= 1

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
        programs = [project.to_request(project.roots) for project in layout.projects]
        request = {"openProjects": configs} if configs else {"createPrograms": programs}
        reply = process.call("createSnapshot", request | {"fileSystem": layout.file_system(program, process.library)})
        session = Session(process, program, layout, reply["snapshot"])
        numbers = {project["id"]: project["handle"] for project in reply["projects"]}
        for project, name in zip(
            layout.projects, configs or reply["operation"].get("createdPrograms", ()), strict=True
        ):
            session.checkers.append(Checker(session, project, name, numbers[name]))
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
