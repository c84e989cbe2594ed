"""Passing a workspace's events to whoever listens. `replies/events.py` has their kinds."""

import logging
from collections.abc import Callable

from pando.backend.model.replies.events import Event

Listener = Callable[[Event], None]


class Events:
    """Listeners must not block."""

    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Start listening, and return the function that stops it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def publish(self, event: Event) -> None:
        for listener in list(self._listeners):
            try:
                listener(event)
            except Exception:
                # The change is already committed: a faulty listener must not turn it into a failure.
                logging.getLogger(__name__).exception("A listener failed on %s", type(event).__name__)
