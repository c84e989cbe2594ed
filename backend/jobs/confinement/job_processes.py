"""Finding a running job's processes in /proc. Where there is none, as on macOS, a job seems to have none."""

import contextlib
import os
from dataclasses import dataclass


@dataclass(frozen=True)
class JobProcesses:
    """`leader` is the first process of a confined job, and the one whose session holds any other job."""

    leader: int
    is_confined: bool

    def folders(self) -> list[str]:
        """A confined job's own /proc lists just its processes, also those that have left their session."""
        proc = f"/proc/{self.leader}/root/proc" if self.is_confined else "/proc"
        with contextlib.suppress(OSError):
            numbers = filter(str.isdigit, os.listdir(proc))
            return [f"{proc}/{number}" for number in numbers if self.is_confined or self._is_in_session(int(number))]
        return []

    def _is_in_session(self, number: int) -> bool:
        with contextlib.suppress(OSError):
            return os.getsid(number) == self.leader
        return False


def read_proc(path: str) -> bytes:
    """Nothing, if the process has gone."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""
