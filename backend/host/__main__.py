"""`python -m pando.backend.host CHECKOUT FOLDER`: the host of one workspace. Clients start it as they need it."""

import fcntl
import gc
import logging
import sys
import time
from pathlib import Path

from pando.backend.host.launcher import reach_host
from pando.backend.host.lock_and_socket import HostLock
from pando.backend.workspace.locations import Locations

_PREDECESSOR_SECONDS = 30


def main() -> None:
    locations = Locations(Path(sys.argv[1]), Path(sys.argv[2]))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # A line that a full disk does not take would be complained of in that same log.
    logging.raiseExceptions = False
    deadline = time.monotonic() + _PREDECESSOR_SECONDS
    with locations.lock.open("w") as lock:
        # Whoever holds the lock is about to serve, or is on the way out.
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if other_host := reach_host(locations):
                    other_host.close()
                if other_host or time.monotonic() > deadline:
                    return
                time.sleep(0.02)
        host_lock = HostLock(locations, lock)
        gc.disable()
        # Imported once the socket is there, so that other hosts need not pay for it.
        from pando.backend.host.server import Host
        from pando.backend.tools.registry import all_tools

        # Every client needs them. Now its own start hides the wait, and no indexer competes for the interpreter.
        all_tools()
        # Indexing makes objects by the million, and the collector's usual pace would cost it a tenth of its time.
        gc.freeze()
        gc.set_threshold(10_000)
        gc.enable()
        # A thread that reads a long reply gives the interpreter up for each piece, and then waits this long for it.
        sys.setswitchinterval(0.001)
        Host(locations, host_lock).run()


if __name__ == "__main__":
    main()
