"""Random renames in a library of Vue components and in one of Svelte's, each on top of the last.

At most a tenth may be refused. Afterwards the framework's own checker must find the errors that it found before, and
each component must render on a server what it did before. A library's package has no tests, so that stands in for them.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.components import CHECKERS, copy_of_library, own_errors, rendered
from pando.backend.model.facts import Declaration, Symbol
from pando.backend.model.snapshots import Author
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.export import export
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_SUFFIX = "Soaked"
# These only fill a member that something else declares.
_FILLERS = ("Attribute", "PropertyAssignment", "ShorthandPropertyAssignment")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--framework", choices=list(CHECKERS))
    parser.add_argument("--renames", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    problems = []
    for framework in [options.framework] if options.framework else CHECKERS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PANDO_HOME"] = f"{folder}/home"
            problems += _soak(framework, Path(folder), options.renames, random.Random(options.seed))
    sys.exit("\n".join(problems) or 0)


def _soak(framework: str, folder: Path, renames: int, chance: random.Random) -> list[str]:
    project, refused = copy_of_library(framework, folder), 0
    # Both copies find the dependencies here, and Pando need not copy them.
    (project / "node_modules").rename(folder / "node_modules")
    with Workspace(Locations.of(project)) as workspace:
        workspace.dependencies.wait()
        call = Call(workspace, Connection(Author("soak")))
        for _ in range(renames):
            symbol = _choose(workspace.view(), framework, chance)
            request = {"symbolId": str(symbol.id), "newName": symbol.name + _SUFFIX}
            result = call_tool(call, "rename-symbol-and-refs", request)
            refused += result.get("semanticStatus") != "checked"
            outcome = result["refusal"]["message"] if "refusal" in result else f"{result['changedFileCount']} files"
            print(f"{symbol.kind} {symbol.name} of {symbol.source.path}: {result['status']}, {outcome}", flush=True)
        export(workspace.view(), folder / "renamed")
    with ThreadPoolExecutor() as pool:
        before, after = pool.map(partial(_behaviour, framework), (project, folder / "renamed"))
    failing = sum(html.startswith("Error") for html in before[1].values())
    print(
        f"{framework}: {refused} of {renames} refused; {before[0].total()} errors before and {after[0].total()} after"
    )
    print(f"{framework}: of {len(before[1])} components, {failing} throw when they are rendered alone")
    problems = [f"{framework}: more than a tenth were refused"] if refused * 10 > renames else []
    problems += [f"An error came or went: {each}" for each in (before[0] - after[0]) + (after[0] - before[0])]
    changed = (path for path, html in before[1].items() if after[1][path] != html)
    return problems + [f"{path} rendered {before[1][path]!r}, and now {after[1][path]!r}" for path in changed]


def _choose(view: View, framework: str, chance: random.Random) -> Symbol:
    """What a name in some component stands for, be that declared there or in a module."""
    components = sorted(
        (each for each in view.manifest.managed if each.language == framework), key=lambda each: each.path
    )
    while True:
        facts = view.facts(chance.choice(components))
        node = view.find_node(chance.choice(sorted(set(facts.targets.tolist()))) - 1) if len(facts) else None
        symbol = symbol_declared_by(view, node) if node and node.row else None
        if symbol and all(map(_is_renamed_by_people, symbol.declarations)) and _SUFFIX not in symbol.name:
            return symbol


def _is_renamed_by_people(declaration: Declaration) -> bool:
    """Not what a declaration file describes: a package's `.d.ts` and `.js` files are built output."""
    node = declaration.node
    is_described = node.source.path.endswith(".d.ts")
    return (
        bool(declaration.name_node)
        and node.kind not in _FILLERS
        and not is_described
        and declaration.name.isidentifier()
    )


def _behaviour(framework: str, project: Path) -> tuple[Counter[tuple[str, int, int | str]], dict[str, str]]:
    paths = sorted(str(path.relative_to(project)) for path in project.glob(f"src/**/*.{framework}"))
    with ThreadPoolExecutor() as pool:
        checking, html = pool.submit(own_errors, framework, project), rendered(framework, project, paths)
    errors = Counter((path, line, code) for path, line, _, code in checking.result())
    # An error's words may name what was renamed.
    return errors, {
        path: re.sub(_SUFFIX, "", each) if each.startswith("Error") else each for path, each in html.items()
    }


if __name__ == "__main__":
    main()
