"""The faults that a trial can meet. Each counts what became of the calls that it struck."""

import contextlib
import os
import signal
import threading
import time
from collections import Counter

from pando.backend.host.launcher import reach_host
from support.faults.fork_server import KILLED
from support.faults.machine import compilers_of


def call_in_order(calls):
    results = []
    for call in calls:
        results.append(call())
        if "refusal" in results[-1]:
            break
    return results


class Fault:
    """`last` says where the last one struck."""

    allowed = ()

    def __init__(self):
        self.outcomes, self.last = Counter(), ""

    def note_made(self, phase):
        """The call that was just lost had been carried out."""
        self.outcomes -= Counter([(phase, "host-lost")])
        self.outcomes[phase, "host-lost but made"] += 1

    def strike(self, trial, phase, calls):
        self.last = phase
        results = self._counted(phase, self._strike(trial, phase, calls))
        self._recover(trial)
        return results

    def _counted(self, phase, results):
        refusal = results[-1].get("refusal")
        assert not refusal or (refusal["code"] in self.allowed and refusal["hint"]), (phase, refusal)
        self.outcomes[phase, refusal["code"] if refusal else "acknowledged"] += 1
        return results

    def _recover(self, trial):
        if link := reach_host(trial.locations):
            link.close()
        else:
            trial.stop()
            trial.start()


class HostKill(Fault):
    """At a random step of the calls, or else just after the last reply. It learns how many steps each phase has.

    Without a guess of that, its first kill in a phase comes after the reply. The next host may die as it recovers.
    """

    allowed = ("host-lost", "host-stopped")

    def __init__(self, **steps):
        super().__init__()
        self._steps = steps

    def _strike(self, trial, phase, calls):
        share, microseconds = trial.random.random(), trial.random.choice([0, trial.random.randrange(1, 2000)])
        step = 1 + int(share * self._steps[phase]) if phase in self._steps else 0
        self.last += f", {phase} at step {step} + {microseconds} µs"
        trial.server.die_at(step, microseconds)
        results = call_in_order(calls)
        # The estimate grows until a kill comes too late, so the last steps get their turn.
        was_cut_short = step and "refusal" in results[-1]
        self._steps[phase] = 1.1 * self._steps[phase] if was_cut_short else trial.server.steps
        is_command = trial.server.process_id is None and trial.server.wait() == 0
        assert trial.server.kill() in KILLED or is_command
        trial.server.die_at(0)
        trial.client.close()
        return results

    def _recover(self, trial):
        while trial.random.random() < 0.5:
            self._counted("recovery", self._strike(trial, "recovery", [starting(trial, "sibling")]))
        trial.start()


def starting(trial, tool):
    """A call that starts the host first."""

    def call():
        trial.start()
        return trial.call(tool)()

    return call


class CompilerKill(Fault):
    """At a random moment of the calls. It learns how long each phase takes."""

    allowed = ("compiler-failed",)

    def __init__(self):
        super().__init__()
        self._seconds = {}

    def _strike(self, trial, phase, calls):
        ended, delay = threading.Event(), trial.random.random() * self._seconds.get(phase, 0)

        def kill():
            ended.wait(delay)
            for victim in compilers_of(host) if (host := trial.server.process_id) else ():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(victim, signal.SIGKILL)

        (killer := threading.Thread(target=kill)).start()
        began = time.monotonic()
        results = call_in_order(calls)
        self._seconds[phase] = time.monotonic() - began
        ended.set()
        killer.join()
        return results

    def _recover(self, trial):
        assert trial.server.is_running()


class FullDisk(Fault):
    """The store, the sibling and the checkout are all on the disk. The host may have to start on it too."""

    allowed = ("store-unavailable", "sibling-unavailable", "checkout-unwritable", "command-failed")

    disk = None

    def _strike(self, trial, phase, calls):
        if trial.random.random() < 0.3:
            trial.stop()
        most = 1_000_000 if phase in ("capture", "migration") else 400_000
        room = trial.random.choice([0, *trial.random.sample(range(most), 3)])
        self.last += f" with {room} bytes free"
        trial.client.starts_host = True
        with self.disk.full(room):
            results = call_in_order(calls)
        trial.client.starts_host = False
        if refusal := results[-1].get("refusal"):
            assert "room" in refusal["hint"], refusal
        return results
