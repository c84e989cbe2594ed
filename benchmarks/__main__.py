"""Runs each `bench_<name>` module's `async def run(report)`, and fails if a target is missed."""

import asyncio
import importlib
import pkgutil
import sys

import benchmarks
from benchmarks.harness import Report


def main() -> None:
    known = [each.name[6:] for each in pkgutil.iter_modules(benchmarks.__path__) if each.name.startswith("bench_")]
    if unknown := [name for name in sys.argv[1:] if name not in known]:
        sys.exit(f"There is no benchmark {unknown[0]}. They are: {', '.join(known)}.")
    report = Report()
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    for name in sys.argv[1:] or known:
        asyncio.run(importlib.import_module(f"benchmarks.bench_{name}").run(report))
    sys.exit(f"Missed: {'; '.join(report.missed)}" if report.missed else 0)


main()
