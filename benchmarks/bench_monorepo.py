"""Ten copies of effect as one monorepo, against one copy in the same layout.

The complete index of ten takes minutes, so it is awaited for INDEX_SECONDS at most, and judged by its pace.
"""

import contextlib
import json
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bench_memory import megabytes
from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds
from pando.backend.host.client import HostClient
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.replies.events import Event, Progress

_COPIES = 10
_INDEX_SECONDS = float(os.environ.get("INDEX_SECONDS", 170))
# Single runs of a capture differ by this much.
_LINEAR = 1.2 * _COPIES
# Enough that a median is not that of the moment in which an unfinished index takes its turn.
_LOOK_UPS, _EDITS = 300, 21
_FIRST = "packages/copy0"
_NAMES = ("dual", "pipeArguments", "hasProperty", "flatMap", "some")
_EDITED = ("src/Function.ts", "src/Duration.ts")


@dataclass(frozen=True)
class _Figure:
    """`allowed` is how many times that of one copy the figure of ten may be."""

    value: float
    unit: str
    allowed: float | None


class _Progress:
    """When each stage was first and last heard of, and how far it had come."""

    def __init__(self) -> None:
        self._parsed, self._ended = threading.Event(), threading.Event()
        self.began: dict[str, float] = {}
        self._latest: dict[str, tuple[float, float]] = {}

    def hear(self, event: Event) -> None:
        if isinstance(event, Progress) and not self._ended.is_set():
            self.began.setdefault(event.stage, time.perf_counter())
            self._latest[event.stage] = time.perf_counter(), event.done / max(event.total, 1)
            if event.stage not in ("capture", "parse"):
                self._parsed.set()
            if event.stage in ("ready", "failed"):
                self._ended.set()

    def wait(self) -> None:
        self._parsed.wait()
        self._ended.wait(_INDEX_SECONDS)
        if "failed" in self.began:
            raise RuntimeError("Indexing failed")

    def pace(self, stage: str) -> tuple[float, float]:
        """The seconds that the whole stage takes at its pace so far, and the share of it that is done."""
        heard, share = self._latest[stage]
        return (heard - self.began[stage]) / share, share


async def run(report: Report) -> None:
    (one, _), (ten, share) = await _measure(1), await _measure(_COPIES)
    report.add(f"Share of {_COPIES} copies of effect that was indexed when the wait ended", 100 * share, "%")
    for work, figure in ten.items():
        single, allowed = one[work].value, figure.allowed
        basis = f"{allowed or 1:g} × {single:.3g} {figure.unit} with one"
        report.add(f"{work}, {_COPIES} copies", figure.value, figure.unit, allowed and allowed * single, basis)


async def _measure(copies: int) -> tuple[dict[str, _Figure], float]:
    with _monorepo(copies) as project, fresh_home(project) as locations:
        launched, progress = time.perf_counter(), _Progress()
        async with agent_on(project) as agent:
            with HostClient(locations, on_event=progress.hear) as listener:
                listener.connect()
                symbol_id = (await agent.symbol("dual", f"{_FIRST}/src/Function.ts"))["symbolId"]
                figures = {"Launch to first answer": _Figure(time.perf_counter() - launched, "s", 2)}
                # The first page parses the files that spell the name, and finds out which projects can see it.
                for work, runs in (("The first page", 1), ("A later page", 5)):
                    page = await median_seconds(lambda _: _references(agent, symbol_id), runs, warm_ups=0)
                    figures[f"{work} of references while indexing"] = _Figure(1000 * page, "ms", 2)
                progress.wait()
            seconds, share = progress.pace("index")
            figures["Launch to every tree"] = _Figure(progress.began["index"] - launched, "s", _LINEAR)
            figures["The index after that, at its pace"] = _Figure(seconds, "s", _LINEAR)
            figures |= await _calls(agent, symbol_id, is_indexed=share == 1)
            return figures | {"Memory afterwards": _Figure(megabytes(locations), "MB", 2)}, share


async def _calls(agent: Agent, symbol_id: str, *, is_indexed: bool) -> dict[str, _Figure]:
    async def look_up(run: int, **query: Json) -> None:
        name = _NAMES[run % len(_NAMES)]
        if (await agent.browse("symbols", where={"name": {"exact": name}}, **query))[0]["name"] != name:
            raise RuntimeError(f"{name} was not found")

    seconds = {
        "Symbol look-up in all packages": await median_seconds(look_up, _LOOK_UPS, len(_NAMES)),
        "Symbol look-up in one": await median_seconds(lambda run: look_up(run, scope={"files": [_FIRST]}), _LOOK_UPS),
    }
    for path in _EDITED:
        seconds[f"Checked body edit in `{path}`"] = await _edit_bodies(agent, f"{_FIRST}/{path}")
    figures = {work: _Figure(1000 * each, "ms", 2) for work, each in seconds.items()}
    page = await median_seconds(lambda _: _references(agent, symbol_id), 20)
    return figures | {"Page of references": _Figure(1000 * page, "ms", 2 if is_indexed else None)}


async def _references(agent: Agent, symbol_id: str) -> None:
    if len(await agent.browse("relationships", where={"references": {"symbolId": symbol_id}})) != PAGE_SIZE:
        raise RuntimeError("dual has no full page of references")


async def _edit_bodies(agent: Agent, path: str) -> float:
    returns = await agent.returns_in(path)
    return await median_seconds(lambda run: agent.edit_body(returns[run % len(returns)], run), _EDITS)


@contextlib.contextmanager
def _monorepo(copies: int) -> Iterator[Path]:
    """No two files are the same, so that nothing is saved by sharing their bytes."""
    origin = corpus("effect")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "package.json").write_text(json.dumps({"private": True, "workspaces": ["packages/*"]}))
        shutil.copytree(origin / "node_modules", root / "node_modules", symlinks=True)
        for number in range(copies):
            package = root / f"packages/copy{number}"
            shutil.copytree(origin, package, ignore=shutil.ignore_patterns("node_modules"))
            described = json.loads((package / "package.json").read_text()) | {"name": package.name}
            (package / "package.json").write_text(json.dumps(described))
            for path in package.rglob("*.ts"):
                with path.open("a") as file:
                    file.write(f"// {package.name}\n")
        yield root
