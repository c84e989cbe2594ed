"""Random renames in a real project of each served language, which must leave its build and its tests as they were.

Every declaration of the project's own is as likely as any other. No risk is accepted, so each counts as a refusal.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import fresh_home
from benchmarks.served_projects import PROJECTS, ServedProject, shell
from pando.backend.jobs.language_servers import LanguageServers
from pando.backend.languages.registry import LISTINGS
from pando.backend.languages.served.installed import Missing
from pando.backend.model.facts import Symbol
from pando.backend.model.snapshots import Author
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.export import export
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_MOST_REFUSED = 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--languages", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--renames", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    failed = [name for name in options.languages if not _soak(name, options.renames, random.Random(options.seed))]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


def _soak(language: str, renames: int, chance: random.Random) -> bool:
    project = PROJECTS[language]
    with project.copy() as checkout, fresh_home(checkout) as locations, Workspace(locations) as workspace:
        found = workspace.service(LanguageServers).installed(LISTINGS[language].server or "")
        if isinstance(found, Missing):
            sys.exit(f"{language}: {found.reason}. {found.cure}")
        before, call = workspace.view(), Call(workspace, Connection(Author("soak"), fork="main"))
        ended, started = Counter[str](), time.monotonic()
        for number in range(renames):
            symbol = _draw(workspace.view(), language, project, chance)
            request = {"symbolId": str(symbol.id), "newName": f"{symbol.name}Take{number}"}
            result = call_tool(call, "rename-symbol-and-refs", request)
            ended[result.get("semanticStatus", "refused")] += 1
            if result.get("semanticStatus") != "checked":
                why = result["refusal"]["message"] if "refusal" in result else result["unjudged"][0]
                print(f"  {symbol.kind} {symbol.name} in {symbol.source.path}: {why}", flush=True)
        seconds = time.monotonic() - started
        then, now = _outcomes(before, project), _outcomes(workspace.view(), project)
    print(f"{language} ({', '.join(found.titles)}): {dict(ended)} in {seconds:.0f} s")
    print(f"  tests before: {dict(Counter(then))}, after: {dict(Counter(now))}")
    return bool(then) and then == now and ended["refused"] <= _MOST_REFUSED * renames


def _draw(view: View, language: str, project: ServedProject, chance: random.Random) -> Symbol:
    own = (each for each in view.manifest.managed if not each.path.startswith(project.foreign))
    entries = [each for each in own if LISTINGS[each.language or ""].family == LISTINGS[language].family]
    declarations = [each for source in view.sources(entries) for each in view.language(source).declarations(source)]
    while True:
        drawn = chance.choice(declarations)
        if drawn.name.isidentifier() and (symbol := symbol_declared_by(view, drawn.node)):
            return symbol


def _outcomes(view: View, project: ServedProject) -> list[str]:
    """How each test ended. There are none if it does not build."""
    with tempfile.TemporaryDirectory() as scratch:
        export(view, folder := Path(scratch, "project"))
        if (built := shell(project.build, folder)).returncode:
            print(built.stdout[-3000:])
            return []
        return sorted(re.findall(project.outcomes, shell(project.test, folder).stdout))


main()
