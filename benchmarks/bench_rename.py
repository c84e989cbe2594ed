"""Launch to first answer, and checked renames of much-used functions."""

import time

from benchmarks.corpora import corpus
from benchmarks.harness import Report, agent_on, fresh_home, median_seconds, tsc_seconds, wait_until_indexed


async def run(report: Report) -> None:
    await _rename(report, "rxjs", "isFunction", "src/internal/util/isFunction.ts", 1.5, runs=9, first_answer=3)
    await _rename(report, "effect", "dual", "src/Function.ts", 0.8, runs=3, index_ratio=5)


async def _rename(
    report: Report,
    name: str,
    symbol: str,
    path: str,
    ratio: float,
    *,
    runs: int,
    first_answer: float | None = None,
    index_ratio: float | None = None,
) -> None:
    project = corpus(name)
    full_check = tsc_seconds(project)
    report.add(f"Full native `tsc` on {name}", full_check, "s")
    with fresh_home(project) as locations:
        launched = time.perf_counter()
        async with agent_on(project) as agent:
            symbol_id = (await agent.symbol(symbol, path))["symbolId"]
            report.add(
                f"Launch to first answer on {name}, first capture", time.perf_counter() - launched, "s", first_answer
            )
            wait_until_indexed(locations)
            indexed, most = time.perf_counter() - launched, index_ratio and index_ratio * full_check
            report.add(f"Launch to complete index of {name}", indexed, "s", most, f"{index_ratio} × tsc")
            seconds = await median_seconds(
                lambda run: agent.call("rename-symbol-and-refs", symbolId=symbol_id, newName=f"{symbol}Take{run}"), runs
            )
            report.add(f"Checked rename of `{symbol}` in {name}", seconds, "s", ratio * full_check, f"{ratio} × tsc")
