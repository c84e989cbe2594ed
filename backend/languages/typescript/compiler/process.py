"""One running compiler, spoken to in JSON-RPC."""

import contextlib
import itertools
import os
import select
import subprocess
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from pando.backend.model.limits import COMPILER_CALL_SECONDS
from pando.backend.model.refusal import Json, Refusal

Callbacks = Callable[[str, Any], Json]
_CALLBACKS = "--callbacks=readFile,fileExists,directoryExists,getAccessibleEntries,realpath"
# Go's own 100 doubles the compiler's memory. A fixed limit would instead make a larger project collect without end.
_HEAP_GROWTH_PERCENT = "70"
_NULL = msgspec.Raw(b"null")


class CompilerLost(Refusal):
    """The process is gone, and with it all that it had loaded. The work can be tried again on a new one."""

    def __init__(self, reason: str) -> None:
        super().__init__("compiler-failed", f"The TypeScript compiler {reason}.", "Try again: it restarts by itself.")


class _Message(msgspec.Struct):
    id: Any = None
    method: str | None = None
    params: Any = None
    result: msgspec.Raw = _NULL
    error: Any = None


class _BatchPage(msgspec.Struct, rename="camel"):
    responses: list[_Message]
    continuation_token: str | None = None


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


class CompilerProcess:
    """Calls run one at a time, and one check beside them, for which the compiler has a checker of its own.

    With `with_callbacks`, a call's `files` answers the compiler's questions about disk, so nothing runs beside it.
    """

    def __init__(self, executable: Path, *, with_callbacks: bool = False) -> None:
        self.library = executable.parent
        self._asking = threading.Lock()
        self._checking = self._asking if with_callbacks else threading.Lock()
        self._sending = threading.Lock()
        self._arrival = threading.Condition()
        self._is_being_read = False
        self._replies: dict[int, _Message] = {}
        self._numbers = itertools.count(1)
        self._received = bytearray()
        try:
            self._process = subprocess.Popen(
                [executable, "--api", "--async", "--cwd", "/", *([_CALLBACKS] if with_callbacks else [])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd="/",
                env={"GOGC": _HEAP_GROWTH_PERCENT, **os.environ},
            )
        except OSError as error:
            raise CompilerLost(f"could not start: {error.strerror}") from error
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self.call("initialize", None)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with self._arrival:
            self._arrival.wait_for(lambda: not self._is_being_read)
            for pipe in (self._input, self._output):
                with self._sending, contextlib.suppress(OSError):
                    pipe.close()

    def call(self, method: str, parameters: Json | None, shape: Any = Any, files: Callbacks | None = None) -> Any:
        """The result, decoded as `shape`."""
        with self._checking if method == "getSemanticDiagnostics" else self._asking:
            try:
                self._send({"id": (number := next(self._numbers)), "method": method, "params": parameters})
                message = self._reply_to(number, files)
            except BaseException as error:
                # A call that broke off leaves the stream in an unknown state.
                self._process.kill()
                self._process.wait()
                if isinstance(error, OSError | ValueError | IndexError):
                    raise CompilerLost(f"stopped during {method}") from error
                raise
        return _result(method, message, shape)

    def batch(self, requests: Iterable[tuple[str, Json]], shape: Any = Any) -> list[Any]:
        """The results of many calls in one round trip."""
        listed: Sequence[Json] = [{"method": method, "params": parameters} for method, parameters in requests]
        results: list[Any] = []
        parameters: Json = {"requests": listed}
        while len(results) < len(listed):
            page: _BatchPage = self.call("batchRequests", parameters, _BatchPage)
            results += [_result(response.method or "", response, shape) for response in page.responses]
            parameters = {"requests": None, "continuationToken": page.continuation_token}
        return results

    def _send(self, message: Json) -> None:
        body = msgspec.json.encode({"jsonrpc": "2.0", **message})
        with self._sending:
            self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._input.flush()

    def _reply_to(self, number: int, files: Callbacks | None) -> _Message:
        """One of those who wait reads for all."""
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: number in self._replies or not self._is_being_read)
                if number in self._replies:
                    return self._replies.pop(number)
                self._is_being_read = True
            try:
                if (message := self._receive()).method:
                    answer = files(message.method, message.params) if files else {"kind": "missing"}
                    self._send({"id": message.id, "result": answer})
                else:
                    self._replies[message.id] = message
            finally:
                with self._arrival:
                    self._is_being_read = False
                    self._arrival.notify_all()

    def _receive(self) -> _Message:
        while (header_end := self._received.find(b"\r\n\r\n")) < 0:
            self._read_more()
        start = header_end + 4
        end = start + int(self._received[:header_end].split(b":")[1].split()[0])
        while len(self._received) < end:
            self._read_more()
        body, self._received = self._received, self._received[end:]
        message: _Message = _decoder(_Message).decode(memoryview(body)[start:end])
        return message

    def _read_more(self) -> None:
        waiting = select.poll()
        waiting.register(self._output, select.POLLIN)
        if not waiting.poll(COMPILER_CALL_SECONDS * 1000):
            raise CompilerLost(f"gave no answer in {COMPILER_CALL_SECONDS} s")
        if not (data := os.read(self._output.fileno(), 65_536)):
            raise BrokenPipeError
        self._received += data


def _result(method: str, message: _Message, shape: Any) -> Any:
    if message.error:
        reason = message.error["message"] if isinstance(message.error, dict) else message.error
        raise Refusal(
            "compiler-failed",
            f"The TypeScript compiler failed in {method}: {reason.splitlines()[0][:300]}",
            "Nothing was changed. If it fails again, the compiler cannot handle this code.",
        )
    return _decoder(shape).decode(message.result)
