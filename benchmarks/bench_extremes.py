"""Renames at the extremes: repeated, of very many uses, and through long chains."""

import contextlib
import shutil
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds, tsc_seconds, wait_until_indexed

_USED = "export function used(n: number): number { return n; }\n"
_USERS = {
    "5,000 uses in one file": "".join(f"export const v{n} = used({n});\n" for n in range(5000)),
    "uses in an `else if` chain of 900": "export function pick(n: number) {\n"
    + " else ".join(f"if (n === {n}) {{\n  return used({n});\n}}" for n in range(900))
    + "\n}\n",
    "uses in a `+` chain of 900": "export const sum =\n" + " +\n".join(f"  used({n})" for n in range(900)) + ";\n",
}


async def run(report: Report) -> None:
    await _repeated(report)
    for title, user in _USERS.items():
        async with _beside_rxjs({"used.ts": _USED, "user.ts": f'import {{ used }} from "./used";\n{user}'}) as opened:
            agent, project = opened
            symbol_id = (await agent.symbol("used", "src/used.ts"))["symbolId"]
            seconds = await median_seconds(_renames(agent, symbol_id), 3)
            report.add(f"Checked rename with {title}", seconds, "s", 2 * tsc_seconds(project), "2 × tsc")


async def _repeated(report: Report) -> None:
    async with _beside_rxjs({"used.ts": _USED + "export const one = used(1);\n"}) as (agent, _):
        await agent.call("view", file_path="src/used.ts")
        rename, times = _renames(agent, (await agent.symbol("used", "src/used.ts"))["symbolId"]), []
        for number in range(205):
            started = time.perf_counter()
            await rename(number)
            times.append(1000 * (time.perf_counter() - started))
    early, late = statistics.median(times[15:24]), statistics.median(times[195:204])
    report.add("The 200th rename of one symbol", late, "ms", 1.3 * early, "1.3 × the 20th")


def _renames(agent: Agent, symbol_id: str) -> Callable[[int], Awaitable[object]]:
    return lambda run: agent.call("rename-symbol-and-refs", symbolId=symbol_id, newName=f"take{run}")


@contextlib.asynccontextmanager
async def _beside_rxjs(files: dict[str, str]) -> AsyncIterator[tuple[Agent, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        project = shutil.copytree(corpus("rxjs"), Path(folder, "rxjs"), symlinks=True)
        for name, text in files.items():
            (project / "src" / name).write_text(text)
        with fresh_home(project) as locations:
            async with agent_on(project) as agent:
                wait_until_indexed(locations)
                yield agent, project
