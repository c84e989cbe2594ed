"""Every screen at two sizes, against the text in tests/screens, after the demo's agents have worked.

After changing a screen on purpose, run `PANDO_RECORD_SCREENS=1 pytest tests/workstation/test_screens.py`
and read the diff.
"""

import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from pando.app.demo.script import MERGED_CALL
from pando.app.demo.temporary_project import staged_project
from pando.backend.host.launcher import reach_host
from support.paths import TESTS
from support.tour import NARROW, WIDE, resize, tour
from support.workstation import asynchronous

RECORDED = TESTS / "screens"
NOW = datetime(2030, 5, 6, 12, 0, tzinfo=UTC)
HOST_AT_NOW = f"""
import datetime
from pando.backend.host.__main__ import main
from pando.backend.workspace.workspace import Workspace
Workspace.__init__.__kwdefaults__["clock"] = lambda: {NOW!r}
main()
"""


@pytest.fixture
def stopped_clock(monkeypatch):
    """The demo's project, with a host whose clock stands still. Nothing on screen depends on FUSE or bubblewrap."""
    with monkeypatch.context() as patch, staged_project() as locations:
        patch.setenv("TZ", "UTC")
        patch.delenv("NO_COLOR", raising=False)
        time.tzset()
        locations.folder.mkdir(parents=True)
        (locations.home / "config.toml").write_text('[sibling]\nmode = "folder"\n[jobs]\nconfine = false\n')
        host = subprocess.Popen([sys.executable, "-P", "-c", HOST_AT_NOW, locations.checkout, locations.folder])
        while not (link := reach_host(locations)):
            assert host.poll() is None
            time.sleep(0.02)
        with link:
            yield locations
    host.wait(60)
    time.tzset()


def without_sizes(text):
    """The size of a reply follows every word of a guide, and the length of the temporary folder's name."""
    text = re.sub(r" +[\d.]+ K?B(?= +0 ms)", lambda found: "# B".rjust(len(found[0])), text)
    return re.sub(r"(?<=· )[\d.]+ K?B +", lambda found: "# B".ljust(len(found[0])), text)


@asynchronous
async def test_the_demo_is_followed_by_keys_until_both_reviews_have_landed(stopped_clock):
    seen, source = {}, stopped_clock.checkout / "src/catalog.ts"

    async def look(person, view):
        assert ("getItem" in source.read_text()) == (view != "merge")
        if view == "merge":
            # It is not recorded, since the first agent may leave before or after the merge, as Activity shows.
            assert MERGED_CALL in person.text()
            return
        for size in (WIDE, NARROW) if tuple(person.app.size) == WIDE else (NARROW, WIDE):
            await resize(person, size)
            lines = without_sizes(person.text()).split("\n")
            seen[f"{view}-{size[0]}x{size[1]}.txt"] = "".join(f"{line.rstrip()}\n" for line in lines)

    await tour(stopped_clock, look, clock=lambda: NOW)
    assert "export function findProduct" in source.read_text()
    if os.environ.get("PANDO_RECORD_SCREENS"):
        for name, text in seen.items():
            (RECORDED / name).write_text(text, "utf-8")
    assert sorted(seen) == sorted(path.name for path in RECORDED.iterdir())
    for name, text in seen.items():
        assert text == (RECORDED / name).read_text("utf-8"), f"{name} differs. {__doc__}"
