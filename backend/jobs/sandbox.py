"""What a job may see and write, as arguments for bubblewrap.

The whole machine is mounted read-only, and the exceptions are laid over it, outermost first. In short:

    --ro-bind / /  --bind <job's own> /tmp  --tmpfs /run  --bind ~/.cache ~/.cache  --ro-bind shop shop
    --tmpfs <Pando's data>  --bind shop-pando shop-pando  --chdir shop-pando

Read-only is not enough in two cases. A socket can still be connected to, so the folders of sockets are replaced, and
other listening ones are covered with /dev/null. And a writable cache may hold the checkout or the compiler that the
host runs, so those are mounted read-only again inside it. Since /tmp is replaced, an interpreter or a checkout that
lies there must be mounted back in.
"""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from pando.backend.workspace.locations import Locations, settings_folder
from pando.backend.workspace.settings import Section, read_section, user_settings_file

_ISOLATION = ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
_BASE = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
# A socket can be connected to on a read-only disk, and these folders hold those of tmux, the desktop and Docker.
_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
_RUNTIME = Path("/run")
_NEEDED_AT_RUNTIME = ("/run/current-system", "/run/opengl-driver")
DATABASE_SOCKETS = ("/run/postgresql", "/run/mysqld", "/run/redis", "/run/nscd", "/run/systemd/resolve")
_CACHES = (".npm", ".yarn/berry", ".bun/install/cache", ".cargo/registry", ".m2/repository", "go/pkg/mod")
_CACHE_VARIABLES = (
    *("XDG_CACHE_HOME", "npm_config_cache", "NPM_CONFIG_CACHE"),
    *("UV_CACHE_DIR", "PIP_CACHE_DIR", "POETRY_CACHE_DIR"),
)


class JobSettings(Section, frozen=True):
    """They widen what a job may do, so only the user's own file is read."""

    confine: bool = True
    writable: tuple[str, ...] = ()


def job_settings() -> JobSettings:
    return read_section("jobs", JobSettings, user_settings_file())


def why_bubblewrap_fails() -> str | None:
    """Found by running it, since an installed bubblewrap is often forbidden its namespaces."""
    program = shutil.which("bwrap") if sys.platform == "linux" else None
    if program is None:
        return "bubblewrap is not installed" if sys.platform == "linux" else "bubblewrap exists only on Linux"
    complaint = ""
    # It also fails if anything on the machine is unmounted just as it starts.
    for _ in range(3):
        try:
            command = [program, *_ISOLATION, "--unshare-net", *_BASE, "/bin/sh", "-c", ":"]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"bubblewrap does not run ({error})"
        if done.returncode == 0:
            return None
        complaint = done.stderr.decode(errors="replace").strip()[:200]
    return f"bubblewrap does not work here ({complaint})"


@dataclass(frozen=True)
class Confinement:
    """The machine is read-only but for the sibling, `temporary` (seen as /tmp) and `writable`.

    The checkout, its `repository` and the person's own Python `environments` are read-only even inside `writable`.
    `needed` are paths that must stay readable even if they are in /tmp. `own` are folders of Pando's for this job.
    """

    locations: Locations
    repository: Path
    sibling: Path
    temporary: Path
    network: bool
    writable: tuple[Path, ...]
    needed: tuple[Path, ...]
    own: tuple[Path, ...]
    environments: tuple[Path, ...] = ()

    def arguments(self) -> list[str]:
        locations = self.locations
        compilers = platformdirs.user_cache_path("pando")
        # The host runs what is there, and a folder that does not exist cannot be protected.
        with contextlib.suppress(OSError):
            compilers.mkdir(parents=True, exist_ok=True)
        # In a worktree or a submodule, .git is a file that says where the repository is.
        pointers = (folder / ".git" for folder in locations.checkout.parents)
        protected = [locations.checkout, self.repository, *pointers, compilers, Path(sys.prefix), *self.environments]
        runtime = map(Path, (*_NEEDED_AT_RUNTIME, "/etc/resolv.conf", *(DATABASE_SOCKETS if self.network else ())))
        needed = _existing([*protected, Path(sys.base_prefix), *self.needed])
        shown = _existing([*_tops_in_temporary(needed), *runtime])
        hidden = _existing([locations.home, settings_folder(), locations.socket.parent, *_default_folders()])
        writable = [path for path in _existing(self.writable) if not _within(path, [*_existing(protected), *hidden])]
        # The other forks' folders are read-only like the rest of the machine, unless a writable folder holds them.
        others = (each.sibling for each in locations.of_all_forks() if each.sibling != self.sibling)
        protected += [folder for folder in others if _within(folder, writable)]
        mounts = [
            *((path, ["--bind", str(self.temporary)]) for path in _existing(_TEMPORARY)),
            *((path, ["--tmpfs"]) for path in _existing([_RUNTIME])),
            *((path, ["--ro-bind", str(path)]) for path in shown),
            *((path, ["--bind", str(path)]) for path in writable),
            *((path, ["--ro-bind", str(path)]) for path in _existing(protected)),
            *((path, ["--tmpfs"]) for path in hidden),
            *((path, ["--ro-bind", str(path)]) for path in _existing(self.own)),
            (self.sibling, ["--bind", str(self.sibling)]),
        ]
        visible = [*(path for path in shown if _within(path, _TEMPORARY)), *writable]
        mounts += [(path, ["--ro-bind", "/dev/null"]) for path in self._open_sockets(visible, hidden)]
        # What is deeper is laid over what is around it. At the same path, the later in the list wins.
        mounts.sort(key=lambda mount: len(mount[0].parts))
        laid = [word for path, how in mounts for word in (*how, str(path))]
        network = [] if self.network else ["--unshare-net"]
        return [shutil.which("bwrap") or "bwrap", *_ISOLATION, *network, *_BASE, *laid, "--chdir", str(self.sibling)]

    def _open_sockets(self, visible: list[Path], hidden: list[Path]) -> list[Path]:
        """The sockets that programs outside are listening on, in places that a job sees."""
        found = set()
        with contextlib.suppress(OSError):
            rows = (line.split(None, 7) for line in Path("/proc/net/unix").read_bytes().splitlines())
            found = {Path(os.fsdecode(row[7])) for row in rows if len(row) == 8 and row[7].startswith(b"/")}
        return [
            path
            for path in _existing(found)
            if path.is_socket()
            and not _within(path, [*hidden, self.sibling, Path("/dev")])
            and (_within(path, visible) or not _within(path, [*_TEMPORARY, _RUNTIME]))
        ]


def package_caches(variables: dict[str, str]) -> list[Path]:
    home = Path.home()
    named = map(variables.get, _CACHE_VARIABLES)
    return [home / ".cache", *(home / name for name in _CACHES), *(Path(path) for path in named if path)]


def _default_folders() -> list[Path]:
    """Where other workspaces are, if PANDO_HOME has moved this one."""
    return [platformdirs.user_data_path("pando"), platformdirs.user_config_path("pando")]


def _existing(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if path.is_absolute() and os.path.exists(path)))


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _tops_in_temporary(paths: list[Path]) -> list[Path]:
    """The folders directly in /tmp that hold these paths, so that their neighbours come along."""
    return [each for path in paths for each in (path, *path.parents) if each.parent in _TEMPORARY]
