"""Random checked renames of functions, classes and locals in click, judged by click's own tests."""

import argparse
import itertools
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.corpora import cached
from benchmarks.harness import fresh_home
from pando.backend.model.facts import Declaration, Symbol
from pando.backend.model.snapshots import Author
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.export import export
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_PACKAGE = "click==8.5.1"
_GROUPS = {
    "functions": ("function", "method"),
    "classes": ("class",),
    "locals": ("variable", "parameter"),
    "attributes": ("property",),
}


def click_source() -> Path:
    """The source distribution, which has the tests."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            options = ["--quiet", "--no-deps", "--no-binary", "click", "--dest", scratch]
            subprocess.run([sys.executable, "-m", "pip", "download", *options, _PACKAGE], check=True)
            archive = next(Path(scratch).glob("*.tar.gz"))
            subprocess.run(["tar", "xzf", archive, "--strip-components=1"], cwd=folder, check=True)

    return cached(_PACKAGE.replace("==", "-"), build)


class Soak:
    def __init__(self, workspace: Workspace, seed: int) -> None:
        self._workspace = workspace
        self._random = random.Random(seed)
        self._call = Call(workspace, Connection(Author("soak")))
        view = workspace.view()
        sources = view.sources(view.manifest.managed)
        library = [source for source in sources if source.path.startswith("src/")]
        self._declarations = [each for source in library for each in view.language(source).declarations(source)]
        tests = [source for source in sources if source.path.startswith("tests/")]
        texts = (node.text for source in tests for node in source.root.descendants("string"))
        self._printed = {word for text in texts for word in re.findall(r"\w+", text)}
        self._tried: set[int] = set()
        self.outcomes: Counter[tuple[str, str]] = Counter()

    def rename(self, count: int, groups: list[str]) -> None:
        """The groups take turns, until `count` renames have been applied and kept."""
        pools = {group: self._symbols(_GROUPS[group]) for group in groups}
        for group in itertools.islice(itertools.cycle(groups), count):
            next((symbol for symbol in pools[group] if self._is_kept(group, symbol)), None)

    def _symbols(self, kinds: tuple[str, ...]) -> Iterator[Symbol]:
        wanted: list[Declaration] = [each for each in self._declarations if each.kind in kinds]
        for declaration in self._random.sample(wanted, len(wanted)):
            view = self._workspace.view()
            node = view.find_node(declaration.node.id)
            symbol = symbol_declared_by(view, node) if node else None
            # A special method could only be refused, which would test nothing.
            if symbol and symbol.id not in self._tried and not re.fullmatch(r"__\w+__|.*_soak\d+", symbol.name):
                self._tried.add(symbol.id)
                yield symbol

    def _is_kept(self, group: str, symbol: Symbol) -> bool:
        started = time.perf_counter()
        request = {"symbolId": str(symbol.id), "newName": f"{symbol.name}_soak{len(self._tried)}"}
        result = call_tool(self._call, "rename-symbol-and-refs", request)
        warned = sorted({each["code"] for each in result.get("warnings", ())})
        if refusal := result.get("refusal"):
            outcome, said = f"refused ({refusal['code']})", refusal["message"][:240]
        elif "reflected-name" in warned and symbol.name in self._printed:
            outcome, said = "undone", "Pando warns that the name can be printed, and a string of the tests has it"
            call_tool(self._call, "history", {"select": result["previousSnapshotId"]})
        else:
            outcome, said = "applied", " ".join([f"{result['occurrenceCount']} places", *warned])
        what = f"{symbol.kind} {symbol.name} ({symbol.source.path})"
        print(f"{time.perf_counter() - started:5.1f} s  {what}: {outcome}: {said}", flush=True)
        if refusal and refusal["code"] in ("internal-error", "compiler-failed", "compiler-unavailable"):
            sys.exit("A rename crashed.")
        self.outcomes[group, outcome] += 1
        return outcome == "applied"


def _test_results(folder: Path, *only: str) -> Counter[tuple[str, str]]:
    """By test function and outcome, since the ID of a parametrised test may hold a name."""
    report = folder / "report.xml"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--junitxml={report}", *only]
    environment = os.environ | {"PYTHONPATH": str(folder / "src"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, stdin=subprocess.DEVNULL, timeout=900)
    results: Counter[tuple[str, str]] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        outcome = next((each.tag for each in case if each.tag in ("failure", "error", "skipped")), "passed")
        results[f"{case.get('classname')}.{case.get('name', '').partition('[')[0]}", outcome] += 1
    return results


def _passed(results: Counter[tuple[str, str]]) -> int:
    return sum(count for (_, outcome), count in results.items() if outcome == "passed")


def _exported(view: View, folder: Path) -> Path:
    export(view, folder)
    return folder


def _faults(soak: Soak, wanted: int, before: Path, after: Path, then: Counter[tuple[str, str]]) -> Iterator[str]:
    for group in dict.fromkeys(group for group, _ in soak.outcomes):
        counts = sorted((outcome, count) for (each, outcome), count in soak.outcomes.items() if each == group)
        print(f"{group.capitalize()}: {', '.join(f'{count} {outcome}' for outcome, count in counts)}", flush=True)
    if sum(count for (_, outcome), count in soak.outcomes.items() if outcome == "applied") < wanted:
        yield "Too few renames could be applied"
    now = _test_results(after)
    print(f"Tests passed: {_passed(then)} of {then.total()} before, {_passed(now)} of {now.total()} after")
    yield from (f"Test changed: {name} is now {outcome}" for name, outcome in now - then)
    yield from (f"Test lost: {name}" for name, outcome in then - now if outcome == "passed")
    # Pando itself depends on click, so the tests could be running that copy.
    with open(before / "src/click/core.py", "a") as source:
        source.write('\nraise RuntimeError("broken on purpose")\n')
    if not _passed(then) or _passed(_test_results(before, "tests/test_basic.py")):
        yield "The tests do not run the source"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renames", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--of", nargs="+", choices=list(_GROUPS), default=["functions", "classes", "locals"])
    given = parser.parse_args()
    with fresh_home(click_source()) as locations, tempfile.TemporaryDirectory() as scratch:
        with Workspace(locations) as workspace, ThreadPoolExecutor(1) as meanwhile:
            before = _exported(workspace.view(), Path(scratch, "before"))
            then = meanwhile.submit(_test_results, before)
            soak = Soak(workspace, given.seed)
            soak.rename(given.renames, given.of)
            after = _exported(workspace.view(), Path(scratch, "after"))
        faults = list(_faults(soak, given.renames, before, after, then.result()))
    print("\n".join(faults[:60]) or "Nothing broke.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
