"""What the terminals of a workspace share. Use `workspace.service(Terminals)`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from pando.backend.model.limits import TERMINAL_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pando.backend.jobs.terminal.device import Terminal

COLOURED = "coloured"


class Terminals:
    """`pane_size` is the columns and rows of the person's pane, with which their next terminal begins."""

    def __init__(self, workspace: Workspace) -> None:
        self.pane_size = TERMINAL_SIZE

    def open(self, author: Author, folder: Path, write: Callable[[bytes], None]) -> Terminal:
        # The emulator takes a quarter of a second to load.
        from pando.backend.jobs.terminal.device import Terminal

        return Terminal(self.pane_size if author.is_person else TERMINAL_SIZE, folder / COLOURED, write)


def has_ended() -> Refusal:
    return Refusal("invalid-request", "The job has ended, so it takes no input.", "Start it again.")
