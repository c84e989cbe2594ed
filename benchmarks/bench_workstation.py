"""From a key to the next paint, with 10,000 snapshots and in effect's largest file. No terminal is written to."""

import os
import pty
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import PANDO, Report, agent_on, fresh_home, wait_until_indexed
from benchmarks.watched import Watched
from pando.app.workstation.changes.screen import ChangesScreen
from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.gc_tuning import calm_collector
from pando.backend.host.launcher import stop_host
from pando.backend.model.ids import SnapshotId
from pando.backend.model.manifest import Delta
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace

_SNAPSHOTS = 10_000


async def run(report: Report) -> None:
    largest = max((corpus("effect") / "src").rglob("*.ts"), key=lambda path: path.stat().st_size)
    with tempfile.TemporaryDirectory() as folder, fresh_home(project := Path(folder)) as locations:
        shutil.copy(largest, project / "largest.ts")
        (project / "small.ts").write_text("export function small() {}\n")
        add_snapshots(locations)
        wait_until_indexed(locations)
        report.add("Start to the first paint of a snapshot, cold host", _first_paint_seconds(locations), "s", 1)
        app = Watched(locations)
        calm_collector()
        async with app.run_test(size=(160, 48)) as pilot, agent_on(project) as agent:
            code = app.screen
            assert isinstance(code, CodeScreen)
            while not code.nodes.rows:
                await pilot.pause()
            keys = (["j"] * 9 + ["pagedown"]) * 15
            measured = await app.key_milliseconds(keys, lambda: code.history.cursor)
            report.add(f"Key to paint among {_SNAPSHOTS:,} snapshots, 95th percentile", measured, "ms", 33)

            await pilot.press("@")
            symbol_id, times = (await agent.symbol("small", "small.ts"))["symbolId"], []
            for run in range(5):
                name = f"small{run}"
                await agent.call("rename-symbol-and-refs", symbolId=symbol_id, newName=name)
                started = time.perf_counter()
                await app.painted_when(lambda: name in str(code.detail.change.rows[:1]))  # noqa: B023
                times.append(time.perf_counter() - started)
            report.add("An agent's reply to its diff on screen, median", 1000 * statistics.median(times), "ms", 100)

            await pilot.press("tab", "enter")
            while not code.detail.source.count:
                await pilot.pause()
            measured = await app.key_milliseconds(keys, lambda: code.detail.source.cursor)
            size = largest.stat().st_size // 1024
            report.add(f"Key to paint in a file of {size} KiB, 95th percentile", measured, "ms", 33)

            edits = [{"file_path": f"notes/{number}.txt", "content": "word " * 60} for number in range(500)]
            for start in range(0, len(edits), 100):
                await agent.call("edit", edits=edits[start : start + 100])
            await pilot.press("6")
            changes = app.screen
            assert isinstance(changes, ChangesScreen)
            await app.painted_when(lambda: changes.files.count > 500)
            measured = await app.key_milliseconds(["j"] * 150, lambda: changes.files.cursor)
            report.add("Key to paint among 500 changed files, 95th percentile", measured, "ms", 33)


def _first_paint_seconds(locations: Locations) -> float:
    """On a terminal of its own: the median of three."""
    times = []
    for _ in range(3):
        stop_host(locations)
        ours, theirs = pty.openpty()
        started, shown = time.perf_counter(), b""
        with subprocess.Popen([PANDO, locations.checkout], stdin=theirs, stdout=theirs, stderr=theirs) as process:
            os.close(theirs)
            while b"edit 99" not in shown:
                shown += os.read(ours, 65536)
            times.append(time.perf_counter() - started)
            process.kill()
        os.close(ours)
    return statistics.median(times)


def add_snapshots(locations: Locations) -> None:
    """Empty ones, of which one in twenty starts a branch."""
    chance = random.Random(1)
    with Workspace(locations) as workspace, workspace.store.database.transaction():
        first = workspace.snapshot(1)
        for number in range(2, _SNAPSHOTS + 1):
            parent = SnapshotId(max(number - (chance.randint(2, 40) if chance.random() < 0.05 else 1), 1))
            snapshot = replace(first, id=SnapshotId(number), parent_id=parent, summary=f"edit {number}")
            workspace.store.history.add(snapshot, Delta(), {})
