"""Pages of a history of 10,000 snapshots."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds
from pando.backend.model.ids import SnapshotId
from pando.backend.model.manifest import Delta
from pando.backend.model.refusal import Json
from pando.backend.program.workspace import Workspace

_SNAPSHOTS = 10_000
_REQUESTS: dict[str, Json] = {
    "First page": {"include": ["effects"]},
    "A filter that only the oldest passes": {"filter": {"types": ["discovery"]}},
}


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        (project / "notes.txt").write_text("notes\n")
        with fresh_home(project) as locations:
            with Workspace(locations) as workspace, workspace.store.database.transaction():
                first = workspace.snapshot(1)
                for number in range(2, _SNAPSHOTS + 1):
                    snapshot = replace(first, id=SnapshotId(number), parent_id=SnapshotId(number - 1), type="entry")
                    workspace.store.history.add(snapshot, Delta(), {"status": "applied"})
            async with agent_on(project) as agent:
                for name, request in _REQUESTS.items():
                    report.add(f"{name}, of {_SNAPSHOTS:,} snapshots", await _milliseconds(agent, request), "ms")


async def _milliseconds(agent: Agent, request: Json) -> float:
    return 1000 * await median_seconds(lambda _: agent.call("history", **request), 9)
