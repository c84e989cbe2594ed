"""What the options before a command say."""

from dataclasses import dataclass
from pathlib import Path

import click

from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Refusal
from pando.backend.program.locations import Locations, project_around, project_holding


@dataclass(frozen=True)
class Invocation:
    project: Path | None

    def locations(self, named: Path | None = None) -> Locations:
        """A project that is named is taken as it is. As in git, -C stands in for the current folder."""
        start = (self.project or Path()).expanduser()
        try:
            if named:
                return Locations.of(start / named.expanduser())
            return Locations.of(project_holding(start) if self.project else project_around(Path.cwd()))
        except FileNotFoundError as error:
            raise Refusal("not-found", "The current folder no longer exists.", "Name the project with -C.") from error

    def client(self, agent: str | None = None) -> HostClient:
        return HostClient(self.locations(), agent)


pass_invocation = click.make_pass_decorator(Invocation)
