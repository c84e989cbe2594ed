"""A warm search against ripgrep's process, and what a Lua filter adds to a call."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable

from benchmarks.corpora import corpus
from benchmarks.harness import Report, fresh_home, wait_until_indexed
from pando.backend.host.client import HostClient

_FILTERS = """
_G["pando-input"] = function(call) return call.parameters end
_G["pando-output"] = function(call)
  call.result.text = call.result.text:gsub("hunter2", "[redacted]")
  return call.result
end
"""
# The text index is filled in the background after the first search.
_FILLING_SECONDS = 6


def _median_ms(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times[1:])


async def run(report: Report) -> None:
    with fresh_home(corpus("effect")) as locations, HostClient(locations, "bench") as agent:
        agent.connect()
        wait_until_indexed(locations)
        report.add("First search of effect", _first_search_ms(agent), "ms")
        time.sleep(_FILLING_SECONDS)
        for text in ("zipLatestAll", "unsafeMakeSemaphore", "isNonEmptyReadonlyArray"):
            _search(report, agent, text)

        def view() -> object:
            return agent.require("view", {"file_path": "src/Function.ts"})

        bare = _median_ms(view, 200)
        (locations.home / "filters.lua").write_text(_FILTERS)
        (locations.home / "config.toml").write_text('[lua]\nfiles = ["filters.lua"]\n')
        report.add(
            "What an input and an output filter add to a `view` of 200 lines", _median_ms(view, 200) - bare, "ms", 2
        )


def _first_search_ms(agent: HostClient) -> float:
    started = time.perf_counter()
    agent.require("grep", {"pattern": "zipLatestWith", "literal_text": True})
    return 1000 * (time.perf_counter() - started)


def _search(report: Report, agent: HostClient, text: str) -> None:
    """Both give every match: Pando's answer comes through the host's socket, with node IDs."""
    command = ["rg", "--no-config", "-nF", "-g", "!node_modules", text, "."]
    project, request = agent.locations.checkout, {"pattern": text, "literal_text": True, "head_limit": 10_000}
    theirs = (
        _median_ms(lambda: subprocess.run(command, cwd=project, capture_output=True), 21)
        if shutil.which("rg")
        else None
    )
    ours = _median_ms(lambda: agent.require("grep", request), 21)
    report.add(f"Warm search of effect for `{text}`", ours, "ms", theirs, "ripgrep")
