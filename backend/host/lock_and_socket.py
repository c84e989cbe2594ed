"""What makes a process the host of a workspace: the lock that it holds, and the socket on which it is found."""

import os
import socket
from typing import IO

from pando.backend.workspace.locations import Locations


class HostLock:
    """`lock` is the workspace's lock file, already locked."""

    def __init__(self, locations: Locations, lock: IO[str]) -> None:
        self._lock_path, self._lock_status = locations.lock, os.fstat(lock.fileno())
        self._locations = locations
        self.listener = self._listen()

    @property
    def is_held(self) -> bool:
        """False once the workspace's folder is deleted or moved. What is written after that may never be found."""
        try:
            return os.path.samestat(self._lock_path.stat(), self._lock_status)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def stay_reachable(self) -> None:
        """Systems clear old files out of /tmp, sockets included."""
        if not self._locations.socket.exists():
            self.listener.close()
            self.listener = self._listen()

    def leave(self) -> None:
        self._locations.socket.unlink(missing_ok=True)
        self.listener.close()

    def _listen(self) -> socket.socket:
        self._locations.socket.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self._locations.socket))
        listener.listen(128)
        return listener
