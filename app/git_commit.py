"""What the command line and the workstation share of a git commit, which they make in their own terminal."""

import os

from pando.backend.model.refusal import Json
from pando.backend.model.text import printable
from pando.backend.workspace.locations import Locations


def in_this_terminal() -> Json:
    """For a request. The host plans with git's filters, and may have been started with other variables."""
    variables = {name: value for name, value in os.environ.items() if printable(name + value) == name + value}
    return {"environment": variables, "inTerminal": True}


def run_commit(locations: Locations) -> str:
    """Make the commit that the host has planned. The result is the end of what git and the hooks said."""
    # Imported here, so that only a commit waits for it.
    from pando.backend.checkout.git_commit import GitCommit
    from pando.backend.checkout.git_repository import Repository

    return GitCommit(locations).run(Repository(locations.checkout), attended=True)
