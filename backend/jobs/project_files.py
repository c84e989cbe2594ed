"""Whether the project's files in the sibling are a snapshot's, and stay so while a job runs.

Comparing bytes at the end would miss `sed -i … && pytest && git checkout .`. So a file of the snapshot has changed if
its status has: no write, rename or restore leaves the time of that as it was. A new file matters unless it is ignored
or is what checks leave behind, such as `__pycache__/` or `coverage.xml`, which many projects forget to ignore.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from pando.backend.jobs.command_folders import named_output
from pando.backend.jobs.command_line import steps_of
from pando.backend.jobs.created_files import NewNames
from pando.backend.jobs.is_check import runs_a_check
from pando.backend.languages.registry import language_of
from pando.backend.model.manifest import Manifest, folders_of
from pando.backend.workspace.capture.stable_read import stamp_of

# Nobody writes these by hand, so they do not matter even where they have been committed.
_CACHE = re.compile(
    r"__pycache__|\.\w+[_-]cache|\.(eslint|stylelint)?cache|.+\.(pyc|tsbuildinfo|egg-info)|\.coverage(\..+)?|\.tox|\.nox"
    r"|\.hypothesis|\.benchmarks|\.nyc_output|\.turbo|\.gradle|\.next|\.nuxt|\.svelte-kit|\.phpunit\..*cache"
)
_OUTPUT_FOLDER = re.compile(
    r"build|dist|out|target|obj|coverage|htmlcov|(test-|playwright-)?(reports?|results)|TestResults"
)
_REPORT = re.compile(
    r"(.*[._-])?(coverage|cover|cov|lcov|junit|reports?|results?)([._-].*)?\.(xml|json|html|txt|info|tap)"
    r"|.+\.(log|out|lcov|prof)"
    # Bundlers compile their configuration to a file beside it, for a moment.
    r"|.+[.-](timestamp-[\w-]+|bundled_\w+|\d{13})\.[cm]?js"
)
_CONFIGURATION = (".ini", ".cfg", ".toml")


def matters(path: str, manifest: Manifest, output: set[str]) -> bool:
    """Whether a difference at this path can decide a check. `output` is where the job's command sends reports."""
    if any(map(_CACHE.fullmatch, path.split("/"))):
        return False
    if path in manifest.by_path:
        return True
    new_folders = [folder for folder in folders_of(path) if folder not in manifest.by_path]
    if output.intersection([path, *new_folders]) or _REPORT.fullmatch(os.path.basename(path)):
        return False
    return not any(_OUTPUT_FOLDER.fullmatch(os.path.basename(folder)) for folder in new_folders)


class ProjectFiles:
    """Watches the real folder `files`, which jobs know as `sibling`, from now until it is closed."""

    def __init__(self, files: Path, sibling: Path, manifest: Manifest, command: str) -> None:
        self._files = files
        self._manifest = manifest
        self._output = named_output(command, sibling)
        steps = [step for step in steps_of(command) if not runs_a_check(step.words)]
        self._other_words = " ".join(word for step in steps for word in (*step.words, *step.written))
        entries = manifest.by_path.values()
        self._stamps = {entry.path: self._stamp(entry.path) for entry in entries if entry.kind != "directory"}
        self.new_names = NewNames(files, ["", *(entry.path for entry in entries if entry.kind == "directory")])

    def mattering(self, paths: Iterable[str]) -> list[str]:
        return sorted(path for path in set(paths) if matters(path, self._manifest, self._output))

    def changed(self, drafts: list[str], is_ignored: Callable[[str], bool]) -> list[str]:
        """The paths that have not been the snapshot's all along, given the present drafts."""
        appeared = self.new_names.collect()
        written = [path for path, stamp in self._stamps.items() if self._stamp(path) != stamp]
        replaced = [path for path in appeared if path in self._manifest.by_path]
        gone = [path for path in appeared if self._may_have_been_used(path) and not self._stamp(path)]
        return self.mattering([*written, *replaced, *drafts, *(path for path in gone if not is_ignored(path))])

    def close(self) -> None:
        self.new_names.close()

    def _may_have_been_used(self, path: str) -> bool:
        """Of a file that has come and gone. Most are the scratch files of tests, editors and tools."""
        name = os.path.basename(path)
        is_named = re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", self._other_words)
        return bool(is_named or language_of(name) or name.endswith(_CONFIGURATION))

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        try:
            status = os.lstat(f"{self._files}/{path}")
        except OSError:
            return None
        return stamp_of(status)
