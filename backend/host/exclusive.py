"""Having a workspace to oneself, with no host."""

import contextlib
import time
from collections.abc import Iterator

from pando.backend.host.launcher import reach_host
from pando.backend.host.wire import encode, messages
from pando.backend.model.file_locks import locked
from pando.backend.model.limits import HOST_START_SECONDS
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations, changing

# A host takes a moment to notice that a client has left.
_LEAVING_SECONDS = 0.5


def refuse_if_in_use(locations: Locations, *, stop: bool = False) -> None:
    """With `stop`, a host that nobody uses ends."""
    deadline = time.monotonic() + _LEAVING_SECONDS
    while link := reach_host(locations):
        answer = None
        with link, link.makefile("rb") as stream, contextlib.suppress(OSError):
            link.settimeout(5)
            link.sendall(encode({"vacate": stop}))
            answer = next(messages(stream), None)
        if answer is None:
            return
        if time.monotonic() > deadline:
            raise Refusal.from_wire(answer["refusal"])
        time.sleep(0.05)


@contextlib.contextmanager
def exclusive_access(locations: Locations) -> Iterator[None]:
    """End the host unless it is in use, and let no other start for the length of the block."""
    deadline = time.monotonic() + HOST_START_SECONDS
    with contextlib.ExitStack() as held:
        for path in (locations.lock, locations.store_lock):
            while True:
                with changing(locations.folder), contextlib.suppress(BlockingIOError):
                    held.enter_context(locked(path, waiting=False))
                    break
                if path != locations.lock or time.monotonic() > deadline:
                    raise Refusal("in-use", f"Another process has {locations.folder} open.", "Run `pando stop`.")
                refuse_if_in_use(locations, stop=True)
                time.sleep(0.02)
        yield
