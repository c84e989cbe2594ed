"""One running compiler, spoken to in JSON-RPC."""

import itertools
import os
import select
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from pando.backend.languages.json_rpc import Message, RpcProcess, ServerLost, framed
from pando.backend.model.limits import COMPILER_CALL_SECONDS
from pando.backend.model.refusal import Json

Callbacks = Callable[[str, Any], Json]
_CALLBACKS = "--callbacks=readFile,fileExists,directoryExists,getAccessibleEntries,realpath"
# It opens only Pando's own configs, so the only mapper that it can run is Pando's.
_WITH_MAPPERS = "--runExternalCode"
# A mapper must load nothing of the project's, and has only seconds to start, which certificates would take from it.
_FOR_MAPPERS = {"NODE_OPTIONS": "", "NODE_EXTRA_CA_CERTS": ""}
# Go's own 100 doubles the compiler's memory. A fixed limit would instead make a larger project collect without end.
_HEAP_GROWTH_PERCENT = "70"
# So that forks do not wait for each other. More would cost too much memory if each checked the whole project.
_CHECKS_AT_ONCE = 3


class _BatchPage(msgspec.Struct, rename="camel"):
    responses: list[Message]
    continuation_token: str | None = None


class CompilerProcess(RpcProcess):
    """Calls run one at a time, and checks beside them: each state has a checker of its own for those.

    With `with_callbacks`, a call's `files` answers the compiler's questions about disk, so nothing runs beside it.
    """

    def __init__(self, executable: Path, *, with_callbacks: bool = False) -> None:
        command = [str(executable), "--api", "--async", "--cwd", "/", _CALLBACKS if with_callbacks else _WITH_MAPPERS]
        environment = {"GOGC": _HEAP_GROWTH_PERCENT, **os.environ, **_FOR_MAPPERS}
        super().__init__("The TypeScript compiler", command, Path("/"), environment, stderr=None)
        self.library = executable.parent
        self._asking = threading.Lock()
        self._checking = self._asking if with_callbacks else threading.Semaphore(_CHECKS_AT_ONCE)
        self._sending = threading.Lock()
        self._arrival = threading.Condition()
        self._is_being_read = False
        self._replies: dict[int, Message] = {}
        self._numbers = itertools.count(1)

        self.call("initialize", None)

    def close(self) -> None:
        self._kill()
        with self._arrival:
            self._arrival.wait_for(lambda: not self._is_being_read)
            with self._sending:
                self._close_pipes()

    def call(self, method: str, parameters: Json | None, shape: Any = Any, files: Callbacks | None = None) -> Any:
        """The result, decoded as `shape`."""
        with self._checking if method == "getSemanticDiagnostics" else self._asking:
            try:
                self._send({"id": (number := next(self._numbers)), "method": method, "params": parameters})
                message = self._reply_to(number, files)
            except BaseException as error:
                self._abort(method, error)
        return self._result(method, message, shape)

    def batch(self, requests: Iterable[tuple[str, Json]], shape: Any = Any) -> list[Any]:
        """The results of many calls in one round trip."""
        listed: Sequence[Json] = [{"method": method, "params": parameters} for method, parameters in requests]
        results: list[Any] = []
        parameters: Json = {"requests": listed}
        while len(results) < len(listed):
            page: _BatchPage = self.call("batchRequests", parameters, _BatchPage)
            results += [self._result(response.method or "", response, shape) for response in page.responses]
            parameters = {"requests": None, "continuationToken": page.continuation_token}
        return results

    def _send(self, message: Json) -> None:
        data = framed(message)
        with self._sending:
            self._input.write(data)
            self._input.flush()

    def _reply_to(self, number: int, files: Callbacks | None) -> Message:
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

    def _receive(self) -> Message:
        while not self._received or (message := self._next_message()) is None:
            waiting = select.poll()
            waiting.register(self._output, select.POLLIN)
            if not waiting.poll(COMPILER_CALL_SECONDS * 1000):
                raise ServerLost(self._title, f"gave no answer in {COMPILER_CALL_SECONDS} s")
            self._read_more()
        return message
