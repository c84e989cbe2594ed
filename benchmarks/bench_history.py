"""Reads, edits and select after 10,000 snapshots, against the same after 10."""

import random
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, medians_by_turns, wait_until_indexed
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.commit import Consequences, SnapshotBatch, SnapshotMeta
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace

_FEW, _MANY = 10, 10_000
_RUNS = 31
_COMMITTED_TOGETHER = 50
# Both histories change the same files, so that a select has as much to write in either.
_CHANGED = [f"src/internal/util/{name}.ts" for name in ("isFunction", "lift", "pipe")]
_COUNTER = b"// %05d\n"


@dataclass(frozen=True)
class _Subject:
    agent: Agent
    snapshots: int
    symbol_id: str
    statement: Json

    def anywhere(self, seed: int) -> str:
        """Odd and even by turns, so never the same twice running. In the long history it is new to the host."""
        return str(random.Random(seed).randrange(1 + seed % 2, self.snapshots + 1, 2))

    async def look_up(self, _: int) -> None:
        await self.agent.browse("symbols", where={"name": {"exact": "isFunction"}})

    async def references(self, _: int) -> None:
        await self.agent.browse("relationships", where={"references": {"symbolId": self.symbol_id}})

    async def read_anywhere(self, run: int) -> None:
        await self.agent.call("read-node", nodeIds=[self.statement["nodeId"]], snapshotId=self.anywhere(run))

    async def page(self, _: int) -> None:
        await self.agent.call("history", include=["effects"])

    async def edit(self, run: int) -> None:
        await self.agent.edit_body(self.statement, run)

    async def select_near(self, run: int) -> None:
        await self.agent.call("history", select=str(self.snapshots - run % 2 * 5))

    async def select_anywhere(self, run: int) -> None:
        await self.agent.call("history", select=self.anywhere(_RUNS + 1 + run))


_WORK: dict[str, Callable[[_Subject, int], Awaitable[None]]] = {
    "Symbol look-up": _Subject.look_up,
    "Page of references": _Subject.references,
    "Read a node of any snapshot": _Subject.read_anywhere,
    "Checked body edit": _Subject.edit,
    "Page of history": _Subject.page,
    "Select five snapshots away": _Subject.select_near,
    "Select any snapshot": _Subject.select_anywhere,
}


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        young, old = (_project(Path(folder, name)) for name in ("young", "old"))
        with fresh_home(young) as short:
            _make_history(short, _FEW)
            async with agent_on(young) as first:
                with fresh_home(old) as long:
                    _make_history(long, _MANY)
                    async with agent_on(old) as second:
                        await _compare(report, await _subject(first, short, _FEW), await _subject(second, long, _MANY))


async def _compare(report: Report, *subjects: _Subject) -> None:
    for name, work in _WORK.items():
        few, many = await medians_by_turns([partial(work, subject) for subject in subjects], _RUNS)
        basis = f"1.5 × {1000 * few:.3g} ms with {_FEW}"
        report.add(f"{name}, in rxjs with {_MANY:,} snapshots", 1000 * many, "ms", 1500 * few, basis)


async def _subject(agent: Agent, locations: Locations, snapshots: int) -> _Subject:
    wait_until_indexed(locations)
    symbol = await agent.symbol("isFunction", _CHANGED[0])
    return _Subject(agent, snapshots, symbol["symbolId"], (await agent.returns_in(_CHANGED[0]))[0])


def _project(folder: Path) -> Path:
    shutil.copytree(corpus("rxjs"), folder, symlinks=True)
    for path in _CHANGED:
        with (folder / path).open("ab") as file:
            file.write(_COUNTER % 1)
    return folder


def _make_history(locations: Locations, snapshots: int) -> None:
    """Each snapshot stores what an edit does: a version, its tree and facts, and a receipt. None is checked."""
    with Workspace(locations) as workspace:
        series = SnapshotBatch(workspace)
        facts = {path: series.view.facts(series.view.manifest.by_path[path]) for path in _CHANGED}
        for number in range(2, snapshots + 1):
            candidate = Candidate(series.view, checked=False)
            entry = series.view.manifest.by_path[_CHANGED[number % len(_CHANGED)]]
            source = series.view.source(entry)
            text = source.text[: -len(_COUNTER % number)] + _COUNTER % number
            candidate.write({candidate.revise(entry, len(text)): replace(source, text=text)})
            consequences = Consequences(NodeChanges.between(candidate.base, candidate.view), [entry.document_id], {})
            receipt = receipt_of(candidate, "unchecked")
            series.add(SnapshotMeta(PERSON, "node", "insert"), candidate, consequences, receipt)
            if number % _COMMITTED_TOGETHER == 0 or number == snapshots:
                series.commit()
        with workspace.store.database.transaction():
            for number in range(2, snapshots + 1):
                path = _CHANGED[number % len(_CHANGED)]
                workspace.store.facts.add({(series.view.manifest.by_path[path].document_id, number): facts[path]})
