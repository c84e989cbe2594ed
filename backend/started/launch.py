"""What a started agent's process is given: a job's sandbox, with the network, its sign-in and Pando's tools."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pando.backend.jobs.confinement.service import Access, Confinement
from pando.backend.sibling.dot_pando import DotPando
from pando.backend.sibling.service import Sibling
from pando.backend.started.endings import AgentFailed, AnsweredWithError
from pando.backend.started.recipes import Recipe
from pando.backend.started.sign_in import SignIn
from pando.backend.started.tool_server import serving_tools
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class Launch:
    """`sandbox` goes before `command`. `server` is the command of Pando's MCP server. Call `follow_sign_in` often."""

    sandbox: list[str]
    command: list[str]
    variables: dict[str, str]
    folder: Path
    server: list[str]
    meta: Mapping[str, object]
    follow_sign_in: Callable[[], None]


def homes(locations: Locations) -> Path:
    """Where the agents' clients keep their sessions. No job sees it."""
    return locations.folder.resolve() / "started"


def home_of(locations: Locations, agent: str) -> Path:
    return homes(locations) / hashlib.sha256(agent.encode()).hexdigest()[:16]


@contextlib.contextmanager
def prepared(fork: Workspace, agent: str, recipe: Recipe) -> Iterator[Launch]:
    """It waits for the fork's folder. The process must have ended when the block does. Raises OSError."""
    confinement = fork.service(Confinement)
    login, home = confinement.login, home_of(fork.locations, agent)
    program, words = recipe.require_program(login), [os.path.expanduser(word) for word in recipe.args]
    folder = fork.service(Sibling).extras.ready()[0].path
    with contextlib.ExitStack() as ending:
        sockets, server = ending.enter_context(serving_tools(fork.main.locations, agent, fork.fork))
        sign_in = SignIn(recipe, login, home)
        variables = {"PWD": str(folder), "GIT_CEILING_DIRECTORIES": str(folder.parent)}
        if not confinement.why_off:
            ending.callback(sign_in.take_back)
            sign_in.lend()
            # Clients run programs from their caches, and ~/.cache is one that every job can write.
            variables["XDG_CACHE_HOME"] = f"{login['HOME']}/.local/cache"
        named = (Path(word) for word in (program, *words) if os.path.isabs(word) and os.path.exists(word))
        installation = Path(program).parent
        access = Access(
            folder,
            network=True,
            readable=(sockets, fork.service(DotPando).root, *filter(confinement.can_show, named)),
            programs=[installation] if installation.name in ("bin", ".bin") else [],
            surroundings=fork.view().surroundings,
            home=home,
            variables=[name for name in login if re.fullmatch(recipe.variables, name)],
        )
        sandbox = ending.enter_context(confinement.private(access))
        inherited = dict(sandbox.variables)
        for file in recipe.files:
            if sandbox.prefix:
                inherited.pop(file.moved_by, None)
            elif file.moved_by in login:
                inherited[file.moved_by] = login[file.moved_by]
        variables = inherited | variables | dict(recipe.env)
        command = [program, *words]
        try:
            yield Launch(sandbox.prefix, command, variables, folder, server, recipe.meta, sign_in.follow_if_due)
        except AnsweredWithError as error:
            # Some clients only say that a request has failed.
            if sign_in.has_expired():
                advice = f"Its sign-in has expired, which may be why. {recipe.how_to_sign_in}"
                raise AgentFailed(f"{str(error).rstrip('.')}. {advice}", error.errors) from error
            raise
