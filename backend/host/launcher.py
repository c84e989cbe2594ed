"""Starting, reaching and stopping a workspace's host."""

import contextlib
import fcntl
import socket
import subprocess
import sys
import threading
import time

from pando.backend.host.wire import encode
from pando.backend.model.limits import HOST_START_SECONDS, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations, check_capturable, unusable
from pando.backend.workspace.moved_checkout import refuse_if_moved


def reach_host(locations: Locations) -> socket.socket | None:
    link = socket.socket(socket.AF_UNIX)
    if link.connect_ex(str(locations.socket)) == 0:
        return link
    link.close()
    return None


def launch_host(locations: Locations) -> subprocess.Popen[bytes]:
    """Start a host that outlives this process. If another gets there first, this one just exits."""
    if not locations.store.exists():
        check_capturable(locations.checkout)
        refuse_if_moved(locations)
    try:
        locations.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locations.log.open("ab") as log:
            if log.tell() > 4 * MIB:
                log.truncate(0)
            command = [sys.executable, "-P", "-m", "pando.backend.host", str(locations.checkout), str(locations.folder)]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", start_new_session=True
            )
    except OSError as error:
        raise unusable(locations.folder, error) from error
    threading.Thread(target=process.wait, name="reaper", daemon=True).start()
    return process


def connect_to_host(locations: Locations) -> socket.socket:
    """A connection to the host, which is started if there is none."""
    process, deadline = None, time.monotonic() + HOST_START_SECONDS
    while (link := reach_host(locations)) is None:
        if time.monotonic() > deadline or (process and process.returncode):
            raise Refusal("host-unavailable", "The workspace's host did not start.", f"See {locations.log}.")
        if process is None or process.returncode == 0:
            process = launch_host(locations)
        time.sleep(0.01)
    return link


def stop_host(locations: Locations) -> bool:
    """End the host and wait until it has gone. False if none was running."""
    deadline, found = time.monotonic() + HOST_START_SECONDS, False
    while _is_locked(locations):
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


def _is_locked(locations: Locations) -> bool:
    try:
        with locations.lock.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
