"""zod's tests in the sibling against the same in the checkout, and selecting a snapshot."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds, wait_until_indexed
from benchmarks.zod_suite import zod_with_tests
from pando.backend.host.client import HostClient
from pando.backend.sibling.fuse.control import missing_for_fuse
from pando.backend.workspace.locations import Locations

_WARM_UP = "node_modules/.bin/vitest run src/v3/tests/nan.test.ts"
_SHARDS = 6
_FILES = 30


async def run(report: Report) -> None:
    modes = ["folder"] if missing_for_fuse() else ["fuse", "folder"]
    await _suite(report, modes)
    for mode in modes:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["cp", "-Rp", str(corpus("rxjs")), f"{scratch}/rxjs"], check=True)
            await _select(report, mode, Path(scratch, "rxjs"))


def _open(locations: Locations, mode: str) -> None:
    (locations.home / "config.toml").write_text(f'[sibling]\nmode = "{mode}"\n')
    wait_until_indexed(locations)
    with HostClient(locations) as client:
        client.require("sibling", {})


async def _suite(report: Report, modes: list[str]) -> None:
    """The machine's speed drifts by more than the target allows, so the places take turns, a shard at a time."""
    async with contextlib.AsyncExitStack() as stack:
        checkout = zod_with_tests(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        places: dict[str, Callable[[str], Awaitable[None]]] = {"checkout": partial(_directly, checkout)}
        for mode in modes:
            project = zod_with_tests(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            _open(stack.enter_context(fresh_home(project)), mode)
            places[mode] = partial(_job, await stack.enter_async_context(agent_on(project)))
        for place in places.values():
            await place(_WARM_UP)
        seconds, names = dict.fromkeys(places, 0.0), list(places)
        for shard in range(_SHARDS):
            for name in names[shard % len(names) :] + names[: shard % len(names)]:
                started = time.perf_counter()
                await places[name](f"node_modules/.bin/vitest run --shard {shard + 1}/{_SHARDS}")
                seconds[name] += time.perf_counter() - started
        report.add("zod's tests in the checkout", seconds["checkout"], "s")
        for mode in modes:
            most = 1.2 * seconds["checkout"]
            report.add(f"zod's tests through `shell`, {mode} mode", seconds[mode], "s", most, "1.2 × the checkout")
            idle = await median_seconds(partial(_nothing, places[mode]), 9)
            report.add(f"A job that does nothing, {mode} mode", idle * 1000, "ms", 100)


async def _nothing(place: Callable[[str], Awaitable[None]], _: int) -> None:
    await place("true")


async def _directly(checkout: Path, command: str) -> None:
    subprocess.run(command, shell=True, cwd=checkout, check=True, capture_output=True)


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
