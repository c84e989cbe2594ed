"""What the options before a command say."""

import os
from dataclasses import dataclass
from pathlib import Path

import click

from pando.backend.host.client import HostClient, without_nones
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import R, read_reply
from pando.backend.workspace.locations import Locations, project_around, project_holding


@dataclass(frozen=True)
class JobLink:
    """A job's own socket, and the sibling that it runs in."""

    address: str
    root: Path


@dataclass(frozen=True)
class Invocation:
    project: Path | None
    fork: str | None = None

    def job(self) -> JobLink | None:
        """The job that this runs in. Jobs start without PANDO_HOME, so one that sets it means a Pando of its own."""
        address, root = (os.environ.get(name) for name in ("PANDO_JOB_SOCKET", "PANDO_JOB_ROOT"))
        if not (address and root) or os.environ.get("PANDO_HOME"):
            return None
        link = JobLink(address, Path(root).resolve())
        if self.project and not Path(os.path.realpath(self.project)).is_relative_to(link.root):
            raise Refusal("invalid-request", f"A job works on {link.root} alone.", "Leave out -C.")
        if self.fork:
            raise Refusal("invalid-request", "A job works on its own fork alone.", "Leave out --fork.")
        return link

    def locations(self, named: Path | None = None) -> Locations:
        """A project that is named is taken as it is. As in git, -C stands in for the current folder."""
        if self.job():
            hint = "`help` lists a job's commands. Reviews, syncs and rights are the person's."
            raise Refusal("not-in-a-job", "This command does not work in a job.", hint)
        start = Path(os.path.expanduser(self.project or "."))
        try:
            if named:
                return Locations.of(start / os.path.expanduser(named))
            return Locations.of(project_holding(start) if self.project else project_around(Path.cwd()))
        except OSError as error:
            # The shell still knows where it was, which is often a sibling whose host has ended.
            former = os.environ.get("PWD", "")
            if not named and former.startswith("/"):
                locations = Locations.of(project_holding(former / start))
                if locations.store.exists():
                    return locations
            raise Refusal("not-found", "The current folder no longer exists.", "Name the project with -C.") from error

    def joined_fork(self, locations: Locations, named: Path | None = None) -> str | None:
        """That of --fork, else the one whose folder is named or is the current one."""
        if self.fork:
            return self.fork
        try:
            here = Path.cwd()
        except OSError:
            here = Path(os.environ.get("PWD", "/"))
        here /= os.path.expanduser(self.project or ".")
        folders = [here / os.path.expanduser(named), here] if named else [here]
        fork = next(filter(None, (locations.fork_around(Path(os.path.realpath(each))) for each in folders)), None)
        if fork not in (None, *(each.fork for each in locations.of_all_forks())):
            raise Refusal("not-found", f"This was the folder of fork {fork}, which is gone.", "Go to the project.")
        return fork

    def has_workspace(self) -> bool:
        """If not, a command that can do without one should not capture the current folder."""
        return bool(self.job() or self.project or self.locations().store.exists())

    def client(self, agent: str | None = None) -> HostClient:
        locations = self.locations()
        return HostClient(locations, agent, fork=self.joined_fork(locations))

    def require(self, tool: str, /, **fields: object) -> Json:
        """For a command that makes one call. Fields that are None are left out, and a refusal is raised."""
        with self.client() as client:
            return client.require(tool, without_nones(**fields))

    def ask(self, tool: str, reply: type[R], /, **fields: object) -> R:
        """The same, as a reply of this type."""
        return read_reply(reply, self.require(tool, **fields))


pass_invocation = click.make_pass_decorator(Invocation)
