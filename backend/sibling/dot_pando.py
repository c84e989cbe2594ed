"""What the sibling shows as `.pando`. Use `workspace.service(DotPando)`.

It is a folder of the host's, and `.pando` is a link to it. So it is the same in both modes, no cache of a mount stands
before a growing log, confined jobs can only read it, and a formatter or packer that walks the project passes it by.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.sibling_marks import DOT_PANDO
from pando.backend.workspace.workspace import Workspace

RUNS, TODO, STAGE, EXTRACTED, DOCS = "proc/runs", "session/todo.md", "stage", "session/extracted", "docs"
# Where a staged file waits while it comes or goes.
UNSETTLED = ".unsettled"


def dot_pando_root(locations: Locations) -> Path:
    return locations.folder.resolve() / "annex"


class HostFolder:
    """Paths are relative to it. A job that is not confined can write there, so no link in it is followed."""

    def __init__(self, root: Path) -> None:
        self.root = root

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
        self.root.mkdir(parents=True, exist_ok=True)
        return Tree(self.root)


class DotPando(HostFolder):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(dot_pando_root(workspace.locations))
        self._private = self.root.with_name("annex-private")

    def provide(self, sibling: Tree) -> None:
        """Put back what a job has removed or replaced. Raises OSError."""
        tree = self._tree()
        for folder in (RUNS, TODO.partition("/")[0], STAGE, DOCS):
            tree.put(Draft(folder, "directory", 0o755))
        link = Draft(DOT_PANDO, "symlink", 0o777, os.fsencode(self.root))
        if not _holds(sibling, link):
            sibling.put(link)

    def private_to(self, author: Author) -> HostFolder:
        """For what `.pando` shows by a link that only this author's jobs, and the person, can follow."""
        return HostFolder(self._private / hashlib.sha256(author.name.encode()).hexdigest()[:16])

    def readable_by(self, author: Author) -> list[Path]:
        """The folders for a job's view. Raises OSError."""
        own = self._private if author.is_person else self.private_to(author).root
        own.mkdir(parents=True, exist_ok=True)
        return [self.root, own]


def _holds(tree: Tree, wanted: Draft) -> bool:
    with contextlib.suppress(OSError):
        found = tree.read(wanted.path)
        return (found.kind, found.content) == (wanted.kind, wanted.content)
    return False
