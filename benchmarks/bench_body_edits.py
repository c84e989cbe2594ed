"""Checked edits inside function bodies of effect: in small files, in hubs, and in the largest file."""

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds, tsc_seconds, wait_until_indexed

_SMALL = ("src/Function.ts", "src/Duration.ts", "src/internal/hashMap.ts")
_LARGEST = ("src/Schema.ts", "src/Effect.ts")


async def run(report: Report) -> None:
    project = corpus("effect")
    full_check = tsc_seconds(project)
    sizes = {str(path.relative_to(project)): path.stat().st_size for path in (project / "src").rglob("*.ts")}
    files = [(path, 0.05) for path in _SMALL]
    files += [(path, 0.25) for path in _LARGEST]
    with fresh_home(project) as locations:
        async with agent_on(project) as agent:
            wait_until_indexed(locations)
            for path, ratio in files:
                seconds = await _edit_bodies(agent, path)
                work = f"Checked body edit in effect's `{path}` ({sizes[path] // 1000} KB)"
                report.add(work, seconds, "s", ratio * full_check, f"{ratio} × tsc")


async def _edit_bodies(agent: Agent, path: str) -> float:
    returns = await agent.returns_in(path)
    return await median_seconds(lambda run: agent.edit_body(returns[run % len(returns)], run), runs=9)
