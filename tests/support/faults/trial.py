"""One project's life, in four phases. A fault strikes in each, and what is there afterwards is held against a model."""

import itertools
import shutil
from pathlib import Path

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import stop_host
from pando.backend.maintenance.verify import verify
from pando.backend.workspace.locations import Locations
from support.faults.machine import assert_no_traceback
from support.projects import DEFAULT_CONFIG, tree_of, write_files

PHASES = 4
_IGNORED = {"node_modules/dep/index.d.ts": "export declare const dep: number;\n", "node_modules/dep/package.json": "{}"}


def files_in(folder):
    return {path: held[2] for path, held in tree_of(folder).items() if held[0] == "file"}


def _assert_same(found, wanted, subject):
    assert found == wanted, f"{subject} differs in {sorted({path for path, _ in found.items() ^ wanted.items()})}"


def sources(name):
    uses = {
        f"src/use{n}.ts": f'import {{ {name} }} from "./hub";\nexport const use{n} = {name}({n});\n' for n in range(12)
    }
    hub = f'import {{ dep }} from "dep";\nexport function {name}(n: number) {{\n  return n + dep;\n}}\n'
    return {path: text.encode() for path, text in {**uses, "src/hub.ts": hub}.items()}


class Trial:
    """`fault.strike(trial, phase, calls)` makes the calls in order, up to the first refusal, and returns their results.

    `head` is what the head must hold, and `acknowledged` what each snapshot that a reply has named must.
    """

    def __init__(self, home, checkout, scratch, random, fault):
        self.random, self.fault, self.scratch = random, fault, scratch
        data = {f"data/{number}.bin": random.randbytes(3000) for number in range(60)}
        self.head = {"tsconfig.json": DEFAULT_CONFIG.encode(), ".gitignore": b"node_modules\n"} | data | sources("hub0")
        self.checkout = write_files(checkout, self.head | _IGNORED)
        self.locations = Locations.of(checkout, home)
        self.client = HostClient(self.locations)
        self.acknowledged, self._numbers = {}, itertools.count(1)

    def run(self):
        try:
            self.capture()
            self.edit()
            for phase in self.random.sample([self.sync, self.approve], 2):
                phase()
            for snapshot_id, files in self.acknowledged.items():
                assert self._exported(snapshotId=snapshot_id) == files, f"Snapshot {snapshot_id} has changed"
        finally:
            self.client.close()
            stop_host(self.locations)
        assert_no_traceback(self.locations)

    def capture(self):
        self.fault.strike(self, "capture", [("history", {})])
        assert [entry["snapshotId"] for entry in self.client.require("history", {})["entries"]] == ["1"]
        self.acknowledged["1"] = self.head
        self._check_whole()
        assert files_in(self._sibling() / "node_modules/dep") == files_in(self.checkout / "node_modules/dep")

    def edit(self):
        """A draft waits, so the first edit is two snapshots. Both must come, or neither."""
        draft = {"draft.txt": self.random.randbytes(40).hex().encode()}
        write_files(self._sibling(), draft)
        query = {"key": "hub", "select": "symbols", "scope": {"files": ["src/hub.ts"]}}
        found = self.client.require("browse-code", {"queries": [query]})["results"][0]["items"]
        symbol_id = next(item["symbolId"] for item in found if item["name"] == "hub0")
        calls, states = [], [self.head]
        for number in range(1, 5):
            calls.append(("rename-symbol-and-refs", {"symbolId": symbol_id, "newName": f"hub{number}"}))
            states.append(states[-1] | draft | sources(f"hub{number}"))
            if number % 2:
                note = {"parentDirectoryId": "root", "name": f"note{number}.txt", "kind": "file", "text": "Note.\n"}
                steps = [calls.pop(), ("write-entry", note)]
                calls.append(("transaction", {"steps": [{"tool": tool, "arguments": given} for tool, given in steps]}))
                states[-1] |= {note["name"]: b"Note.\n"}
        self._struck("edits", calls, states)
        self._check_whole(draft)
        if "draft.txt" not in self.head:
            self.client.require("change", {"action": "keep"})
            self.head = self.head | draft

    def sync(self):
        pulled = {f"data/{number}.bin": self.random.randbytes(3000) for number in range(50, 70)}
        write_files(self.checkout, pulled)
        (self.checkout / "data/0.bin").unlink()
        before, synced = files_in(self.checkout), self.head | pulled
        del synced["data/0.bin"]
        self._struck("sync", [("sync", {})], [self.head, synced])
        assert self.client.require("divergence", {})["diverged"] == (self.head != synced)
        assert files_in(self.checkout) == before
        self._check_whole()
        self.client.require("sync", {})
        self.head = synced

    def approve(self):
        written = {f"{folder}/{n}.bin": self.random.randbytes(3000) for folder in ("data", "new") for n in range(2, 12)}
        (write_files(self._sibling(), written) / "data/1.bin").unlink()
        self.head = {path: content for path, content in (self.head | written).items() if path != "data/1.bin"}
        review = {"reviewId": self.client.require("change", {"action": "commit", "message": "Work"})["reviewId"]}
        before = files_in(self.checkout)
        results = self.fault.strike(self, "approval", [("review-approve", review)])
        is_approved = self.client.require("review-show", review)["state"] == "approved"
        self._judge("approval", results, [False, True], is_approved)
        assert files_in(self.checkout) == (self.head if is_approved else before)
        assert not list(self.checkout.glob(".pando-approval*"))
        self._check_whole()
        if not is_approved:
            self.client.require("review-approve", review)
        assert files_in(self.checkout) == self.head
        assert self.client.require("change", {"action": "status"})["files"] == []

    def _judge(self, phase, results, states, found):
        """A refusal changes nothing. Only a call whose host was lost may have gone either way."""
        done = sum("refusal" not in result for result in results)
        is_unknown = results[-1].get("refusal", {}).get("code") == "host-lost"
        assert found in states[done : done + 1 + is_unknown], f"A change is lost or half made: {results}"
        if found != states[done]:
            self.fault.note_made(phase)

    def _struck(self, phase, calls, states):
        results = self.fault.strike(self, phase, calls)
        for result, state in zip(results, states[1:], strict=False):
            if "refusal" not in result:
                self.acknowledged[result["snapshotId"]] = state
        self.head = self._exported()
        self._judge(phase, results, states, self.head)

    def _check_whole(self, drafts=None):
        _assert_same(self._exported(), self.head, "The head")
        _assert_same(files_in(self._sibling()), self.head | (drafts or {}), "The sibling")
        report = verify(self.locations)
        assert report.sound and not report.gaps, report

    def _sibling(self):
        return Path(self.client.require("sibling", {})["path"])

    def _exported(self, **which):
        folder = self.scratch / f"export{next(self._numbers)}"
        self.client.require("export", {"folder": str(folder), **which})
        files = files_in(folder)
        shutil.rmtree(folder)
        return files
