"""`file-stats` on 200 MB of CSV, of which three columns hardly repeat."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Report

_BYTES = 200_000_000


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = _write(path := Path(folder, "orders.csv"))
        began = time.perf_counter()
        command = [sys.executable, "-P", "-m", "pando.app", "file-stats", str(path), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            assert child.stdout
            result = json.load(child.stdout)
            usage = os.wait4(child.pid, 0)[2]
    ids = result["columns"][0]
    assert (result["rows"], ids["distinct"], ids["unique"]) == (rows, rows, True)
    report.add("`file-stats` on 200 MB of CSV", time.perf_counter() - began, "s")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    report.add("`file-stats` on 200 MB of CSV, peak memory", peak / 1e6, "MB", 500)


def _write(path: Path) -> int:
    chance, rows = random.Random(1), 0
    with path.open("w") as file:
        size = file.write("id,email,amount,day,state,note\n")
        while size < _BYTES:
            rows, number = rows + 1, chance.getrandbits(48)
            day, state = f"2024-{number % 12 + 1:02}-{number % 28 + 1:02}", ("open", "paid", "lost")[number % 3]
            amount = f"{number % 10_000_000 / 100:.2f}"
            size += file.write(f'{rows},{number:x}@example.com,{amount},{day},{state},"Box {number % 500}, left"\n')
    return rows
