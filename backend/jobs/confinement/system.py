"""What every sandbox needs of the machine, and what none may see."""

import contextlib
import os
import site
import stat
import sys
from pathlib import Path

import platformdirs

from pando.backend.jobs.confinement.mounts import Layout
from pando.backend.jobs.sandbox import DATABASE_SOCKETS
from pando.backend.workspace.locations import Locations, settings_folder

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix", "/gnu"),
    "/var/cache/fontconfig",
)
TEMPORARY = ("/tmp", "/var/tmp")
_AT_RUNTIME = ("/run/current-system", "/run/opengl-driver", "/etc/resolv.conf")


def add_basics(layout: Layout, locations: Locations, temporary: Path, *, network: bool) -> None:
    """/tmp and /run are replaced, since they hold the sockets of tmux, the desktop and Docker."""
    layout.add("/dev", "--dev")
    layout.add("/proc", "--proc")
    for folder in filter(os.path.isdir, TEMPORARY):
        layout.replace(os.path.realpath(folder), temporary)
    layout.empty("/run")
    layout.show(map(os.path.realpath, (*_AT_RUNTIME, *(DATABASE_SOCKETS if network else ()))))
    layout.show(_AT_RUNTIME)
    layout.keep_socket_folders(DATABASE_SOCKETS)
    layout.hide(pandos_data(locations))


def pandos_data(locations: Locations) -> list[Path]:
    """With the default places, where other workspaces are if PANDO_HOME has moved this one."""
    defaults = platformdirs.user_data_path("pando"), platformdirs.user_config_path("pando")
    return [locations.home, settings_folder(), locations.socket.parent, *defaults]


def pandos_code() -> list[str]:
    """What the commands in a job's shell need besides their interpreter. An editable install has it in four places."""
    source = Path(__file__).parents[3]
    packages = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    own = [str(source / name) for name in ("app", "backend", "themes", "widgets")]
    return [*packages, *own, os.path.dirname(sys.executable), f"{sys.prefix}/pyvenv.cfg"]


def private_settings() -> list[str]:
    """What this account may read in /etc and others may not, which for root is much. And the login's variables."""
    found = ["/etc/environment"]
    for folder, folders, files in os.walk("/etc"):
        for path in (f"{folder}/{name}" for name in (*folders, *files)):
            with contextlib.suppress(OSError):
                if not os.lstat(path).st_mode & stat.S_IROTH and os.access(path, os.R_OK):
                    found.append(path)
        folders[:] = [name for name in folders if f"{folder}/{name}" not in found]
    return found
