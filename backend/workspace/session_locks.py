"""A lock file for each MCP session, by which a host that has just started knows who is still there.

A client reconnects only at its next call, which may be long after a crash. The file has the ID of the
client's process and then the agent's name, by which that client's hooks know whose they are. Front ends import this.
"""

import contextlib
import fcntl
import os
from pathlib import Path
from typing import IO

from pando.backend.model.file_locks import is_locked


def hold_session(folder: Path, key: str) -> IO[bytes] | None:
    """`folder` is the workspace's. It is held until the file is closed or the process ends. None on a full disk."""
    with contextlib.suppress(OSError):
        (folder / "sessions").mkdir(exist_ok=True)
        lock = (folder / "sessions" / key).open("ab", buffering=0)
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not lock.tell():
            lock.write(b"%d\n" % os.getppid())
        return lock
    return None


def is_session_held(folder: Path, key: str) -> bool:
    return is_locked(folder / "sessions" / key)


def forget_session(folder: Path, key: str) -> None:
    with contextlib.suppress(OSError):
        (folder / "sessions" / key).unlink()


def name_session(folder: Path, key: str, agent: str) -> None:
    with contextlib.suppress(OSError), (folder / "sessions" / key).open("a", encoding="utf-8") as lock:
        lock.write(f"{agent}\n")


def agent_of_client(folder: Path, process_id: int) -> str | None:
    """None unless the sessions that this process has started are just one agent's."""
    names = set()
    for file in folder.glob("sessions/*"):
        with contextlib.suppress(OSError, ValueError):
            client, *_, name = file.read_text("utf-8").splitlines()
            if int(client) == process_id and is_session_held(folder, file.name):
                names.add(name)
    return names.pop() if len(names) == 1 else None
