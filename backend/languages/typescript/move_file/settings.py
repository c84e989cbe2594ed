"""Following a move in the paths of tsconfig and package.json files."""

import json
import posixpath
import re
from collections.abc import Iterator

from pando.backend.languages.capabilities.move_file import Repairs
from pando.backend.languages.typescript.compiler.paths import is_json
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.modules.endings import ending_of, files_meant, spelled, stem
from pando.backend.languages.typescript.modules.path_aliases import package_of, strings_in
from pando.backend.model.jsonc import JsonString, json_strings
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import Relocation, is_dotted, is_within, reached, way, written_like
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.risks import Risk

_CONFIG_NAME = re.compile(r"[tj]sconfig.*\.json")
_FILE_LISTS = (("files",), ("include",), ("exclude",), ("references", "path"))
_PATH_OPTIONS = (
    "baseUrl",
    "rootDir",
    "rootDirs",
    "outDir",
    "outFile",
    "declarationDir",
    "typeRoots",
    "tsBuildInfoFile",
)
_ENTRY_POINTS = ("main", "module", "types", "typings", "source", "browser", "bin", "exports", "imports")
_PACKAGE_LISTS = ("files", "workspaces", "sideEffects")
_LOCAL_DEPENDENCY = re.compile(r"(file:|link:|portal:)(.+)")
_FIXED_PART = re.compile(r"((?:[^*?/]*(?:/|$))*)(.*)", re.DOTALL)


def repair_settings(session: Session, move: Relocation) -> Repairs:
    settings = _Settings(session, move)
    configs = {path for config in session.layout.configs for path in config.reads}
    for entry in filter(is_json, session.program.manifest):
        if entry.name == "package.json":
            settings.repair(entry, settings.in_package(entry))
        elif entry.path in configs or _CONFIG_NAME.fullmatch(entry.name):
            settings.repair(entry, settings.in_config(entry))
    for link, target in session.layout.surroundings.links.items():
        if move.takes(target):
            message = f"The installed link {link} leads to {target}: install dependencies again after the move"
            settings.repairs.warnings.append(Risk("path-mention", Place(move.old, 1, message)))
    return settings.repairs


class _Settings:
    def __init__(self, session: Session, move: Relocation) -> None:
        self._layout = session.layout
        self._program = session.program
        self._move = move
        self.repairs = Repairs()

    def repair(self, entry: Entry, values: Iterator[tuple[JsonString, str]]) -> None:
        changed = [(string, value) for string, value in values if value != string.value]
        content = bytearray(self._program.content(entry))
        for string, value in reversed(changed):
            content[string.start : string.end] = json.dumps(value, ensure_ascii=False).encode(errors="surrogateescape")
        if changed:
            self.repairs.contents[entry.document_id] = bytes(content)
            self.repairs.count += len(changed)

    def in_config(self, entry: Entry) -> Iterator[tuple[JsonString, str]]:
        folders = self._folders(entry)
        base = self._base_url(entry, set())
        for string in json_strings(self._program.content(entry)):
            keys, value = string.keys, string.value
            option = keys[1] if keys[:1] == ("compilerOptions",) and len(keys) > 1 else None
            if option == "paths":
                yield string, self._followed(value, *(folders if base is None else (base, self._move.of(base))))
            elif keys == ("extends",) or option == "types":
                yield string, self._followed(value, *folders) if is_dotted(value) else value
            elif keys == ("references", "path"):
                yield string, self._reference(value, *folders)
            elif keys in _FILE_LISTS or option in _PATH_OPTIONS:
                yield string, self._followed(value, *folders)

    def in_package(self, entry: Entry) -> Iterator[tuple[JsonString, str]]:
        folders = self._folders(entry)
        for string in json_strings(self._program.content(entry)):
            field, value = (*string.keys, "")[0], string.value
            if field in _ENTRY_POINTS and (field != "imports" or is_dotted(value)):
                followed = self._followed(value, *folders)
                followed = followed if followed != value else self._built(entry, string)
                if followed.startswith("../") and not value.startswith("../"):
                    place = self._place(entry, string, f"`{value}` would lie outside its package")
                    self.repairs.obstacles.append(EditWarning("entry-point", place))
                else:
                    yield string, followed
            elif field in _PACKAGE_LISTS and not value.startswith("!"):
                yield string, self._followed(value, *folders)
            elif field.endswith("ependencies") and (local := _LOCAL_DEPENDENCY.fullmatch(value)):
                yield string, local[1] + self._followed(local[2], *folders)
            elif field == "scripts" and self._runs_output(entry, value):
                place = self._place(entry, string, f"This may run what is built from {self._move.old}")
                self.repairs.warnings.append(Risk("path-mention", place))

    def _folders(self, entry: Entry) -> tuple[str, str]:
        return entry.folder, posixpath.dirname(self._move.of(entry.path))

    def _followed(self, value: str, old_folder: str, new_folder: str) -> str:
        """A path or pattern that means from the new folder what it meant from the old."""
        parts = _FIXED_PART.fullmatch(value)
        if parts is None or value.startswith(("/", "${")):
            return value
        fixed, pattern = parts.groups()
        path = reached(old_folder, fixed)
        goal = self._move.of(path)
        by_path = self._program.manifest.by_path
        if (
            not pattern
            and next((each for each in files_meant(path) if each in by_path), path) == self._move.old != path
        ):
            goal = spelled(self._move.new, ending_of(fixed, self._move.old))
        if reached(new_folder, fixed) == goal:
            return value
        return written_like(fixed or "x/", way(new_folder, goal)) + pattern

    def _reference(self, value: str, old_folder: str, new_folder: str) -> str:
        """A reference may name a folder for the tsconfig.json in it."""
        if reached(old_folder, f"{value}/tsconfig.json") == self._move.old:
            value = posixpath.join(value, "tsconfig.json")
        return self._followed(value, old_folder, new_folder)

    def _base_url(self, entry: Entry, seen: set[str]) -> str | None:
        seen.add(entry.path)
        strings = list(json_strings(self._program.content(entry)))
        for string in strings:
            if string.keys == ("compilerOptions", "baseUrl"):
                return reached(entry.folder, string.value)
        by_path = self._program.manifest.by_path
        for path in [reached(entry.folder, each.value) for each in reversed(strings) if each.keys == ("extends",)]:
            parent = by_path.get(path) or by_path.get(f"{path}.json")
            if (
                parent
                and is_json(parent)
                and parent.path not in seen
                and (base := self._base_url(parent, seen)) is not None
            ):
                return base
        return None

    def _built(self, entry: Entry, string: JsonString) -> str:
        """An entry point in built output follows its source where a tsconfig says how it is built."""
        value, move = string.value, self._move
        built = reached(entry.folder, value)
        source = self._source_of(entry, built)
        if source is None or move.takes(entry.path) or move.of(source) == source:
            return value
        shared = len(posixpath.commonprefix([stem(each).split("/")[::-1] for each in (built, source)]))
        output, root = ("/".join(each.split("/")[:-shared]) for each in (built, source))
        moved = move.of(source)
        if move.takes(root):
            return value
        folders = (config.options.get(name) for config in self._layout.configs for name in ("outDir", "declarationDir"))
        if f"{self._layout.root}/{output}" not in folders or not is_within(moved, root):
            message = f"`{value}` is built from {source}, and was left as it is"
            self.repairs.warnings.append(Risk("path-mention", self._place(entry, string, message)))
            return value
        kind = re.sub(r".*\.([cm]?)js$", r"\1", spelled(moved, "emitted"))
        suffix = re.sub(r"[cm]?(?=[jt]s$)", kind, built[len(stem(built)) :], count=1)
        return written_like(value, way(entry.folder, posixpath.join(output, way(root, stem(moved))) + suffix))

    def _source_of(self, entry: Entry, built: str) -> str | None:
        """The source that the package's description traces a built file or pattern to."""
        package = package_of(self._layout, entry.path)
        if package is None or built in self._program.manifest.by_path:
            return None
        traced = [reached(entry.folder, each) for f in _ENTRY_POINTS for each in strings_in(package.description.get(f))]
        # Nothing traces `bin`, so the moved file is a candidate as well.
        candidates = [each for each in (*traced, self._move.old) if each != built and is_within(each, entry.folder)]
        names = stem(built).split("/")[::-1]
        shared = {
            each: len(posixpath.commonprefix([names, stem(each).split("/")[::-1]]))
            for each in candidates
            if stem(each) != each and ("*" in each or each in self._program.manifest.by_path)
        }
        best = max(shared, key=lambda each: (shared[each], -each.count("/")), default=None)
        return best if best and shared[best] else None

    def _runs_output(self, entry: Entry, script: str) -> bool:
        output = posixpath.basename(spelled(self._move.old, "emitted"))
        is_built = not self._move.old.endswith(output) and is_within(self._move.old, entry.folder)
        return is_built and f"/{output}" in script

    def _place(self, entry: Entry, string: JsonString, message: str) -> Place:
        line = self._program.content(entry).count(b"\n", 0, string.start) + 1
        return Place(entry.path, line, message)
