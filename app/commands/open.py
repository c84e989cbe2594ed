"""pando open, which is also what `pando` and `pando PROJECT` run."""

import contextlib
import gc
import sys
from dataclasses import replace
from pathlib import Path

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.workstation.gc_tuning import calm_collector
from pando.backend.host.launcher import connect_to_host, launch_host, reach_host
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import MAIN


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        hint = "Run it in one. For an agent use `pando serve`, and for a script `pando call`."
        raise Refusal("no-terminal", "The workstation needs a terminal.", hint)


@click.command("open")
@click.argument("project", required=False, type=click.Path(path_type=Path))
@pass_invocation
def command(invocation: Invocation, project: Path | None) -> None:
    """Open the workstation, capturing the project on first use."""
    locations = invocation.locations(project)
    require_terminal()
    # Until `calm_collector`. Imports leave no garbage to look for.
    gc.disable()
    # The host starts and opens the workspace while this process imports Textual.
    with reach_host(locations) or contextlib.nullcontext(launch_host(locations)):
        from pando.app.workstation.app import Workstation

        workstation = Workstation(replace(locations, fork=invocation.joined_fork(locations, project) or MAIN))
    # A host that cannot start is told of in the shell, not in a banner.
    connect_to_host(locations).close()
    calm_collector()
    workstation.run()
    sys.exit(workstation.return_code)
