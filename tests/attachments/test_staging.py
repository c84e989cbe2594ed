"""A staged file is whole, and agrees with its row, wherever the host dies."""

import itertools
import sys

import pytest

from pando.backend.attachments.staged_files import Stage
from pando.backend.maintenance.verify import verify
from pando.backend.sibling.dot_pando import STAGE, dot_pando_root
from pando.backend.sibling.tree import Tree


@pytest.mark.parametrize("new", [b"Longer than before.", None])
def test_a_staged_file_is_replaced_or_removed_whole_or_not_at_all(new, project, tmp_path, monkeypatch):
    workspace = project({"tsconfig.json": None, "a.txt": "a"}).workspace
    stage, staged = workspace.service(Stage), dot_pando_root(workspace.locations) / STAGE / "plan.txt"
    source, outcomes = tmp_path / "plan.txt", set()

    def dying(function):
        """From the fatal step on nothing is done, so nothing is cleaned up either."""
        return lambda *arguments: sys.exit() if next(steps) >= fatal else function(*arguments)

    for fatal in itertools.count(1):
        source.write_bytes(b"Old.")
        stage.add(source, "plan.txt")
        source.write_bytes(new or b"")
        steps = itertools.count(1)
        with monkeypatch.context() as patch:
            for owner, name in ((Tree, "erase"), (Tree, "install"), (Tree, "move"), (Stage, "_tell_agents")):
                patch.setattr(owner, name, dying(getattr(owner, name)))
            try:
                stage.add(source, "plan.txt") if new else stage.remove("plan.txt")
                break
            except SystemExit:
                assert verify(workspace.locations).sound, fatal
        stage.settle()
        outcomes.add(found := staged.read_bytes() if staged.exists() else None)
        assert [file.bytes for file in stage.files()] == ([len(found)] if found else []), fatal
    assert outcomes == {b"Old.", new}
