"""Starting, reaching and stopping a workspace's host."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from typing import IO

from pando.backend.host.environment import host_environment, note_environment
from pando.backend.host.wire import encode
from pando.backend.model.file_locks import is_locked
from pando.backend.model.limits import HOST_START_SECONDS, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations, check_capturable, unusable
from pando.backend.workspace.moved_checkout import refuse_if_moved
from pando.backend.workspace.pano_settings import refuse_retired_variables

# Some clients signal all of their server's descendants when they quit. This leaves the host to init.
_ORPHAN = [sys.executable, "-I", "-S", "-c", "import os, sys; os.fork() or os.execv(sys.argv[1], sys.argv[1:])"]
# A host also ends at once if another was there first, and that one may be on its way out.
_LAUNCHES = 3


def reach_host(locations: Locations) -> socket.socket | None:
    link = socket.socket(socket.AF_UNIX)
    if link.connect_ex(str(locations.socket)) == 0:
        return link
    link.close()
    return None


def launch_host(locations: Locations, *, for_agent: bool = False) -> threading.Event:
    """Start a host that belongs to no client. The event is set when it ends, as it does if another got there first."""
    refuse_retired_variables()
    if not locations.store.exists():
        check_capturable(locations.checkout)
        refuse_if_moved(locations)
    try:
        locations.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locations.log.open("ab") as log:
            if log.tell() > 4 * MIB:
                log.truncate(0)
            command = [sys.executable, "-P", "-m", "pando.backend.host", str(locations.checkout), str(locations.folder)]
            ended = _start_orphan(command, host_environment(locations, for_agent=for_agent), log)
    except OSError as error:
        raise unusable(locations.folder, error) from error
    return ended


def _start_orphan(command: list[str], variables: dict[str, str], log: IO[bytes]) -> threading.Event:
    """It is nobody's child, so its end shows only as that of a pipe that it holds."""
    ended, (reading, writing) = threading.Event(), os.pipe()

    def watch() -> None:
        with open(reading, "rb", buffering=0) as pipe:
            pipe.read()
        ended.set()

    threading.Thread(target=watch, name="launched", daemon=True).start()
    with open(writing, "wb"):
        subprocess.run(
            [*_ORPHAN, *command],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env=variables,
            pass_fds=[writing],
            start_new_session=True,
        )
    return ended


def connect_to_host(locations: Locations, *, for_agent: bool = False) -> socket.socket:
    """A connection to the host, which is started if there is none."""
    refuse_retired_variables()
    ended, launches, deadline = None, 0, time.monotonic() + HOST_START_SECONDS
    while (link := reach_host(locations)) is None:
        is_absent = ended is None or ended.is_set()
        if time.monotonic() > deadline or (is_absent and launches == _LAUNCHES):
            raise Refusal("host-unavailable", "The workspace's host did not start.", f"See {locations.log}.")
        if is_absent:
            ended, launches = launch_host(locations, for_agent=for_agent), launches + 1
        time.sleep(0.01)
    if not for_agent:
        note_environment(locations)
    return link


def stop_host(locations: Locations) -> bool:
    """End the host and wait until it has gone. False if none was running."""
    deadline, found = time.monotonic() + HOST_START_SECONDS, False
    while is_locked(locations.lock):
        found = True
        if time.monotonic() > deadline:
            raise Refusal("host-unavailable", "The host did not stop.", f"See {locations.log}.")
        if link := reach_host(locations):
            with link, contextlib.suppress(OSError):
                link.sendall(encode({"stop": True}))
                link.settimeout(5)
                link.recv(1)
        time.sleep(0.02)
    return found
