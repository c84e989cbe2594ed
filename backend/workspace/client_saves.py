"""What agents have written in forks' folders with their clients' own tools, as the clients' hooks tell it.

A hook runs after the tool, perhaps with no host, so it adds a line to a file. A save is an agent's if its file was
last changed just before that line was written. Hooks import this, so it stays light.
"""

import contextlib
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

_LOG = "client-saves"
_MOST_BYTES = 1 << 20
# How long a client may take to start its hook, and how long it lets a command run.
_HOOK_SECONDS, _COMMAND_SECONDS = 10, 600
# In place of a path: a shell command has ended, which may have written anything.
COMMAND = ""


def note_saves(workspace_folder: Path, agent: str | None, paths: Iterable[str]) -> None:
    """`paths` are real and absolute. Without `agent` it is only known that the person did not write them."""
    with contextlib.suppress(OSError), open(workspace_folder / _LOG, "a+b", buffering=0) as log:
        if log.tell() > _MOST_BYTES:
            log.seek(-_MOST_BYTES // 2, os.SEEK_END)
            newer = log.read().partition(b"\n")[2]
            log.truncate(0)
            log.write(newer)
        log.write("".join(json.dumps([path, time.time(), agent]) + "\n" for path in paths).encode())


class ClientSaves:
    """The notes as they are now."""

    def __init__(self, workspace_folder: Path) -> None:
        self._notes: defaultdict[str, list[tuple[float, str | None]]] = defaultdict(list)
        with contextlib.suppress(OSError):
            for line in (workspace_folder / _LOG).read_bytes().splitlines():
                with contextlib.suppress(ValueError, TypeError):
                    path, noted, agent = json.loads(line)
                    self._notes[path].append((float(noted), agent))

    def savers(self, path: str, moment: float) -> list[str | None]:
        """Of a file that was last changed at this moment."""
        return [agent for noted, agent in self._notes.get(path, ()) if 0 <= noted - moment <= _HOOK_SECONDS]

    def may_be_a_commands(self, moment: float) -> bool:
        return any(0 <= noted - moment <= _COMMAND_SECONDS for noted, _ in self._notes.get(COMMAND, ()))
