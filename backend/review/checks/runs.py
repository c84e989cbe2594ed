"""Running a command on a tree, as a job in a folder of its own, and remembering how it ended.

A result is stored under the tree's content, its dependencies and the command. One that says nothing about the tree,
as when a tool is missing, is remembered only for its `scope` and by this host.
"""

import contextlib
import hashlib
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import msgspec

from pando.backend.jobs.colours import uncoloured
from pando.backend.jobs.on_snapshot import start_on_view
from pando.backend.jobs.output import last_text
from pando.backend.jobs.records import Job
from pando.backend.jobs.service import Jobs
from pando.backend.jobs.withheld_hint import lacked_files
from pando.backend.model.cache import Cache
from pando.backend.model.ids import VersionId
from pando.backend.model.limits import CHECK_SECONDS, MAX_KEPT_CHECK_RUNS, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip
from pando.backend.review.checks.failures import Failures, telling_part
from pando.backend.store.formats import pack, unpack
from pando.backend.workspace.grants import NETWORK, Grants, Need
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_READ_BYTES = 4 * MIB
_MISSING_TOOL = re.compile(
    r"^(?:\S*sh: |\S+: (?=line |\d))(?:(?:line )?\d+: )?(\S+): (?:command )?not found$"
    r"|^\S*python[\d.]*: No module named (\S+)$|^(?:make|\S*env): (\S+): No such file|(rustup) could not choose",
    re.MULTILINE,
)
_NO_TESTS = re.compile(r"\bno tests ran\b|^NO TESTS RAN|^No test(s| files) found", re.MULTILINE)
# unittest and Node end well without any.
_TESTS_RUN = re.compile(r"^(?:Ran (?=\d+ tests? in )|\S tests )(\d+)\b", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """With `interruption` it did not get to its end. `obstacle` is what it lacked for certain, and `lacked` what it
    may have. `private_to` is the one agent that may read its output."""

    job_id: str = ""
    exit_code: int | None = None
    seconds: float = 0
    failures: Failures = field(default_factory=Failures)
    output: str = ""
    interruption: str = ""
    obstacle: str = ""
    lacked: tuple[Need, ...] = ()
    names_what_it_lacked: bool = False
    private_to: str = ""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.obstacle


@dataclass(frozen=True)
class Tree:
    """A view, less the ignored paths `without`, which come with its dependencies."""

    view: View
    digest: str
    without: tuple[str, ...] = ()


@dataclass(frozen=True)
class Runner:
    """For whom, and for how long, commands run. Unless it `reuses`, it shares no result outside its `scope`."""

    author: Author
    scope: str
    is_cancelled: Callable[[], bool]
    reuses: bool = True
    seconds: int = CHECK_SECONDS


def stopped() -> Refusal:
    return Refusal("cancelled", "The call was cancelled while it waited for a check.", "Nothing was changed.")


class Digests:
    """Of trees by their content, since a merge gives the same bytes other version IDs each time."""

    def __init__(self, _: Workspace) -> None:
        self._of_versions: dict[VersionId, bytes] = {}

    def of(self, view: View) -> str:
        digest = hashlib.sha256(str(view.generation).encode())
        for entry in view.manifest:
            digest.update(ascii((entry.path, entry.kind, entry.kind == "file" and entry.mode)).encode())
            if entry.kind != "directory":
                known = {} if entry.version_id in view.unstored else self._of_versions
                if entry.version_id not in known:
                    known[entry.version_id] = hashlib.sha256(view.content(entry)).digest()
                digest.update(known[entry.version_id])
        return digest.hexdigest()


class Runs:
    """Whoever asks for a run that is under way waits for that one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database
        # Services close in reverse order, so this one knows why its jobs are then cancelled.
        self._jobs = workspace.service(Jobs)
        self._closed = False
        self._unstored: Cache[tuple[str, str, str], Run] = Cache(MAX_KEPT_CHECK_RUNS)
        self._forgotten: dict[str, int] = {}
        self._under_way: set[tuple[str, str]] = set()
        self._changed = threading.Condition()
        self._most_at_once = max(2, (os.cpu_count() or 1) // 4)

    def close(self) -> None:
        self._closed = True

    def run(self, runner: Runner, tree: Tree, command: str, attempt: int, started: Callable[[str], None]) -> Run:
        """Each `attempt` is a run of its own. `started` gets the ID of a job that has to be made for it."""
        request = hashlib.sha256(ascii((command, attempt, runner.author.is_person, tree.without)).encode()).hexdigest()
        key = (tree.digest, request)
        scoped = (*key, f"{runner.scope} {self._forgotten.get(tree.digest)}")
        if known := self._known(runner, scoped, command):
            return known
        with self._turn(runner, key):
            if known := self._known(runner, scoped, command):
                return known
            run = self._run(runner, tree, command, started)
            if run.interruption or run.obstacle or run.exit_code is None or not runner.reuses:
                return self._unstored.put(scoped, run)
            self._unstored.discard(scoped)
            with self._database.transaction():
                record = pack(msgspec.to_builtins(run))
                number = self._database.write("INSERT OR REPLACE INTO check_runs VALUES (NULL, ?, ?, ?)", *key, record)
                self._database.write("DELETE FROM check_runs WHERE number <= ?", number - MAX_KEPT_CHECK_RUNS)
            return run

    def forget(self, digest: str) -> None:
        self._forgotten[digest] = self._forgotten.get(digest, 0) + 1
        self._database.write("DELETE FROM check_runs WHERE tree = ?", digest)

    def _known(self, runner: Runner, scoped: tuple[str, str, str], command: str) -> Run | None:
        run = self._unstored.get(scoped)
        if run is None and runner.reuses:
            record = self._database.value("SELECT record FROM check_runs WHERE tree = ? AND request = ?", *scoped[:2])
            run = record and msgspec.convert(unpack(record), Run)
        if not run or run.private_to not in ("", runner.author.name):
            return None
        return run if self._workspace.service(Grants).of(runner.author, command).isdisjoint(run.lacked) else None

    @contextlib.contextmanager
    def _turn(self, runner: Runner, key: tuple[str, str]) -> Iterator[None]:
        with self._changed:
            while key in self._under_way or len(self._under_way) >= self._most_at_once:
                self._require_wanted(runner)
                self._changed.wait(0.2)
            self._require_wanted(runner)
            self._under_way.add(key)
        try:
            yield
        finally:
            with self._changed:
                self._under_way.remove(key)
                self._changed.notify_all()

    def _require_wanted(self, runner: Runner) -> None:
        if self._closed or runner.is_cancelled():
            raise stopped()

    def _run(self, runner: Runner, tree: Tree, command: str, started: Callable[[str], None]) -> Run:
        began = time.monotonic()
        try:
            job = start_on_view(self._workspace, tree.view, command, runner.author, runner.seconds * 1000, tree.without)
        except Refusal as refusal:
            self._require_wanted(runner)
            # That says nothing of the command, and as a verdict it would let an approval through once there is room.
            if refusal.code in ("store-unavailable", "sibling-unavailable"):
                raise
            return Run(interruption=refusal.message)
        try:
            started(job.id)
            while job.state == "running":
                self._require_wanted(runner)
                job = self._jobs.wait(job.id, 0.2)
        finally:
            self._jobs.cancel(job.id)
        if job.exit_code != 0:
            self._require_wanted(runner)
        output = uncoloured(last_text(self._jobs.output_file(job, "both"), _READ_BYTES))
        return _read(job, output.replace(f"{job.folder}/", "").replace(job.folder, "."), time.monotonic() - began)


def _read(job: Job, output: str, seconds: float) -> Run:
    warnings, private_to = dict(job.warnings), job.author.name if job.saw_withheld or job.author.is_person else ""
    if job.state == "cancelled":
        return Run(job.id, interruption="It was cancelled.")
    if reason := warnings.get("not-launched"):
        raise Refusal("sibling-unavailable", f"The command could not be started. {reason}", "Mend that, and try again.")
    if job.exit_code == 0 and set(_TESTS_RUN.findall(output)) == {"0"}:
        return Run(job.id, 0, seconds, Failures(("no tests ran",)), obstacle="It found no tests.")
    if job.exit_code == 0:
        return Run(job.id, 0, seconds, private_to=private_to)
    obstacle = ""
    failures = Failures.of(output, "it ran out of time" if job.exit_code is None else str(job.exit_code))
    if NETWORK in job.lacked:
        obstacle = "It needs the network, which its author's jobs do not have."
    elif not failures.are_named and (missing := _MISSING_TOOL.search(output)):
        obstacle = f"{clip(next(filter(None, missing.groups())), 80)} is not installed, or not on the PATH."
    elif not failures.are_named and _NO_TESTS.search(output):
        obstacle = "It found no tests."
    files = {need.name: True for need in job.lacked if need.kind == "file"}
    # Vitest always says how long its environment took.
    said = re.sub(r"\benvironment \d", "", output)
    is_named = len(files) < len(job.lacked) or bool(lacked_files(files, job.command, said, is_check=False))
    return Run(
        job.id, job.exit_code, seconds, failures, telling_part(output), "", obstacle, job.lacked, is_named, private_to
    )
