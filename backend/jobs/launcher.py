"""Turning a job into a process: its variables, its shell's start-up, and its sandbox."""

import contextlib
import os
import shlex
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from pando.backend.jobs.confinement.loopback import Loopback
from pando.backend.jobs.confinement.resource_limits import PREFER_KILLING
from pando.backend.jobs.confinement.service import Access, Confinement
from pando.backend.jobs.confinement.variables import allowed_variables
from pando.backend.jobs.process import Process
from pando.backend.jobs.python_environment import Activation
from pando.backend.jobs.records import Job
from pando.backend.jobs.restricted_path import ALWAYS_WITHHELD, NETWORKING, path_without
from pando.backend.jobs.sandbox import job_settings
from pando.backend.sibling.dot_pando import DotPando
from pando.backend.sibling.granted_files import GrantedFile
from pando.backend.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pando.backend.jobs.terminal.device import Terminal

Startup = Callable[[Job, Path], AbstractContextManager[str]]
"""Adds to a job's top-level shell. It is entered before the job starts, and left when the job has ended.

It gets the job, which names its author, and a folder of the job's own that stays readable in the sandbox and whose
path is short enough for a socket. It yields bash source. Functions defined there are not exported, so the scripts that
the job runs get the real commands of the same names.
"""

# Linux takes at most 128 KiB in one argument.
_LONGEST_ARGUMENT = 100_000


class _Machine:
    """What the launchers of all forks share."""

    def __init__(self, workspace: Workspace) -> None:
        self.startups: list[Startup] = []
        self.exchange = workspace.locations.socket.with_suffix(".jobs")
        self.close()

    def close(self) -> None:
        shutil.rmtree(self.exchange, ignore_errors=True)


class Launcher:
    """`startups` is where other layers add their shell commands."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._commands = folder / "commands"
        self._home = folder / "home"
        self._confinement = workspace.service(Confinement)
        self._loopback = workspace.service(Loopback)
        self._machine = workspace.service(_Machine)
        self.startups = self._machine.startups
        self._commands.mkdir(parents=True, exist_ok=True)

    def confines(self) -> bool:
        return not self._confinement.why_off

    @contextlib.contextmanager
    def launch(
        self,
        job: Job,
        sibling: Path,
        *,
        network: bool,
        variables: Collection[str] = (),
        files: Sequence[GrantedFile] = (),
        terminal: "Terminal | None" = None,
    ) -> Iterator[Process]:
        with contextlib.ExitStack() as ending:
            own = self._made(ending, self._machine.exchange / job.id[:8])
            # The sibling has the head's dependencies, which are newer than the job's if it had to wait for an install.
            surroundings = self._workspace.view().surroundings
            readable = (own, self._commands, *self._workspace.service(DotPando).readable_by(job.author))
            shared = self._loopback.network() if job.confined and not network else None
            access = Access(
                sibling,
                network,
                readable,
                surroundings=surroundings,
                loopback=shared.entry if shared else (),
                home=self._home,
                variables=variables,
                files=files,
            )
            confine = self._confinement.usual if job.author.is_person else self._confinement.private
            sandbox = ending.enter_context(confine(access))
            if job.confined and not sandbox.prefix:
                raise OSError("Confinement was switched off while the job waited. Start it again.")
            withheld = ALWAYS_WITHHELD if network else (*ALWAYS_WITHHELD, *NETWORKING)
            activation = Activation(surroundings, sibling, own)
            environment = activation.variables(sandbox.variables) | self._variables(job, sibling, sandbox.variables)
            environment["PATH"] = path_without(withheld, environment["PATH"], self._commands)
            environment["BASH_ENV"] = f"{own}/startup"
            # A check means the system's own `diff`, and has no business with Pando.
            startups = [] if job.is_automatic else self.startups
            additions = [activation.startup(), *(ending.enter_context(startup(job, own)) for startup in startups)]
            if not job.author.is_person:
                additions.append(PREFER_KILLING)
            if job.joins_streams:
                additions.insert(0, "exec 2>&1")
            (own / "startup").write_bytes(os.fsencode("\n".join(["unset BASH_ENV", *additions, ""])))
            command = job.command
            if len(command.encode()) > _LONGEST_ARGUMENT:
                (own / "command").write_text(command, "utf-8")
                command = f'eval "$(<{shlex.quote(str(own / "command"))})"'
            yield Process(["bash", "--norc", "-c", "--", command], sibling, environment, sandbox, terminal)

    @property
    def withheld_variables(self) -> set[str]:
        """The names of the person's that an agent's job does not get."""
        login = self._confinement.login
        return login.keys() - allowed_variables(login, job_settings().variables, None).keys()

    def finds(self, program: str) -> bool:
        return shutil.which(program, path=self._confinement.login["PATH"]) is not None

    def _variables(self, job: Job, sibling: Path, login: dict[str, str]) -> dict[str, str]:
        variables = {
            "PWD": str(sibling),
            "PANDO_JOB": job.id,
            # Without a repository of its own, git must not find one that is around the sibling.
            "GIT_CEILING_DIRECTORIES": str(sibling.parent),
        }
        store = str(self._confinement.pnpm_store)
        variables["pnpm_config_store_dir"] = store
        # Older pnpm reads only npm's variables, and npm warns of this one.
        if "pnpm" in job.command or (sibling / "pnpm-lock.yaml").exists():
            variables["npm_config_store_dir"] = store
        if job.author.is_person and "NO_COLOR" not in login:
            variables |= {"FORCE_COLOR": "1", "CLICOLOR_FORCE": "1", "TERM": "xterm-256color"}
        if job.is_automatic:
            # Test runners then neither watch nor write their own expectations.
            variables["CI"] = "true"
        if job.terminal:
            # The output can be scrolled, and a pager would keep `git log` running.
            variables |= {"TERM": "xterm-256color", "GIT_PAGER": "cat"}
        return variables

    @staticmethod
    def _made(ending: contextlib.ExitStack, folder: Path) -> Path:
        folder.mkdir(mode=0o700, parents=True)
        ending.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder
