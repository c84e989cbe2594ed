"""The faults that a trial can meet. Each counts what became of the calls that it struck."""

import contextlib
import os
import signal
import threading
import time
from collections import Counter

from pando.backend.host.launcher import stop_host
from support.faults.machine import compilers_of
from support.processes import eventually


def call_in_order(client, calls):
    results = []
    for tool, arguments in calls:
        results.append(client.call(tool, arguments))
        if "refusal" in results[-1]:
            break
    return results


class Fault:
    allowed = ()

    def __init__(self):
        self.outcomes = Counter()

    def note_made(self, phase):
        """The call that was just lost had been carried out."""
        self.outcomes -= Counter([(phase, "host-lost")])
        self.outcomes[phase, "host-lost but made"] += 1

    def strike(self, trial, phase, calls):
        results = self._strike(trial, phase, calls)
        refusal = results[-1].get("refusal")
        assert not refusal or (refusal["code"] in self.allowed and refusal["hint"]), (phase, refusal)
        self.outcomes[phase, refusal["code"] if refusal else "acknowledged"] += 1
        return results


class Kill(Fault):
    """At a random moment of the calls, or else just after the last reply. It learns how long each phase takes.

    Without guesses of that, its first kill in each phase comes after the reply, so a slow machine is no easier.
    """

    def __init__(self, **seconds):
        super().__init__()
        self._seconds = seconds

    def _strike(self, trial, phase, calls):
        trial.client.connect()
        host, struck, ended = trial.client.host_pid, threading.Event(), threading.Event()
        delay = trial.random.uniform(0, 1.1 * self._seconds[phase]) if phase in self._seconds else None

        def kill():
            ended.wait(delay)
            struck.set()
            for victim in self._victims(host):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(victim, signal.SIGKILL)

        (killer := threading.Thread(target=kill)).start()
        # A call that started the next host would not be the one that was struck.
        trial.client.starts_host, began = False, time.monotonic()
        results = call_in_order(trial.client, calls)
        self._seconds[phase] = 1.15 * self._seconds[phase] if struck.is_set() else time.monotonic() - began
        ended.set()
        killer.join()
        self._recover(trial, host)
        trial.client.starts_host = True
        return results


class HostKill(Kill):
    allowed = ("host-lost", "host-stopped")

    def _victims(self, host):
        return [host]

    def _recover(self, trial, host):
        eventually(lambda: not os.path.exists(f"/proc/{host}"))
        trial.client.close()


class CompilerKill(Kill):
    allowed = ("compiler-failed",)

    def _victims(self, host):
        return compilers_of(host)

    def _recover(self, trial, host):
        assert trial.client.host_pid == host


class FullDisk(Fault):
    """The store, the sibling and the checkout are all on the disk. The host may have to start on it too."""

    allowed = ("store-unavailable", "sibling-unavailable", "checkout-unwritable")

    disk = None

    def _strike(self, trial, phase, calls):
        if trial.random.random() < 0.3:
            trial.client.close()
            stop_host(trial.locations)
        most = 1_000_000 if phase == "capture" else 400_000
        with self.disk.full(room=trial.random.choice([0, *trial.random.sample(range(most), 3)])):
            results = call_in_order(trial.client, calls)
        if refusal := results[-1].get("refusal"):
            assert "room" in refusal["hint"], refusal
        return results
