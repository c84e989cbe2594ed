"""Runs each `soak_<name>` module as a program, and fails if one does. Options are passed on to them."""

import itertools
import pkgutil
import subprocess
import sys

import benchmarks


def main() -> None:
    known = [each.name[5:] for each in pkgutil.iter_modules(benchmarks.__path__) if each.name.startswith("soak_")]
    names = list(itertools.takewhile(lambda word: not word.startswith("-"), sys.argv[1:]))
    options = sys.argv[1 + len(names) :]
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"There is no soak {unknown[0]}. They are: {', '.join(known)}.")
    if options and len(names) != 1:
        sys.exit(f"Options are for one soak. Name it with ONLY: {', '.join(known)}.")
    failed = []
    for name in names or known:
        print(f"== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.soak_{name}", *options]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main()
