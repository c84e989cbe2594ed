"""Walking the graph of a large project."""

import statistics
import time

from benchmarks.corpora import corpus
from benchmarks.harness import Report, fresh_home, wait_until_indexed
from pando.backend.host.client import HostClient

_CHAINS = {
    "callers of the callers of `dual`": 'StartAt("Variable", "dual").In("*", "call").In("*", "call").Emit()',
    "what the callers of `pipe` call": 'StartAt("Function", "pipe").In("*", "call").Out("*", "call").Emit()',
}


async def run(report: Report) -> None:
    with fresh_home(corpus("effect")) as locations, HostClient(locations, "bench") as client:
        client.connect()
        wait_until_indexed(locations)
        for work, chain in _CHAINS.items():
            first, *later = (_milliseconds(client, chain) for _ in range(10))
            report.add(f"Two-hop query on effect, first time: {work}", first, "ms")
            report.add(f"Two-hop query on effect: {work}", statistics.median(later), "ms", 100)


def _milliseconds(client: HostClient, chain: str) -> float:
    started = time.perf_counter()
    if not client.require("graph-query", {"chain": chain})["sections"][0]["nodes"]:
        raise RuntimeError(f"{chain} found nothing")
    return (time.perf_counter() - started) * 1000
