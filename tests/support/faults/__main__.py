"""The long form."""

import argparse
import asyncio
import contextlib
import itertools
import os
import random
import sys
import tempfile
import traceback
from collections import defaultdict
from functools import partial
from pathlib import Path

from support.faults import fork_phases, phases
from support.faults.crowd import crowd, over_mcp
from support.faults.machine import Disk, assert_nothing_is_left
from support.faults.migration import migration
from support.faults.requests import Bombardment
from support.faults.strikes import CompilerKill, FullDisk, HostKill
from support.faults.trial import Trial, host_server
from support.guide_project import FILES
from support.projects import DEFAULT_CONFIG, Project, write_files

_OF_ONE_FORK = (phases.edits, phases.select, phases.sync, phases.review, phases.attachments, phases.purge)
_OF_FORKS = (fork_phases.forks, fork_phases.following, fork_phases.checks, fork_phases.agents)
_PHASES = {phase.__name__: phase for phase in (*_OF_ONE_FORK, *_OF_FORKS, migration)}
# These are the cheapest, and every day has many of them. Each life has them twice.
_FREQUENT = (phases.edits, phases.select, phases.sync)
# These rounds have mounts where the machine allows them. The others have plain folders, which start sooner.
_MOUNTED_EVERY = 4


class Soak:
    """Each round has a folder and a seed of its own, and a failure ends only its round."""

    def __init__(self, seed, server):
        self.seed, self.server, self.failures = seed, server, 0

    @contextlib.contextmanager
    def _round(self, name, number, fault=None):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve()
            os.environ["PANDO_HOME"] = str(root / "home")
            try:
                yield root, random.Random(f"{self.seed} {name} {number}")
                assert_nothing_is_left(root)
            except Exception:
                self.failures += 1
                place = f", after {fault.last}" if fault else ""
                print(f"FAILED: {name}, round {number}{place}\n{traceback.format_exc()[-6000:]}", flush=True)

    def lives(self, name, fault, count, chosen):
        """A project is captured and goes through the phases in a random order. Then one of format 1 is migrated."""
        ordinary = [phase for phase in chosen if phase is not migration]
        ordinary += [phase for phase in chosen if phase in _FREQUENT]
        for number in itertools.takewhile(lambda _: fault.outcomes.total() < count, range(count)):
            if ordinary:
                order = random.Random(f"{self.seed} {number}").sample(ordinary, len(ordinary))
                self._life(name, number, fault, [phases.capture, *order])
            if migration in chosen:
                self._life(f"{name} in migration", number, fault, [migration])
        _report(name, fault)

    def _life(self, name, number, fault, order):
        with self._round(name, number, fault) as (root, chance), contextlib.ExitStack() as ending:
            place = root
            if isinstance(fault, FullDisk):
                fault.disk = ending.enter_context(Disk(place := root / "disk"))
            mode = "folder" if number % _MOUNTED_EVERY else "auto"
            home = write_files(place / "home", {"config.toml": f'[sibling]\nmode = "{mode}"\n'})
            os.environ["PANDO_HOME"] = str(home)
            Trial(home, place / "project", root, chance, fault, self.server).run(order)

    def full_disks(self, count, chosen):
        with tempfile.TemporaryDirectory() as scratch, Disk(Path(scratch, "disk")) as disk:
            if count and disk.why_not:
                return print(f"full disks: skipped, since {disk.why_not}")
        return self.lives("full disks", FullDisk(), count, chosen)

    def crowds(self, count, agents):
        fault = HostKill()
        for number in range(count):
            with self._round("crowds", number) as (root, _):
                snapshots = asyncio.run(crowd(root / "project", over_mcp, agents, rounds=2))
                print(f"crowd: {agents} clients made {snapshots} snapshots", flush=True)
            self._life("started crowds", number, fault, [phases.capture, partial(fork_phases.agents, count=agents)])
        _report(f"kills among {agents} started agents", fault)

    def requests(self, count):
        sent, accepted, tools = 0, 0, set()
        for number, start in enumerate(range(0, count, 1000)):
            with self._round("requests", number) as (root, chance):
                folder = write_files(root / "project", {"tsconfig.json": DEFAULT_CONFIG, **FILES})
                with contextlib.closing(Project(folder)) as project:
                    (bombardment := Bombardment(project, chance)).run(min(count - start, 1000))
                sent, accepted = sent + bombardment.sent.total(), accepted + bombardment.accepted.total()
                tools |= bombardment.sent.keys()
                assert not bombardment.failures, "\n\n".join(bombardment.failures)
        print(f"requests: {sent} to {len(tools)} tools, of which {accepted} were accepted", flush=True)


def _report(name, fault):
    by_phase = defaultdict(list)
    for (phase, outcome), count in sorted(fault.outcomes.items()):
        by_phase[phase].append(f"{count} {outcome}")
    rows = (f"  {phase}: {', '.join(counts)}" for phase, counts in by_phase.items())
    print(f"{name}: {fault.outcomes.total()}", *rows, sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser("make soak ONLY=faults ARGS=", description="Faults, and what survives them.")
    sizes = {"kills": 2000, "compiler-kills": 20, "full-disks": 100, "crowds": 1, "agents": 32, "requests": 10_000}
    for name, default in (sizes | {"seed": 1}).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--phases", nargs="+", choices=_PHASES, default=_PHASES)
    given = parser.parse_args()
    chosen = [_PHASES[name] for name in given.phases]
    with host_server() as server:
        soak = Soak(given.seed, server)
        soak.lives("host kills", HostKill(), given.kills, chosen)
        compiling = [phase for phase in chosen if phase in (phases.edits, phases.review, fork_phases.forks)]
        soak.lives("compiler kills", CompilerKill(), given.compiler_kills, compiling)
        soak.full_disks(given.full_disks, chosen)
        soak.crowds(given.crowds, given.agents)
    soak.requests(given.requests)
    sys.exit(f"{soak.failures} rounds failed." if soak.failures else print("Nothing was lost."))


main()
