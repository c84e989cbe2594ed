"""The private network that the jobs of one fork share. Use `workspace.service(Loopback)`.

Bubblewrap makes it, and the host keeps it alive by holding its namespaces open. `nsenter` starts each job's bubblewrap
inside. A socket stays in the network in which it was made, so a small helper there makes them for the host.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import threading

from pando.backend.jobs.sandbox import bubblewrap, complaint_of
from pando.backend.workspace.workspace import PerFork, Workspace

_HELPER = """\
import socket
link = socket.socket(fileno=0)
while family := link.recv(1):
    with socket.socket(family[0]) as made:
        socket.send_fds(link, [b"."], [made.fileno()])
"""


class Network:
    """`entry` is the command that runs another inside. Raises OSError."""

    def __init__(self) -> None:
        self._closing = contextlib.ExitStack()
        self.entry = [shutil.which("nsenter") or "nsenter", "--preserve-credentials"]
        command = [bubblewrap()[0], "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read -r _"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd="/") as maker:
            assert maker.stdout
            namespaces = f"/proc/{maker.stdout.readline().decode().strip()}/ns"
            for kind in ("user", "net"):
                # For root, bubblewrap needs no user namespace.
                if not os.path.samefile(f"{namespaces}/{kind}", f"/proc/self/ns/{kind}"):
                    descriptor = os.open(f"{namespaces}/{kind}", os.O_RDONLY)
                    self._closing.callback(os.close, descriptor)
                    self.entry.append(f"--{kind}=/proc/{os.getpid()}/fd/{descriptor}")
        self._helper: socket.socket | None = None
        self._lock = threading.Lock()

    def new_socket(self, family: socket.AddressFamily) -> socket.socket:
        with self._lock:
            self._helper = self._helper or self._start_helper()
            try:
                self._helper.send(bytes([family]))
                return socket.socket(fileno=socket.recv_fds(self._helper, 1, 1)[1][0])
            except (OSError, IndexError) as error:
                self._helper = None
                raise OSError("No socket could be made in the jobs' network.") from error

    def close(self) -> None:
        with self._lock:
            self._closing.close()

    def _start_helper(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            command = [*self.entry, sys.executable, "-I", "-S", "-c", _HELPER]
            helper = subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, cwd="/")
        self._closing.callback(helper.wait)
        return self._closing.enter_context(ours)


def why_no_shared_network() -> str | None:
    try:
        with contextlib.closing(Network()) as network:
            return complaint_of([*network.entry, *bubblewrap(), "--ro-bind", "/", "/", "--proc", "/proc"])
    except OSError as error:
        return str(error)


class _Trial:
    def __init__(self, workspace: Workspace) -> None:
        self.has_failed = why_no_shared_network() is not None


class Loopback(PerFork):
    """`outer_ports` has where each port was last forwarded, so that a link outlives a restart of its server."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._network: Network | None = None
        self._lock = threading.Lock()
        self.outer_ports: dict[int, int] = {}

    def network(self) -> Network | None:
        """None where it cannot be entered. Each job then has a loopback to itself. Raises OSError."""
        if self._workspace.service(_Trial).has_failed:
            return None
        with self._lock:
            self._network = self._network or Network()
            return self._network

    def close(self) -> None:
        if self._network:
            self._network.close()
