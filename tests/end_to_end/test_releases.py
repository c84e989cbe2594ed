"""What each release stored still opens whole. These files never change once their version is released.

If a version in development fails here since its format has grown, write its files again: see support/release_store.py.
"""

import json
import subprocess

import pytest

from pando.backend.maintenance.relocate import relocate
from pando.backend.maintenance.verify import verify
from pando.backend.model.version import VERSION
from pando.backend.workspace.locations import Locations
from support.release_store import RELEASES, clock, contents, facts_of, within
from support.reviews import person

# A version needs its files as soon as it is no longer in development.
VERSIONS = {path.stem for path in RELEASES.glob("*.json")} | (set() if ".dev" in VERSION else {VERSION})


@pytest.mark.parametrize("version", sorted(VERSIONS))
def test_a_stored_workspace_opens_whole_and_work_goes_on(version, project, pando_home, tmp_path):
    held = json.loads((RELEASES / f"{version}.json").read_text())
    subprocess.run(["tar", "-xpzf", RELEASES / f"{version}.tar.gz", "-C", pando_home], check=True)
    (pando_home / "config.toml").write_text('[sibling]\nmode = "folder"\n')
    locations = Locations.of(tmp_path / "shop")
    relocate(Locations(tmp_path / "gone", next(pando_home.glob("workspaces/*"))), locations)
    opened = project(locations.checkout, clock=clock)

    assert contents(opened, tmp_path) == held["contents"]
    for tool, request, wanted in held["replies"]:
        assert within(facts_of(opened.ok(tool, request, by=None)), wanted) == wanted, (tool, request)

    base = opened.workspace.snapshot(opened.workspace.head).base_id
    opened.ok("export", folder=str(tmp_path / "base"), snapshotId=str(base), by=None)
    (tmp_path / "base").rename(locations.checkout)
    person(opened, "approve", "2")
    assert "single" in (locations.checkout / "src/a.ts").read_text()
    assert opened.rename("single", "later")["semanticStatus"] == "checked"
    assert verify(locations).sound
