"""What a specifier leads to from a given file: the compiler's answer, or a bundler's where it has none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pando.backend.languages.registry import language_of
from pando.backend.languages.typescript.compiler.configs import DEFAULT_OPTIONS
from pando.backend.languages.typescript.compiler.paths import COMPONENTS, is_component, speakable
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.compiler.types_file import NODE_MODULE_KINDS
from pando.backend.languages.typescript.modules.endings import files_meant, implementations_of
from pando.backend.languages.typescript.modules.mentions import Kind
from pando.backend.languages.typescript.modules.path_aliases import Route, package_of, routes_from
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_dotted, reached
from pando.backend.model.refusal import Json

COMMONJS, ES_MODULE = 1, 99
_QUERY = re.compile(r"(?<=.)[?#][^/]*$")

Question = tuple[Entry, Kind, str]


@dataclass(frozen=True, slots=True)
class Target:
    """`path` is the file as it was reached, perhaps through a link. One that is no document has no `entry`.

    Where a declaration file describes another file, the target is the one that runs.
    """

    path: str
    entry: Entry | None
    by_compiler: bool

    @property
    def identity(self) -> int | str:
        return self.entry.document_id if self.entry else self.path


def split_query(specifier: str) -> tuple[str, str]:
    """A specifier without, and then only, a suffix such as `?raw`."""
    query = _QUERY.search(specifier)
    return (specifier[: query.start()], query[0]) if query else (specifier, "")


class Resolver:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.layout = session.layout
        self._routes: dict[tuple[int, str | None], list[Route]] = {}
        self._answers: dict[tuple[int, str, int, str], str | None] = {}
        self._formats: dict[str, int] = {}

    def options(self, entry: Entry) -> Json:
        if checkers := self.session.checkers_of(entry.document_id):
            return checkers[0].project.options
        config = self.layout.nearest_config(entry.folder)
        return config.options if config else DEFAULT_OPTIONS

    def routes(self, entry: Entry) -> list[Route]:
        options, package = self.options(entry), package_of(self.layout, entry.path)
        key = (id(options), package.folder if package else None)
        if key not in self._routes:
            self._routes[key] = routes_from(self.layout, options, package)
        return self._routes[key]

    def format_of(self, entry: Entry) -> int:
        """How Node would load this file, or what is built from it."""
        if named := format_named_by(entry.path):
            return named
        if entry.folder not in self._formats:
            package = package_of(self.layout, entry.path)
            is_module = package and package.description.get("type") == "module"
            self._formats[entry.folder] = ES_MODULE if is_module else COMMONJS
        return self._formats[entry.folder]

    def follows_node(self, entry: Entry) -> bool:
        return self.options(entry).get("module") in NODE_MODULE_KINDS

    def resolve(self, questions: Sequence[Question]) -> list[Target | None]:
        return [
            self._target(found) if found and not self._is_component(entry, specifier) else self._guess(entry, specifier)
            for found, (entry, _, specifier) in zip(self.ask_compiler(questions), questions, strict=True)
        ]

    def ask_compiler(self, questions: Sequence[Question]) -> list[str | None]:
        keys = [
            (self._handle(entry), entry.folder, self._mode(entry, kind), specifier)
            for entry, kind, specifier in questions
        ]
        unknown = [key for key in dict.fromkeys(keys) if key not in self._answers]
        replies = self.session.process.batch(("resolveModuleName", self._request(*key)) for key in unknown)
        for key, reply in zip(unknown, replies, strict=True):
            self._answers[key] = ((reply or {}).get("resolvedModule") or {}).get("resolvedFileName")
        return [self._answers[key] for key in keys]

    def file_meant(self, path: str) -> Target | None:
        return next(filter(None, map(self._file_at, files_meant(path))), None)

    def _handle(self, entry: Entry) -> int:
        return self.session.resolver(self.options(entry))

    def _mode(self, entry: Entry, kind: Kind) -> int:
        if kind == "require":
            return COMMONJS
        if self.follows_node(entry):
            return ES_MODULE if kind == "dynamic" else self.format_of(entry)
        return COMMONJS if self.options(entry).get("module") == COMMONJS else ES_MODULE

    def _request(self, handle: int, folder: str, mode: int, specifier: str) -> Json:
        return {
            "snapshot": self.session.number,
            "resolver": handle,
            "containingDirectory": f"{self.layout.root}/{speakable(folder)}".rstrip("/"),
            "resolutionMode": mode,
            "moduleName": specifier.encode(errors="replace").decode() or "?",
        }

    def _target(self, found: str) -> Target:
        entry = self.session.entry_at(found)
        is_direct = entry and self.layout.path_of(entry) == found
        path = entry.path if entry and is_direct else found.removeprefix(f"{self.layout.root}/")
        running = next(filter(None, map(self._file_at, implementations_of(path))), None)
        return Target(running.path, running.entry, True) if running else Target(path, entry, True)

    def _is_component(self, entry: Entry, specifier: str) -> bool:
        """A resolver knows of no content mapper, and would take `./A.svelte` for `A.svelte.ts`."""
        target = self._guess(entry, specifier) if language_of(specifier) in COMPONENTS else None
        return bool(target and target.entry and is_component(target.entry))

    def _guess(self, entry: Entry, specifier: str) -> Target | None:
        for text in dict.fromkeys((specifier, split_query(specifier)[0])):
            routed = (route.path_for(text) for route in self.routes(entry))
            for path in [reached(entry.folder, text)] if is_dotted(text) else routed:
                if path is not None and (target := self.file_meant(path)):
                    return target
        return None

    def _file_at(self, path: str) -> Target | None:
        program = self.session.program
        by_path = program.manifest.by_path
        entry = by_path.get(path)
        if self.layout.links and (entry is None or entry.kind == "symlink"):
            entry = by_path.get(program.manifest.resolve(path, program.content) or "")
        return Target(path, entry, False) if entry and entry.kind == "file" else None


def format_named_by(path: str) -> int | None:
    return ES_MODULE if path.endswith((".mts", ".mjs")) else COMMONJS if path.endswith((".cts", ".cjs")) else None
