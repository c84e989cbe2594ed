"""The store's size after capture, and what a one-line edit adds to it."""

import sqlite3
import statistics
from contextlib import closing

from benchmarks.corpora import corpus
from benchmarks.harness import Agent, Report, agent_on, fresh_home, wait_until_indexed
from pando.backend.workspace.locations import Locations

_KIB = 1024
_EDITS = 5
_EDITED = {
    "rxjs": ("src/internal/util/isFunction.ts", "src/internal/Observable.ts"),
    "zod": ("src/v4/core/schemas.ts",),
}


async def run(report: Report) -> None:
    for name, paths in _EDITED.items():
        project = corpus(name)
        source = sum(path.stat().st_size for path in (project / "src").rglob("*") if path.is_file())
        with fresh_home(project) as locations:
            async with agent_on(project) as agent:
                wait_until_indexed(locations)
                ratio = _store_bytes(locations) / source
                report.add(f"Store of {name}, captured and indexed", ratio, "× source", 12)
                for path in paths:
                    size = (project / path).stat().st_size / _KIB
                    grown = [await _growth(agent, locations, path, number) / _KIB for number in range(_EDITS)]
                    work = f"Its growth by a one-line edit of `{path}` ({size:.1f} KiB), the mean of {_EDITS}"
                    report.add(work, statistics.mean(grown), "KiB", 16 + size, "16 KiB and the file")
                    report.add("The same at most", max(grown), "KiB")


def _store_bytes(locations: Locations) -> int:
    """The size of the file once its log is folded in. The log itself is reused, and does not grow with the history."""
    with closing(sqlite3.connect(f"{locations.store.as_uri()}?mode=ro", uri=True)) as store:
        pages, size = store.execute("SELECT * FROM pragma_page_count, pragma_page_size").fetchone()
    return int(pages * size)


async def _growth(agent: Agent, locations: Locations, path: str, number: int) -> int:
    """With what indexing the new snapshot stores."""
    before = _store_bytes(locations)
    await agent.edit_body((await agent.returns_in(path))[0], number)
    await agent.browse("relationships", scope={"files": [path]})
    wait_until_indexed(locations)
    return _store_bytes(locations) - before
