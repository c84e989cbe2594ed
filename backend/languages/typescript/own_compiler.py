"""The `typescript` package among a project's dependencies, driven under Node by own_compiler.cjs."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from pando.backend.languages.capabilities.own_compiler import CompilerRun, OwnCompiling
from pando.backend.languages.checkers.node_projects import installed_package
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.paths import is_code, is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.semantics.diagnostics import locate
from pando.backend.model.facts import Diagnostic
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import reached
from pando.backend.model.refusal import Json

_SCRIPT = Path(__file__).with_name("own_compiler.cjs")
# Version 7 has no interface for scripts, and is the compiler that Pando has itself.
_SCRIPTABLE = re.compile(r"[456]\.[\w.+-]{1,40}")


class _Found(msgspec.Struct):
    path: str
    pos: int
    end: int
    code: int
    text: str


class TypeScriptOwnCompiling(OwnCompiling):
    language: TypeScript

    def plan_run(self, program: Program, entries: Sequence[Entry]) -> CompilerRun | None:
        return self.language.within(program, lambda session: _plan_run(session, entries))

    def diagnostics(self, program: Program, output: bytes) -> list[Diagnostic]:
        errors = msgspec.json.decode(output, type=list[_Found])

        def located(session: Session) -> list[Diagnostic]:
            found: defaultdict[Entry, list[Json]] = defaultdict(list)
            for each in errors:
                if entry := session.entry_at(f"{session.layout.root}/{each.path}"):
                    found[entry].append(msgspec.structs.asdict(each) | {"category": 1})
            return [
                each for entry, raws in found.items() for each in locate(session, entry, raws, sees_components=False)
            ]

        return self.language.within(program, located)


def _plan_run(session: Session, entries: Sequence[Entry]) -> CompilerRun | None:
    layout, program, surroundings = session.layout, session.program, session.layout.surroundings

    # It reads no component.
    modules = {
        path: entry for path in layout.documents if (entry := session.entry_at(path)) and not is_component(entry)
    }
    components = layout.documents.keys() - modules.keys()
    entries = [entry for entry in entries if not is_component(entry)]
    projects, judged, versions = [], set[Entry](), set[str]()
    for project in layout.projects:
        own = [entry for entry in entries if is_code(entry) and entry.document_id in project.owns]
        if own and project.config and (compiler := _compiler_for(program, project.config.entry.folder)):
            about = {"compiler": str(compiler[0]), "config": layout.relative(layout.path_of(project.config.entry))}
            checked = [layout.relative(layout.path_of(entry)) for entry in own]
            roots = [layout.relative(path) for path in project.roots if path not in components]
            projects.append(about | {"roots": roots, "checked": checked})
            judged.update(own)
            versions.add(f"typescript {compiler[1]} (the project's own)")
    if not projects:
        return None
    texts = {layout.relative(path): layout.text_of(program, entry) for path, entry in modules.items()}
    places = {"checkout": str(surroundings.checkout), "copy": str(surroundings.root), "mounts": surroundings.mounts}
    request = json.dumps(places | {"links": layout.links, "texts": texts, "projects": projects}).encode()
    files = {_SCRIPT.name: _SCRIPT.read_bytes(), "request.json": request}
    return CompilerRun(["node", _SCRIPT.name, "request.json"], files, frozenset(judged), sorted(versions))


def _compiler_for(program: Program, folder: str) -> tuple[Path, str] | None:
    """The nearest one's script and version."""
    package = installed_package(program, folder, "typescript")
    if package is None or not _SCRIPTABLE.fullmatch(package.version):
        return None
    script = program.surroundings.root / reached(folder, package.path) / "lib/typescript.js"
    return (script, package.version) if script.is_file() else None
