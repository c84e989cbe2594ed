"""What the terminals of a workspace share. Use `workspace.service(Terminals)`."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from pando.backend.jobs.colours import uncoloured
from pando.backend.model.limits import TERMINAL_SIZE
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.snapshots import Author
from pando.backend.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pando.backend.jobs.terminal.device import Terminal

# Files beside a job's streams: its output with colours, and a recent copy of the screen while it runs.
COLOURED, SAVED_SCREEN = "coloured", "screen"


class Terminals:
    """`pane_size` is the columns and rows of the person's pane, with which their next terminal begins."""

    def __init__(self, workspace: Workspace) -> None:
        self.pane_size = TERMINAL_SIZE

    def open(self, author: Author, folder: Path, write: Callable[[bytes], None]) -> Terminal:
        # The emulator takes a quarter of a second to load.
        from pando.backend.jobs.terminal.device import Terminal

        return Terminal(self.pane_size if author.is_person else TERMINAL_SIZE, folder, write)


def recover_screen(folder: Path) -> None:
    """Add the last screen to the output of a job that was lost in a crash."""
    with contextlib.suppress(OSError):
        text = (folder / SAVED_SCREEN).read_text("utf-8", "replace")
        (folder / SAVED_SCREEN).unlink()
        for name, rest in ((COLOURED, text), ("stdout", uncoloured(text)), ("both", uncoloured(text))):
            with open(folder / name, "a", encoding="utf-8") as file:
                file.write(rest)


def has_ended() -> Refusal:
    return invalid("The job has ended, so it takes no input.", "Start it again.")
