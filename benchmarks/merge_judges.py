"""What judges a merged tree of zod or click without Pando: the compiler's command line, and the project's tests."""

import json
import os
import re
import subprocess
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from benchmarks.corpora import corpus, source_distribution
from pando.backend.languages.typescript.compiler.install import compiler_executable


class Judge(ABC):
    """`library` matches the paths that are changed, and `hit` is a statement that notes which test file runs it."""

    name: str
    library: re.Pattern[str]
    hit: str

    @abstractmethod
    def checkout(self) -> Path: ...

    @abstractmethod
    def prepare(self, folder: Path) -> None:
        """Add what the tests need to an exported tree."""

    @abstractmethod
    def errors(self, folder: Path, changed: Collection[str]) -> Counter[str]:
        """By code, since paths and messages hold names."""

    @abstractmethod
    def failures(self, folder: Path, tests: Collection[str]) -> Counter[str]:
        """With no `tests`, all are run. Each `hit` adds its number and the test file to hits.txt."""


class Zod(Judge):
    name = "zod"
    library = re.compile(r"src/v4/(?:core|classic)/[^/]+\.ts")
    hit = "(globalThis as any).hit({}); "

    def checkout(self) -> Path:
        return corpus("zod")

    def prepare(self, folder: Path) -> None:
        (folder / "node_modules").symlink_to(self.checkout() / "node_modules")
        conditions = {"conditions": ["@zod/source"]}
        test = {"include": ["src/v4/**/*.test.ts"], "setupFiles": ["hits.mjs"], "testTimeout": 120_000}
        config = {"resolve": conditions, "ssr": {"resolve": conditions}, "test": test, "cacheDir": ".vite"}
        (folder / "vitest.config.mjs").write_text(f"export default {json.dumps(config)};\n")
        (folder / "hits.mjs").write_text(
            'import { appendFileSync } from "node:fs";\nimport { relative } from "node:path";\n'
            'import { expect } from "vitest";\nconst seen = new Set();\n'
            "globalThis.hit = (n) => seen.has(n) || (seen.add(n), appendFileSync("
            '"hits.txt", `${n} ${relative(".", expect.getState().testPath)}\\n`));\n'
        )

    def errors(self, folder: Path, changed: Collection[str]) -> Counter[str]:
        """All of version 4's source, and whatever else was changed."""
        tests = [path for path in changed if path.endswith(".ts") and (folder / path).exists()]
        config = {"extends": "./tsconfig.json", "include": ["src/v4/*/*.ts"], "files": tests}
        (folder / "judge.json").write_text(json.dumps(config))
        ran = subprocess.run([compiler_executable(), "-p", "judge.json"], cwd=folder, capture_output=True, text=True)
        return Counter(re.findall(r"error (TS\d+)", ran.stdout))

    def failures(self, folder: Path, tests: Collection[str]) -> Counter[str]:
        report = folder / "report.json"
        report.unlink(missing_ok=True)
        options = ["--no-isolate", "--pool=threads", "--maxWorkers=1", "--reporter=json", f"--outputFile={report}"]
        subprocess.run(
            ["node", "node_modules/vitest/vitest.mjs", "run", *options, *tests], cwd=folder, capture_output=True
        )
        files = json.loads(report.read_text())["testResults"]
        assert files, "No test was run"
        failed = [test["fullName"] for file in files for test in file["assertionResults"] if test["status"] == "failed"]
        return Counter([*failed, *(file["name"] for file in files if file["status"] == "failed")])


class Click(Judge):
    name = "click"
    library = re.compile(r"src/click/[^/]+\.py")
    hit = '__import__("hits").hit({})\n{indent}'

    def checkout(self) -> Path:
        return source_distribution("click==8.5.1")

    def prepare(self, folder: Path) -> None:
        (folder / "hits.py").write_text(
            "import os\n\nseen, file = set(), open(os.path.dirname(__file__) + '/hits.txt', 'a', buffering=1)\n\n\n"
            "def hit(n):\n    line = f\"{n} {os.environ.get('PYTEST_CURRENT_TEST', '').partition('::')[0]}\\n\"\n"
            "    if line not in seen:\n        seen.add(line)\n        file.write(line)\n"
        )

    def errors(self, folder: Path, changed: Collection[str]) -> Counter[str]:
        tests = [path for path in changed if path.endswith(".py") and (folder / path).exists()]
        command = [str(Path(sys.executable).with_name("ty")), "check", "--output-format=concise", "src", *tests]
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        return Counter(re.findall(r"error\[([\w-]+)\]", ran.stdout))

    def failures(self, folder: Path, tests: Collection[str]) -> Counter[str]:
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=no", "--assert=plain"]
        environment = os.environ | {"PYTHONPATH": f"{folder}/src:{folder}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command += [f"--basetemp={folder.with_name('pytest')}", *tests]
        ran = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        failed = Counter(re.findall(r"^(?:FAILED|ERROR) ([^\s\[]+)", ran.stdout, re.MULTILINE))
        return failed or Counter([] if " passed" in ran.stdout else ["No test was run"])
