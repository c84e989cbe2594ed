"""Looking after a job while it runs: its limits, and the ports that it opens."""

from pando.backend.jobs.confinement.job_processes import JobProcesses
from pando.backend.jobs.confinement.loopback import Loopback
from pando.backend.jobs.confinement.ports import PortWatch
from pando.backend.jobs.confinement.resource_limits import LimitWatch
from pando.backend.jobs.process import Process
from pando.backend.jobs.records import Job
from pando.backend.jobs.sandbox import JobSettings
from pando.backend.model.replies.jobs import JobPort


class Supervisor:
    """`excess` is the warning of a job that it has killed."""

    def __init__(self, job: Job, process: Process, loopback: Loopback, settings: JobSettings) -> None:
        processes = JobProcesses(process.leader, job.confined)
        network = None if job.network else loopback.network()
        self.excess: tuple[str, str] | None = None
        self._process = process
        self._limits = None if job.author.is_person else LimitWatch(processes, settings)
        # Nothing reaches a job that has a loopback to itself.
        self._ports = PortWatch(processes, network, loopback.outer_ports) if job.network or network else None

    def look(self) -> tuple[JobPort, ...] | None:
        """The job's ports, if they have changed."""
        if self._limits and not self.excess:
            self.excess = self._limits.passed()
        if self.excess:
            self._process.kill()
            return None
        return self._ports.ports if self._ports and self._ports.has_changed() else None

    def close(self) -> None:
        if self._ports:
            self._ports.close()
