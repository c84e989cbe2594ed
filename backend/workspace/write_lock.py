"""A fork's write lock, and the snapshot numbers that its holder has taken but not yet stored."""

import math
import threading
import time

from pando.backend.model.ids import SnapshotId
from pando.backend.store.history import History


class WriteLock:
    """It is re-entrant. A number is held until the lock is let go, so another fork's edit meanwhile gets a later one.

    Snapshots of different forks may therefore be stored out of order, and a number whose edit was refused may stay
    unused. Within one fork, and from parent to child, numbers always rise.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self._lock = threading.RLock()
        self._depth = 0
        self.taken_at = -math.inf
        self._numbers: list[SnapshotId] = []

    def acquire(self, timeout: float = -1) -> bool:
        is_held = self._lock.acquire(timeout=timeout)
        if is_held:
            self._depth += 1
            self.taken_at = time.monotonic()
        return is_held

    def release(self) -> None:
        self._depth -= 1
        if not self._depth:
            self.return_numbers()
        self._lock.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    def take_number(self) -> SnapshotId:
        self._numbers.append(self._history.reserve_id())
        return self._numbers[-1]

    def return_numbers(self) -> None:
        numbers, self._numbers = self._numbers, []
        self._history.release_ids(numbers)
