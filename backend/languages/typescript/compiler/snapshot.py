"""One state of the files that the compiler holds."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.layout import Layout, Project
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.process import CompilerProcess
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json


@dataclass(frozen=True)
class Loaded:
    """A project's program: its name and number, in the compiler's snapshot that is asked about it."""

    name: str
    number: int
    snapshot: int


class CompilerSnapshot:
    """`number` is the compiler's name for it. Loading a project gives it a new one, and the `earlier` stay in use."""

    def __init__(self, process: CompilerProcess, program: Program, layout: Layout, number: int) -> None:
        self.process = process
        self.program = program
        self.layout = layout
        self.number = number
        self.earlier: list[int] = []
        self.loaded: dict[Project, Loaded] = {}
        self.loading = threading.Lock()
        # The components that the compiler knows too little of to judge or to follow, each with the reason.
        self.unread: dict[DocumentId, str] = dict(layout.frameworks.why_unmapped)

    def load(self, project: Project) -> Loaded:
        with self.loading:
            if project not in self.loaded:
                changes = {"createPrograms": [project.to_request(project.roots)]}
                reply = self.process.call("updateSnapshot", {"snapshot": self.number, "changes": changes})
                self.earlier.append(self.number)
                self.number = reply["snapshot"]
                self.note_loaded([project], reply)
            return self.loaded[project]

    def note_loaded(self, projects: Sequence[Project], reply: Json, configs: Sequence[str] = ()) -> None:
        """Take in the programs that a reply has created, or opened by their `configs`."""
        numbers = {each["id"]: each["handle"] for each in reply["projects"]}
        for project, name in zip(projects, configs or reply["operation"].get("createdPrograms", ()), strict=True):
            self.loaded[project] = Loaded(name, numbers[name], reply["snapshot"])

    def follows(self, entry: Entry) -> bool:
        """Whether the compiler knows what its names stand for."""
        return is_managed(entry) and entry.document_id not in self.unread

    def entry_at(self, path: str) -> Entry | None:
        """The document that the compiler knows by this path, also through a link."""
        layout, manifest = self.layout, self.program.manifest
        document_id = layout.documents.get(path) or self._folded.get(path)
        if document_id:
            return manifest.entries[document_id]
        if layout.links and path.startswith(f"{layout.root}/"):
            entry = manifest.by_path.get(manifest.resolve(path[len(layout.root) + 1 :], self.program.content) or "")
            return entry if entry and entry.kind == "file" else None
        return None

    @cached_property
    def _folded(self) -> dict[str, DocumentId]:
        # On a disk that ignores case, handles carry paths in lower case.
        return {path.lower(): document_id for path, document_id in self.layout.documents.items()}
