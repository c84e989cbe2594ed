"""What the options before a command say."""

from dataclasses import dataclass
from pathlib import Path

import click

from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Refusal
from pando.backend.program.locations import Locations, project_around


@dataclass(frozen=True)
class Invocation:
    project: Path | None

    def locations(self, named: Path | None = None) -> Locations:
        """A project that is named is taken as it is; a relative name starts from -C, as in git."""
        try:
            if named or self.project:
                return Locations.of((self.project or Path()).expanduser() / (named or Path()).expanduser())
            return Locations.of(project_around(Path.cwd()))
        except FileNotFoundError as error:
            raise Refusal("not-found", "The current folder no longer exists.", "Name the project with -C.") from error

    def client(self, agent: str | None = None) -> HostClient:
        return HostClient(self.locations(), agent)


pass_invocation = click.make_pass_decorator(Invocation)
