"""zod's tests in the sibling against the same in the checkout, and selecting a snapshot."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds, wait_until_indexed
from benchmarks.zod_suite import zod_with_tests
from pando.backend.host.client import HostClient
from pando.backend.program.locations import Locations
from pando.backend.shell.mount.control import missing_for_fuse

# PANDO_BENCH_TESTS narrows the suite, for a quick look.
_SUITE = f"node_modules/.bin/vitest run {os.environ.get('PANDO_BENCH_TESTS', '')}"
_WARM_UP = "node_modules/.bin/vitest run src/v3/tests/nan.test.ts"
_FILES = 30


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        checkout = zod_with_tests(Path(scratch))
        subprocess.run(_WARM_UP, shell=True, cwd=checkout, check=True, capture_output=True)
        started = time.perf_counter()
        subprocess.run(_SUITE, shell=True, cwd=checkout, check=True, capture_output=True)
        native = time.perf_counter() - started
    report.add("zod's tests in the checkout", native, "s")
    for mode in ["folder"] if missing_for_fuse() else ["fuse", "folder"]:
        with tempfile.TemporaryDirectory() as scratch:
            await _suite(report, mode, zod_with_tests(Path(scratch)), native)
            subprocess.run(["cp", "-Rp", str(corpus("rxjs")), f"{scratch}/rxjs"], check=True)
            await _select(report, mode, Path(scratch, "rxjs"))


def _open(locations: Locations, mode: str) -> None:
    (locations.home / "config.toml").write_text(f'[sibling]\nmode = "{mode}"\n')
    wait_until_indexed(locations)
    with HostClient(locations) as client:
        client.require("sibling", {})


async def _suite(report: Report, mode: str, project: Path, native: float) -> None:
    with fresh_home(project) as locations:
        _open(locations, mode)
        async with agent_on(project) as agent:
            await _job(agent, _WARM_UP)
            seconds = await median_seconds(lambda _: _job(agent, _SUITE), 1, warm_ups=0)
            report.add(f"zod's tests through `shell`, {mode} mode", seconds, "s", 1.2 * native, "1.2 × the checkout")
            seconds = await median_seconds(lambda _: _job(agent, "true"), 9)
            report.add(f"A job that does nothing, {mode} mode", seconds * 1000, "ms")


async def _select(report: Report, mode: str, project: Path) -> None:
    with fresh_home(project) as locations:
        _open(locations, mode)
        async with agent_on(project) as agent:
            symbol = await agent.symbol("isFunction", "src/internal/util/isFunction.ts")
            renamed = await agent.call("rename-symbol-and-refs", symbolId=symbol["symbolId"], newName="isCallable")
            other = await agent.symbol("isValidDate", "src/internal/util/isDate.ts")
            last = await agent.call("rename-symbol-and-refs", symbolId=other["symbolId"], newName="isRealDate")
            differing = _count_differences(project, project.with_name(f"{project.name}-pando"))
            if differing < _FILES:
                raise RuntimeError(f"Only {differing} files differ")
            ends = (renamed["previousSnapshotId"], last["snapshotId"])
            seconds = await median_seconds(lambda run: agent.call("history", select=ends[run % 2]), 20)
            report.add(f"Select a snapshot that differs in {differing} files, {mode} mode", seconds * 1000, "ms", 50)


def _count_differences(checkout: Path, sibling: Path) -> int:
    sources = checkout.glob("src/**/*.ts")
    return sum(path.read_bytes() != (sibling / path.relative_to(checkout)).read_bytes() for path in sources)


async def _job(agent: Agent, command: str) -> None:
    job = await agent.call("shell", action="start", command=command, timeoutMs=1_800_000)
    while job["state"] == "running":
        job = await agent.call("shell", action="status", jobId=job["jobId"], waitMs=30_000)
    if job.get("exitCode") != 0:
        raise RuntimeError(f"{command} failed: {job}")
