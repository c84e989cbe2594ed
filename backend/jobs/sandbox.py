"""Bubblewrap, whether it works here, and the person's settings for jobs. `confinement/` builds on them."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from pando.backend.workspace.settings import Section, read_section, user_settings_file

DATABASE_SOCKETS = ("/run/postgresql", "/run/mysqld", "/run/redis", "/run/nscd", "/run/systemd/resolve")
_ISOLATION = ("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL")


class JobSettings(Section, frozen=True):
    """They widen what a job may do, so only the user's own file is read."""

    confine: bool = True
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    memory_mib: Annotated[int, Meta(ge=16)] | None = None
    processes: Annotated[int, Meta(ge=8)] = 1024


def job_settings() -> JobSettings:
    return read_section("jobs", JobSettings, user_settings_file())


def bubblewrap() -> list[str]:
    """The command, with the options that every sandbox has."""
    return [shutil.which("bwrap") or "bwrap", *_ISOLATION]


def why_bubblewrap_fails() -> str | None:
    """Found by running it, since an installed bubblewrap is often forbidden its namespaces."""
    if sys.platform != "linux":
        return "bubblewrap exists only on Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    complaint = complaint_of(
        [*bubblewrap(), "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    )
    return None if complaint is None else f"bubblewrap does not work here ({complaint})"


def complaint_of(prefix: Sequence[str]) -> str | None:
    """Why a sandbox does not start, or None if it does."""
    complaint = ""
    # Bubblewrap also fails if anything on the machine is unmounted just as it starts.
    for _ in range(3):
        try:
            command = [*prefix, "/bin/sh", "-c", ":"]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)[:200]
        if done.returncode == 0:
            return None
        complaint = done.stderr.decode(errors="replace").strip()[:200]
    return complaint
