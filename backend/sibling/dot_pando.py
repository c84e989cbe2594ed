"""What the sibling shows as `.pando`. Use `workspace.service(DotPando)`.

It is a folder of the host's, and `.pando` is a link to it. So it is the same in both modes, no cache of a mount stands
before a growing log, confined jobs can only read it, and a formatter or packer that walks the project passes it by.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from pando.backend.model.refusal import Refusal
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.sibling_marks import DOT_PANDO
from pando.backend.workspace.workspace import Workspace

RUNS, TODO, STAGE, EXTRACTED, DOCS = "proc/runs", "session/todo.md", "stage", "session/extracted", "docs"


def dot_pando_root(locations: Locations) -> Path:
    return locations.folder.resolve() / "annex"


class DotPando:
    """Paths are relative to it. A job that is not confined can write there, so no link in it is followed."""

    def __init__(self, workspace: Workspace) -> None:
        self.root = dot_pando_root(workspace.locations)

    def provide(self, sibling: Tree) -> None:
        """Put back what a job has removed or replaced. Raises OSError."""
        tree = self._tree()
        for folder in (RUNS, TODO.partition("/")[0], STAGE, DOCS):
            tree.put(Draft(folder, "directory", 0o755))
        link = Draft(DOT_PANDO, "symlink", 0o777, os.fsencode(self.root))
        if not _holds(sibling, link):
            sibling.put(link)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Tree]:
        try:
            yield self._tree()
        except OSError as error:
            message = f"{DOT_PANDO} cannot be written: {error.strerror}."
            raise Refusal("store-unavailable", message, f"Check that the disk of {self.root} has room.") from error

    def write(self, path: str, text: str) -> None:
        wanted = Draft(path, "file", 0o444, text.encode())
        with self.opened() as tree:
            if not _holds(tree, wanted):
                tree.put(wanted)

    def share(self, path: str, file: Path) -> None:
        """Show one of the host's files, as it grows."""
        with self.opened() as tree, tree.scratch() as scratch:
            os.link(file, scratch)
            tree.install(scratch, path)

    def _tree(self) -> Tree:
        if self.root.is_symlink():
            self.root.unlink()
        self.root.mkdir(exist_ok=True)
        return Tree(self.root)


def _holds(tree: Tree, wanted: Draft) -> bool:
    with contextlib.suppress(OSError):
        found = tree.read(wanted.path)
        return (found.kind, found.content) == (wanted.kind, wanted.content)
    return False
