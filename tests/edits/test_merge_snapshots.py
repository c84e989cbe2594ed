"""Merging forks, and picking and reverting single snapshots."""

import pytest

from support.forks import authors, change, commit, folder_of, lines, text_of
from support.processes import call, pando
from support.reviews import LINES, person

FILES = {"tsconfig.json": None, "a.txt": LINES}


def on(project, fork, action, **fields):
    return project.ok("fork", action=action, by=fork, fork=fork, **fields)


def test_forks_merge_twice_and_back_and_forth_and_keep_their_authors(project):
    opened = project(FILES)
    change(opened, "ash", {"a.txt": lines(2), "ash.txt": "ash\n"})
    head = change(opened, "elm", {"a.txt": lines(20)})["snapshotId"]
    preview = on(opened, "elm", "merge", name="ash", dryRun=True)
    assert (preview["status"], preview["snapshotId"]) == ("previewed", head) and "+LINE 2\n" in preview["diff"]
    merged = on(opened, "elm", "merge", name="ash")["snapshotId"]
    assert on(opened, "elm", "merge", name="ash")["snapshotId"] == merged
    assert authors(opened, "elm") == {"a.txt": ["ash", "elm"], "ash.txt": ["ash"]}

    # Each now merges a head of the other that has not seen its own merge.
    opened.ok("fork", action="new", name="old", snapshotId=head, by=None)
    on(opened, "ash", "merge", name="old")
    change(opened, "ash", {"a.txt": lines(20)})
    change(opened, "elm", {"a.txt": lines(2, 20).replace("LINE 20", "again")})
    on(opened, "ash", "merge", name="elm")
    on(opened, "elm", "merge", name="ash")
    assert text_of(opened, "ash") == text_of(opened, "elm") == LINES.replace("line 20", "again")
    person(opened, "approve", commit(opened, "elm", paths=["."]))
    assert authors(opened, "ash") == {} and (opened.checkout / "a.txt").read_text() == text_of(opened, "ash")


def test_a_snapshot_is_picked_or_reverted_out_of_the_middle(project):
    opened = project(FILES)
    made = [change(opened, "ash", {"a.txt": lines(*numbers)})["snapshotId"] for numbers in ([2], [2, 10], [2, 10, 20])]
    picked = on(opened, "elm", "pick", snapshotId=made[1])["snapshotId"]
    assert text_of(opened, "elm") == lines(10) and authors(opened, "elm") == {"a.txt": ["ash"]}
    assert on(opened, "elm", "pick", snapshotId=made[1])["snapshotId"] == picked
    on(opened, "elm", "revert", snapshotId=picked)
    on(opened, "ash", "revert", snapshotId=made[1])
    assert (text_of(opened, "elm"), text_of(opened, "ash")) == (LINES, lines(2, 20))


def test_a_conflict_changes_nothing_unless_it_is_asked_in(project):
    opened = project(FILES)
    change(opened, "ash", {"a.txt": lines(2, 20)})
    (folder_of(opened, "main") / "a.txt").write_text(draft := LINES.replace("line 2\n", "mine\n"))
    refusal = opened.refused("fork", action="merge", name="ash")
    assert (refusal["code"], refusal["places"][0]["line"]) == ("conflict", 2)
    assert (folder_of(opened, "main") / "a.txt").read_text() == draft
    merged = opened.ok("fork", action="merge", name="ash", conflicts=True)
    assert merged["conflictCount"] == 1 and merged["keptDrafts"]["changedPaths"] == ["a.txt"]
    marked = "<<<<<<< fork main\nmine\n=======\nLINE 2\n>>>>>>> fork ash\n"
    assert (folder_of(opened, "main") / "a.txt").read_text() == lines(20).replace("line 2\n", marked)


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        ("not-found", {"action": "merge", "name": "nowhere"}),
        ("not-found", {"action": "pick", "snapshotId": "9"}),
        ("stale", {"action": "catch-up", "expectedSnapshotId": "9"}),
        ("invalid-request", {"action": "merge", "name": "main"}),
        ("invalid-request", {"action": "revert", "snapshotId": "1"}),
        ("invalid-request", {"action": "list", "dryRun": True}),
    ],
)
def test_bad_requests_are_refused(project, code, arguments):
    assert project(FILES).refused("fork", arguments)["code"] == code


def test_the_commands(checkout):
    folder = checkout(FILES)
    pando(folder, "--fork", "ash", "call", "edit", '{"file_path": "b.txt", "content": "b"}')
    assert "+b" in pando(folder, "fork", "merge", "ash", "--dry-run").stdout
    assert pando(folder, "fork", "pick", "2").stdout == "Changed 1 path. The head is 3.\n"
    assert pando(folder, "fork", "revert", "3").stdout == "Changed 1 path. The head is 4.\n"
    pando(folder, "fork", "merge", "ash")
    assert pando(folder, "fork", "catch-up").stdout == "There is nothing to change.\n"
    assert call(folder, "history", {})["entries"][0]["mergedId"] == "2"
