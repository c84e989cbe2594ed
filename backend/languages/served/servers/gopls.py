"""Go, through gopls. Its diagnostics are those of Go's own type checker, so it judges edits too."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from pando.backend.languages.checkers.compilers.go import Go
from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.lsp.connection import Launch
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.description import ServerDescription, Uses
from pando.backend.languages.served.installed import Need
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.machine import Mirror
from pando.backend.languages.served.servers.go_risks import go_risks
from pando.backend.languages.treesitter.description import words
from pando.backend.model.cache import Cache
from pando.backend.model.facts import MEMBER_KINDS, Declaration, Diagnostic
from pando.backend.model.ids import VersionId
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.risks import Risk
from pando.backend.model.text import clip

_MODULE = re.compile(rb'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_REQUIRED = re.compile(rb"^(?:require)?\s+(\S+) v\d\S*\s*(?://.*)?$", re.MULTILINE)
_FIRST_DECLARATION = re.compile(rb"^(?:func|type|var|const)\b", re.MULTILINE)
_IMPORT = re.compile(rb'["`]([^\s"`]+)["`]')
_CONSTRAINT = re.compile(rb'^//(?:go:build| \+build).*|^package \w+|"C"', re.MULTILINE)
_BUILT = "".join(
    f"{{{{range .{kind}Files}}}}{{{{$.Dir}}}}/{{{{.}}}}\n{{{{end}}}}"
    for kind in ("Go", "Cgo", "TestGo", "XTestGo", "InvalidGo")
)
_OFFLINE = {"GOPROXY": "off"}
_TEMPLATES = (".tmpl", ".gotmpl", ".tpl", ".gohtml", ".html")


class Gopls(ServerDescription):
    needs = (Need("gopls", ("version",), (0, 17)), Need("go", ("version",)))
    install = "go install golang.org/x/tools/gopls@latest"
    settings = re.compile(r"(?:^|/)(?:go\.(?:mod|sum|work)|vendor/modules\.txt)$")
    embedder = Go()
    reserved = words(
        "_ break case chan const continue default defer else fallthrough for func go goto if import interface map "
        "package range return select struct switch type var"
    )

    def __init__(self) -> None:
        self._headings: Cache[VersionId, tuple[list[str], tuple[bytes, ...]]] = Cache(100_000)
        self._left_out: Cache[Hashable, Mapping[str, str]] = Cache(8)

    def launch(self, mirror: Mirror, paths: Mapping[str, str]) -> Launch:
        """Its analysers give only advice, and would go through every dependency for it."""
        described = mirror.run([paths["gopls"], "api-json"])
        analysers = json.loads(described.stdout)["Analyzers"] if described.exit_code == 0 else []
        options = {
            "pullDiagnostics": True,
            "diagnosticsTrigger": "Save",
            "staticcheck": False,
            "hoverKind": "SingleLine",
            "analyses": {each["Name"]: False for each in analysers if each["Default"]},
        }
        return Launch("gopls", [paths["gopls"]], mirror.root, _OFFLINE, {"gopls": options}, options=options)

    def uses(self, program: Program, entries: Sequence[Entry]) -> Uses:
        """A package is named by its folder and `/`. Its tests are a group of their own, which nothing imports."""
        modules = {entry.folder: _module_name(program, entry) for entry in program.manifest if entry.name == "go.mod"}
        packages = {_import_path(folder, modules): f"{folder}/" for folder in {entry.folder for entry in entries}}
        uses = defaultdict(set)
        for entry in entries:
            group = f"{entry.folder}/" + ("/tests" if entry.name.endswith("_test.go") else "")
            imported = filter(None, map(packages.get, self._heading(program, entry)[0]))
            uses[entry.path] = {f"{entry.folder}/", group, *imported}
            uses[group].add(entry.path)
        return uses

    def left_out(self, analysis: Analysis) -> Mapping[str, str]:
        """gopls would load a second build for such a file, and tie nothing in it to this one."""
        program, sources = analysis.program, analysis.files.sources
        settings = [entry for entry in program.manifest if self.settings.search(entry.path)]
        key = (*settings, *((path, self._heading(program, entry)[1]) for path, entry in sources.items()))
        if (known := self._left_out.get(key)) is None:
            modules = [entry.folder for entry in settings if entry.name == "go.mod"]
            known = self._left_out.put(key, analysis.ask(lambda session: _unbuilt(session.mirror, modules, sources)))
        return known

    def blind_spot(self, entry: Entry, problems: Sequence[Problem]) -> str | None:
        lost = (each.message for each in problems if each.code == "BrokenImport")
        return next((f"gopls {clip(message, 200)}. Run `go mod download`, and `pando stop`." for message in lost), None)

    def judge_change(self, before: Analysis, after: Analysis, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        """Go would download a module that the project requires. Here its import leaves the file unjudged."""
        modules = (after.program.content(entry) for entry in after.program.manifest if entry.name == "go.mod")
        required = [f"import {name.decode(errors='replace')}" for text in modules for name in _REQUIRED.findall(text)]

        def is_excused(error: Diagnostic) -> bool:
            return error.code == "BrokenImport" and any(
                re.search(rf"{re.escape(x)}[/ ]", error.message) for x in required
            )

        return [replace(each, severity="warning") if is_excused(each) else each for each in added]

    def is_reflected(self, declaration: Declaration) -> bool:
        return declaration.kind in MEMBER_KINDS and declaration.name[0].isupper()

    def is_companion(self, entry: Entry, declaration: Declaration) -> bool:
        if entry.name.endswith(_TEMPLATES):
            return self.is_reflected(declaration)
        is_beside = entry.folder == posixpath.dirname(declaration.node.source.path)
        return is_beside and entry.name.endswith((".s", ".c", ".h")) and declaration.kind not in MEMBER_KINDS

    def risks(self, linked: LinkedNames, new_name: str) -> Iterator[Risk]:
        return go_risks(linked, new_name)

    def _heading(self, program: Program, entry: Entry) -> tuple[list[str], tuple[bytes, ...]]:
        """What it may import, and what decides whether it is built."""
        if (known := self._headings.get(entry.version_id)) is None:
            text = re.sub(rb"(?s)(//[^\n]*)|/\*.*?\*/", rb"\1", program.content(entry))
            heading = _FIRST_DECLARATION.split(text, 1)[0]
            known = [each.decode() for each in _IMPORT.findall(heading)], tuple(_CONSTRAINT.findall(heading))
            self._headings.put(entry.version_id, known)
        return known


def _module_name(program: Program, entry: Entry) -> str:
    match = _MODULE.search(program.content(entry))
    return match[1].decode(errors="replace") if match else ""


def _import_path(folder: str, modules: Mapping[str, str]) -> str:
    home = next((each for each in (folder, *reversed(folders_of(folder)), "") if each in modules), "")
    inner = folder.removeprefix(home).strip("/")
    return inner.removeprefix("vendor/") if inner.startswith("vendor/") else f"{modules.get(home)}/{inner}".rstrip("/")


def _unbuilt(mirror: Mirror, modules: list[str], sources: Mapping[str, Entry]) -> dict[str, str]:
    reasons = dict.fromkeys(sources, "This build leaves it out, by its build constraints or its place.")
    variables = _OFFLINE | {"GOWORK": "off", "GO111MODULE": "on" if modules else "off"}
    for folder in sorted(modules or [""]):
        listed = mirror.run(["go", "list", "-e", "-find", "-f", _BUILT, "./..."], folder, variables)
        if listed.exit_code:
            failure = f"`go list` fails: {clip(' '.join(listed.stderr.split()), 200)}"
            reasons |= {path: failure for path in reasons if path.startswith(f"{folder}/".lstrip("/"))}
        for line in listed.stdout.splitlines():
            reasons.pop(line.removeprefix(f"{mirror.root}/"), None)
    return reasons


SERVER = Gopls
