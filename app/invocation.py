"""What the options before a command say."""

import os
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

    def client(self, agent: str | None = None) -> HostClient:
        return HostClient(self.locations(), agent)


pass_invocation = click.make_pass_decorator(Invocation)
