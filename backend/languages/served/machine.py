"""What a served language needs of the machine. Servers run the project's code, so `jobs/` supplies it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from pando.backend.languages.checkers.interface import Output
from pando.backend.languages.interface import Program, Surroundings
from pando.backend.languages.lsp.client import FileChange
from pando.backend.languages.served.installed import Installed, Missing


class Mirror(Protocol):
    """A private copy of a program at `root`, in a sandbox without the network. Its methods raise OSError.

    A command goes after `prefix` and gets `variables`. It may keep in `cache` what makes its next start quicker.
    """

    root: Path
    cache: Path
    prefix: Sequence[str]
    variables: Mapping[str, str]

    def show(self, program: Program) -> dict[Path, FileChange]:
        """Write what differs from the program that was shown last."""

    def put(self, path: str, content: bytes) -> None:
        """Add a file that is none of the program's."""

    def run(self, command: Sequence[str], folder: str = "", variables: Mapping[str, str] | None = None) -> Output: ...


class Machine(Protocol):
    def installed(self, server: str) -> Installed | Missing:
        """By the name of a description. The answer stays the same while the workspace is open."""

    def mirror(self, server: str, surroundings: Surroundings) -> AbstractContextManager[Mirror]:
        """An empty one. What a thread starts in it ends with that thread."""
