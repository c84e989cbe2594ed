"""kill -9 of the host and of the mount, with real processes."""

import contextlib
import os
import signal
from pathlib import Path

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import stop_host
from pando.backend.workspace.locations import Locations
from support.processes import eventually
from support.siblings import mode  # noqa: F401


def processes(*words):
    """Those whose command line holds all of these words."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            arguments = path.read_bytes().split(b"\0")
            found += [int(path.parent.name)] if all(os.fsencode(word) in arguments for word in words) else []
    return found


def kill(*words):
    (victim,) = processes(*words)
    os.kill(victim, signal.SIGKILL)
    eventually(lambda: victim not in processes(*words))


def test_nothing_is_lost_and_nothing_is_left(checkout, pando_home, mode):  # noqa: F811
    locations = Locations.of(checkout({"a.ts": "export const one = 1;\n", ".gitignore": "dist\n"}))
    sibling, sleeper = Path(f"{locations.checkout}-pando"), f"sleeper-{pando_home}"
    host, mount = ("pando.backend.host", locations.folder), ("pando.backend.sibling.fuse", sibling)
    # Without bubblewrap, which would end the job by itself.
    with open(pando_home / "config.toml", "a") as settings:
        settings.write("[jobs]\nconfine = false\n")

    with HostClient(locations) as client:
        command = f"echo draft > notes.txt; mkdir dist; echo built > dist/a; echo up; exec -a {sleeper} sleep 600"
        job = client.require("shell", {"action": "start", "command": command})["jobId"]
    eventually(lambda: processes(sleeper))
    with HostClient(locations) as client:
        eventually(lambda: client.require("shell", {"action": "read", "jobId": job})["text"])
    if mode == "fuse":
        kill(*mount)
        eventually(lambda: processes(*mount) and os.path.exists(sibling / "notes.txt"))
    kill(*host)
    eventually(lambda: not processes(sleeper) and not processes(*mount))

    with HostClient(locations) as client:
        read = client.require("shell", {"action": "read", "jobId": job})
        assert (read["state"], read["text"]) == ("lost", "up\n")
        described = client.require("sibling", {})
        assert (described["path"], described["mode"], described["drafts"]) == (str(sibling), mode, ["notes.txt"])
    assert (sibling / "dist/a").read_text() == "built\n"
    if mode == "fuse":
        # The host gets no chance to mount again, nor the mount to clear up.
        os.kill(processes(*host)[0], signal.SIGSTOP)
        kill(*mount)
        kill(*host)

    with HostClient(locations, "reader") as client:
        browse = {"queries": [{"key": "files", "select": "files"}]}
        eventually(lambda: "notes.txt" in str(client.require("browse-code", browse).get("notices")))
    assert (sibling / "notes.txt").read_text() == "draft\n"
    stop_host(locations)
    assert not processes(*mount) and str(sibling) not in Path("/proc/mounts").read_text()
    assert sibling.exists() == (mode == "folder")
