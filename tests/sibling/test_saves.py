"""No save is undone by an edit or a select, whenever it comes."""

import os
import sys

import pytest

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.pipeline import Edit, begin, run_edit
from pando.backend.edits.planners.edit import TextStep, plan_edit
from pando.backend.model.snapshots import PERSON
from pando.backend.sibling import safe_replace
from pando.backend.sibling.service import Sibling
from pando.backend.workspace.drafts import Drafts
from support.projects import write_files
from support.siblings import mode, sibling_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells that a file is open")

LINES = "one\ntwo\nthree\nfour\nfive\nsix\n"
FILES = {"a.txt": LINES, "notes.txt": "notes\n"}


def edit(workspace, old="one", new="ONE", meanwhile=bool):
    """`meanwhile` comes after the drafts have been read, as the check does."""

    def plan(candidate):
        meanwhile()
        plan_edit(candidate, [TextStep("a.txt", old=old, new=new)])

    return run_edit(workspace, Edit(PERSON, "node", "edit"), plan)


def drafts_of(opened):
    sibling = sibling_of(opened)
    return {path: (sibling / path).read_text() for path in opened.workspace.service(Drafts).paths()}


def leftovers(opened):
    files = opened.workspace.service(Sibling).in_step()[0].files
    return [name for name in os.listdir(files) if "rescued" in name or "displaced" in name]


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


def die(*_):
    raise OSError(5, "The host ends here")


@pytest.mark.parametrize("crashed", [False, True])
@pytest.mark.parametrize("second", ["second\n", "notes\n", None])
def test_a_second_save_during_the_check_stays(project, monkeypatch, second, crashed):
    opened = project(FILES)
    sibling = write_files(sibling_of(opened), {"notes.txt": "first\n", "new.txt": "first\n"})
    paths = [sibling / "notes.txt", sibling / "new.txt"]
    with monkeypatch.context() as patched:
        if crashed:
            patched.setattr(safe_replace.SafeTree, "put", die)
        edit(opened.workspace, meanwhile=lambda: [p.write_text(second) if second else p.unlink() for p in paths])
        if crashed:
            opened.reopen()
    assert (sibling_of(opened) / "a.txt").read_text() == LINES.replace("one", "ONE")
    assert [path.read_text() if path.exists() else None for path in paths] == [second, second]
    assert opened.workspace.service(Drafts).paths() == ["new.txt", "notes.txt"]


@pytest.mark.parametrize("path", ["log.txt", pytest.param("a.txt", marks=on_linux)])
@pytest.mark.parametrize(
    "loop",
    ["for n in {{1..200}}; do echo $n >> {}; {}; done", "exec 3>> {}; for n in {{1..200}}; do echo $n >&3; {}; done"],
)
def test_a_job_that_appends_during_edits_keeps_every_line(project, path, loop):
    opened = project(FILES)
    sibling = sibling_of(opened)
    # It cannot end before the edits have.
    pause = "sleep 0.002; while [[ $n == 190 && ! -e done.txt ]]; do sleep 0.01; done"
    job = opened.ok("shell", action="start", command=loop.format(path, pause))
    while not (sibling / path).exists() or "1\n" not in (sibling / path).read_text():
        assert opened.ok("shell", action="status", jobId=job["jobId"], waitMs=5)["state"] == "running"
    for number in range(8):
        edit(opened.workspace, "one" + "!" * number, "one!" + "!" * number)
    (sibling / "done.txt").touch()
    assert opened.ok("shell", action="status", jobId=job["jobId"], waitMs=30_000)["exitCode"] == 0
    lines = (sibling / path).read_text().split()
    assert [line for line in lines if line.isdigit()] == [str(number) for number in range(1, 201)]
    assert (sibling / "a.txt").read_text().startswith("one!!!!!!!!\n") and not leftovers(opened)


@pytest.mark.parametrize("was_kept", [False, True])
@pytest.mark.parametrize("moment", ["during the check", "as the file is replaced", "and the host dies then"])
def test_a_save_and_an_edit_of_one_file_are_merged(project, monkeypatch, was_kept, moment):
    opened = project(FILES)
    file, first = sibling_of(opened) / "a.txt", LINES.replace("three", "3") if was_kept else LINES
    file.write_text(first)
    saves, swap = [first.replace("six", "6")], safe_replace.replace_into

    def save():
        if saves:
            file.write_text(saves.pop())

    with monkeypatch.context() as patched:
        patched.setattr(safe_replace, "replace_into", lambda *ends: (save(), swap(*ends)))
        if moment == "and the host dies then":
            patched.setattr(safe_replace.SafeTree, "_check_again", die)
        edit(opened.workspace, meanwhile=save if moment == "during the check" else bool)
        opened.close()
    opened.reopen()
    assert drafts_of(opened) == {"a.txt": first.replace("six", "6").replace("one", "ONE")}
    assert not leftovers(opened)


def test_a_save_that_conflicts_with_an_edit_returns_when_that_is_undone(project):
    opened = project(FILES)
    file = sibling_of(opened) / "a.txt"
    append(file, "seven\n")
    receipt = edit(opened.workspace, meanwhile=lambda: file.write_text("uno\n"))
    assert file.read_text().startswith("ONE") and drafts_of(opened) == {}
    opened.ok("history", select=receipt["previousSnapshotId"])
    assert drafts_of(opened) == {"a.txt": "uno\n"}


@on_linux
def test_what_is_written_to_a_file_that_an_edit_replaced_arrives_when_it_is_closed(project):
    opened = project(FILES)
    file = sibling_of(opened) / "a.txt"
    with open(file, "r+b", buffering=0) as held:
        edit(opened.workspace)
        held.seek(LINES.index("five"))
        held.write(b"FIVE")
    opened.reopen()
    assert drafts_of(opened) == {"a.txt": LINES.replace("one", "ONE").replace("five", "FIVE")}
    assert not leftovers(opened)


def test_a_save_that_races_a_select_survives_the_hosts_death(project, monkeypatch):
    opened = project(FILES)
    file, swap = sibling_of(opened) / "a.txt", safe_replace.replace_into
    edit(opened.workspace)
    with monkeypatch.context() as patched:
        patched.setattr(safe_replace, "replace_into", lambda *ends: (file.write_text("saved"), swap(*ends)))
        patched.setattr(safe_replace.SafeTree, "_check_again", die)
        opened.workspace.service(Sibling).extras.stop()
        opened.workspace.select(1, PERSON)
        opened.close()
    opened.reopen()
    assert drafts_of(opened) == {}
    opened.ok("history", select="2")
    assert drafts_of(opened) == {"a.txt": "saved"}


def test_another_forks_numbers_do_not_make_an_edit_a_select(project):
    main = project(FILES).workspace
    ash = main.new_fork("ash", 1)
    with ash.writing:
        batch = begin(ash, request := Edit(PERSON, "node", "edit"))
        candidate = Candidate(batch.view, checked=False)
        plan_edit(candidate, [TextStep("b.txt", new="b")])
        consequences, receipt = survey(candidate)
        batch.add(request, candidate, consequences, receipt)
        edit(main)
        (ash.service(Sibling).in_step()[0].path / "notes.txt").write_text("saved")
        batch.commit()
    assert (ash.head, main.head, ash.service(Drafts).paths()) == (2, 3, ["notes.txt"])
    ash.select(3, PERSON)
    assert ash.service(Drafts).paths() == []


@on_linux
def test_a_save_that_is_half_written_during_the_edit_is_merged_once_it_is_whole(project):
    opened = project(FILES)
    file = sibling_of(opened) / "a.txt"
    with open(file, "r+b", buffering=0) as held:
        edit(opened.workspace, meanwhile=held.truncate)
        held.write(LINES.replace("six", "6").encode())
    opened.reopen()
    assert drafts_of(opened) == {"a.txt": LINES.replace("one", "ONE").replace("six", "6")}


@on_linux
@pytest.mark.parametrize("swaps", [1, 2])
def test_lines_that_are_appended_around_the_hosts_death_each_arrive_once(project, monkeypatch, swaps):
    """The first swap is the edit's, and the second merges the line that raced it."""
    opened = project(FILES)
    location = opened.workspace.service(Sibling).extras.ready()[0]
    opened.workspace.service(Sibling).extras.stop()
    file, swap, lines = location.files / "a.txt", safe_replace.replace_into, []

    def append_line():
        lines.append(f"{len(lines)}\n")
        append(file, lines[-1])

    def racing(*ends):
        append_line()
        swap(*ends)
        append_line()
        if len(lines) == 2 * swaps:
            die()

    with monkeypatch.context() as patched:
        patched.setattr(safe_replace, "replace_into", racing)
        edit(opened.workspace)
        opened.close()
    opened.reopen()
    assert drafts_of(opened) == {"a.txt": LINES.replace("one", "ONE") + "".join(lines)} and not leftovers(opened)
