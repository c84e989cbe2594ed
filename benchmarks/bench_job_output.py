"""A job that prints a gigabyte while the Jobs screen follows it. No terminal is written to."""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness import Report, fresh_home, wait_until_indexed
from benchmarks.watched import Watched
from pando.app.workstation.jobs.screen import JobsScreen
from pando.backend.model.replies.jobs import JobRecord

_PRINT = r"yes $'\e[32m✓\e[0m a test with an ordinary name passed \e[2m12ms\e[0m' | head -c "


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (project := Path(folder) / "project").mkdir()
        (project / "a.ts").write_text("export const one = 1;\n")
        with fresh_home(project) as locations:
            wait_until_indexed(locations)
            await _measure(report, Watched(locations))


async def _measure(report: Report, app: Watched) -> None:
    async with app.run_test(size=(160, 48)) as pilot:
        await pilot.press("4")
        screen = app.screen
        assert isinstance(screen, JobsScreen)
        job = await app.host.ask("shell", JobRecord, action="start", command=f"{_PRINT}1000000")
        await app.host.call("shell", action="status", jobId=job.job_id, waitMs=30_000)
        await pilot.press("shift+tab")
        processes = {"workstation": os.getpid(), "host": app.host.client.host_pid or 0}
        before = {name: _resident_mebibytes(pid) for name, pid in processes.items()}

        job = await app.host.ask("shell", JobRecord, action="start", command=f"{_PRINT}1000000000", timeoutMs=600_000)
        screen.list.go_to(job)
        slowest, most = 0.0, dict(before)
        while screen.list.items[0].state == "running":
            slowest = max(slowest, await app.key_milliseconds(["j", "k"] * 10, lambda: screen.sibling.cursor))
            most = {name: max(most[name], _resident_mebibytes(pid)) for name, pid in processes.items()}
        assert screen.list.items[0].exit_code == 0 and screen.list.items[0].dropped_bytes > 9e8
        report.add("Key to paint while a job prints 1 GB, worst 95th percentile of 20 keys", slowest, "ms", 100)
        for name in processes:
            report.add(f"Growth of the {name}'s memory meanwhile", most[name] - before[name], "MiB", 32)


def _resident_mebibytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
