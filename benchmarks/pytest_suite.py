"""A project's tests under pytest, in one folder that is brought to each snapshot."""

import itertools
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from pando.backend.workspace.export import export
from pando.backend.workspace.view import View

_FAILURE = re.compile(r"(?m)^(?:FAILED|ERROR) (\S+?)(?:\[| - |$).*")


class PytestSuite:
    """`path` is the PYTHONPATH, within the project. Tests that fail before any edit are left out."""

    def __init__(self, command: Sequence[str], path: Sequence[str], view: View, scratch: Path) -> None:
        self._view, self._folder, self._clock = view, scratch / "project", itertools.count(int(time.time()), 2)
        export(view, self._folder)
        self._command, self._scratch = [*command, "-q", "--tb=no"], str(scratch)
        self._plugins = scratch / "plugins"
        self._path = os.pathsep.join(map(str, [*(self._folder / each for each in path), self._plugins]))
        self._files = list(dict.fromkeys(re.findall(r"(?m)^(\S+\.py)::", self._run("--collect-only"))))
        output = self._run(*self._files)
        failing = dict.fromkeys(_FAILURE.findall(output))
        self._command += ["-x", *(f"--deselect={each}" for each in failing)]
        self.expected = _results(self._run(*self._files) if failing else output)

    def executed_lines(self) -> dict[str, list[int]]:
        """By the path of each file that the tests run or open. They run once more for this, under a trace."""
        self._plugins.mkdir()
        shutil.copy(Path(__file__).with_name("executed_lines.py"), self._plugins)
        self._run("-p", "executed_lines", "--maxfail=0", *self._files)
        lines: dict[str, list[int]] = json.loads((self._plugins / "executed.json").read_text())
        return lines

    def difference(self, view: View, words: Sequence[str] = ()) -> str | None:
        """None if the results are as they were. The files that spell the first of the `words` run first, and so on.

        A test that fails is run again alone. If it passes then, a run of all in their usual order decides.
        """
        self._bring_to(view)
        texts = {each: each + (self._folder / each).read_text() for each in self._files}
        output = self._run(*sorted(self._files, key=lambda each: [-texts[each].count(word) for word in words]))
        if _results(output) == self.expected:
            return None
        if failure := _FAILURE.search(output):
            if _FAILURE.search(self._run(failure[1])):
                return _results(output)
            print(f"passes alone: {failure[0]}", flush=True)
        results = _results(self._run(*self._files))
        return None if results == self.expected else results

    def _bring_to(self, view: View) -> None:
        changes = view.manifest.changes_since(self._view.manifest)
        for old in (old for old, _ in changes if old and old.kind == "file"):
            (self._folder / old.path).unlink()
        for new in (new for _, new in changes if new and new.kind == "file"):
            (path := self._folder / new.path).write_bytes(view.content(new))
            # Python takes compiled code to be fresh by the second of its source.
            os.utime(path, (moment := next(self._clock), moment))
        self._view = view

    def _run(self, *arguments: str) -> str:
        environment = {key: os.environ[key] for key in ("PATH", "LD_LIBRARY_PATH") if key in os.environ}
        environment |= {"HOME": str(self._folder), "PYTHONPATH": self._path, "TMPDIR": self._scratch, "COLUMNS": "300"}
        try:
            return subprocess.run(
                [*self._command, *arguments],
                cwd=self._folder,
                env=environment,
                capture_output=True,
                text=True,
                input="",
                timeout=600,
            ).stdout
        except subprocess.TimeoutExpired:
            return "FAILED by a timeout"


def _results(output: str) -> str:
    failures = re.findall(r"(?m)^(?:FAILED|ERROR) .*", output)[:1]
    counts = re.findall(r"\d+ (?:passed|failed|skipped|xfailed|errors?)", output.strip().rpartition("\n")[2])
    return ", ".join([*counts, *failures]) or "the tests do not start"
