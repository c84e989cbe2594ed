"""Random renames and parameter changes in zod, judged by a full check and by zod's own tests."""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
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

_COUNTED_KINDS = ("function", "class", "interface", "type", "enum", "variable")
_DEEP_COMPARISONS = (b".toEqual", b".toStrictEqual", b".toMatchObject")
_MOST_REFUSED = 0.02
_TRIES_PER_CHANGE = 5
_TEXTS = ("StringLiteral", "NoSubstitutionTemplateLiteral", "TemplateHead", "TemplateMiddle", "TemplateTail")
_WORD = re.compile(r"[\w$]+")
_VITEST_CONFIG = """export default {
  resolve: { conditions: ["@zod/source"] },
  ssr: { resolve: { conditions: ["@zod/source"], externalConditions: ["@zod/source"] } },
  test: { include: ["src/**/*.test.ts"], testTimeout: 120000 },
};
"""


class Soak:
    def __init__(self, workspace: Workspace, seed: int) -> None:
        self._workspace = workspace
        self._random = random.Random(seed)
        self._call = Call(workspace, Connection(Author("soak")))
        view = workspace.view()
        sources = view.sources(view.manifest.managed)
        library = [source for source in sources if not re.search(r"/(tests|benchmarks)/", source.path)]
        self._declarations = [each for source in library for each in view.language(source).declarations(source)]
        # Inline snapshots and expected messages are strings of the tests, and so are the keys that they compute.
        tests = [source for source in sources if "/tests/" in source.path]
        texts = (node.text for source in tests for node in source.root.descendants(*_TEXTS))
        self._printed = {word for text in texts for word in _WORD.findall(text)}
        # A deep comparison reads each key of the expected literal from the actual value.
        calls = (call for source in tests for call in source.root.descendants("CallExpression"))
        compared = (call.children[-2] for call in calls if call.children[0].code.endswith(_DEEP_COMPARISONS))
        keys = (
            key for each in compared for key in each.descendants("PropertyAssignment", "ShorthandPropertyAssignment")
        )
        self._printed |= {key.children[0].text for key in keys}
        self.exempt: dict[str, str] = {}
        self.outcomes: Counter[tuple[str, str]] = Counter()

    def rename(self, count: int) -> None:
        symbols = self._symbols()
        while count and (symbol := next(symbols, None)):
            if symbol.declarations[0].name_node is None or symbol.name in self.exempt:
                continue
            is_visible = symbol.kind == "class" or is_member(symbol.declarations[0].node)
            if is_visible and symbol.name in self._printed:
                self.exempt[symbol.name] = "the tests print it or compare by it"
                continue
            fresh = re.sub(r"[^\w$]", "", f"{symbol.name}_soak{count}")
            request = {"symbolId": str(symbol.id), "newName": fresh}
            result = self._apply("rename-symbol-and-refs", request, symbol)
            if any(each["code"] in ("computed-key", "reflected-name") for each in result.get("warnings", ())):
                self.exempt[symbol.name] = "reached by computed key"
                call_tool(self._call, "history", {"select": result["previousSnapshotId"]})
                continue
            self.outcomes["counted" if symbol.kind in _COUNTED_KINDS else "other", result["status"]] += 1
            count -= 1

    def change_parameters(self, count: int) -> None:
        """Goes on until `count` changes have been applied, since a refusal tests little."""
        callables = (each for each in self._symbols() if each.kind != "parameter" and _signature(each))
        for number, symbol in zip(range(count * _TRIES_PER_CHANGE), callables, strict=False):
            if self.outcomes["parameters", "applied"] == count:
                return
            anchor = _signature(symbol)[0]
            request = {"callableSymbolId": str(symbol.id), "signatureAnchorNodeId": str(anchor.id)}
            final = {"finalParameters": self._final(positional(anchor), number)}
            result = self._apply("change-callable-parameters-and-invocations", request | final, symbol)
            self.outcomes["parameters", result["status"]] += 1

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
        for declaration in self._random.sample(self._declarations, len(self._declarations)):
            view = self._workspace.view()
            node = view.find_node(declaration.node.id)
            if symbol := node and symbol_declared_by(view, node):
                yield symbol

    def _apply(self, tool: str, request: Json, symbol: Symbol) -> Json:
        started = time.perf_counter()
        result = call_tool(self._call, tool, request)
        refusal = result.get("refusal", {})
        said = f"{refusal['code']}: {refusal['message'][:240]}" if refusal else f"snapshot {result['snapshotId']}"
        what = f"{tool.partition('-')[0]} {symbol.kind} {symbol.name} ({symbol.source.path})"
        print(f"{time.perf_counter() - started:5.1f} s  {what}: {said}", flush=True)
        if refusal.get("code") in ("internal-error", "compiler-failed"):
            self.outcomes["any", "crashed"] += 1
        return result


def _signature(symbol: Symbol) -> list[Node]:
    return signatures_of(symbol.declarations[0].node)[:1]


def _written(view: View, folder: Path) -> Path:
    export(view, folder)
    (folder / "node_modules").symlink_to(corpus("zod") / "node_modules")
    (folder / "vitest.config.mjs").write_text(_VITEST_CONFIG)
    return folder


def _errors(folder: Path) -> Counter[str]:
    """By file and code, since messages and columns hold names."""
    said = subprocess.run([compiler_executable()], cwd=folder, capture_output=True, text=True).stdout
    return Counter(f"{path} {code}" for path, code in re.findall(r"^(\S+)\(\d+,\d+\): error (TS\d+)", said, re.M))


def _test_results(folder: Path, only: list[str]) -> Counter[tuple[str, str, str]]:
    report = folder / "report.json"
    command = ["node", "node_modules/vitest/vitest.mjs", "run", "--reporter=json", f"--outputFile={report}", *only]
    subprocess.run(command, cwd=folder, capture_output=True)
    results: Counter[tuple[str, str, str]] = Counter()
    for file in json.loads(report.read_text())["testResults"]:
        path = file["name"].rpartition("/src/")[2]
        results.update([(path, test["fullName"], test["status"]) for test in file["assertionResults"]])
        results[path, "(the file)", file["status"]] += 1
    return results


def _passed(results: Counter[tuple[str, str, str]]) -> int:
    return sum(count for (_, _, status), count in results.items() if status == "passed")


def _tests_read_the_source(folder: Path) -> bool:
    """A test that imports zod by name must fail once the source is broken."""
    only = ["src/v4/classic/tests/nan.test.ts"]
    sound = _passed(_test_results(folder, only))
    with open(folder / "src/v4/core/core.ts", "a") as source:
        source.write('\nthrow new Error("broken on purpose");\n')
    return sound > 0 and _passed(_test_results(folder, only)) == 0


def _faults(soak: Soak, before: Path, after: Path, only: list[str]) -> Iterator[str]:
    outcomes = soak.outcomes
    for group in ("counted", "other", "parameters"):
        title = {"counted": "Renames of functions, types and variables", "other": "Other renames"}
        counts = f"{outcomes[group, 'applied']} applied, {outcomes[group, 'refused']} refused"
        print(f"{title.get(group, 'Parameter changes')}: {counts}")
    print("Exempt:", "; ".join(f"{name} ({why})" for name, why in sorted(soak.exempt.items())) or "none", flush=True)
    if outcomes["counted", "refused"] > _MOST_REFUSED * (
        outcomes["counted", "refused"] + outcomes["counted", "applied"]
    ):
        yield f"More than {_MOST_REFUSED:.0%} of the renames of functions, types and variables were refused"
    if outcomes["any", "crashed"]:
        yield "Some edits crashed"
    yield from (f"New error: {error}" for error in _errors(after) - _errors(before))
    then, now = _test_results(before, only), _test_results(after, only)
    print(f"Tests and test files passed: {_passed(then)} of {then.total()} before, {_passed(now)} after")
    yield from (f"Test changed: {path}: {name} is now {status}" for path, name, status in now - then)
    yield from (f"Test lost: {path}: {name}" for path, name, status in then - now if status == "passed")
    if not _tests_read_the_source(before):
        yield "The tests do not run the source"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renames", type=int, default=200)
    parser.add_argument("--parameters", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tests", nargs="*", default=[], help="run only the test files whose paths hold these words")
    given = parser.parse_args()
    with fresh_home(corpus("zod")) as locations, tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(locations)
        try:
            workspace.dependencies.wait()
            before = _written(workspace.view(), Path(scratch, "before"))
            soak = Soak(workspace, given.seed)
            soak.rename(given.renames)
            soak.change_parameters(given.parameters)
            after = _written(workspace.view(), Path(scratch, "after"))
        finally:
            workspace.close()
        faults = list(_faults(soak, before, after, given.tests))
    if soak.outcomes["parameters", "applied"] < given.parameters:
        faults.append("Too few parameter changes could be applied")
    print("\n".join(faults[:60]) or "Nothing broke.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
