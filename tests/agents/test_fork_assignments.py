"""Who works on which fork."""

import pytest

from pando.backend.host.job_commands import offer_commands
from support.siblings import mode, output_of, sibling_of  # noqa: F401

FILES = {"a.md": "first\n"}


@pytest.fixture
def shop(project, pando_home):
    (pando_home / "config.toml").write_text('[sibling]\nmode = "folder"\n')
    return project(FILES)


def write(opened, by, text, path="a.md", fork=None):
    return opened.ok("edit", file_path=path, content=text, by=by, fork=fork)


def read(opened, by, fork=None):
    return opened.ok("view", file_path="a.md", by=by, fork=fork)


def forks(opened):
    return {fork["name"]: fork for fork in opened.ok("fork", action="list", by=None)["forks"]}


def current(opened, by):
    return opened.ok("fork", action="list", by=by, fork=None)["current"]


def kinds(reply):
    return [notice["kind"] for notice in reply.get("notices", ())]


def test_an_agent_alone_works_on_main_and_hears_of_no_fork(shop):
    assert kinds(write(shop, "ash", "second\n")) == []
    assert shop.text("a.md") == "second\n" and list(forks(shop)) == ["main"]


def test_others_read_where_main_stood_and_get_a_folder_at_their_first_change(shop):
    write(shop, None, "the person's\n", fork="main")
    read(shop, "elm")
    write(shop, "ash", "ash's\n")
    folder = shop.checkout.with_name(f"{shop.checkout.name}-pando-elm")

    told = read(shop, "elm")
    assert "the person's" in told["text"] and kinds(told) == ["fork"] and "fork elm" in told["notices"][0]["message"]
    assert "the person's" in read(shop, "Late Comer")["text"] and current(shop, "Late Comer") == "late-comer"
    for action in ("status", "diff", "build"):
        shop.ok("change", action=action, by="elm", fork=None)
    shop.ok("fork", action="merge", name="main", dryRun=True, by="elm", fork=None)
    shop.ok("fork", action="catch-up", dryRun=True, by="elm", fork=None)
    shop.ok("edit", file_path="b.md", content="", dryRun=True, by="elm", fork=None)
    assert list(forks(shop)) == ["main"] and not (shop.workspace.locations.folder / "forks").exists()

    assert kinds(write(shop, "elm", "elm's\n")) == []
    listed = forks(shop)
    assert [(each["agent"], each["changedFileCount"]) for each in listed.values()] == [("ash", 1), ("elm", 1)]
    assert listed["elm"]["path"] == str(folder) and shop.text("a.md") == "ash's\n"
    assert shop.ok("shell", action="run", command="cat a.md; pwd", by="elm", fork=None)["text"] == f"elm's\n{folder}\n"
    assert "elm's" in shop.ok("view", file_path=f"{folder}/a.md", by="elm", fork=None)["text"]


@pytest.mark.parametrize(
    ("tool", "arguments", "holds"),
    [
        ("history", {"select": "1"}, True),
        ("shell", {"action": "run", "command": ":"}, True),
        ("shell", {"action": "run", "command": ":", "snapshotId": "1"}, False),
        ("edit", {"file_path": "a.md", "old_string": "absent", "new_string": ""}, False),
        ("history", {}, False),
    ],
)
def test_what_takes_hold_of_main(shop, tool, arguments, holds):
    shop.call(tool, arguments, by="ash", fork=None)
    assert current(shop, "elm") == ("elm" if holds else "main")


def test_main_is_free_once_its_holder_leaves_and_work_keeps_an_agent_on_its_fork(shop):
    write(shop, "ash", "ash's\n")
    write(shop, "elm", "elm's\n")
    read(shop, "oak")
    shop.disconnect("ash")
    assert "ash's" in (back := read(shop, "oak"))["text"] and kinds(back) == ["fork"]
    shop.reopen()
    assert "elm's" in read(shop, "elm")["text"]


def test_an_agent_with_nothing_left_on_its_fork_returns_to_main_and_later_reuses_the_fork(shop):
    write(shop, "ash", "ash's\n")
    write(shop, "elm", "elm's\n")
    shop.ok("change", action="revert", all=True, by="elm", fork=None)
    shop.reopen()
    assert current(shop, "elm") == "main"
    write(shop, "oak", "oak's\n")
    write(shop, "elm", "more\n", "b.md")
    assert "ash's" in read(shop, "elm")["text"] and list(forks(shop)) == ["main", "elm"]


def test_agents_that_join_one_fork_keep_the_stale_protection(shop):
    write(shop, "ash", "ash's\n")
    read(shop, "elm", "main")
    write(shop, "ash", "again\n")
    assert shop.refused("edit", file_path="a.md", content="", by="elm", fork="main")["code"] == "stale"


def test_a_switch_frees_the_fork_that_is_left_and_lasts_from_one_call_to_the_next(shop):
    write(shop, "ash", "ash's\n")
    assert shop.ok("fork", action="new", name="trial", snapshotId="1", by="ash", fork=None)["current"] == "main"
    assert shop.ok("fork", action="switch", name="trial", by="ash", fork=None)["current"] == "trial"
    assert current(shop, "elm") == "main"
    shop.disconnect("ash")
    assert "first" in read(shop, "ash")["text"]


def test_dropping_keeps_drafts_and_spares_jobs_reviews_and_other_agents(project, mode):  # noqa: F811
    shop, as_elm = project(FILES), {"by": "elm", "fork": "elm"}
    job = shop.ok("shell", action="start", command="sleep 600", **as_elm)
    folder = shop.checkout.with_name(f"{shop.checkout.name}-pando-elm")
    assert "running job" in shop.refused("fork", action="drop", name="elm", by=None)["message"]
    assert shop.ok("list-jobs", by=None)["runningCount"] == 1
    assert shop.ok("shell", action="cancel", jobId=job["jobId"], by=None)["state"] == "cancelled"
    write(shop, "elm", "elm's\n", fork="elm")
    review = shop.ok("change", action="commit", message="Work", **as_elm)["reviewId"]
    assert "is open" in shop.refused("fork", action="drop", name="elm", by=None)["message"]
    shop.ok("review-reject", reviewId=review, by=None)
    (folder / "draft.md").write_text("unkept")
    assert "elm works" in shop.refused("fork", action="drop", name="elm")["message"]

    head = shop.workspace.view(int(shop.ok("fork", action="drop", name="elm", by=None)["head"]))

    assert head.content(head.manifest.by_path["draft.md"]) == b"unkept"
    assert list(forks(shop)) == ["main"] and not folder.exists()
    assert {"fork", "fork-dropped"} <= set(kinds(read(shop, "elm", "elm")))
    shop.ok("fork", action="new", name="elm")
    assert forks(shop)["elm"]["changedFileCount"] == 0


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"action": "drop", "name": "main"}, "invalid-request"),
        ({"action": "drop", "name": "none"}, "not-found"),
        ({"action": "switch", "name": "none"}, "not-found"),
        ({"action": "new", "name": "../x"}, "invalid-request"),
        ({"action": "new", "name": "x", "snapshotId": "9"}, "not-found"),
        ({"action": "list", "name": "x"}, "invalid-request"),
    ],
)
def test_bad_requests(shop, arguments, code):
    assert shop.refused("fork", arguments)["code"] == code


def test_a_jobs_commands_work_on_its_fork_and_it_cannot_write_another(shop):
    offer_commands(shop.workspace)
    mains = sibling_of(shop)
    command = f"echo new > b.md; keep; echo intruder > {mains}/a.md"
    job = shop.ok("shell", action="run", command=command, by="elm", fork="elm")
    assert "b.md" in shop.workspace.on_fork("elm").view().manifest.by_path and shop.workspace.head == 1
    if shop.ok("shell", action="status", jobId=job["jobId"])["confined"]:
        assert (mains / "a.md").read_text() == "first\n"


def test_a_job_on_a_snapshot_marks_it_and_leaves_nothing(project, mode):  # noqa: F811
    shop = project({**FILES, "Makefile": "test:\n\tgrep first a.md\n"})
    offer_commands(shop.workspace)
    write(shop, "ash", "second\n")
    sibling_of(shop)
    folders = set(shop.checkout.parent.iterdir())

    def on(snapshot, command):
        return shop.ok("shell", action="run", command=command, snapshotId=snapshot)

    assert [on(snapshot, "make test")["exitCode"] for snapshot in "12"] == [0, 2]
    assert shop.ok("job-marks", by=None)["marks"] == {"1": "passed", "2": "failed"}
    assert "can change nothing" in on("1", "echo x > b.md; keep")["text"]
    assert (shop.workspace.head, shop.workspace.store.history.next_id) == (2, 3)
    assert set(shop.checkout.parent.iterdir()) == folders and not list(shop.workspace.locations.folder.glob("forks/*"))
    assert [(name, fork["changedFileCount"]) for name, fork in forks(shop).items()] == [("main", 1)]
    assert shop.refused("shell", action="start", command=":", snapshotId="9")["code"] == "not-found"


def test_a_script_hears_of_its_fork_once(shop):
    write(shop, "ash", "ash's\n")
    heard = []
    for _ in range(2):
        heard += kinds(write(shop, "elm", f"{heard}\n"))
        shop.disconnect("elm")
    shop.reopen()
    assert heard + kinds(read(shop, "elm")) == ["fork"]
