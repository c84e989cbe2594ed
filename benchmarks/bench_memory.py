"""The resident memory of all of a workspace's processes, while it is indexed and over a thousand edits."""

import contextlib
import os
import random
import statistics
import threading
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, resident_megabytes, wait_until_indexed
from pando.backend.workspace.locations import Locations

_EDITS = 1000
_SAMPLE_SECONDS = 0.5
# Every hundredth edit renames the hub, every fiftieth is in the largest file, and the rest are spread over the others.
_RXJS = ("isFunction", "src/internal/util/isFunction.ts"), "src/internal/Observable.ts", "src/internal/operators/"
_EFFECT = ("dual", "src/Function.ts"), "src/Schema.ts", "src/internal/stm/"


async def run(report: Report) -> None:
    for name, work, most in (("rxjs", _RXJS, 450), ("effect", _EFFECT, 1500)):
        with fresh_home(project := corpus(name)) as locations, sampled(locations) as samples:
            async with agent_on(project) as agent:
                wait_until_indexed(locations)
                indexed = len(samples)
                report.add(f"Memory while {name} is indexed, at its peak", max(samples), "MB", most)
                await _edit(agent, project, *work)
                edited = samples[indexed:]
        report.add(f"Memory over {_EDITS:,} edits of {name}, at its peak", max(edited), "MB", most)
        # The first quarter is left out, since caches are still filling.
        quarter = len(edited) // 4
        second, last = statistics.median(edited[quarter : 2 * quarter]), statistics.median(edited[-quarter:])
        report.add("The same in their last quarter, as a median", last, "MB", 1.1 * second, "1.1 × the second")


async def _edit(agent: Agent, project: Path, hub: tuple[str, str], largest: str, folder: str) -> None:
    where = {"kind": ["ReturnStatement"], "role": ["statement"]}
    symbol_id = (await agent.symbol(*hub))["symbolId"]
    paths = sorted(str(path.relative_to(project)) for path in (project / folder).glob("*.ts"))
    in_largest = await agent.browse("nodes", scope={"files": [largest]}, where=where)
    elsewhere = [node for path in paths for node in await agent.browse("nodes", scope={"files": [path]}, where=where)]
    pick = random.Random(0)
    for number in range(_EDITS):
        if number % 100 == 50:
            await agent.call("rename-symbol-and-refs", symbolId=symbol_id, newName=f"{hub[0]}Take{number}")
        else:
            node = pick.choice(in_largest if number % 50 == 25 else elsewhere)
            await agent.call("insert", nodeId=node["nodeId"], position="before", code=f"const probe{number} = 0")


@contextlib.contextmanager
def sampled(locations: Locations) -> Iterator[list[float]]:
    samples: list[float] = []
    ended = threading.Event()

    def sample() -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            samples.append(megabytes(locations))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        ended.set()
        sampler.join()


def megabytes(locations: Locations) -> float:
    """Of this process's `pando serve`, the workspace's host, and all that they started."""
    return resident_megabytes(
        lambda parent, command: (
            command.endswith(str(locations.folder)) or (parent == os.getpid() and " serve " in command)
        )
    )
