"""Forks of effect: making one, and eight agents that each edit and run jobs on their own."""

import asyncio
import contextlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, resident_megabytes, wait_until_indexed
from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations

_FILES = [
    f"src/internal/stm/{name}.ts"
    for name in ["tArray", "tMap", "tRef", "tQueue", "tPriorityQueue", "tPubSub", "stm", "tReentrantLock"]
]
_ROUNDS = 3


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["cp", "-Rp", str(corpus("effect")), f"{scratch}/effect"], check=True)
        with fresh_home(Path(scratch, "effect")) as locations, HostClient(locations) as person:
            person.connect()
            wait_until_indexed(locations)
            async with contextlib.AsyncExitStack() as stack:
                agents = [await stack.enter_async_context(agent_on(locations.checkout)) for _ in _FILES]
                await _work(report, locations, agents)
                _dependencies(report, locations, person.require("sibling", {})["mode"])
                await _merges(report, agents)


async def _work(report: Report, locations: Locations, agents: list[Agent]) -> None:
    """One agent first makes as many edits alone as all make later. Each adds a file, so no two programs are alike."""
    first, *others = agents
    on_main = await _seconds(first.symbol("dual", "src/Function.ts"))
    await first.call("shell", action="run", command="true")
    alone = [await _seconds(_edit(first, path, number)) for number in range(_ROUNDS) for path in _FILES]
    one = _megabytes(locations)

    answers, jobs = [], []
    for agent in others:
        answers.append(await _seconds(agent.symbol("dual", "src/Function.ts")))
        jobs.append(await _seconds(agent.call("shell", action="run", command="test -d node_modules/@types/node")))
    report.add("A client's first call, on main", on_main * 1000, "ms")
    report.add("A client's first call, on a new fork", statistics.median(answers) * 1000, "ms", 100)
    report.add("Its first job there, with the making of its folder", statistics.median(jobs), "s", 2)

    for number, agent in enumerate(agents):
        await agent.call("edit", file_path=f"src/added{number}.ts", content=f"export const added = {number}\n")
    pairs = list(zip(agents, _FILES, strict=True))
    turns = [await _seconds(_edit(*pair, _ROUNDS + number)) for number in range(_ROUNDS) for pair in pairs]
    report.add("A checked edit, one fork", statistics.median(alone) * 1000, "ms")
    report.add("The same on eight forks by turns", statistics.median(turns) * 1000, "ms")
    together = await _seconds(asyncio.gather(*(_edit(*pair, 2 * _ROUNDS) for pair in pairs)))
    report.add("Eight such edits at once", together * 1000, "ms")
    report.add("Memory with one active fork", one, "MB")
    report.add("Memory with eight", _megabytes(locations), "MB", 1.6 * one, "1.6 × one")


def _dependencies(report: Report, locations: Locations, mode: str) -> None:
    """By inode. Files that a disk has cloned share their blocks too, which this cannot see."""
    folders = [*locations.folder.glob("**/sibling/files/node_modules")]
    folders = folders or [*locations.checkout.parent.glob("*-pando*/node_modules")]
    one, eight = (_disk_megabytes(each) for each in (folders[:1], folders))
    report.add(f"Dependencies on disk for {len(folders)} forks, {mode} mode", eight, "MB", 1.1 * one, "1.1 × one")


async def _merges(report: Report, agents: list[Agent]) -> None:
    """Each merge brings one changed function body, in a file that the fork has just edited as well."""
    ours, theirs, path = agents[1], agents[2], _FILES[2]
    name = (await theirs.call("fork", action="list"))["current"]
    await ours.call("fork", action="merge", name=name)
    edits, merges = [], []
    for number in range(100, 107):
        await theirs.edit_body((await theirs.returns_in(path))[0], number)
        edits.append(await _seconds(ours.edit_body((await ours.returns_in(path))[-1], number + 100)))
        merges.append(await _seconds(ours.call("fork", action="merge", name=name)))
    most = 1.5 * statistics.median(edits) * 1000
    report.add("A merge", statistics.median(merges) * 1000, "ms", most, "1.5 × a checked edit of the same file")


async def _edit(agent: Agent, path: str, number: int) -> None:
    await agent.edit_body((await agent.returns_in(path))[0], number)


async def _seconds(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


def _megabytes(locations: Locations) -> float:
    """Of the host and all that it started. Each agent's `pando serve` is there with or without forks."""
    return resident_megabytes(lambda _, command: command.endswith(str(locations.folder)))


def _disk_megabytes(folders: list[Path]) -> float:
    statuses = (path.lstat() for folder in folders for path in folder.rglob("*") if path.is_file())
    return sum({status.st_ino: status.st_size for status in statuses}.values()) / 1e6
