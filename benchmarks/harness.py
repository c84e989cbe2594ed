"""What every benchmark uses: a fresh workspace behind a real MCP client, timing, and the table of results."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import stop_host
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import to_wire
from pando.backend.workspace.locations import Locations

PANDO = str(Path(sys.executable).with_name("pando"))


@dataclass
class Report:
    missed: list[str] = field(default_factory=list)

    def add(self, work: str, measured: float, unit: str, target: float | None = None, basis: str = "") -> None:
        """One row. `target` is the most that it may be, and `basis` says where a relative target comes from."""
        verdict = "" if target is None else "met" if measured <= target else "MISSED"
        goal = "" if target is None else f"{target:.3g} {unit}" + (f" ({basis})" if basis else "")
        print(f"| {work} | {measured:.4g} {unit} | {goal} | {verdict} |", flush=True)
        if verdict == "MISSED":
            self.missed.append(work)


@contextlib.contextmanager
def fresh_home(project: Path) -> Iterator[Locations]:
    """An empty PANDO_HOME for the length of the block."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["PANDO_HOME"] = home
        locations = Locations.of(project)
        try:
            yield locations
        finally:
            stop_host(locations)


@dataclass
class Agent:
    client: Client

    async def call(self, tool: str, /, **arguments: Any) -> Json:
        """The result of a call that must succeed."""
        reply = await self.client.call_tool(tool, arguments)
        if reply.is_error or reply.structured_content is None:
            raise RuntimeError(f"{tool} failed: {reply.content}")
        result: Json = reply.structured_content
        return result

    async def browse(self, select: str, /, **query: Any) -> list[Json]:
        result = await self.call("browse-code", queries=[{"key": "found", "select": select, **query}])
        items: list[Json] = result["results"][0]["items"]
        return items

    async def symbol(self, name: str, path: str) -> Json:
        return (await self.browse("symbols", scope={"files": [path]}, where={"name": {"exact": name}}))[0]

    async def returns_in(self, path: str) -> list[Json]:
        """The file's first `return` statements, whatever kind of function holds them."""
        where = {"kind": ["ReturnStatement"], "role": ["statement"]}
        return await self.browse("nodes", scope={"files": [path]}, where=where)

    async def edit_body(self, statement: Json, number: int) -> None:
        """A checked edit that declares a local before this statement."""
        await self.call("insert", nodeId=statement["nodeId"], position="before", code=f"const probe{number} = {number}")


@contextlib.asynccontextmanager
async def agent_on(project: Path) -> AsyncIterator[Agent]:
    async with Client(
        StdioServerParameters(command=PANDO, args=["serve", str(project)], env=dict(os.environ))
    ) as client:
        yield Agent(client)


def wait_until_indexed(locations: Locations) -> None:
    ready = threading.Event()
    with HostClient(
        locations, on_event=lambda event: ready.set() if to_wire(event).get("stage") == "ready" else None
    ) as client:
        client.connect()
        if not ready.wait(1800):
            raise RuntimeError("The index was never ready")


async def median_seconds(work: Callable[[int], Awaitable[object]], runs: int, warm_ups: int = 1) -> float:
    """`work` gets the number of the run."""
    return (await medians_by_turns([work], runs, warm_ups))[0]


async def medians_by_turns(
    rivals: Sequence[Callable[[int], Awaitable[object]]], runs: int, warm_ups: int = 1
) -> list[float]:
    """The seconds of each. They take turns, so that a change in the machine's pace falls on all alike."""
    times: list[list[float]] = [[] for _ in rivals]
    for run in range(warm_ups + runs):
        for work, taken in zip(rivals, times, strict=True):
            started = time.perf_counter()
            await work(run)
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[warm_ups:]) for taken in times]


@cache
def tsc_seconds(project: Path) -> float:
    """A full check by the native compiler's command line: the median of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run([compiler_executable()], cwd=project, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def resident_megabytes(is_wanted: Callable[[int, str], bool]) -> float:
    return sum(_family(is_wanted).values()) * 1024 / 1e6


def cpu_seconds(locations: Locations) -> float:
    """What a workspace's host and its running children have used so far."""
    family = _family(lambda _, command: command.endswith(str(locations.folder)))
    ticks = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13] for pid in family)
    return sum(int(each) for pair in ticks for each in pair) / os.sysconf("SC_CLK_TCK")


def _family(is_wanted: Callable[[int, str], bool]) -> dict[str, int]:
    """The kibibytes of the processes that are wanted, by parent and command line, and of all that they started."""
    listing = subprocess.run(["ps", "-Aww", "-o", "pid=,ppid=,rss=,args="], capture_output=True, check=True).stdout
    rows = [os.fsdecode(line).split(maxsplit=3) for line in listing.splitlines()]
    found = {pid for pid, parent, _, command in rows if is_wanted(int(parent), command)}
    while children := {pid for pid, parent, _, _ in rows if parent in found} - found:
        found |= children
    return {pid: int(kibibytes) for pid, _, kibibytes, _ in rows if pid in found}
