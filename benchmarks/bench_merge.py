"""Merges of two forks on effect, each against the checked edit that changes the same files."""

import posixpath
import statistics
import time
from functools import partial

from benchmarks.corpora import corpus
from benchmarks.harness import Report, fresh_home
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge_snapshots import merge_fork
from pando.backend.edits.pipeline import Edit, Planner, run_edit
from pando.backend.edits.planners.insert import plan_insert
from pando.backend.edits.planners.rename import plan_rename
from pando.backend.model.snapshots import PERSON
from pando.backend.model.syntax import Node
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

# Each with a function of its own that takes any value.
_FILES = {"src/Duration.ts": "isDuration", "src/internal/hashMap.ts": "isHashMap", "src/Schema.ts": "isSchema"}
_RUNS = 5


async def run(report: Report) -> None:
    with fresh_home(corpus("effect")) as locations, Workspace(locations) as main:
        main.dependencies.wait()
        for path, name in _FILES.items():
            view = main.view()
            declarations = _root(view, path).descendants("VariableDeclaration")
            function = next(each.id for each in declarations if (each.child("name") or each).text == name)
            value, call = partial(_declare, path, None), partial(_declare, path, function)
            for title, ours, theirs in (
                ("two edits", partial(value, 0), partial(value, -1)),
                ("two new calls", partial(call, 0), partial(call, -1)),
                ("a new import and a new call", partial(_import, path), partial(call, -1)),
                ("a rename and a new use", partial(_rename, function), partial(call, -1)),
            ):
                edits, merges = zip(*(_round(main, ours, theirs) for _ in range(_RUNS + 1)), strict=True)
                edit, merge = statistics.median(edits[1:]), statistics.median(merges[1:])
                work = f"Merge of {title} in effect's `{path}` ({merge:.2f} s), against a checked edit"
                report.add(work, merge / edit, "×", 1.5)


def _round(main: Workspace, ours: Planner, theirs: Planner) -> tuple[float, float]:
    """The seconds of our edit, and of the merge."""
    other, edit = main.new_fork(f"fork{main.head}", main.head), Edit(PERSON, "node", "edit")
    run_edit(other, edit, theirs)
    started = time.perf_counter()
    run_edit(main, edit, ours)
    edited = time.perf_counter()
    merged = merge_fork(main, Edit(PERSON, "history", "merge"), other.fork, conflicts=False)
    assert merged.semantic_status == "checked"
    return edited - started, time.perf_counter() - edited


def _root(view: View, path: str) -> Node:
    return view.source(view.manifest.by_path[path]).root


def _declare(path: str, function: int | None, position: int, candidate: Candidate) -> None:
    """A local before the file's first or last `return`, which holds a number or a call of the function."""
    view = candidate.view
    returns = [each for each in _root(view, path).descendants("ReturnStatement") if each.role == "statement"]
    value = f"{view.node(function).children[0].text}(1)" if function else "1"
    plan_insert(candidate, returns[position], "before", f"const probe{view.snapshot_id}_{-position} = {value}")


def _import(path: str, candidate: Candidate) -> None:
    """It changes the order in which modules load, so the merge has to judge that."""
    view = candidate.view
    specifier = posixpath.relpath("src/Function", posixpath.dirname(path))
    plan_insert(
        candidate, _root(view, path).descendants("ImportDeclaration")[-1], "after", f'import "./{specifier}.js"'
    )


def _rename(function: int, candidate: Candidate) -> None:
    symbol = symbol_declared_by(candidate.view, candidate.view.node(function))
    assert symbol
    plan_rename(candidate, symbol.id, f"renamed{candidate.view.snapshot_id}")
