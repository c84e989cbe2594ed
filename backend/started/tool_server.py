"""Pando's MCP server for a started agent.

The host's socket would let whoever reaches it act as the person, so the sandbox hides it. The agent gets a socket of
its own instead, and a relay as its server's command. Each connection becomes a `pando serve` outside the sandbox,
whose name and fork the agent has no say in.
"""

import contextlib
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from pando.backend.workspace.locations import Locations

_MOST_AT_ONCE = 4
_RELAY = Path(__file__).with_name("relay.py")


@contextlib.contextmanager
def serving_tools(locations: Locations, agent: str, fork: str) -> Iterator[tuple[Path, list[str]]]:
    """The folder that the agent must be able to read, and the command of its server."""
    exchange = locations.socket.with_suffix(".agents")
    exchange.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=exchange))
    serve = [sys.executable, "-P", "-m", "pando.app", "serve", str(locations.checkout), f"--name={agent}"]
    wake, woken = socket.socketpair()
    with wake, woken, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        arguments = [[*serve, f"--fork={fork}"], listener, woken]
        thread = threading.Thread(target=_accept, args=arguments, name="agent-tools", daemon=True)
        thread.start()
        try:
            yield folder, [sys.executable, "-I", "-S", str(_RELAY), str(folder / "socket")]
        finally:
            wake.send(b"!")
            thread.join()
            shutil.rmtree(folder, ignore_errors=True)


def remove_sockets(locations: Locations) -> None:
    shutil.rmtree(locations.socket.with_suffix(".agents"), ignore_errors=True)


def _accept(command: list[str], listener: socket.socket, woken: socket.socket) -> None:
    servers: list[subprocess.Popen[bytes]] = []
    while woken not in select.select([listener, woken], [], [])[0]:
        servers = [server for server in servers if server.poll() is None]
        with contextlib.suppress(OSError), listener.accept()[0] as link:
            if len(servers) < _MOST_AT_ONCE:
                servers.append(subprocess.Popen(command, stdin=link.fileno(), stdout=link.fileno(), cwd="/"))
    for server in servers:
        server.kill()
        server.wait()
