"""Turning a job into a process: its variables, its shell's start-up, and its sandbox."""

import contextlib
import os
import shlex
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from pando.backend.jobs.environment import ask_login_shell, job_environment, pnpm_store
from pando.backend.jobs.process import Process
from pando.backend.jobs.python_environment import Activation
from pando.backend.jobs.records import Job
from pando.backend.jobs.restricted_path import ALWAYS_WITHHELD, NETWORKING, path_without
from pando.backend.jobs.sandbox import Confinement, job_settings, package_caches, why_bubblewrap_fails
from pando.backend.languages.interface import Surroundings
from pando.backend.languages.packages.python_environment import base_interpreter
from pando.backend.sibling.dot_pando import DotPando
from pando.backend.sibling.git.repository import repository_folder
from pando.backend.workspace.workspace import Workspace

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
        self.lock = threading.Lock()
        self.exchange = workspace.locations.socket.with_suffix(".jobs")
        self.close()

    def close(self) -> None:
        shutil.rmtree(self.exchange, ignore_errors=True)

    @cached_property
    def login(self) -> dict[str, str]:
        return job_environment(ask_login_shell())

    @cached_property
    def bubblewrap_works(self) -> bool:
        return why_bubblewrap_fails() is None


class Launcher:
    """`startups` is where other layers add their shell commands."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._locations = workspace.locations
        self._commands = folder / "commands"
        self._temporary = folder / "temporary"
        self._machine = workspace.service(_Machine)
        self.startups = self._machine.startups
        self.close()
        self._commands.mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        shutil.rmtree(self._temporary, ignore_errors=True)

    def confines(self) -> bool:
        return job_settings().confine and self._machine.bubblewrap_works

    @contextlib.contextmanager
    def launch(self, job: Job, sibling: Path, *, network: bool) -> Iterator[Process]:
        with contextlib.ExitStack() as ending:
            own, temporary = (
                self._made(ending, folder / job.id[:8]) for folder in (self._machine.exchange, self._temporary)
            )
            login = self._login
            withheld = ALWAYS_WITHHELD if network else (*ALWAYS_WITHHELD, *NETWORKING)
            # The sibling has the head's dependencies, which are newer than the job's if it had to wait for an install.
            surroundings = self._workspace.view().surroundings
            activation = Activation(surroundings, sibling, own)
            variables = activation.variables(login) | self._variables(job, sibling, login)
            variables["PATH"] = path_without(withheld, variables["PATH"], self._commands)
            variables["BASH_ENV"] = f"{own}/startup"
            additions = [activation.startup(), *(ending.enter_context(startup(job, own)) for startup in self.startups)]
            if job.joins_streams:
                additions.insert(0, "exec 2>&1")
            (own / "startup").write_bytes(os.fsencode("\n".join(["unset BASH_ENV", *additions, ""])))
            command = job.command
            if len(command.encode()) > _LONGEST_ARGUMENT:
                (own / "command").write_text(command, "utf-8")
                command = f'eval "$(<{shlex.quote(str(own / "command"))})"'
            sandbox = None
            if job.confined:
                variables["TMPDIR"] = "/tmp"
                if not network:
                    # uv then builds the project from its cache, instead of asking the index first.
                    variables["UV_OFFLINE"] = "1"
                    # Its failed connection would read as the reason why `npm test` failed.
                    variables["npm_config_update_notifier"] = "false"
                readable = (own, self._commands, self._workspace.service(DotPando).root)
                places = (self._writable(login, network), self._needed(surroundings), readable)
                originals = tuple(environment.origin for environment in surroundings.environments)
                sandbox = Confinement(
                    self._locations, self._repository, sibling, temporary, network, *places, originals
                )
            yield Process(["bash", "--norc", "-c", "--", command], sibling, variables, sandbox)

    def finds(self, program: str) -> bool:
        return shutil.which(program, path=self._login["PATH"]) is not None

    def launch_apart(self, command: list[str], folder: Path, surroundings: Surroundings) -> Process:
        """The project's code, run as no job: it reads the dependencies, writes only `folder` and has no network."""
        sandbox = None
        if self.confines():
            temporary = folder / "temporary"
            temporary.mkdir()
            places = ((), self._needed(surroundings), (surroundings.root,))
            sandbox = Confinement(self._locations, self._repository, folder, temporary, False, *places)
        return Process(command, folder, self._login, sandbox)

    @property
    def _login(self) -> dict[str, str]:
        with self._machine.lock:
            return self._machine.login

    @cached_property
    def _repository(self) -> Path:
        return repository_folder(self._locations.checkout) or self._locations.checkout

    def _variables(self, job: Job, sibling: Path, login: dict[str, str]) -> dict[str, str]:
        variables = {
            "PWD": str(sibling),
            "PANDO_JOB": job.id,
            # Without a repository of its own, git must not find one that is around the sibling.
            "GIT_CEILING_DIRECTORIES": str(sibling.parent),
        }
        store = str(pnpm_store(self._locations.checkout, login))
        variables["pnpm_config_store_dir"] = store
        # Older pnpm reads only npm's variables, and npm warns of this one.
        if "pnpm" in job.command or (sibling / "pnpm-lock.yaml").exists():
            variables["npm_config_store_dir"] = store
        if job.author.is_person and "NO_COLOR" not in login:
            variables |= {"FORCE_COLOR": "1", "CLICOLOR_FORCE": "1", "TERM": "xterm-256color"}
        return variables

    def _writable(self, login: dict[str, str], network: bool) -> tuple[Path, ...]:
        store = pnpm_store(self._locations.checkout, login)
        # A job cannot make a cache that has never been used, since the folder around it is read-only.
        for_installs = (store, Path.home() / ".npm", Path.home() / ".cache") if network else ()
        # uv needs its cache even to run a command.
        of_uv = Path(login.get("UV_CACHE_DIR") or login.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        for folder in filter(Path.is_absolute, (of_uv, *for_installs)):
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
        return (store, *package_caches(login), *(Path(path).expanduser() for path in job_settings().writable))

    def _needed(self, surroundings: Surroundings) -> tuple[Path, ...]:
        named = map(Path, (*self._login["PATH"].split(":"), *surroundings.outside))
        pythons = (path for each in surroundings.environments for path in (each.origin, base_interpreter(each.folder)))
        return (Path.home(), Path(__file__), *named, *filter(None, pythons))

    @staticmethod
    def _made(ending: contextlib.ExitStack, folder: Path) -> Path:
        folder.mkdir(mode=0o700, parents=True)
        ending.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder
