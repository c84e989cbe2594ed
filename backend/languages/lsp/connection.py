"""JSON-RPC with one child process, over its standard streams."""

import contextlib
import os
import select
import subprocess
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from pando.backend.model.limits import COMPILER_CALL_SECONDS
from pando.backend.model.refusal import Json, Refusal

# Few enough that a server which queues its requests without limit stays small.
_IN_FLIGHT = 256
_TRIES = 4
# Cancelled by the server, and overtaken by a change: both mean "ask again".
_PASSING_ERRORS = (-32802, -32801)
_METHOD_NOT_FOUND = -32601
_ACKNOWLEDGED = ("client/registerCapability", "client/unregisterCapability", "window/workDoneProgress/create")


@dataclass(frozen=True)
class Launch:
    """How to start a server. `title` names it in refusals, and `settings` answer its questions by section."""

    title: str
    command: Sequence[str | Path]
    folder: Path
    environment: Mapping[str, str] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    patience: float = COMPILER_CALL_SECONDS


class ServerLost(Refusal):
    """The process is gone, and with it all that it was told. The work can be tried again on a new one."""

    def __init__(self, title: str, reason: str) -> None:
        super().__init__("compiler-failed", f"{title} {reason}.", "Try again: it restarts by itself.")


class _Message(msgspec.Struct):
    id: Any = None
    method: str | None = None
    params: Any = None
    result: Any = None
    error: Any = None


_DECODER = msgspec.json.Decoder(_Message)


class Connection:
    """One exchange runs at a time. It reads while it writes, so that neither side can block on a full pipe."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._lock = threading.Lock()
        self._last_id = 0
        self._unsent = bytearray()
        self._received = bytearray()
        try:
            self._process = subprocess.Popen(
                launch.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=launch.folder,
                env=launch.environment,
            )
        except OSError as error:
            raise ServerLost(launch.title, f"could not start: {error.strerror}") from error
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        os.set_blocking(self._input.fileno(), False)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def process_id(self) -> int:
        return self._process.pid

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with self._lock:
            for pipe in (self._input, self._output):
                with contextlib.suppress(OSError):
                    pipe.close()

    def notify(self, method: str, parameters: Json) -> None:
        """It goes out ahead of the next request."""
        with self._lock:
            self._queue({"method": method, "params": parameters})

    def request(self, method: str, parameters: Json) -> Any:
        return self.requests(method, [parameters])[0]

    def requests(self, method: str, each: Iterable[Json]) -> list[Any]:
        """The results of many requests, which are all under way together."""
        with self._lock:
            try:
                replies = self._exchange(method, list(each))
            except BaseException as error:
                # An exchange that broke off leaves the streams in an unknown state.
                self._process.kill()
                self._process.wait()
                if isinstance(error, OSError | ValueError | KeyError):
                    raise ServerLost(self._launch.title, f"stopped during {method}") from error
                raise
        if failure := next((reply.error for reply in replies if reply.error), None):
            raise Refusal(
                "compiler-failed",
                f"{self._launch.title} failed in {method}: {str(failure.get('message')).partition(chr(10))[0][:300]}",
                "Nothing was changed. If it fails again, the server cannot handle this code.",
            )
        return [reply.result for reply in replies]

    def _exchange(self, method: str, each: list[Json]) -> list[_Message]:
        replies: dict[int, _Message] = {}
        unasked = [(position, 1) for position in reversed(range(len(each)))]
        asked: dict[int, tuple[int, int]] = {}
        deadline = time.monotonic() + self._launch.patience
        while unasked or asked:
            while unasked and len(asked) < _IN_FLIGHT:
                self._last_id += 1
                position, _ = asked[self._last_id] = unasked.pop()
                self._queue({"id": self._last_id, "method": method, "params": each[position]})
            self._transfer(deadline)
            while message := self._next_message():
                if message.method:
                    self._answer(message)
                elif message.id in asked:
                    position, tries = asked.pop(message.id)
                    replies[position], deadline = message, time.monotonic() + self._launch.patience
                    if message.error and message.error.get("code") in _PASSING_ERRORS and tries < _TRIES:
                        unasked.append((position, tries + 1))
        return [replies[position] for position in range(len(each))]

    def _answer(self, message: _Message) -> None:
        if message.id is None:
            return
        if message.method == "workspace/configuration":
            sections = [self._launch.settings.get(item.get("section", "")) for item in message.params["items"]]
            self._queue({"id": message.id, "result": sections})
        elif message.method in _ACKNOWLEDGED:
            self._queue({"id": message.id, "result": None})
        else:
            self._queue({"id": message.id, "error": {"code": _METHOD_NOT_FOUND, "message": "Not supported"}})

    def _queue(self, message: Json) -> None:
        body = msgspec.json.encode({"jsonrpc": "2.0", **message})
        self._unsent += b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def _transfer(self, deadline: float) -> None:
        waiting = select.poll()
        waiting.register(self._output, select.POLLIN)
        if self._unsent:
            waiting.register(self._input, select.POLLOUT)
        left = deadline - time.monotonic()
        if left <= 0 or not (ready := dict(waiting.poll(left * 1000))):
            raise ServerLost(self._launch.title, f"gave no answer in {self._launch.patience:g} s")
        if self._input.fileno() in ready:
            with contextlib.suppress(BlockingIOError):
                del self._unsent[: os.write(self._input.fileno(), self._unsent[:65_536])]
        if self._output.fileno() in ready:
            if not (data := os.read(self._output.fileno(), 262_144)):
                raise BrokenPipeError
            self._received += data

    def _next_message(self) -> _Message | None:
        if (header_end := self._received.find(b"\r\n\r\n")) < 0:
            return None
        headers = dict(line.split(b":", 1) for line in bytes(self._received[:header_end]).lower().split(b"\r\n"))
        start = header_end + 4
        end = start + int(headers[b"content-length"])
        if len(self._received) < end:
            return None
        message = _DECODER.decode(self._received[start:end])
        del self._received[:end]
        return message
