"""Where analyses are made. Each analyser has its own ty, and serves one thread at a time.

One is enough for one fork. A further one is started only when an edit would otherwise wait for another fork's.
A thread keeps the analyser that it has for all the programs that it compares, so no two threads wait for each other.
"""

import contextlib
import threading
from collections.abc import Iterator

from pando.backend.languages.interface import Program
from pando.backend.languages.python.inference.annotated import Readings
from pando.backend.languages.python.project.server import Server
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.model.cache import Cache
from pando.backend.model.refusal import Refusal

# An edit's base and its candidate, the steps of a transaction, and what the person is looking at.
_ANALYSES = 4
_ANALYSES_FOR_EACH_FURTHER_FORK = 2
_READINGS = 100_000
_PROGRAMS = 10_000
# Each costs the memory of two ty servers.
_MOST_ANALYSERS = 3


class Analyser:
    """`users` have it or wait for it. `snapshot_id` is what the last of them worked on."""

    def __init__(self) -> None:
        self.server = Server()
        self.annotated_server = Server()
        self.lock = threading.Lock()
        self.analyses: Cache[object, Analysis] = Cache(_ANALYSES)
        self.readings: Readings = Cache(_READINGS)
        self.users = 0
        self.snapshot_id = 0


class Analysers:
    def __init__(self) -> None:
        self.all = [Analyser()]
        self._choosing = threading.Lock()
        self._held = threading.local()
        self._closed = False
        self._given_up: Cache[object, set[str]] = Cache(_PROGRAMS)

    def given_up(self, program: Program) -> set[str]:
        """The paths of the files on which ty has panicked. They outlast the analysis in which it did."""
        with self._choosing:
            known = self._given_up.get(program.identity)
            return self._given_up.put(program.identity, set()) if known is None else known

    @property
    def held(self) -> Analyser:
        """This thread's, inside `analysing`."""
        analyser: Analyser = self._held.analyser
        return analyser

    @contextlib.contextmanager
    def analysing(self, program: Program) -> Iterator[Analysis]:
        with contextlib.nullcontext(self.held) if hasattr(self._held, "analyser") else self._take(program) as analyser:
            analyses = analyser.analyses
            analyses.capacity = _ANALYSES + _ANALYSES_FOR_EACH_FURTHER_FORK * (program.active_forks - 1)
            analysis = analyses.get(program.identity)
            servers = (analyser.server, analyser.annotated_server)
            analysis = analysis or Analysis(program, *servers, analyser.readings, self.given_up(program))
            try:
                yield analyses.put(program.identity, analysis)
            except BaseException as error:
                # An answer that was cut short may have left its placeholder behind.
                if not isinstance(error, Refusal) or error.code.startswith("compiler"):
                    analyser.analyses = Cache(_ANALYSES)
                raise

    def close(self) -> None:
        with self._choosing:
            self._closed = True
        for analyser in self.all:
            analyser.server.close()
            analyser.annotated_server.close()

    @contextlib.contextmanager
    def _take(self, program: Program) -> Iterator[Analyser]:
        most = min(program.active_forks, _MOST_ANALYSERS)
        with self._choosing:
            analyser = self._choose(program, most)
            analyser.users += 1
            analyser.snapshot_id = program.snapshot_id
        try:
            with analyser.lock:
                self._held.analyser = analyser
                try:
                    yield analyser
                finally:
                    del self._held.analyser
        finally:
            with self._choosing:
                analyser.users -= 1

    def _choose(self, program: Program, most: int) -> Analyser:
        """The parts of one check run in several threads, and share what they have worked out."""
        usable = self.all[:most]
        for analyser in usable:
            is_ours = analyser.snapshot_id == program.snapshot_id or not analyser.users
            if is_ours and analyser.analyses.get(program.identity):
                return analyser
        idlest = min(usable, key=lambda each: (each.users, each.snapshot_id != program.snapshot_id))
        if idlest.users and len(self.all) < most and not self._closed:
            self.all.append(idlest := Analyser())
        return idlest
