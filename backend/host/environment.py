"""The variables that a host starts with, which are the same whichever agent's client starts it.

Clients add to the environment of their servers, or filter it. So a host gets only the variables that say where this
machine keeps its tools and how it reaches its registries. The person's own commands note theirs in the workspace's
folder, and a host that is started for an agent gets those. Everything else is a setting.
"""

import contextlib
import json
import os
import re
import tempfile

from pando.backend.jobs.environment import OF_THE_MACHINE
from pando.backend.workspace.locations import Locations

_OF_THE_PERSON = re.compile(
    rf"{OF_THE_MACHINE.pattern}|HOME|USER|LOGNAME|SHELL|PATH|TMPDIR|(LD|DYLD|FUSE)_LIBRARY_PATH|PANDO_(TSC|SERVERS)"
    r"|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(?i:npm_config_(offline|cafile|globalconfig))"
    # Where Python environments are, and what the shims of version managers need to find npm.
    r"|VIRTUAL_ENV|UV_PROJECT_ENVIRONMENT|WORKON_HOME|PYENV_ROOT|CONDA_(PREFIX|EXE|ENVS_PATH|ENVS_DIRS)"
    r"|POETRY_(CONFIG_DIR|VIRTUALENVS_\w+)|VOLTA_HOME|(ASDF|MISE)_(DATA_)?DIR|NODENV_ROOT"
)
# These choose the installation and its data, and come from the command itself. `setup` writes Pando's into each client.
_OF_THE_COMMAND = re.compile(r"PANDO_(HOME|TSC|SERVERS)|PYTHON(PATH|HOME|USERBASE|DONTWRITEBYTECODE|PYCACHEPREFIX)")


def note_environment(locations: Locations) -> None:
    """For the person's commands. The file is private, since the address of a proxy may hold a password."""
    variables = _matching(_OF_THE_PERSON)
    if variables != _noted(locations):
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=locations.folder) as folder:
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
                json.dump(variables, draft)
            os.replace(draft.name, locations.folder / "environment.json")


def host_environment(locations: Locations, *, for_agent: bool) -> dict[str, str]:
    """Until the person has run a command here, an agent's own variables are all that is known."""
    noted = _noted(locations) if for_agent else None
    return (noted or _matching(_OF_THE_PERSON)) | _matching(_OF_THE_COMMAND)


def _matching(names: re.Pattern[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if names.fullmatch(name)}


def _noted(locations: Locations) -> dict[str, str] | None:
    try:
        noted: dict[str, str] = json.loads((locations.folder / "environment.json").read_bytes())
    except (OSError, ValueError):
        return None
    return noted
