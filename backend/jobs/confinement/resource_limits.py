"""The limits on the memory and the processes of an agent's job, and of a started agent.

The host counts them, and kills a job that is past one. The kernel's own limits do not serve: RLIMIT_AS counts the
address space that Node, the JVM and Go reserve and never use, RLIMIT_NPROC counts threads and spares root, and few
accounts may make a cgroup.
"""

import contextlib
import os
import re
import time

from pando.backend.jobs.confinement.job_processes import JobProcesses, read_proc
from pando.backend.jobs.sandbox import JobSettings
from pando.backend.model.limits import MIB

# If memory runs out between two counts, the kernel then picks the job, and not one of the person's programs.
PREFER_KILLING = "{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null"
_COUNT_SECONDS = 0.1
# Mapped files are left out, since the kernel can drop them.
_HELD = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", re.MULTILINE)
_SHARE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+)", re.MULTILINE)


def memory_limit_mib(settings: JobSettings) -> int:
    return settings.memory_mib or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB // 2


class LimitWatch:
    """A confined program's sandbox must have been set up. Until then its /proc is the machine's."""

    def __init__(self, processes: JobProcesses, settings: JobSettings, subject: str = "The job") -> None:
        self._processes, self._subject = processes, subject
        self._most_processes = settings.processes
        self._most_mib = memory_limit_mib(settings)
        self._due = time.monotonic() + _COUNT_SECONDS

    def passed(self) -> tuple[str, str] | None:
        """The code and message of a warning, if the job is past a limit. It can be asked at any rate."""
        if time.monotonic() < self._due:
            return None
        folders = self._processes.folders()
        try:
            if len(folders) > self._most_processes:
                return "process-limit", self._message(f"had more than {self._most_processes} processes", "processes")
            if self._uses_too_much(folders):
                return "memory-limit", self._message(f"used more than {self._most_mib} MiB of memory", "memory_mib")
            return None
        finally:
            self._due = time.monotonic() + _COUNT_SECONDS

    def _message(self, excess: str, setting: str) -> str:
        remedy = f"The person can raise `{setting}` under [jobs] in their settings."
        return f"{self._subject} was killed, since it {excess}. {remedy}"

    def _uses_too_much(self, folders: list[str]) -> bool:
        most = self._most_mib * MIB
        held = {folder: _bytes(_HELD, f"{folder}/status") for folder in folders}
        if self._in_shared_memory() > most:
            return True
        # That counts what forked processes share once for each. The true shares take longer to read.
        return sum(held.values()) > most and (
            sum(_bytes(_SHARE, f"{folder}/smaps_rollup") or held[folder] for folder in folders) > most
        )

    def _in_shared_memory(self) -> int:
        """Files in a confined job's /dev/shm are memory that no process need hold."""
        with contextlib.suppress(OSError):
            if self._processes.is_confined:
                disk = os.statvfs(f"/proc/{self._processes.leader}/root/dev")
                return (disk.f_blocks - disk.f_bfree) * disk.f_frsize
        return 0


def _bytes(fields: re.Pattern[bytes], path: str) -> int:
    return sum(map(int, fields.findall(read_proc(path)))) * 1024
