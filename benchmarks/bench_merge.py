"""A merge of two forks that have edited the same file of effect, against a checked edit of that file."""

import statistics
import time

from benchmarks.corpora import corpus
from benchmarks.harness import Report, fresh_home
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge_snapshots import merge_fork
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.edits.planners.insert import plan_insert
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.workspace import Workspace

_FILES = ("src/Duration.ts", "src/internal/hashMap.ts", "src/Schema.ts")
_RUNS = 5


async def run(report: Report) -> None:
    with fresh_home(corpus("effect")) as locations, Workspace(locations) as main:
        main.dependencies.wait()
        for number, path in enumerate(_FILES):
            edits, merges = zip(*(_round(main, path, number * 100 + run) for run in range(_RUNS + 1)), strict=True)
            edit, merge = statistics.median(edits[1:]), statistics.median(merges[1:])
            report.add(f"Merge of two edits of effect's `{path}`", merge, "s", 1.5 * edit, "1.5 × a checked edit")


def _round(main: Workspace, path: str, number: int) -> tuple[float, float]:
    """The seconds of our edit, and of the merge."""
    other, view = main.new_fork(f"fork{number}", main.head), main.view()
    returns = [
        each
        for each in view.source(view.manifest.by_path[path]).root.descendants("ReturnStatement")
        if each.role == "statement"
    ]
    _declare(other, returns[-1].id, f"const theirs{number} = 1")
    started = time.perf_counter()
    _declare(main, returns[0].id, f"const ours{number} = 1")
    edited = time.perf_counter()
    merged = merge_fork(main, Edit(PERSON, "history", "merge"), other.fork, conflicts=False)
    assert merged.semantic_status == "checked"
    return edited - started, time.perf_counter() - edited


def _declare(fork: Workspace, node_id: int, code: str) -> None:
    def plan(candidate: Candidate) -> None:
        plan_insert(candidate, candidate.view.node(node_id), "before", code)

    run_edit(fork, Edit(PERSON, "node", "insert"), plan)
