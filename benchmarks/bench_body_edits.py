"""Checked edits inside function bodies of effect: in small files, in hubs, and in the largest file."""

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, medians_by_turns, tsc_seconds, wait_until_indexed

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
                for tool, seconds in zip(("insert", "edit"), await _edit_bodies(agent, path), strict=True):
                    work = f"Checked body `{tool}` in effect's `{path}` ({sizes[path] // 1000} KB)"
                    has_target = tool == "insert" or path in _SMALL
                    report.add(work, seconds, "s", ratio * full_check if has_target else None, f"{ratio} × tsc")


async def _edit_bodies(agent: Agent, path: str) -> list[float]:
    """By node and as text, a local is declared before the same `return` statements."""
    returns = await agent.returns_in(path)

    async def by_node(run: int) -> None:
        await agent.edit_body(returns[run % len(returns)], run)

    async def as_text(run: int) -> None:
        old = f"const probe{run} = {run}"
        new = f"const text{run} = {run}; {old}"
        receipt = await agent.call("edit", file_path=path, old_string=old, new_string=new)
        assert receipt["semanticStatus"] == "checked", receipt

    return await medians_by_turns([by_node, as_text], runs=9)
