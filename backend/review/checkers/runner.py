"""Running checkers on a state of the project, and remembering their reports."""

import contextlib
import hashlib
import os
import posixpath
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from pando.backend.languages.checkers.interface import Checker, Invocation, Report
from pando.backend.review.checkers.sandbox import cancelled, checker_failed, run_confined
from pando.backend.review.checkers.tree_on_disk import TREE, keep_generations, written_tree
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_KEPT_REPORTS = 200
# The person's search paths may lead into the checkout.
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" && unset PYTHONPATH MYPYPATH NODE_PATH && exec env "$@"')


@dataclass(frozen=True)
class Task:
    """`installed` tells one installation of the invocation's programs from another."""

    checker: Checker
    invocation: Invocation
    installed: tuple[object, ...] = ()

    @property
    def place(self) -> tuple[Checker, str]:
        """What pairs it with the base's runs, whose commands may differ."""
        return self.checker, self.invocation.folder


@dataclass(frozen=True)
class Crash:
    """A run that ended without a report."""

    reason: str


class CheckerRunner:
    """One build at a time runs its checkers. A report is kept under all that went into it, so it is never stale."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.locations.folder.resolve() / "checkers"
        self._lock = threading.Lock()

    def reports(
        self, view: View, tasks: Sequence[Task], generations: Collection[int], is_cancelled: Callable[[], bool]
    ) -> list[Report | Crash]:
        """With paths from the project's folder. The packages of `generations` stay ready for the next call."""
        state = _digest_of(view)
        files = [self._folder / "reports" / _digest((state, task.invocation, task.installed)) for task in tasks]
        reports: list[Report | Crash | None] = [_stored(file) for file in files]
        if None in reports:
            try:
                with self._turn(is_cancelled):
                    # The build before this one may have been of the same files.
                    reports = [_stored(file) for file in files]
                    missing = [index for index, report in enumerate(reports) if report is None]
                    keep_generations(self._folder, generations)
                    with written_tree(view, self._folder, [tasks[index].invocation for index in missing]) as disk:
                        for index in missing:
                            reports[index] = report = self._run(view, disk, tasks[index], is_cancelled)
                            if isinstance(report, Report):
                                files[index].write_bytes(msgspec.json.encode(report))
                    self._forget_old_reports()
            except OSError as error:
                raise checker_failed("Writing out the project for its checkers", error) from error
        return [report for report in reports if report]

    @contextlib.contextmanager
    def idle_folders(self) -> Iterator[list[Path]]:
        """All that is kept, for the block to delete. Nothing while a checker runs."""
        if not self._lock.acquire(blocking=False):
            yield []
            return
        try:
            yield list(self._folder.glob("*"))
        finally:
            self._lock.release()

    @contextlib.contextmanager
    def _turn(self, is_cancelled: Callable[[], bool]) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.1):
            if is_cancelled():
                raise cancelled()
        try:
            for name in ("reports", "sandbox"):
                (self._folder / name).mkdir(parents=True, exist_ok=True)
            yield
        finally:
            self._lock.release()

    def _run(self, view: View, disk: Tree, task: Task, is_cancelled: Callable[[], bool]) -> Report | Crash:
        invocation, root, sandbox = task.invocation, self._folder / TREE, self._folder / "sandbox"
        for path, content in invocation.files.items():
            disk.put(Draft(f"{TREE}/{path}", "file", 0o644, content))
        variables = ["NO_COLOR=1", "PYTHONIOENCODING=utf-8"]
        if invocation.cache_variable:
            cache = _digest((invocation.title, invocation.folder))[:16]
            variables.append(f"{invocation.cache_variable}={sandbox}/caches/{cache}")
        outputs = []
        try:
            for command in invocation.commands:
                whole = (*_IN_FOLDER, str(root / invocation.folder), *variables, *command)
                outputs.append(run_confined(view.workspace, whole, sandbox, view.surroundings, is_cancelled))
            return _in_project(task.checker.read(outputs), root, invocation)
        except ValueError as error:
            return Crash(str(error).replace(f"{root}/", ""))
        except OSError as error:
            raise checker_failed(invocation.title, error) from error

    def _forget_old_reports(self) -> None:
        for file in sorted((self._folder / "reports").iterdir(), key=os.path.getmtime)[:-_KEPT_REPORTS]:
            file.unlink()


def _stored(file: Path) -> Report | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Report)
    except (OSError, ValueError):
        return None


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _digest_of(view: View) -> str:
    """By content, since each build gives the same draft another version ID."""
    digest = hashlib.sha256(str(view.generation).encode())
    for entry in view.manifest:
        content = b"" if entry.kind == "directory" else view.content(entry)
        digest.update(ascii((entry.path, entry.kind, len(content))).encode())
        digest.update(content)
    return digest.hexdigest()


def _in_project(report: Report, root: Path, invocation: Invocation) -> Report:
    def relative(path: str) -> str:
        return posixpath.relpath(root / invocation.folder / path, root)

    foreign = tuple(f"{folder}/" for folder in invocation.foreign)
    findings = (
        replace(finding, path=relative(finding.path), message=finding.message.replace(f"{root}/", ""))
        for finding in report.findings
    )
    judged = (relative(path) for path in report.judged if "/node_modules/" not in path.removeprefix(str(root)))
    return replace(
        report,
        findings=list(dict.fromkeys(finding for finding in findings if not finding.path.startswith(foreign))),
        judged=sorted({path for path in judged if not path.startswith((*foreign, "../"))}),
    )
