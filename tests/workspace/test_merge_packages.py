"""Which packages a merge of two installs takes from the other side."""

import shutil

from pando.backend.workspace.merge_packages import changed_by_them
from support.projects import write_files


def test_a_package_is_taken_whole_and_only_if_we_left_it_alone(tmp_path):
    names = ["both", "theirs", "gone", "same", "lib", "@scope/one"]
    origin = write_files(tmp_path / "origin/node_modules", {f"{name}/a.js": "1" for name in names}).parent
    ours, theirs = (shutil.copytree(origin, tmp_path / side) for side in ("ours", "theirs"))
    write_files(ours / "node_modules", {"both/a.js": "22", "lib/b.js": "", "@scope/ours/a.js": "", "@new/a/a.js": ""})
    added = {"both/b.js": "", "lib/c.js": "", "theirs/a.js": "333", "@scope/two/a.js": "", "@new/b/a.js": ""}
    write_files(theirs / "node_modules", added)
    shutil.rmtree(theirs / "node_modules/gone")
    taken = [path.removeprefix("node_modules/") for path in changed_by_them(origin, ours, theirs, "node_modules")]
    assert taken == ["@new/b", "@scope/two", "gone", "theirs"]
