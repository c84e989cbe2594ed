"""Telling whether a job failed for want of the network.

It takes two kinds of evidence, since each alone misleads. The kernel counts the connections that failed in a confined
job's network, but `npm test` also fails one to look for updates. The job's output speaks of a connection, but so
does a test of error handling that only mocks one.
"""

import contextlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from pando.backend.jobs.confinement.ports import listeners
from pando.backend.jobs.restricted_path import NETWORKING
from pando.backend.jobs.sandbox import DATABASE_SOCKETS

_UNREACHABLE = re.compile(
    r"\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|getaddrinfo|gaierror|UnknownHost\w*|Connect(ion)?(Error|Exception))\b"
    r"|(?i:unreachable|name resolution|no such host|not known|dns error|(not|n't|to) (resolve|connect|reach|download)"
    r"|(fetch|download|connection) failed|failed to fetch|network (error|request|connect)|bad address|offline"
    # The last is all that pip says when it does not retry.
    r"|unknown host|from versions: none)"
)
_REFUSED = re.compile(r"ECONNREFUSED|(?i:connection refused|(not|n't|to) connect|fetch failed)")
_LOCAL_PORT = re.compile(r"(?:127\.0\.0\.1|localhost|::1)\W{1,4}(?:port\W{1,2})?(\d{2,5})\b")
# uv is told that it is offline, and so does not try.
_DID_NOT_TRY = re.compile(r"network\s+was\s+disabled|Network\s+connectivity\s+is\s+disabled")
_COMMAND = "|".join(NETWORKING)
_NOT_FOUND = re.compile(
    rf"(?<![\w./-])({_COMMAND})(?:: (?:command )?not found| ENOENT|\": executable file not found)"
    rf"|(?:No such file or directory: '|cannot run )({_COMMAND})[':]"
)


@dataclass(frozen=True)
class Failures:
    """How often a job had no route to an address or a name server, and how often a local port refused it."""

    unreachable: int = 0
    refused: int = 0


class FailureCounters:
    """What a process's network counts from now on, also for the fork's other jobs. Open files outlast the process."""

    def __init__(self, process_id: int) -> None:
        self._files: dict[str, int] = {}
        for name in ("snmp", "snmp6"):
            with contextlib.suppress(OSError):
                self._files[name] = os.open(f"/proc/{process_id}/net/{name}", os.O_RDONLY)
        self._before = self._read()

    def close(self) -> Failures:
        now = self._read()
        while self._files:
            os.close(self._files.popitem()[1])
        return Failures(now.unreachable - self._before.unreachable, now.refused - self._before.refused)

    def _read(self) -> Failures:
        texts = {}
        for name, descriptor in self._files.items():
            os.lseek(descriptor, 0, os.SEEK_SET)
            with open(descriptor, closefd=False) as file:
                texts[name] = [line.split() for line in file]
        counts = {name: int(value) for name, value in texts.get("snmp6", [])}
        # Here a line of names is followed by one of values, both led by the protocol.
        rows = texts.get("snmp", [])
        for (protocol, *names), (_, *values) in zip(rows[::2], rows[1::2], strict=True):
            counts |= {protocol[:-1] + name: int(value) for name, value in zip(names, values, strict=True)}
        # A name server on loopback, as with systemd, shows as a datagram to no port.
        unreachable = sum(
            counts.get(name, 0) for name in ("IpOutNoRoutes", "Ip6OutNoRoutes", "UdpNoPorts", "Udp6NoPorts")
        )
        return Failures(unreachable, counts.get("TcpAttemptFails", 0))


def lacked_network(failures: Failures, output: str) -> bool:
    """For a confined job that failed. If it says nothing at all, the failed connection is all there is to go by."""
    is_silent = not output.strip()
    if failures.unreachable and (is_silent or _UNREACHABLE.search(output)):
        return True
    if failures.refused and (is_silent or _REFUSED.search(output)):
        # The switch would not help with a port on which nothing listens outside the job either.
        ports = {int(port) for port in _LOCAL_PORT.findall(output)}
        if not ports or ports & {each.port for each in listeners("self")}:
            return True
    hidden_socket = any(f"{folder}/" in output and os.path.isdir(folder) for folder in DATABASE_SOCKETS)
    return hidden_socket or bool(_DID_NOT_TRY.search(output))


def withheld_command(output: str, is_installed: Callable[[str], bool]) -> str | None:
    """A networking command that the job missed, and would have had with the network allowed."""
    missed = (first or second for first, second in _NOT_FOUND.findall(output))
    return next(filter(is_installed, dict.fromkeys(missed)), None)
