"""Checked moves in Flask, against a full `ty check`: renaming `debughelpers.py`, and moving a function out of it."""

import statistics
import subprocess
import time
from pathlib import Path

from ty import find_ty_bin

from benchmarks.harness import Report, agent_on, fresh_home, median_seconds, wait_until_indexed
from benchmarks.soak_flask import FLASK

_FILE, _FUNCTION, _OTHER_FILE = "src/flask/debughelpers.py", "_dump_loader_info", "src/flask/signals.py"


async def run(report: Report) -> None:
    project = FLASK.checkout()
    full_check = _ty_seconds(project)
    report.add("`ty check` of Flask", full_check, "s")
    with fresh_home(project) as locations:
        async with agent_on(project) as agent:
            wait_until_indexed(locations)
            entries = {"": "root"}
            for folder in ("", "src", "src/flask"):
                listing = await agent.call("read-entry", documentId=entries[folder])
                entries |= {each["path"]: each["documentId"] for each in listing["children"]}
            function = await agent.symbol(_FUNCTION, _FILE)

            async def move_function(run: int) -> None:
                target = entries[_FILE if run % 2 else _OTHER_FILE]
                await agent.call("move-symbol", symbolId=function["symbolId"], targetDocumentId=target)

            async def rename_file(run: int) -> None:
                folder, name = entries["src/flask"], f"debugging{run}.py"
                await agent.call("move-entry", documentId=entries[_FILE], parentDirectoryId=folder, name=name)

            works = {
                "Checked `move-symbol` in Flask": move_function,
                "Checked rename of Flask's `debughelpers.py`": rename_file,
            }
            for title, work in works.items():
                report.add(title, await median_seconds(work, runs=5), "s", 4 * full_check, "4 × ty")


def _ty_seconds(project: Path) -> float:
    """The median of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run([find_ty_bin(), "check", "--python", ".venv"], cwd=project, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)
