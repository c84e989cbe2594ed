"""What one job gets beyond the project: the network, withheld files and variables."""

import contextlib
import json
import stat
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from pando.backend.jobs.needs import ask_after_failure, ask_before_job, spelled
from pando.backend.jobs.records import Job
from pando.backend.jobs.withheld_hint import lacked_files, lacked_variables, worth_giving
from pando.backend.model.limits import MAX_GRANTED_PATHS, MAX_JOB_SECONDS
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.model.text import printable
from pando.backend.sibling.granted_files import GrantedFile
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.setup import SiblingLocation
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.grants import NETWORK, Grants, Need
from pando.backend.workspace.person_requests import NO, Requests
from pando.backend.workspace.workspace import Workspace

_WAITING = "waits-for-person"


def may_see_withheld(workspace: Workspace, author: Author, command: str) -> bool:
    """Whether a job that asks for nothing would get a withheld file or a variable. The person's have their login's."""
    return author.is_person or bool(workspace.service(Grants).of(author, command) - {NETWORK})


class JobGrants:
    """The person's jobs get the withheld files unasked, and whatever they ask for."""

    def __init__(self, workspace: Workspace, job: Job, asked: Collection[Need]) -> None:
        self._workspace, self._author, self._command = workspace, job.author, job.command
        self._grants, self._requests = workspace.service(Grants), workspace.service(Requests)
        for need in asked:
            if need.kind == "file":
                self._grants.require_withheld(need.name)
        self._own = set(asked) if job.author.is_person else set()
        self._granted = self._grants.of(job.author, job.command) | self._own
        self._absent: dict[str, bool] = {}
        missing = set(asked) - self._granted
        self._request = ask_before_job(workspace, job.author, job.command, missing) if missing else None

    @property
    def network(self) -> bool:
        return NETWORK in self._granted

    @property
    def variables(self) -> list[str]:
        return [need.name for need in self._granted if need.kind == "variable"]

    def as_waiting(self, job: Job) -> Job:
        job = replace(job, network=self.network or not job.confined)
        if self._request is None:
            return job
        message = f"It starts once the person has answered request {self._request.request_id}. Wait for it, or cancel."
        return job.warned(_WAITING, message)

    def wait(self, job: Job, is_cancelled: Callable[[], bool]) -> Job:
        """For the person's answer, if they were asked."""
        if self._request:
            self._request = self._requests.wait(self._request.request_id, MAX_JOB_SECONDS, is_cancelled)
            self._requests.withdraw(self._request.request_id)
        return replace(job, warnings=tuple(each for each in job.warnings if each[0] != _WAITING))

    def take(self, job: Job) -> Job:
        """As the job begins. It uses up the grants for one run."""
        if self._request and self._request.answer in ("", NO.name):
            what = "declined" if self._request.answer else "did not answer"
            raise Refusal("declined", f"The person {what} request {self._request.request_id}.", "Do without it.")
        self._granted = self._grants.of(self._author, self._command, use_up=True) | self._own
        return replace(job, network=self.network or not job.confined)

    @contextlib.contextmanager
    def files(self, job: Job, location: SiblingLocation) -> Iterator[list[GrantedFile]]:
        names = sorted(need.name for need in self._granted if need.kind == "file")
        paths = list(filter(None, map(self._grants.withheld_path, names)))
        reasons = self._workspace.store.withheld.paths()
        withheld = worth_giving(reasons)[:MAX_GRANTED_PATHS]
        manifest = self._workspace.view(job.snapshot_id).manifest
        granted = self._workspace.service(Sibling).granted
        granted.make_empty_folders(location, [path for path in withheld if reasons[path] == "ignored"])
        self._absent = {path: self._is_absent(Tree(location.files), path) for path in withheld}
        wanted = [*paths, *withheld] if self._author.is_person else paths
        with granted.shown(location, manifest, wanted, confined=job.confined) as files:
            yield files

    def with_hint(self, job: Job, output: str, absent_variables: Collection[str], no_network: str | None) -> Job:
        """For a job that failed. `no_network` says why the network is to blame, if it is."""
        needs = [NETWORK] if no_network else []
        if not self._author.is_person:
            is_check = job.is_check or job.is_automatic
            needs += lacked_files(self._absent, job.command, output, is_check=is_check and not no_network)
            needs += lacked_variables(set(absent_variables).difference(self.variables), job.command, output)
        if not needs:
            return job
        job = replace(job, lacked=tuple(needs))
        # The person is asked only if it turns out that the base fails too.
        if job.is_automatic:
            return job
        cure = self._cure(needs)
        if no_network:
            job = job.warned("no-network", f"{no_network} {cure}")
        if withheld := [need for need in needs if need != NETWORK]:
            job = job.warned("withheld", f"This job may lack {spelled(withheld)}, which is withheld. {cure}")
        return job

    def _cure(self, needs: list[Need]) -> str:
        with contextlib.suppress(Refusal):
            if number := ask_after_failure(self._workspace, self._author, self._command, needs):
                if self._author.is_person:
                    return f"Press A, or run `pando answer {number} once` or `always`, and run it again."
                return (
                    f"The person can grant it with `pando answer {number} once` or `always`. "
                    f'To wait for that, run it again with "ask": {_as_asked(needs)}.'
                )
        return "The person can run `pando grant`."

    def _is_absent(self, tree: Tree, path: str) -> bool:
        status = tree.status(path)
        is_own = status and stat.S_ISREG(status.st_mode) and status.st_size
        return not is_own and Need("file", printable(path)) not in self._granted


def _as_asked(needs: list[Need]) -> str:
    named = {f"{kind}s": [need.name for need in needs if need.kind == kind] for kind in ("file", "variable")}
    return json.dumps({field: value for field, value in {"network": NETWORK in needs, **named}.items() if value})
