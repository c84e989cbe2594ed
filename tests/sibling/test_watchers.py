"""File watchers hear of every change that a move of the head makes, in both modes."""

import contextlib
import ctypes
import os
import shutil
import struct
import sys
import threading

import pytest
from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from benchmarks.corpora import npm_packages
from pando.backend.workspace.drafts import Drafts
from support.processes import eventually
from support.projects import tree_of, write_files
from support.siblings import mode, sibling_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")

FILES = {"src/a.ts": "export const one = 1;\n", "src/old/b.txt": "b\n", "notes.txt": "notes\n", "swap": "a file\n"}

# It prints what the server answers for the module, whenever that changes.
SERVE = """
import { createServer } from "vite";
const server = await createServer({ logLevel: "silent", server: { host: "127.0.0.1", port: 0 } });
await server.listen();
while (!server.watcher.getWatched()[process.cwd() + "/src"]?.includes("a.ts")) await new Promise(setImmediate);
for (let last; ; ) {
  const answer = await fetch(server.resolvedUrls.local[0] + "src/a.ts");
  const name = (await answer.text()).match(/const (\\w+)/)?.[1];
  // Vite's watcher drops a file's second change within 50 ms of the first.
  await new Promise((wake) => setTimeout(wake, 100));
  if (name !== last) console.log((last = name));
}
"""


class Watcher:
    def __init__(self, root, *paths):
        self._root = root
        self._notify = RustNotify([str(root / path) for path in paths], False, False, 0, True, False)

    def hears(self, **wanted):
        """Wait for these paths to be reported as `added`, `modified` or `deleted`."""
        heard = set()

        def has_heard_all():
            events = self._notify.watch(50, 5, 50, None)
            if events != "timeout":
                heard.update((Change(kind).name, os.path.relpath(path, self._root)) for kind, path in events)
            return heard >= {(kind, path) for kind, paths in wanted.items() for path in paths}

        return eventually(has_heard_all)

    def close(self):
        self._notify.close()


def test_a_watcher_hears_of_edits_selects_syncs_and_reverts(project, mode):  # noqa: F811
    opened = project(FILES)
    sibling = sibling_of(opened)
    # Without the mount a file is replaced by a rename, as editors do it.
    rewritten = "modified" if mode == "fuse" else "added"
    with contextlib.closing(Watcher(sibling, ".")) as watcher, open(sibling / "src/old/b.txt") as reader:
        for old, new in (("one", "uno"), ("uno", "ein")):
            opened.rename(old, new)
            watcher.hears(**{rewritten: ["src/a.ts"]})
        where = {"parentDirectoryId": str(opened.entry("src").document_id), "name": "moved.txt"}
        opened.ok("move-entry", where, documentId=str(opened.entry("notes.txt").document_id))
        watcher.hears(deleted=["notes.txt"], added=["src/moved.txt"])

        for path in ("src/old/b.txt", "swap"):
            (opened.checkout / path).unlink()
        (opened.checkout / "src/old").rmdir()
        (opened.checkout / "link").symlink_to("src")
        write_files(opened.checkout, {"swap/c.txt": "c\n"})
        opened.ok("sync", by=None)
        watcher.hears(deleted=["src/old/b.txt", "src/old", "swap"], added=["swap", "link"])
        assert reader.read() == "b\n"

        opened.ok("change", action="revert", all=True)
        watcher.hears(deleted=["src/moved.txt"], added=["notes.txt"])
        assert tree_of(sibling) == tree_of(opened.checkout)
        opened.ok("history", select="1")
        watcher.hears(deleted=["swap", "link"], added=["swap", "src/old"])
    assert (sibling / "swap").read_text() == "a file\n"
    assert opened.workspace.service(Drafts).paths() == []


@pytest.mark.skipif(sys.platform != "linux", reason="It reads inotify's events")
def test_the_last_event_of_an_edit_says_that_the_file_is_there(project):
    modified, moved_from, moved_to, deleted = 0x2, 0x40, 0x80, 0x200
    opened, library = project(FILES), ctypes.CDLL(None)
    folder = os.fsencode(sibling_of(opened) / "src")
    with open(library.inotify_init1(os.O_NONBLOCK), "rb") as events:
        library.inotify_add_watch(events.fileno(), folder, modified | moved_from | moved_to | deleted)
        opened.rename("one", "uno")
        heard = events.read()
    _, kind, _, _ = struct.unpack_from("iIII", heard, heard.rindex(b"a.ts\0") - 16)
    assert kind in (modified, moved_to)


def test_a_reader_that_never_rests_leaves_nothing_stale(project):
    opened = project(FILES)
    sibling, stop = sibling_of(opened), threading.Event()
    first = tree_of(sibling)
    where = {"parentDirectoryId": "root", "name": "b.txt"}
    opened.ok("move-entry", where, documentId=str(opened.entry("src/old/b.txt").document_id))
    second = tree_of(sibling)

    def poll():
        while not stop.is_set():
            for path in ("b.txt", "src/old/b.txt"):
                with contextlib.suppress(FileNotFoundError):
                    (sibling / path).read_bytes()

    poller = threading.Thread(target=poll)
    with contextlib.closing(Watcher(sibling, ".")) as watcher:
        poller.start()
        try:
            for _ in range(10):
                opened.ok("history", select="1")
                assert tree_of(sibling) == first
                watcher.hears(deleted=["b.txt"], added=["src/old/b.txt"])
                opened.ok("history", select="2")
                assert tree_of(sibling) == second
                watcher.hears(deleted=["src/old/b.txt"], added=["b.txt"])
        finally:
            stop.set()
            poller.join()


def test_vite_as_a_job_serves_each_edit(project, checkout):
    folder = checkout({**FILES, "serve.mjs": SERVE, "package.json": "{}", ".gitignore": "node_modules\n"})
    shutil.copytree(npm_packages("vite", "vite@6.3.5") / "node_modules", folder / "node_modules", symlinks=True)
    opened = project(folder)
    job = opened.ok("shell", action="start", command="node serve.mjs", timeoutMs=600_000)["jobId"]

    def serves(name):
        eventually(lambda: opened.ok("shell", action="read", jobId=job)["text"].endswith(f"{name}\n"))

    serves("one")
    for old, new in (("one", "uno"), ("uno", "ein"), ("ein", "yksi")):
        opened.rename(old, new)
        serves(new)
    opened.ok("history", select="2")
    serves("uno")
