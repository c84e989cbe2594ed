"""Which programs a project has, and the file system in which the compiler finds them.

    tsconfig.json includes src/      one project, which owns src/a.ts
    scripts/b.ts is in no config     another, with the nearest config's options, which loads src/ and owns only b.ts

The compiler reads none of the project from disk: it is sent the texts, and links to the dependencies. A workspace
package's description is sent with its entry points led back to source, so that importers see that and not stale
output. Several projects may own one file, and each then judges it.
"""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import join

import msgspec

from pando.backend.languages.interface import Program, Surroundings
from pando.backend.languages.packages.npm_packages import Package, find_packages
from pando.backend.languages.registry import language_of
from pando.backend.languages.size_guard import is_extreme
from pando.backend.languages.typescript.compiler.configs import (
    DEFAULT_OPTIONS,
    Config,
    is_main_config,
    is_variant_config,
    read_configs,
)
from pando.backend.languages.typescript.compiler.paths import COMPONENTS, compiler_name, is_code, is_json, speakable
from pando.backend.languages.typescript.compiler.process import CompilerProcess
from pando.backend.languages.typescript.compiler.types_file import TypesFile
from pando.backend.languages.typescript.components.frameworks import Frameworks
from pando.backend.languages.typescript.components.mapper.libraries import Libraries
from pando.backend.languages.typescript.syntax.padding import Padded
from pando.backend.model.content import decode_text
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_INDEXED_AHEAD_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Json, Refusal

MAPPING_CONFIG = ".pando-config.json"
# No import leads to a file with this suffix.
_UNMAPPED = ".unmapped.ts"


@dataclass(frozen=True, eq=False)
class Project:
    """One program of the compiler. It loads `roots`, and is the judge of the documents that it `owns`."""

    options: Json
    roots: list[str]
    owns: frozenset[DocumentId]
    config: Config | None = None
    vue_options: Json = field(default_factory=dict)

    @property
    def types_file(self) -> TypesFile | None:
        return TypesFile.of(self.options)

    def to_request(self, roots: list[str]) -> Json:
        """What makes the compiler load these files with this project's options."""
        if types := self.types_file:
            return {"rootFiles": [*roots, types.path], "compilerOptions": types.other_options}
        return {"rootFiles": roots, "compilerOptions": self.options}


class Layout:
    """It holds for every program that differs from its own only in the text of code and of plain data."""

    def __init__(self, parser: CompilerProcess, program: Program, libraries: Callable[[], Libraries | Refusal]) -> None:
        self.surroundings = program.surroundings
        self.root = speakable(str(self.surroundings.root))
        self.frameworks = Frameworks(program, libraries)
        self.configs = self._read_configs(parser, program, filter(is_main_config, program.manifest))
        self.packages = find_packages(program, self.outputs())
        self._descriptions = {join(package.folder, "package.json"): package for package in self.packages}
        visible = [entry for entry in program.manifest if is_code(entry) or is_json(entry)]
        self.documents = {self.path_of(entry): entry.document_id for entry in visible}
        listed = {path for config in self.configs for path in config.files}
        strays = [entry for entry in visible if is_code(entry) and self.path_of(entry) not in listed]
        variants = self._variants(parser, program, strays, listed)
        self.unlisted = set(map(self.path_of, strays)).difference(*(variant.files for variant in variants))
        self._config_files = {path for config in (*self.configs, *variants) for path in config.reads}
        self.projects = self._projects(strays, variants)
        self.links = self._links(program)
        # The versions that a project's program held when that was last asked. While they stand, it holds no others.
        self.last_held: dict[Project, list[Entry]] = {}
        sizes = {path: program.manifest.entries[document_id].size for path, document_id in self.documents.items()}
        self.sizes = {project: sum(sizes.get(path, 0) for path in project.roots) for project in self.projects}
        ahead = {entry.document_id for entry in visible if entry.language and entry.size <= MAX_INDEXED_AHEAD_BYTES}
        self.indexed_ahead = {project: project.owns & ahead for project in self.projects}

    def path_of(self, entry: Entry) -> str:
        path = f"{self.root}/{compiler_name(entry.path, entry.language)}"
        return path + _UNMAPPED if entry.document_id in self.frameworks.why_unmapped else path

    def texts_of(self, program: Program, entries: Iterable[Entry]) -> dict[str, str]:
        return {self.path_of(entry): self.text_of(program, entry) for entry in entries}

    def text_of(self, program: Program, entry: Entry) -> str:
        if package := self._descriptions.get(entry.path):
            return msgspec.json.encode(package.description).decode()
        if entry.document_id in self.frameworks.why_unmapped:
            return "export {};"
        if is_extreme(entry):
            # A module whose value has the type `any`.
            exporting = "module.exports" if language_of(entry.path) == "js" else "export"
            return f'// @ts-nocheck\n{exporting} = JSON.parse("");\n'
        if entry in program.incomplete:
            return Padded.of(program.source(entry)).text.decode()
        return decode_text(program.content(entry), is_source=bool(entry.language))

    def is_shaped_by(self, entry: Entry) -> bool:
        """Whether a change to this entry's content calls for a new layout."""
        return entry.kind == "symlink" or entry.name == "package.json" or entry.path in self._config_files

    def file_system(self, program: Program, library: Path) -> Json:
        entries = program.manifest.entries
        files = {path: self.text_of(program, entries[document_id]) for path, document_id in self.documents.items()}
        files |= {types.path: types.text for project in self.projects if (types := project.types_file)}
        files |= self.frameworks.files() | self.mapping_configs()
        links: Json = {
            f"{self.root}/{speakable(link)}": {"target": f"{self.root}/{speakable(target)}".rstrip("/")}
            for link, target in self.links.items()
        }
        for seen, real in {str(library): str(library), **_mounts(self.surroundings, set(self.links))}.items():
            if speakable(seen) == seen and speakable(real) == real and seen not in files:
                links[seen] = {"target": real, "host": True}
        return {"kind": "full", "files": files, "symlinks": links}

    def mapping_configs(self) -> dict[str, str]:
        """For each project, the config to open in order that it reads components. There are none without those."""
        configs = {}
        for index, project in enumerate(self.projects if self.frameworks.used else ()):
            folder = posixpath.dirname(project.options.get("configFilePath", f"{self.root}/"))
            request = project.to_request(project.roots)
            configs[f"{folder}/{index}{MAPPING_CONFIG}"] = self.frameworks.config(folder, request, project.vue_options)
        return configs

    def nearest_config(self, folder: str) -> Config | None:
        """The config that lends its options to a file which no config lists."""
        around = [config for config in self.configs if is_within(folder, config.entry.folder)]
        return max(around, key=lambda config: (len(config.entry.folder), len(config.files)), default=None)

    def relative(self, path: str) -> str:
        return f"{path}/".removeprefix(f"{self.root}/").rstrip("/")

    def outputs(self) -> list[tuple[str, str]]:
        """Each folder that a config builds into, with the folders that it may build from."""
        pairs = []
        for config in self.configs:
            if config.files:
                common = posixpath.commonpath([posixpath.dirname(path) for path in config.files])
                sources = [config.options.get("rootDir"), common, f"{self.root}/{config.entry.folder}"]
                built = [config.options.get(name) for name in ("declarationDir", "outDir")]
                pairs += [(self.relative(a), self.relative(b)) for a in built if a for b in sources if b]
        return pairs

    def _read_configs(self, parser: CompilerProcess, program: Program, entries: Iterable[Entry]) -> list[Config]:
        """With each component under the name that the compiler knows it by."""
        configs = read_configs(parser, program, entries)
        if program.manifest.languages.isdisjoint(COMPONENTS):
            return configs
        names = {f"{self.root}/{speakable(each.path)}": self.path_of(each) for each in program.manifest.managed}
        return [
            replace(
                config,
                files=[
                    names.get(path, path)
                    for path in config.files
                    if path in names or language_of(path) not in COMPONENTS
                ],
            )
            for config in configs
        ]

    def _variants(
        self, parser: CompilerProcess, program: Program, strays: list[Entry], listed: set[str]
    ) -> list[Config]:
        """The configs that nothing refers to, above the files that no other lists."""
        folders = {entry.folder for entry in strays}
        known = {config.entry.path for config in self.configs}
        above = [
            entry
            for entry in filter(is_variant_config, program.manifest)
            if entry.path not in known and any(is_within(folder, entry.folder) for folder in folders)
        ]
        # A base config lists the whole project, which need not be loaded again. Declarations may hold globals.
        return [
            replace(config, files=[path for path in config.files if path not in listed or path.endswith(".d.ts")])
            for config in (self._read_configs(parser, program, above) if above else ())
        ]

    def _lenders(self, strays: list[Entry], variants: list[Config]) -> Iterator[tuple[Entry, Config | None]]:
        """A variant that lists a file knows it best, unless a config that is nearer, or that extends it, is around."""
        nearest = {folder: self.nearest_config(folder) for folder in {entry.folder for entry in strays}}
        listing: dict[str, Config] = {}
        for variant in sorted(variants, key=lambda each: (len(each.entry.folder), -len(each.files), len(each.reads))):
            listing |= dict.fromkeys(variant.files, variant)
        for entry in strays:
            main, own = nearest[entry.folder], listing.get(self.path_of(entry))
            yields = main and own and (len(main.entry.folder) > len(own.entry.folder) or own.entry.path in main.reads)
            yield entry, main if yields else own or main

    def _projects(self, strays: list[Entry], variants: list[Config]) -> list[Project]:
        projects = [
            Project(config.options, config.files, owns, config, config.vue_options)
            for config in self.configs
            if (owns := frozenset(self.documents[path] for path in config.files if path in self.documents))
        ]
        borrowers: defaultdict[str | None, list[Entry]] = defaultdict(list)
        for entry, lender in self._lenders(strays, variants):
            borrowers[lender.entry.path if lender else None].append(entry)
        lenders: dict[str | None, Config] = {config.entry.path: config for config in (*variants, *self.configs)}
        for path, entries in borrowers.items():
            lender = lenders.get(path)
            options = {"jsx": 1, **lender.options, "allowJs": True} if lender else DEFAULT_OPTIONS
            # The lender's files come along for the globals that they declare.
            roots = list(dict.fromkeys([*(lender.files if lender else ()), *map(self.path_of, entries)]))
            owns = frozenset(entry.document_id for entry in entries)
            projects.append(Project(options, roots, owns, vue_options=lender.vue_options if lender else {}))
        return projects

    def _links(self, program: Program) -> dict[str, str]:
        links = dict(self.surroundings.links)
        for entry in program.manifest:
            if entry.kind == "symlink" and (target := program.manifest.resolve(entry.path, program.content)):
                links[entry.path] = target
        named = Counter(package.name for package in self.packages)
        for package in self.packages:
            if package.folder and named[package.name] == 1 and self._is_uninstalled(package):
                links.setdefault(f"node_modules/{package.name}", package.folder)
        return links

    def _is_uninstalled(self, package: Package) -> bool:
        """A workspace package that no package manager has linked is linked here, so that its importers are seen."""
        name = package.name or ""
        if not name or ".." in name or name.startswith("/") or "\0" in name:
            return False
        folders = [mount for mount in self.surroundings.mounts if mount.rpartition("/")[2] == "node_modules"]
        return not any(os.path.lexists(self.surroundings.root / folder / name) for folder in folders)


def _mounts(surroundings: Surroundings, links: set[str]) -> dict[str, str]:
    """The folders and files of the real disk that the compiler sees, as {path that it uses: real path}."""
    root = surroundings.root
    mounts = {folder: folder for folder in surroundings.outside}
    for seen, real in zip(root.parents, surroundings.checkout.parents, strict=False):
        if os.path.isdir(real / "node_modules"):
            mounts[str(seen / "node_modules")] = mounts[str(real / "node_modules")] = str(real / "node_modules")
    # A virtual link below a mounted folder hides that folder, so such a folder is mounted child by child.
    split = {str(parent) for link in links for parent in Path(link).parents}
    pending = list(surroundings.mounts)
    while pending:
        path = pending.pop()
        if path in split:
            pending += [f"{path}/{name}" for name in (os.listdir(root / path) if (root / path).is_dir() else ())]
        elif path not in links:
            mounts[str(root / path)] = str(root / path)
    return mounts
