"""A draft names only an author that can have written it."""

import time

import pytest

from pando.backend.workspace.draft_authors import DraftAuthors
from support.forks import folder_of


@pytest.mark.parametrize(
    ("starters", "seconds", "author"),
    [(["ash"], 1, "ash"), (["ash"], 3600, "unknown"), ([None], 3600, "you"), (["ash", "elm"], 1, "unknown")],
)
def test_a_save_while_servers_run(project, starters, seconds, author):
    opened = project({"a.md": ""})
    authors = DraftAuthors(opened.workspace)
    for name in starters:
        opened.ok("shell", action="start", command="sleep 600", by=name)
    assert authors.credits(folder_of(opened, "main"), {"a.md": time.time() + seconds})["a.md"].name == author


@pytest.mark.parametrize(("client", "author"), [("claude-code", "you"), ("cursor-vscode", "unknown")])
def test_a_save_beside_a_client_that_cannot_tell_of_its_own(project, client, author):
    opened = project({"a.md": ""})
    opened.ok("history", by=client)
    (folder_of(opened, "main") / "a.md").write_text("saved")
    assert opened.ok("change", action="status", by=None)["files"][0]["authors"] == [author]
