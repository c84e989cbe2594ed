"""A thread-safe cache that forgets what was used least recently."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import ClassVar, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Holds values up to a total weight. The newest value stays even if it alone is heavier."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._weight = 0
        self._items: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            item = self._items.get(key)
            if item is None:
                return None
            self._items.move_to_end(key)
            return item[0]

    def discard(self, key: K) -> None:
        with self._lock:
            self._weight -= self._items.pop(key, (None, 0))[1]

    def put(self, key: K, value: V, weight: int = 1) -> V:
        with self._lock:
            self._weight -= self._items.pop(key, (None, 0))[1]
            self._items[key] = (value, weight)
            self._weight += weight
            while self._weight > self.capacity and len(self._items) > 1:
                self._weight -= self._items.popitem(last=False)[1][1]
        return value


class ServiceCache(Cache[K, V]):
    """For `workspace.service`. A subclass says how much it holds."""

    CAPACITY: ClassVar[int]

    def __init__(self, _: object) -> None:
        super().__init__(self.CAPACITY)
