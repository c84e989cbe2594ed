"""Telling the host what became of the replies that carry notices."""

import threading
from collections.abc import Callable

RequestId = str | int
Settle = Callable[[bool], None]


class Outbox:
    """The calls on one stream to a client: all of stdio, or one HTTP exchange. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_closed = False
        self._cancelled: set[str] = set()
        self._unwritten: dict[str, Settle] = {}
        self._written: dict[str, Settle] = {}

    @property
    def awaited(self) -> list[str]:
        with self._lock:
            return list(self._unwritten)

    def expect(self, request_id: RequestId, settle: Settle) -> None:
        """`settle` gets true once the reply is written, and false if the client will not read it."""
        with self._lock:
            if not self._is_closed and str(request_id) not in self._cancelled:
                self._unwritten[str(request_id)] = settle
                return
        settle(False)

    def note_call(self, request_id: RequestId) -> None:
        """A client that goes on has taken the earlier replies."""
        with self._lock:
            self._written.clear()
            self._cancelled.discard(str(request_id))

    def note_written(self, request_id: RequestId) -> None:
        with self._lock:
            if settle := self._unwritten.pop(str(request_id), None):
                self._written[str(request_id)] = settle
                settle(True)

    def note_cancelled(self, request_id: RequestId) -> None:
        """The cancellation may have crossed the reply, which the client then drops."""
        with self._lock:
            self._cancelled.add(str(request_id))
            if settle := self._unwritten.pop(str(request_id), None) or self._written.pop(str(request_id), None):
                settle(False)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            while self._unwritten:
                self._unwritten.popitem()[1](False)
