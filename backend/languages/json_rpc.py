"""JSON-RPC with a child process over its standard streams, each message behind a `Content-Length` header."""

import contextlib
import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any, NoReturn, TypeVar, cast

import msgspec

from pando.backend.model.refusal import Json, Refusal

T = TypeVar("T")
_LENGTH = re.compile(rb"content-length:\s*(\d+)", re.IGNORECASE)
_NULL = msgspec.Raw(b"null")
_decoder = cache(msgspec.json.Decoder)


class ServerLost(Refusal):
    """The process is gone, and with it all that it was told. The work can be tried again on a new one."""

    def __init__(self, title: str, reason: str) -> None:
        super().__init__("compiler-failed", f"{title} {reason}.", "Try again: it restarts by itself.")


class Message(msgspec.Struct):
    id: Any = None
    method: str | None = None
    params: Any = None
    result: msgspec.Raw = _NULL
    error: Any = None


_decode_message = msgspec.json.Decoder(Message).decode


class RpcProcess:
    """The process and the framing. A subclass decides who writes and reads when. `title` names it in refusals."""

    def __init__(
        self, title: str, command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None, stderr: int | None
    ) -> None:
        self._title = title
        self._received = bytearray()
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, cwd=folder, env=env
            )
        except OSError as error:
            raise ServerLost(title, f"could not start: {error.strerror}") from error
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _close_pipes(self) -> None:
        for pipe in (self._input, self._output):
            with contextlib.suppress(OSError):
                pipe.close()

    def _abort(self, method: str, error: BaseException) -> NoReturn:
        """A call that broke off leaves the streams in an unknown state."""
        self._kill()
        if isinstance(error, OSError | ValueError | LookupError):
            raise ServerLost(self._title, f"stopped during {method}") from error
        raise error

    def _read_more(self) -> None:
        if not (data := os.read(self._output.fileno(), 65_536)):
            raise BrokenPipeError
        self._received += data

    def _next_message(self) -> Message | None:
        """None until all of one has been read."""
        if (header_end := self._received.find(b"\r\n\r\n")) < 0:
            return None
        start = header_end + 4
        end = start + int(_LENGTH.findall(self._received, 0, header_end)[0])
        if len(self._received) < end:
            return None
        if len(self._received) == end:
            # A lone reply may be megabytes long, and is not copied.
            body, self._received = self._received, bytearray()
        else:
            body = self._received[:end]
            del self._received[:end]
        return _decode_message(memoryview(body)[start:])

    def _result(self, method: str, message: Message, shape: Any = Any) -> Any:
        if message.error:
            reason = message.error.get("message") if isinstance(message.error, dict) else message.error
            first_line = str(reason).partition("\n")[0][:300]
            hint = "Nothing was changed. If it fails again, it cannot handle this code."
            raise Refusal("compiler-failed", f"{self._title} failed in {method}: {first_line}", hint)
        return _decoder(shape).decode(message.result)


def framed(message: Json) -> bytes:
    body = msgspec.json.encode({"jsonrpc": "2.0", **message})
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def retried(attempt: Callable[[], T]) -> T:
    """Once more if the server is lost meanwhile. An attempt starts a server where it finds none alive."""
    try:
        return attempt()
    except ServerLost:
        return attempt()
