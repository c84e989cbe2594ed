"""The long form."""

import argparse
import asyncio
import contextlib
import os
import random
import sys
import tempfile
import traceback
from pathlib import Path

from support.faults.crowd import crowd, over_mcp
from support.faults.machine import Disk, assert_nothing_is_left
from support.faults.requests import Bombardment
from support.faults.strikes import CompilerKill, FullDisk, HostKill
from support.faults.trial import PHASES, Trial
from support.guide_project import FILES
from support.projects import DEFAULT_CONFIG, Project, write_files


class Soak:
    """Each round has a folder and a seed of its own, and a failure ends only its round."""

    def __init__(self, seed):
        self.seed, self.failures = seed, 0

    @contextlib.contextmanager
    def _round(self, name, number):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve()
            os.environ["PANDO_HOME"] = str(root / "home")
            try:
                yield root, random.Random(f"{self.seed} {name} {number}")
                assert_nothing_is_left(root)
            except Exception:
                self.failures += 1
                print(f"FAILED: {name}, round {number}\n{traceback.format_exc()[-6000:]}", flush=True)

    def kills(self, name, fault, count):
        for number in range(-(-count // PHASES)):
            with self._round(name, number) as (root, chance):
                (root / "home").mkdir()
                (root / "home/config.toml").write_text(f'[sibling]\nmode = "{("auto", "folder")[number % 2]}"\n')
                Trial(root / "home", root / "project", root, chance, fault).run()
        _report(name, fault)

    def full_disks(self, count):
        fault = FullDisk()
        for number in range(-(-count // PHASES)):
            with self._round("full disks", number) as (root, chance), Disk(root / "disk") as fault.disk:
                if fault.disk.why_not:
                    return print(f"full disks: skipped, since {fault.disk.why_not}")
                Trial(root / "disk/home", root / "disk/project", root, chance, fault).run()
        return _report("full disks", fault)

    def crowds(self, count):
        for number in range(count):
            with self._round("crowds", number) as (root, _):
                print(f"crowd: {asyncio.run(crowd(root / 'project', over_mcp, rounds=5))} snapshots", flush=True)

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
    counts = ", ".join(f"{phase} {outcome} {count}" for (phase, outcome), count in sorted(fault.outcomes.items()))
    print(f"{name}: {fault.outcomes.total()} ({counts})", flush=True)


def main():
    parser = argparse.ArgumentParser("make soak ONLY=faults ARGS=", description="Faults, and what survives them.")
    sizes = {"kills": 200, "compiler-kills": 20, "full-disks": 40, "crowds": 2, "requests": 10_000, "seed": 1}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    soak = Soak(given.seed)
    soak.kills("host kills", HostKill(), given.kills)
    soak.kills("compiler kills", CompilerKill(), given.compiler_kills)
    soak.full_disks(given.full_disks)
    soak.crowds(given.crowds)
    soak.requests(given.requests)
    sys.exit(f"{soak.failures} rounds failed." if soak.failures else print("Nothing was lost."))


main()
