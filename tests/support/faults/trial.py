"""One project under a fault: its host, and the model against which what is there afterwards is held."""

import itertools
import shutil
import time
from functools import partial
from pathlib import Path

from pando.backend.host.client import HostClient
from pando.backend.host.environment import host_environment
from pando.backend.host.launcher import reach_host, stop_host
from pando.backend.maintenance.verify import verify
from pando.backend.workspace.locations import Locations
from support.faults.fork_server import KILLED, ForkServer
from support.faults.machine import assert_no_traceback
from support.projects import tree_of

_PACKAGES = ("tools", "languages.typescript", "edits", "review", "sibling", "jobs", "started", "maintenance", "host")
_PATIENCE_SECONDS = 180


def host_server():
    modules = ("pando.backend.host.__main__", "pando.app.cli", "pando.app.commands.purge")
    return ForkServer(*modules, *(f"pando.backend.{name}.*" for name in _PACKAGES))


def files_in(folder):
    return {path: held[2] for path, held in tree_of(folder).items() if held[0] == "file"}


def assert_same(found, wanted, subject):
    assert found == wanted, f"{subject} differs in {sorted({path for path, _ in found.items() ^ wanted.items()})}"


class Trial:
    """A *call* is a function that gives a tool's result. The fault makes a list of them, up to the first refusal.

    `head` is what main's head must hold, and `acknowledged` what each snapshot that a reply has named must.
    """

    def __init__(self, home, checkout, scratch, random, fault, server):
        self.random, self.fault, self.scratch, self.server = random, fault, scratch, server
        self.checkout, self.locations = checkout, Locations.of(checkout, home)
        self.client = HostClient(self.locations)
        self.client.starts_host = False
        self.head, self.acknowledged, self.numbers = {}, {}, itertools.count(1)

    def run(self, phases):
        try:
            for phase in phases:
                phase(self)
            for snapshot_id, files in self.acknowledged.items():
                assert_same(self.exported(snapshotId=snapshot_id), files, f"Snapshot {snapshot_id}")
        finally:
            self.stop()
        assert_no_traceback(self.locations)

    def start(self):
        """It returns when a host listens, or has died."""
        self.locations.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        arguments = (self.locations.checkout, self.locations.folder)
        self.server.start("pando.backend.host.__main__:main", arguments, self._variables(), self.locations.log)
        while self.server.is_running():
            if link := reach_host(self.locations):
                return link.close()
            time.sleep(0.005)
        return None

    def stop(self):
        self.client.close()
        stop_host(self.locations)
        self.server.wait()

    def command(self, *arguments):
        """A `pando` command while there is no host, with its ending as a tool's result."""
        (log := self.scratch / "command.log").unlink(missing_ok=True)
        self.server.start("pando.app.cli:main", ("-C", self.checkout, *arguments), self._variables(), log)
        if (status := self.server.wait()) == 0:
            return {}
        said = log.read_text()
        assert "Traceback" not in said, said
        return {"refusal": {"code": "host-lost" if status in KILLED else "command-failed", "hint": said or "Killed."}}

    def call(self, tool, /, on=None, **arguments):
        return partial(self.client.call, tool, arguments, fork=on)

    def until(self, condition, tool, /, **arguments):
        """A call that asks until the reply meets the condition, or is a refusal."""

        def wait():
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while "refusal" not in (result := self.call(tool, **arguments)()) and not condition(result):
                assert time.monotonic() < deadline, f"It never happened: {result}"
                time.sleep(0.1)
            return result

        return wait

    def ok(self, tool, /, on=None, **arguments):
        return self.client.require(tool, arguments, fork=on)

    def strike(self, phase, calls):
        """The results. A host runs afterwards."""
        results = self.fault.strike(self, phase, calls)
        self.ok("history")
        return results

    def judge(self, phase, results, states, found):
        """A refusal changes nothing. Only a call whose host was lost may have gone either way."""
        done = sum("refusal" not in result for result in results)
        is_unknown = results[-1].get("refusal", {}).get("code") == "host-lost"
        assert found in states[done : done + 1 + is_unknown], f"A change is lost or half made: {results}"
        if found != states[done]:
            self.fault.note_made(phase)

    def strike_edits(self, phase, calls, states, on=None):
        """Each call takes a fork's head from one state to the next. The result is the state that it is left in."""
        results = self.strike(phase, calls)
        for result, state in zip(results, states[1:], strict=False):
            if "refusal" not in result:
                self.acknowledged[result["snapshotId"]] = state
        self.judge(phase, results, states, found := self.exported(on))
        return found

    def check_whole(self, drafts=None):
        assert_same(self.exported(), self.head, "The head")
        assert_same(files_in(self.folder()), self.head | (drafts or {}), "The sibling")
        self.verify()

    def verify(self):
        report = verify(self.locations)
        assert report.sound and not report.gaps, report

    def folder(self, on=None):
        state = self.ok("sibling", on)
        assert not state.get("whyElsewhere"), state
        return Path(state["path"])

    def exported(self, on=None, **which):
        folder = self.scratch / f"export{next(self.numbers)}"
        self.ok("export", on, folder=str(folder), **which)
        files = files_in(folder)
        shutil.rmtree(folder)
        return files

    def _variables(self):
        return host_environment(self.locations, for_agent=False) | {"PANDO_HOME": str(self.locations.home)}
