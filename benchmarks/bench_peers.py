"""Pando beside Serena, ts-morph and native `tsc` on rxjs. Both servers get the same questions from the same client."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.bench_memory import megabytes
from benchmarks.corpora import corpus, npm_packages
from benchmarks.harness import (
    Agent,
    Report,
    agent_on,
    fresh_home,
    median_seconds,
    resident_megabytes,
    tsc_seconds,
    wait_until_indexed,
)
from benchmarks.serena import COMMAND, Serena, serena_home, serena_on
from pando.backend.host.launcher import stop_host
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json

_NAME, _PATH, _FILES = "isFunction", "src/internal/util/isFunction.ts", 29
_LAUNCHES = 3
_RUNS = 9


@dataclass(frozen=True)
class _Work:
    """Pando may take one part in `parts` of what Serena does."""

    name: str
    unit: str
    parts: int | None


_FIRST = _Work("Launch to first answer, first capture", "s", 3)
_AGAIN = _Work("Launch to first answer, reopening with no host", "s", 5)
_LOOK_UP = _Work("Symbol look-up", "ms", 20)
_IN_FILE = _Work("Symbol look-up in a named file", "ms", None)
_PAGE = _Work("A page of references (Serena gives all at once)", "ms", 10)
_ALL = _Work("All references", "ms", None)
_RENAME = _Work(f"Rename of `{_NAME}` (checked, unlike Serena's)", "ms", 1)
_MEMORY = _Work("Memory of all processes after that", "MB", 2)

_Figures = dict[_Work, float]


async def run(report: Report) -> None:
    ours: list[_Figures] = []
    theirs: list[_Figures] = []
    with serena_home() as home:
        # One round is not counted: it fetches what each needs, and brings both into the disk's cache.
        with _rxjs() as project, fresh_home(project):
            await _launch(agent_on(project), _pando_finds)
            await _launch(serena_on(project, home), _serena_finds)
        for launch in range(1, _LAUNCHES + 1):
            ours.append(await _pando(is_last=launch == _LAUNCHES))
            theirs.append(await _serena(home, is_last=launch == _LAUNCHES))
    for work in ours[-1]:
        scale = 1000 if work.unit == "ms" else 1
        own, peer = (scale * statistics.median(each[work] for each in side if work in each) for side in (ours, theirs))
        basis = f"1/{work.parts} of Serena's".removeprefix("1/1 of ")
        report.add(f"Serena: {work.name.partition(' (')[0]}", peer, work.unit)
        report.add(f"Pando: {work.name}", own, work.unit, work.parts and peer / work.parts, basis)
    _ts_morph(report, 1000 * ours[-1][_RENAME])
    report.add("Native `tsc`: a full check", tsc_seconds(corpus("rxjs")), "s")


async def _pando(*, is_last: bool) -> _Figures:
    with _rxjs() as project, fresh_home(project) as locations:
        launched = time.perf_counter()
        async with agent_on(project) as agent:
            await _pando_finds(agent)
            figures = {_FIRST: time.perf_counter() - launched}
            wait_until_indexed(locations)
        stop_host(locations)
        launched = time.perf_counter()
        async with agent_on(project) as agent:
            symbol_id = await _pando_finds(agent)
            figures[_AGAIN] = time.perf_counter() - launched
            if is_last:
                figures |= await _pando_calls(agent, symbol_id)
                figures[_MEMORY] = megabytes(locations)
        return figures


async def _pando_finds(agent: Agent, **query: Json) -> str:
    found = (await agent.browse("symbols", where={"name": {"exact": _NAME}}, **query))[0]
    _require((found["path"], found["kind"]) == (_PATH, "function"), found)
    return str(found["symbolId"])


async def _pando_calls(agent: Agent, symbol_id: str) -> _Figures:
    where = {"references": {"symbolId": symbol_id}}

    async def page(_: int) -> None:
        found = await agent.browse("relationships", where=where)
        _require([each["targetName"] for each in found] == [_NAME] * PAGE_SIZE, found)

    async def every_page(_: int) -> None:
        request: Json | None = {"queries": [{"key": "found", "select": "relationships", "where": where}]}
        paths = {_PATH}
        while request:
            reply = await agent.call("browse-code", **request)
            paths |= {each["path"] for each in reply["results"][0]["items"]}
            request = reply.get("nextRequest")
        _require(len(paths) == _FILES, paths)

    async def rename(run: int) -> None:
        receipt = await agent.call("rename-symbol-and-refs", symbolId=symbol_id, newName=_name(run + 1))
        _require((receipt["changedFileCount"], receipt["semanticStatus"]) == (_FILES, "checked"), receipt)

    return {
        _LOOK_UP: await median_seconds(lambda _: _pando_finds(agent), _RUNS),
        _IN_FILE: await median_seconds(lambda _: _pando_finds(agent, scope={"files": [_PATH]}), _RUNS),
        _PAGE: await median_seconds(page, _RUNS),
        _ALL: await median_seconds(every_page, _RUNS),
        _RENAME: await median_seconds(rename, _RUNS),
    }


async def _serena(home: Path, *, is_last: bool) -> _Figures:
    with _rxjs() as project:
        figures = {_FIRST: await _launch(serena_on(project, home), _serena_finds)}
        launched = time.perf_counter()
        async with serena_on(project, home) as serena:
            await _serena_finds(serena)
            figures[_AGAIN] = time.perf_counter() - launched
            if is_last:
                figures |= await _serena_calls(serena)
                figures[_MEMORY] = resident_megabytes(lambda parent, line: parent == os.getpid() and COMMAND in line)
                _require_renamed(project, _name(_RUNS + 1))
        return figures


async def _serena_finds(serena: Serena, **scope: str) -> None:
    found = await serena.ask("find_symbol", name_path_pattern=_NAME, **scope)
    _require((_PATH, "Function") in [(each["relative_path"], each["kind"]) for each in found], found)


async def _serena_calls(serena: Serena) -> _Figures:
    async def references(_: int) -> None:
        found = await serena.ask("find_referencing_symbols", name_path=_NAME, relative_path=_PATH)
        _require(len({_PATH, *found}) == _FILES, found)

    async def rename(run: int) -> None:
        await serena.call("rename_symbol", name_path=_name(run), relative_path=_PATH, new_name=_name(run + 1))

    return {
        _LOOK_UP: await median_seconds(lambda _: _serena_finds(serena), _RUNS),
        _IN_FILE: await median_seconds(lambda _: _serena_finds(serena, relative_path=_PATH), _RUNS),
        **dict.fromkeys((_PAGE, _ALL), await median_seconds(references, _RUNS)),
        _RENAME: await median_seconds(rename, _RUNS),
    }


def _ts_morph(report: Report, own_rename: float) -> None:
    packages = npm_packages("ts-morph-28", "ts-morph@28") / "node_modules"
    with _rxjs() as project:
        command = ["node", str(Path(__file__).with_name("ts_morph.cjs")), _PATH, _NAME]
        found = json.loads(subprocess.check_output(command, cwd=project, env=os.environ | {"NODE_PATH": str(packages)}))
        _require_renamed(project, found["name"])
    report.add("ts-morph: launch to a loaded project, one run", found["loaded"], "s")
    unchecked = 1000 * statistics.median(found["renames"])
    report.add("ts-morph: the rename, unchecked", unchecked, "ms")
    report.add("Pando: the rename, checked", own_rename, "ms", 1.5 * unchecked, "1.5 × ts-morph's unchecked one")
    report.add("ts-morph: the rename and its check", 1000 * statistics.median(found["checkedRenames"]), "ms")
    report.add("ts-morph: memory after that", found["bytes"] / 1e6, "MB")


async def _launch(session: AbstractAsyncContextManager[Any], ask: Callable[[Any], Awaitable[object]]) -> float:
    launched = time.perf_counter()
    async with session as server:
        await ask(server)
        return time.perf_counter() - launched


@contextlib.contextmanager
def _rxjs() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(corpus("rxjs"), Path(folder, "rxjs"), symlinks=True)


def _name(renames: int) -> str:
    return f"{_NAME}Take{renames}" if renames else _NAME


def _require_renamed(project: Path, name: str) -> None:
    """The new name is in every file that had the old, and the compiler finds as many errors as before."""
    holding = [path for path in (project / "src").rglob("*.ts") if name.encode() in path.read_bytes()]
    _require(len(holding) == _FILES, holding)
    before, after = (
        subprocess.run([compiler_executable()], cwd=each, capture_output=True).stdout
        for each in (corpus("rxjs"), project)
    )
    _require(before.count(b"error TS") == after.count(b"error TS"), after)


def _require(is_right: bool, answer: object) -> None:
    if not is_right:
        raise RuntimeError(f"A wrong answer: {str(answer)[:1000]}")
