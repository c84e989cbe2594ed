"""What the workspace tells its front ends as it happens."""

import logging
from collections.abc import Callable

from pando.backend.model.refusal import Json

Listener = Callable[[Json], None]


class Events:
    """Each event is a JSON object with a `kind`; docs/architecture.md lists them. Listeners must not block."""

    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Start listening, and return the function that stops it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def publish(self, kind: str, **fields: object) -> None:
        for listener in list(self._listeners):
            try:
                listener({"kind": kind, **fields})
            except Exception:
                # The change is already committed: a faulty listener must not turn it into a failure.
                logging.getLogger(__name__).exception("A listener failed on a %s event", kind)

    def progress(self, stage: str, done: int, total: int) -> None:
        self.publish("progress", stage=stage, done=done, total=total)
