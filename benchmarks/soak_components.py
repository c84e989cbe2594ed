"""Random renames in a Vue application and in a Svelte application, each on top of the last.

At most a tenth may be refused. Afterwards the framework's own checker must find the errors that it found before, the
project must build, and as many of its tests must pass, with none failing.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.components import own_errors
from benchmarks.corpora import cached, npm, source_distribution
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import SymbolId
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import Author
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.export import export
from pando.backend.workspace.index.symbols import find_symbol
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace

_SUFFIX = "Soaked"


@dataclass(frozen=True)
class Project:
    """A Python package whose source distribution has the sources and tests of its `frontend`, where the commands run.

    `passed` finds the number of passing tests in their output, and `test_data` is what they read outside that folder.
    """

    package: str
    build: str
    tests: str
    passed: str
    checker_options: tuple[str, ...] = ()
    test_data: tuple[str, ...] = ()


PROJECTS = {
    "vue": Project(
        "fmn==3.4.0",
        "vite build",
        "vitest run",
        r"Tests +(\d+) passed",
        checker_options=("-p", "tsconfig.vitest.json", "--composite", "false"),
    ),
    "svelte": Project(
        "fava==1.30.2",
        "node -r esbuild-register build.ts",
        "uvu -r esbuild-register test",
        r"Passed: +(\d+)",
        test_data=("tests/__snapshots__",),
    ),
}


@dataclass(frozen=True)
class Verdict:
    """`errors` are by path, line and code."""

    errors: Counter[tuple[str, int, int | str]]
    passed: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--framework", choices=list(PROJECTS))
    parser.add_argument("--renames", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    problems = []
    for framework in [options.framework] if options.framework else PROJECTS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PANDO_HOME"] = f"{folder}/home"
            problems += _soak(framework, Path(folder), options.renames, random.Random(options.seed))
    sys.exit("\n".join(problems) or 0)


def _soak(framework: str, folder: Path, renames: int, chance: random.Random) -> list[str]:
    project = PROJECTS[framework]
    subprocess.run(["cp", "-a", *_installed(project).iterdir(), folder], check=True)
    with Workspace(Locations.of(folder / "project")) as workspace:
        workspace.dependencies.wait()
        export(workspace.view(), folder / "original")
        before = _judge(framework, project, folder / "original")
        call = Call(workspace, Connection(Author("soak")))
        symbols = _draw(workspace, framework, chance)
        refused = sum(not _rename_one(call, symbols) for _ in range(renames))
        export(workspace.view(), folder / "renamed")
    print(f"{project.package}: {refused} of {renames} refused", flush=True)
    after = _judge(framework, project, folder / "renamed")
    print(f"{project.package}: {before.errors.total()} errors before and {after.errors.total()} after")
    print(f"{project.package}: it builds; {before.passed} tests pass before and {after.passed} after")
    problems = [f"{project.package}: more than a tenth were refused"] if refused * 10 > renames else []
    if before.passed != after.passed:
        problems.append(f"{project.package}: tests came or went")
    changed = (before.errors - after.errors) + (after.errors - before.errors)
    return problems + [f"An error came or went: {each}" for each in changed]


def _installed(project: Project) -> Path:
    """A folder with `project` and `node_modules`. They lie side by side, so Pando need not copy the latter."""

    def build(folder: Path) -> None:
        for part in ("frontend", *project.test_data):
            shutil.copytree(source_distribution(project.package) / part, folder / "project" / part)
        npm(folder / "project/frontend", "ci")
        (folder / "project/frontend/node_modules").rename(folder / "node_modules")

    return cached(f"{project.package.replace('==', '-')}-installed", build)


def _rename_one(call: Call, symbols: Iterator[Symbol]) -> bool:
    """Whether it applied. A name that a library fixes, such as `href` on a link, is not the project's to change."""
    while True:
        symbol = next(symbols)
        request = {"symbolId": str(symbol.id), "newName": symbol.name + _SUFFIX}
        result = call_tool(call, "rename-symbol-and-refs", request)
        print(f"{symbol.kind} {symbol.name} of {symbol.source.path}: {_outcome(result)}", flush=True)
        if result.get("refusal", {}).get("code") != "external-symbol":
            return result.get("semanticStatus") == "checked"


def _outcome(result: Json) -> str:
    if refusal := result.get("refusal"):
        places = [place for risk in refusal.get("risks", ()) for place in risk["places"]] or refusal.get("places", [])
        listed = "".join(f"\n    {each['path']}:{each.get('line')} {each['message']}" for each in places[:3])
        return f"{refusal['code']}{listed}"
    return f"{result['semanticStatus']}, {result['changedFileCount']} files"


def _draw(workspace: Workspace, framework: str, chance: random.Random) -> Iterator[Symbol]:
    """What a name in some component stands for, be that declared there or in a module. None comes twice."""
    drawn: set[SymbolId] = set()
    while True:
        view = workspace.view()
        components = [each for each in view.manifest.managed if each.language == framework]
        facts = view.facts(chance.choice(sorted(components, key=lambda each: each.path)))
        # In the order of the text, since IDs depend on which file was parsed first.
        targets = list(dict.fromkeys(facts.targets.tolist()))
        symbol = find_symbol(view, chance.choice(targets)) if targets else None
        if symbol is None or symbol.id in drawn or symbol.name.endswith(_SUFFIX):
            continue
        if symbol.declarations[0].name_node and symbol.name.isidentifier():
            drawn.add(symbol.id)
            yield symbol


def _judge(framework: str, project: Project, tree: Path) -> Verdict:
    (tree / "frontend/node_modules").symlink_to(tree.parent / "node_modules")
    found = own_errors(framework, tree / "frontend", project.checker_options)
    errors = Counter((path, line, code) for path, line, _, code in found)
    _run(project.build, project, tree)
    [passed] = re.findall(project.passed, _run(project.tests, project, tree))
    return Verdict(errors, int(passed))


def _run(command: str, project: Project, tree: Path) -> str:
    path = f"{tree.parent}/node_modules/.bin{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "CI": "1", "NO_COLOR": "1"}
    done = subprocess.run(
        command.split(), cwd=tree / "frontend", env=variables, capture_output=True, text=True, timeout=1800
    )
    if done.returncode:
        sys.exit(f"`{command}` fails in {project.package}'s {tree.name}:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}")
    return done.stdout


if __name__ == "__main__":
    main()
