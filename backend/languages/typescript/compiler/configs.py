"""Reading a project's tsconfig files, and putting their options in the pinned compiler's terms."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from posixpath import join

import msgspec

from pando.backend.languages.checkers.node_projects import installed_package
from pando.backend.languages.interface import Program
from pando.backend.languages.packages.npm_packages import read_json
from pando.backend.languages.registry import language_of
from pando.backend.languages.typescript.compiler.paths import COMPONENTS, compiler_name, speakable
from pando.backend.languages.typescript.compiler.process import CompilerProcess
from pando.backend.model.content import decode_text
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.refusal import Json

_ES5, _ES2015, _ESNEXT = 1, 2, 99
_COMMONJS, _AMD, _UMD, _SYSTEM, _PRESERVE = 1, 2, 3, 4, 200
_CLASSIC, _NODE10, _BUNDLER = 1, 2, 100
NOT_FOUND, _UNKNOWN_OPTION, _MISSPELT_OPTION = 6053, 5023, 5025

_NO_INPUTS, _UNSUPPORTED_SUFFIX = 18003, 6054
_LISTED_COMPONENT = re.compile(r'\.(?:vue|svelte)(?=")')
# The parser lists no component, so it is also shown each as a module with the rarest suffix.
_AS_MODULE = ".cts"
_WORDS = {
    "target": {**{number: f"es{2013 + number}" for number in range(2, 20)}, _ESNEXT: "esnext"},
    "module": {_COMMONJS: "commonjs", 5: "es2015", 6: "es2020", 7: "es2022", _ESNEXT: "esnext", _PRESERVE: "preserve"}
    | {100: "node16", 101: "node18", 102: "node20", 199: "nodenext"},
    "moduleResolution": {3: "node16", 99: "nodenext", _BUNDLER: "bundler"},
    "jsx": {1: "preserve", 2: "react", 3: "react-native", 4: "react-jsx", 5: "react-jsxdev"},
    "moduleDetection": {1: "auto", 2: "legacy", 3: "force"},
    "newLine": {1: "crlf", 2: "lf"},
}

_VARIANT = re.compile(r"tsconfig[.-].+\.json")
# Older compilers knew these, so they are no mistake of the project's.
_RETIRED = re.compile(
    "option '(charset|importsNotUsedAsValues|keyofStringsOnly|noImplicitUseStrict|noStrictGenericChecks|out"
    "|preserveValueImports|suppressExcessPropertyErrors|suppressImplicitAnyIndexErrors)'"
)

DEFAULT_OPTIONS: Json = {
    "target": _ESNEXT,
    "module": _PRESERVE,
    "moduleResolution": _BUNDLER,
    "jsx": 1,
    "allowJs": True,
    "allowImportingTsExtensions": True,
    "resolveJsonModule": True,
    "types": ["*"],
}
# Pando emits nothing, and must see every declaration and every error.
_DROPPED = (
    *("baseUrl", "outFile", "downlevelIteration", "composite", "incremental", "tsBuildInfoFile", "stripInternal"),
    *("noCheck", "noEmitOnError", "emitDeclarationOnly", "declarationMap", "traceResolution", "preserveSymlinks"),
)


@dataclass(frozen=True)
class Config:
    """`files` are absolute compiler paths. `reads` are the entries that were read for it, its own included."""

    entry: Entry
    options: Json
    files: list[str]
    references: list[str]
    errors: list[Json]
    reads: frozenset[str]
    vue_options: Json


def problem(code: int, text: str, position: int = 0) -> Json:
    """An error in the form in which the compiler reports its own."""
    return {"code": code, "category": 1, "text": text, "pos": position, "end": position}


def is_main_config(entry: Entry) -> bool:
    return entry.name in ("tsconfig.json", "jsconfig.json")


def is_variant_config(entry: Entry) -> bool:
    """Such as tsconfig.test.json, which only a script or a tool's settings may name."""
    return _VARIANT.fullmatch(entry.name) is not None


def read_configs(process: CompilerProcess, program: Program, entries: Iterable[Entry]) -> list[Config]:
    """These configs, and those that they refer to."""
    files = _ConfigFiles(program)
    by_path = program.manifest.by_path
    pending = [entry.path for entry in entries]
    configs: dict[str, Config] = {}
    while pending:
        path = pending.pop(0)
        if path in configs or path not in by_path or by_path[path].kind == "directory":
            continue
        files.read, files.vue_texts = set(), {}
        request = {"file": f"{files.base}/{speakable(path)}"}
        parsed = process.call("parseConfigFile", request, files=files.answer)
        # The parser reports the syntax errors of what a config extends, but not its own.
        syntax_error = process.call("readConfigFile", request, files=files.answer).get("error")
        errors = [*(parsed["errors"] or ()), *([syntax_error] if syntax_error else ())]
        parsed["errors"] = [error for error in errors if not _names_retired_option(error)]
        is_old = len(parsed["errors"]) < len(errors) or _written_for_old_compiler(program, by_path[path].folder)
        if files.has_components:
            parsed = _with_components(process, files, request, parsed)
        # Configs are read as if in the checkout, so that `extends` can leave the project.
        parsed = files.relocate(parsed)
        references = [
            name if name.endswith(".json") else join(name, "tsconfig.json")
            for reference in parsed.get("projectReferences") or []
            for name in [f"{reference['path']}/".removeprefix(f"{files.root}/").rstrip("/")]
        ]
        options = _translate(parsed["options"], is_old)
        reads = frozenset(files.read)
        listed = [name.removeprefix(f"{files.root}/") for name in parsed["fileNames"] or ()]
        parsed["errors"] += [
            problem(NOT_FOUND, f"File '{name}' not found.")
            for name in (*references, *listed)
            if not name.startswith("/") and not files.answer("fileExists", f"{files.base}/{name}")["value"]
        ]
        about = (parsed["fileNames"] or [], references, parsed["errors"], reads, _vue_options(process, files))
        configs[path] = Config(by_path[path], options, *about)
        pending += references
    return list(configs.values())


def as_written(options: Json) -> Json:
    """Parsed options as a config would have them, wherever it lies."""
    written = {name: _WORDS[name].get(value) if name in _WORDS else value for name, value in options.items()}
    base = str(written.pop("pathsBasePath", "/"))
    written.pop("configFilePath", None)
    if paths := options.get("paths"):
        written["paths"] = {key: [join(base, each) for each in targets or ()] for key, targets in paths.items()}
    if libraries := options.get("lib"):
        written["lib"] = [name.removeprefix("lib.").removesuffix(".d.ts") for name in libraries]
    return written


def _with_components(process: CompilerProcess, files: "_ConfigFiles", request: Json, parsed: Json) -> Json:
    """Also the components that a config lists, as their frameworks' checkers read it."""
    again = process.call("parseConfigFile", request, files=files.answer_with_components)
    names = (name.removesuffix(_AS_MODULE) for name in again["fileNames"] or ())
    components = [name for name in names if language_of(name) in COMPONENTS]
    cured = {_NO_INPUTS, _UNSUPPORTED_SUFFIX} - {error["code"] for error in again["errors"] or ()}
    return parsed | {
        "fileNames": list(dict.fromkeys([*(parsed["fileNames"] or ()), *components])),
        "errors": [error for error in parsed["errors"] if error["code"] not in cured],
    }


def _vue_options(process: CompilerProcess, files: "_ConfigFiles") -> Json:
    """A config is read before those that it extends, and overrides them."""
    options: Json = {}
    for path, text in reversed(files.vue_texts.items()):
        config = process.call("parseConfigFileTextToJson", {"fileName": path, "jsonText": text}).get("config")
        if isinstance(config, dict) and isinstance(own := config.get("vueCompilerOptions"), dict):
            options |= own
    return options


def _names_retired_option(error: Json) -> bool:
    return error["code"] in (_UNKNOWN_OPTION, _MISSPELT_OPTION) and _RETIRED.search(error["text"]) is not None


def _translate(given: Json, old: bool) -> Json:
    options = {name: value for name, value in given.items() if name not in _DROPPED}
    if base := given.get("baseUrl"):
        paths = {
            key: [os.path.normpath(os.path.join(base, target)) for target in targets]
            for key, targets in (given.get("paths") or {}).items()
        }
        options["paths"] = {**paths, "*": [*paths.get("*", []), f"{base}/*"]}
        old = True
    if given.get("target") == _ES5:
        options["target"], old = _ES2015, True
    if given.get("module") in (_AMD, _UMD, _SYSTEM):
        options["module"], old = _COMMONJS, True
    if given.get("moduleResolution") in (_CLASSIC, _NODE10):
        # The old resolver knew nothing of `exports`, so programs written for it import past them.
        options |= {"moduleResolution": _BUNDLER, "resolvePackageJsonExports": False}
        old = True
    for name in ("esModuleInterop", "allowSyntheticDefaultImports", "alwaysStrict"):
        if options.get(name) is False:
            del options[name]
    if old:
        options = {"strict": False, "noUncheckedSideEffectImports": False, **options}
    return {"types": ["*"], **options}


def _written_for_old_compiler(program: Program, folder: str) -> bool:
    """Whether the project's TypeScript is from before `strict` was the default.

    What is installed comes first, since a request such as `catalog:`, `latest` or `>=4.7` names no version.
    """
    folders = [folder, *reversed(folders_of(folder)), ""]
    installed = installed_package(program, folder, "typescript")
    versions = [installed.version if installed else "", *_wanted_versions(program, folders)]
    majors = (re.search(r"\d{1,4}", version) for version in versions)
    return next((int(major[0]) < 6 for major in majors if major), False)


def _wanted_versions(program: Program, folders: list[str]) -> Iterator[str]:
    for folder in folders:
        package = read_json(program, join(folder, "package.json"))
        for group in ("devDependencies", "dependencies", "peerDependencies"):
            wanted = package.get(group)
            if isinstance(wanted, dict):
                yield str(wanted.get("typescript", ""))


class _ConfigFiles:
    """Answers the config parser's questions from the snapshot and its surroundings."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._surroundings = program.surroundings
        self.base = speakable(str(self._surroundings.checkout))
        self.root = speakable(str(self._surroundings.root))
        self.read: set[str] = set()
        self.vue_texts: dict[str, str] = {}
        self.has_components = not program.manifest.languages.isdisjoint(COMPONENTS)
        self._entries = {compiler_name(entry.path, entry.language): entry for entry in program.manifest}
        self._mounts = set(self._surroundings.mounts)
        self._children: defaultdict[str, list[str]] = defaultdict(list)
        for path in (*self._entries, *self._mounts):
            folder, _, name = path.rpartition("/")
            self._children[folder].append(name)

    def relocate(self, parsed: Json) -> Json:
        base, root = (msgspec.json.encode(path)[:-1] for path in (self.base, self.root))
        text = re.sub(re.escape(base) + rb'(?=[/"])', lambda _: root, msgspec.json.encode(parsed))
        return msgspec.json.decode(text, type=dict)

    def answer(self, method: str, asked: str) -> Json:
        if not f"{asked}/".startswith(f"{self.base}/"):
            return {"kind": "useOS"}
        path = self._resolve(asked[len(self.base) + 1 :])
        value: object
        if method == "realpath":
            value = f"{self.base}/{path}" if path else asked
        elif path is None:
            value = False if method.endswith("Exists") else None
        elif method == "readFile":
            value = self._text(path)
        elif method == "getAccessibleEntries":
            value = self._listing(path)
        else:
            value = self._kind(path) == ("file" if method == "fileExists" else "directory")
        return {"kind": "missing"} if value is None else {"kind": "value", "value": value}

    def answer_with_components(self, method: str, asked: str) -> Json:
        reply = self.answer(method, asked)
        if method == "readFile" and (text := reply.get("value")):
            if "vueCompilerOptions" in text:
                self.vue_texts[asked] = text
            reply["value"] = _LISTED_COMPONENT.sub(rf"\g<0>{_AS_MODULE}", text)
        elif method == "getAccessibleEntries" and (listing := reply.get("value")):
            listing["files"] = [name + _AS_MODULE for name in listing["files"] if language_of(name) in COMPONENTS]
        return reply

    def _resolve(self, path: str) -> str | None:
        for link, target in self._surroundings.links.items():
            if f"{path}/".startswith(f"{link}/"):
                path = target + path[len(link) :]
                break
        return self._program.manifest.resolve(path, self._program.content)

    def _on_disk(self, path: str) -> str | None:
        mounted = not self._mounts.isdisjoint((*folders_of(path), path))
        return os.path.join(self._surroundings.root, path) if mounted else None

    def _kind(self, path: str | None) -> str | None:
        if path is None:
            return None
        if path in self._entries or not path:
            return self._entries[path].kind if path else "directory"
        if (real := self._on_disk(path)) and os.path.exists(real):
            return "directory" if os.path.isdir(real) else "file"
        return None

    def _text(self, path: str) -> str | None:
        if self._kind(path) != "file":
            return None
        if entry := self._entries.get(path):
            self.read.add(entry.path)
            return decode_text(self._program.content(entry))
        try:
            with open(self._on_disk(path) or "", "rb") as file:
                return decode_text(file.read())
        except OSError:
            return None

    def _listing(self, path: str) -> Json | None:
        if self._kind(path) != "directory":
            return None
        real = self._on_disk(path)
        names = set(self._children[path]) | set(os.listdir(real) if real and os.path.isdir(real) else ())
        # Links are left out: what they lead to is listed under its own name, once.
        kinds = {speakable(name): self._kind(join(path, name)) for name in sorted(names)}
        return {
            "files": [name for name, kind in kinds.items() if kind == "file"],
            "directories": [name for name, kind in kinds.items() if kind == "directory"],
        }
