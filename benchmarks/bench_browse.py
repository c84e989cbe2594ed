"""Warm look-ups and pages of references, through stdio."""

import time

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds, wait_until_indexed
from pando.backend.model.limits import PAGE_SIZE

_RUNS = 60
# Each run takes the next of these, so that no figure is that of one lucky symbol.
_EFFECT = {
    "dual": "src/Function.ts",
    "pipeArguments": "src/Pipeable.ts",
    "hasProperty": "src/Predicate.ts",
    "flatMap": "src/internal/core.ts",
    "some": "src/Option.ts",
}
_RXJS = {
    "isFunction": "src/internal/util/isFunction.ts",
    "operate": "src/internal/util/lift.ts",
    "Observable": "src/internal/Observable.ts",
    "innerFrom": "src/internal/observable/innerFrom.ts",
    "Subscription": "src/internal/Subscription.ts",
}


async def run(report: Report) -> None:
    for name, symbols, targets in (("rxjs", _RXJS, (None, None)), ("effect", _EFFECT, (12, 30))):
        project = corpus(name)
        with fresh_home(project) as locations:
            async with agent_on(project) as agent:
                wait_until_indexed(locations)
                look_up, references = await _symbols(agent, symbols)
                report.add(f"Symbol look-up in {name}", look_up * 1000, "ms", targets[0])
                report.add(f"Page of references in {name}", references * 1000, "ms", targets[1])
                for state in ("building its index", "indexed"):
                    started = time.perf_counter()
                    await agent.browse("text-matches", scope={"files": ["**"]}, ftsQuery='"in no file at all"')
                    report.add(f"Text search of all {name}, {state}", (time.perf_counter() - started) * 1000, "ms")


async def _symbols(agent: Agent, symbols: dict[str, str]) -> tuple[float, float]:
    names = list(symbols)
    symbol_ids = [(await agent.symbol(name, path))["symbolId"] for name, path in symbols.items()]

    async def look_up(run: int) -> None:
        name = names[run % len(names)]
        if (await agent.browse("symbols", where={"name": {"exact": name}}))[0]["name"] != name:
            raise RuntimeError(f"{name} was not found")

    async def references(run: int) -> None:
        where = {"references": {"symbolId": symbol_ids[run % len(names)]}}
        if len(await agent.browse("relationships", where=where)) != PAGE_SIZE:
            raise RuntimeError(f"{names[run % len(names)]} has no full page of references")

    return await median_seconds(look_up, _RUNS, len(names)), await median_seconds(references, _RUNS, len(names))
