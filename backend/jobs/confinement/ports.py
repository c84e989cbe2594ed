"""The ports on which a job listens, and their forwarding to the person's loopback."""

import contextlib
import ipaddress
import os
import socket
import struct
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from pando.backend.jobs.confinement.job_processes import JobProcesses, read_proc
from pando.backend.jobs.confinement.loopback import Network
from pando.backend.model.limits import MAX_FORWARDED_CONNECTIONS, MAX_JOB_PORTS
from pando.backend.model.replies.jobs import JobPort

_LOOK_SECONDS = 0.5
_LISTENING = "0A"
_LOOPBACK = "127.0.0.1"


class Listener(NamedTuple):
    """`host` is an address at which it can be reached."""

    port: int
    host: str
    inode: str


def listeners(process: int | str) -> Iterator[Listener]:
    """All in the network of this process, those of IPv4 first."""
    for table in ("tcp", "tcp6"):
        for row in map(str.split, read_proc(f"/proc/{process}/net/{table}").decode().splitlines()[1:]):
            if row[3] == _LISTENING:
                words, port = row[1].split(":")
                # Each four bytes are written as one number of this machine's.
                packed = b"".join(struct.pack("=I", int(words[at : at + 8], 16)) for at in range(0, len(words), 8))
                yield Listener(int(port, 16), _reachable(packed), row[9])


def _reachable(packed: bytes) -> str:
    address = ipaddress.ip_address(packed)
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if address.is_unspecified:
        return _LOOPBACK if address.version == 4 else "::1"
    return str(address)


class PortWatch:
    """`network` is the private one that the job is in. Without one, its ports are the machine's own."""

    def __init__(self, processes: JobProcesses, network: Network | None, outer_ports: dict[int, int]) -> None:
        self.ports: tuple[JobPort, ...] = ()
        self._processes = processes
        self._network = network
        self._outer_ports = outer_ports
        self._forwards: dict[tuple[str, int], _Forward] = {}
        self._is_own: dict[str, bool] = {}
        self._due = time.monotonic() + _LOOK_SECONDS

    def has_changed(self) -> bool:
        """Brings `ports` up to date. It can be asked at any rate."""
        if time.monotonic() < self._due:
            return False
        hosts = {each.port: each.host for each in reversed(self._own_listeners())}
        wanted = [(hosts[port], port) for port in sorted(hosts)[:MAX_JOB_PORTS]]
        for address in set(self._forwards).difference(wanted):
            self._forwards.pop(address).close()
        before, self.ports = self.ports, tuple(filter(None, map(self._linked, wanted)))
        self._due = time.monotonic() + _LOOK_SECONDS
        return self.ports != before

    def close(self) -> None:
        while self._forwards:
            self._forwards.popitem()[1].close()

    def _linked(self, address: tuple[str, int]) -> JobPort | None:
        host, port = address
        if not self._network:
            return JobPort(port, f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/")
        if address not in self._forwards:
            try:
                self._forwards[address] = _Forward(self._network, address, self._outer_ports.get(port, 0))
            except OSError:
                return None
            self._outer_ports[port] = self._forwards[address].port
        return JobPort(port, f"http://{_LOOPBACK}:{self._forwards[address].port}/")

    def _own_listeners(self) -> list[Listener]:
        found = list(listeners(self._processes.leader))
        if any(each.inode not in self._is_own for each in found):
            held = {target for folder in self._processes.folders() for target in _open_files(folder)}
            self._is_own = {each.inode: f"socket:[{each.inode}]" in held for each in found}
        return [each for each in found if self._is_own[each.inode]]


def _open_files(process_folder: str) -> Iterator[str]:
    with contextlib.suppress(OSError):
        for name in os.listdir(f"{process_folder}/fd"):
            with contextlib.suppress(OSError):
                yield os.readlink(f"{process_folder}/fd/{name}")


class _Forward:
    """It listens on `port` of the machine's loopback, which is the `preferred` one if that is free."""

    def __init__(self, network: Network, address: tuple[str, int], preferred: int) -> None:
        self._network = network
        self._address = address
        try:
            self._listener = socket.create_server((_LOOPBACK, preferred))
        except OSError:
            self._listener = socket.create_server((_LOOPBACK, 0))
        self.port: int = self._listener.getsockname()[1]
        self._room = threading.Semaphore(MAX_FORWARDED_CONNECTIONS)
        threading.Thread(target=self._accept, name="forward", daemon=True).start()

    def close(self) -> None:
        """Connections go on until one side ends them."""
        _shut(self._listener)

    def _accept(self) -> None:
        with self._listener, contextlib.suppress(OSError):
            while True:
                outer = self._listener.accept()[0]
                if self._room.acquire(blocking=False):
                    threading.Thread(target=self._join, args=[outer], name="forward", daemon=True).start()
                else:
                    outer.close()

    def _join(self, outer: socket.socket) -> None:
        family = socket.AF_INET6 if ":" in self._address[0] else socket.AF_INET
        with outer, contextlib.suppress(OSError), self._network.new_socket(family) as inner:
            inner.connect(self._address)
            inwards = threading.Thread(target=_copy, args=[outer, inner], name="forward", daemon=True)
            inwards.start()
            _copy(inner, outer)
            inwards.join()
        self._room.release()


def _copy(source: socket.socket, target: socket.socket) -> None:
    """The end of one direction leaves the other open. A failure ends both."""
    try:
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        _shut(source)
        _shut(target)


def _shut(link: socket.socket) -> None:
    with contextlib.suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
