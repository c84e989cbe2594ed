"""Renames at the extremes: repeated, of very many uses, through long chains, and beside a huge file."""

import contextlib
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path

from benchmarks.bench_memory import megabytes, sampled
from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds, tsc_seconds, wait_until_indexed
from pando.backend.languages.typescript.compiler.install import compiler_executable

_FILLER = (
    "export function f{0}(a: number, b: string): number {{\n  const c = a + b.length + {0};\n  return c * 2;\n}}\n"
)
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
    await _beside_a_huge_file(report)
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


async def _beside_a_huge_file(report: Report) -> None:
    huge = "".join(_FILLER.format(n) for n in range(96_000))
    with _rxjs_with({"huge.ts": huge}) as project, fresh_home(project) as locations, sampled(locations) as samples:
        async with agent_on(project) as agent:
            wait_until_indexed(locations)
            symbol_id = (await agent.symbol("isFunction", "src/internal/util/isFunction.ts"))["symbolId"]
            await median_seconds(_renames(agent, symbol_id), 9)
            peak = max(*samples, megabytes(locations))
        compiler = subprocess.Popen([compiler_executable()], cwd=project, stdout=subprocess.DEVNULL)
        most = 2 * os.wait4(compiler.pid, 0)[2].ru_maxrss * 1024 / 1e6
    report.add(f"Peak memory of renames beside a source of {len(huge) / 1e6:.0f} MB", peak, "MB", most, "2 × tsc's")


def _renames(agent: Agent, symbol_id: str) -> Callable[[int], Awaitable[object]]:
    return lambda run: agent.call("rename-symbol-and-refs", symbolId=symbol_id, newName=f"take{run}")


@contextlib.asynccontextmanager
async def _beside_rxjs(files: dict[str, str]) -> AsyncIterator[tuple[Agent, Path]]:
    with _rxjs_with(files) as project, fresh_home(project) as locations:
        async with agent_on(project) as agent:
            wait_until_indexed(locations)
            yield agent, project


@contextlib.contextmanager
def _rxjs_with(files: dict[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        project = shutil.copytree(corpus("rxjs"), Path(folder, "rxjs"), symlinks=True)
        for name, text in files.items():
            (project / "src" / name).write_text(text)
        yield project
