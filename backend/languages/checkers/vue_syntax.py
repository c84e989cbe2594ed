"""Vue's own parser. vue-tsc passes over a component that does not parse, which the bundler then refuses."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from pando.backend.languages.checkers.interface import Checker, Finding, Invocation, Output, Report
from pando.backend.languages.checkers.node_projects import node_projects, script_command
from pando.backend.languages.interface import Program
from pando.backend.model.manifest import folders_of


class VueSyntax(Checker):
    name = "vue"
    suffixes = (".vue",)

    def invocations(self, program: Program) -> Iterator[Invocation]:
        projects = {project.folder: project for project in node_projects(program)}
        components = defaultdict(list)
        for entry in program.manifest:
            if entry.kind == "file" and entry.name.endswith(self.suffixes):
                folder = next((each for each in reversed(folders_of(entry.path)) if each in projects), "")
                components[folder].append(posixpath.relpath(entry.path, folder or "."))
        for folder, paths in components.items():
            if folder in projects and (vue := projects[folder].installed("vue")) and vue.major >= 3:
                yield Invocation(vue.title, folder, (script_command("vue_syntax.cjs", *paths),))

    def read(self, outputs: list[Output]) -> Report:
        (output,) = outputs
        output.require_success()
        return Report(msgspec.json.decode(output.stdout, type=list[Finding]))
