"""Random renames and parameter changes in zod, judged by a full check and by zod's own tests.

What applies must leave both as they were. What is refused is then forced, to count the refusals that were needless.
"""

import argparse
import gc
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.harness import fresh_home
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.languages.typescript.parameters.signatures import may_be_omitted, positional, signatures_of
from pando.backend.languages.typescript.syntax.declarations import is_member
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import Author
from pando.backend.model.syntax import Node
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.export import export
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_GROUPS = ((True, "Renames of functions, types and locals", 0.02), (False, "Other edits", 0.15))
_SMALL_TEST = "src/v4/classic/tests/nan.test.ts"
_LIKELY_TESTS = 8
_RUN_AGAIN_AT_ONCE = 4
_VITEST_CONFIG = """export default {
  resolve: { conditions: ["@zod/source"] },
  ssr: { resolve: { conditions: ["@zod/source"], externalConditions: ["@zod/source"] } },
  cacheDir: ".cache",
  test: { include: ["src/**/*.test.ts"], testTimeout: 120000, pool: "threads", maxWorkers: 1 },
};
"""
# A file, and the name of a test or the code of an error.
Finding = tuple[str, str]


@dataclass(frozen=True)
class Try:
    """`snapshot` is where it was applied, or 0 if it was refused. It `is_plain` if it renames no member.

    `forced` is the snapshot with this refused edit alone.
    """

    tool: str
    request: Json
    name: str
    is_plain: bool
    said: str
    snapshot: int
    forced: int = 0


class Soak:
    def __init__(self, workspace: Workspace, seed: int, scratch: Path) -> None:
        self._workspace, self._scratch = workspace, scratch
        self._random = random.Random(seed)
        self._call = Call(workspace, Connection(Author("soak")))
        view = workspace.view()
        sources = view.sources(view.manifest.managed)
        library = [source for source in sources if not re.search(r"/(tests|benchmarks)/", source.path)]
        self._declarations = [each for source in library for each in view.language(source).declarations(source)]
        self._tests = [source for source in sources if source.path.endswith(".test.ts")]
        self._first = view.snapshot_id
        self.tries: list[Try] = []

    def rename(self, count: int) -> None:
        named = (each for each in self._symbols() if each.declarations[0].name_node)
        for number, symbol in zip(range(count), named, strict=False):
            request = {"symbolId": str(symbol.id), "newName": re.sub(r"[^\w$]", "", f"{symbol.name}_soak{number}")}
            self._try("rename-symbol-and-refs", request, symbol, is_plain=not is_member(symbol.declarations[0].node))

    def change_parameters(self, count: int) -> None:
        callables = (each for each in self._symbols() if each.kind != "parameter" and _signature(each))
        for number, symbol in zip(range(count), callables, strict=False):
            anchor = _signature(symbol)[0]
            request = {"callableSymbolId": str(symbol.id), "signatureAnchorNodeId": str(anchor.id)}
            final = {"finalParameters": self._final(positional(anchor), number)}
            self._try("change-callable-parameters-and-invocations", request | final, symbol, is_plain=False)

    def _final(self, parameters: list[Node], number: int) -> list[Json]:
        """The required parameters are rotated, or a new one is put among them."""
        final: list[Json] = [{"parameterNodeId": str(each.id)} for each in parameters]
        required = next((index for index, each in enumerate(parameters) if may_be_omitted(each)), len(parameters))
        if required > 1 and self._random.random() < 0.6:
            return [*final[1:required], final[0], *final[required:]]
        new = {"newParameter": f"_soak{number}: number", "invocationArgument": str(number)}
        final.insert(self._random.randint(0, required), new)
        return final

    def _symbols(self) -> Iterator[Symbol]:
        """A name is drawn first, so that a table with fifty translations counts once."""
        by_name = defaultdict(list)
        for each in self._declarations:
            by_name[each.name].append(each)
        for name in self._random.sample(sorted(by_name), len(by_name)):
            declaration = self._random.choice(by_name[name])
            view = self._workspace.view()
            node = view.find_node(declaration.node.id)
            if symbol := node and symbol_declared_by(view, node):
                yield symbol

    def _try(self, tool: str, request: Json, symbol: Symbol, *, is_plain: bool) -> None:
        started = time.perf_counter()
        result = call_tool(self._call, tool, request)
        refusal = result.get("refusal", {})
        if refusal.get("code") in ("internal-error", "compiler-failed"):
            sys.exit(f"{tool} {request}: {refusal['message']}")
        outcome = f"{refusal['code']}: {refusal['message'][:300]}" if refusal else "applied"
        said = f"{tool.partition('-')[0]} {symbol.kind} {symbol.name} ({symbol.source.path}): {outcome}"
        print(f"{time.perf_counter() - started:5.1f} s  {said}", flush=True)
        self.tries.append(Try(tool, request, symbol.name, is_plain, said, 0 if refusal else int(result["snapshotId"])))

    def harm(self, snapshot: int, only: Sequence[str] = (), *, compiles: bool = False) -> list[Finding]:
        """The compiler's new errors there, unless it is known that it `compiles`, or else some tests that now fail."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
            folder = _written(self._workspace.view(snapshot), Path(scratch, "zod"))
            errors, passed = self.at_first
            if not compiles and (new := _errors(folder) - errors):
                return list(new)
            return _first_failures(folder, {each for each in passed if not only or each[0] in only}, only)

    @cached_property
    def at_first(self) -> tuple[Counter[Finding], set[Finding]]:
        folder = _written(self._workspace.view(self._first), self._scratch / "first")
        found = _errors(folder), _passing(folder, [])
        if not _tests_read_the_source(folder):
            sys.exit("The tests do not run the source.")
        return found

    def first_wrong(self) -> Try | None:
        """The applied edits stand on each other, so one run judges them all."""
        applied = [each for each in self.tries if each.snapshot]
        if not (harm := self.harm(applied[-1].snapshot)):
            return None
        print(*(f"Broken: {file}: {what}" for file, what in harm), sep="\n", flush=True)
        return applied[bisect_left(applied[:-1], True, key=lambda each: bool(self.harm(each.snapshot)))]

    def harmless(self) -> list[Try]:
        """Each refused edit is forced, and meets the tests that spell its name. Those that pass meet all, together."""
        unharmed = []
        for each in (each for each in self.tries if not each.snapshot):
            likely = [source.path for source in self._tests if each.name.encode() in source.text][:_LIKELY_TESTS]
            forced = self._forced([each])
            if forced and not self.harm(forced, likely or [_SMALL_TEST]):
                unharmed.append(replace(each, forced=forced))
        return self._harmless_among(unharmed)

    def _harmless_among(self, tries: list[Try]) -> list[Try]:
        """Where they fail together, each meets the failing files alone. If none is to blame there, halves are tried."""
        print(f"Forcing together: {', '.join(each.name for each in tries)}", flush=True)
        forced = self._forced(tries) if len(tries) > 1 else next((each.forced for each in tries), None)
        harm = self.harm(forced) if forced else []
        if not tries or (forced and not harm):
            return tries
        failing = sorted({file for file, _ in harm if file.endswith(".test.ts")})
        cleared = [each for each in tries if not (failing and self.harm(each.forced, failing, compiles=True))]
        if len(cleared) < len(tries):
            return self._harmless_among(cleared)
        half = len(tries) // 2
        return [*self._harmless_among(tries[:half]), *self._harmless_among(tries[half:])] if half else []

    def _forced(self, tries: list[Try]) -> int | None:
        """The snapshot with just these edits. None if one cannot even be written."""
        call_tool(self._call, "history", {"select": str(self._first)})
        results = [call_tool(self._call, each.tool, each.request | {"compilerCheck": False}) for each in tries]
        return None if any("refusal" in each for each in results) else self._workspace.head


def _signature(symbol: Symbol) -> list[Node]:
    return signatures_of(symbol.declarations[0].node)[:1]


def _written(view: View, folder: Path) -> Path:
    export(view, folder)
    (folder / "node_modules").symlink_to(corpus("zod") / "node_modules")
    (folder / "vitest.config.mjs").write_text(_VITEST_CONFIG)
    return folder


def _errors(folder: Path) -> Counter[Finding]:
    """By file and code, since messages and columns hold names."""
    said = subprocess.run([compiler_executable()], cwd=folder, capture_output=True, text=True).stdout
    return Counter(re.findall(r"^(\S+)\(\d+,\d+\): error (TS\d+)", said, re.M))


def _passing(folder: Path, only: Sequence[str]) -> set[Finding]:
    """Files that share their modules run several times as fast, but one that sets zod's locale fails those after it.

    So the files with a failure run again, each alone.
    """
    passed = _outcomes(folder, ["--no-isolate", *only])
    doubtful = sorted({file for (file, _), has_passed in passed.items() if not has_passed})
    again = _outcomes(folder, doubtful) if doubtful else {}
    return {test for test, has_passed in (passed | again).items() if has_passed}


def _first_failures(folder: Path, expected: set[Finding], only: Sequence[str]) -> list[Finding]:
    """As in `_passing`, a failure counts once its file has failed alone. The first few that do are enough."""
    outcomes = _outcomes(folder, ["--no-isolate", *only])
    doubtful = {test for test in expected if not outcomes.get(test)}
    files = sorted({file for file, _ in doubtful})
    for start in range(0, len(files), _RUN_AGAIN_AT_ONCE):
        some = files[start : start + _RUN_AGAIN_AT_ONCE]
        again = _outcomes(folder, some)
        if failed := sorted(test for test in doubtful if test[0] in some and not again.get(test)):
            return failed
    return []


def _outcomes(folder: Path, options: Sequence[str]) -> dict[Finding, bool]:
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    command = ["node", "node_modules/vitest/vitest.mjs", "run", "--reporter=json", f"--outputFile={report}", *options]
    subprocess.run(command, cwd=folder, capture_output=True, env=os.environ | {"CI": "1"})
    return {
        ("src/" + file["name"].rpartition("/src/")[2], test["fullName"]): test["status"] == "passed"
        for file in json.loads(report.read_text())["testResults"]
        for test in file["assertionResults"]
        if test["status"] in ("passed", "failed")
    }


def _tests_read_the_source(folder: Path) -> bool:
    """A test that imports zod by name must fail once the source is broken."""
    sound = _passing(folder, [_SMALL_TEST])
    with open(folder / "src/v4/core/core.ts", "a") as source:
        source.write('\nthrow new Error("broken on purpose");\n')
    return bool(sound) and not _passing(folder, [_SMALL_TEST])


def _faults(soak: Soak) -> Iterator[str]:
    print(f"{len(soak.at_first[1])} tests pass at first.", flush=True)
    if wrong := soak.first_wrong():
        yield f"This broke the project: {wrong.said}"
    print("The applied edits are judged.", flush=True)
    harmless = soak.harmless()
    print(*(f"Harmless: {each.said}" for each in harmless), sep="\n")
    for is_plain, title, most in _GROUPS:
        tried = [each for each in soak.tries if each.is_plain == is_plain]
        refused = sum(not each.snapshot for each in tried)
        needless = sum(each.is_plain == is_plain for each in harmless)
        print(f"{title}: {len(tried)} tried, {refused} refused, of which the tests find {needless} harmless")
        if needless > most * len(tried):
            yield f"{title}: more than {most:.0%} were refused and harmless"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renames", type=int, default=200)
    parser.add_argument("--parameters", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    # As in the host.
    gc.freeze()
    gc.set_threshold(10_000)
    with fresh_home(corpus("zod")) as locations, tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(locations)
        try:
            workspace.dependencies.wait()
            soak = Soak(workspace, given.seed, Path(scratch))
            soak.rename(given.renames)
            soak.change_parameters(given.parameters)
            faults = list(_faults(soak))
        finally:
            workspace.close()
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
