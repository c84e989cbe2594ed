"""Forks share a store, and each has its own head, lock, drafts and folder."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pando.backend.agents.fork_state import read_all_forks
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.edits.planners.edit import TextStep, plan_edit
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import PERSON
from pando.backend.sibling.service import Sibling
from pando.backend.workspace.drafts import Drafts
from support.siblings import mode  # noqa: F401

FILES = {"a.ts": "export const a = 1;\n"}


def write(workspace, path, text, meanwhile=bool):
    def plan(candidate):
        meanwhile()
        plan_edit(candidate, [TextStep(path, new=text)])

    return run_edit(workspace, Edit(PERSON, "node", "edit"), plan)


def folder_of(workspace):
    return workspace.service(Sibling).in_step()[0].path


def test_each_fork_has_its_head_folder_and_drafts_also_after_a_restart(project, mode):  # noqa: F811
    opened = project(FILES)
    main, ash = opened.workspace, opened.workspace.new_fork("ash", 1)
    assert folder_of(ash) == opened.checkout.with_name(f"{opened.checkout.name}-pando-ash")
    write(ash, "a.ts", "export const a = 2;\n")
    (folder_of(ash) / "draft.md").write_text("ash's")
    for _ in range(2):
        assert (main.head, ash.head, main.snapshot(2).fork) == (1, 2, "ash")
        assert [(folder_of(each) / "a.ts").read_text()[-3] for each in (main, ash)] == ["1", "2"]
        assert [each.service(Drafts).paths() for each in (main, ash)] == [[], ["draft.md"]]
        opened.reopen()
        main, ash = opened.workspace, opened.workspace.on_fork("ash")


def test_an_edit_does_not_wait_for_another_forks(project):
    main = project(FILES).workspace
    ash, begun, go_on = main.new_fork("ash", 1), threading.Event(), threading.Event()
    (folder_of(ash) / "draft.md").write_text("takes a number before the edit is planned")
    slow = threading.Thread(target=write, args=[ash, "b.md", "b", lambda: begun.set() or go_on.wait(60)])
    slow.start()
    begun.wait(60)
    assert (write(main, "c.md", "c")["snapshotId"], main.store.history.settled_id) == ("3", 1)
    go_on.set()
    slow.join()
    assert (main.store.history.ancestors(ash.head), main.store.history.settled_id) == ([4, 2, 1], 4)


@pytest.mark.parametrize("name", ["main", "", "Ash", "a/b", "..", "-x", "x-pando", "a" * 41, "a\n"])
def test_a_name_that_is_taken_or_could_not_end_a_folders_is_refused(project, name):
    with pytest.raises(Refusal):
        project({}).workspace.new_fork(name, 1)


def test_a_python_edit_does_not_wait_for_another_forks_analysis(project):
    main = project({"tsconfig.json": None, "a.py": "one = 1\n"}).workspace
    ash = main.new_fork("ash", 1)
    write(ash, "a.py", "one = 2\n")
    edit = threading.Thread(target=write, args=[main, "b.py", "from a import one\n"])
    with main.languages["python"].analysing(ash.view()):
        edit.start()
        edit.join(60)
        assert main.snapshot(main.head).semantic_status == "checked" and main.head == 3


def test_forks_that_check_at_once_each_get_their_own_verdict(project):
    main = project(FILES).workspace
    forks = [main.new_fork(f"f{number}", 1) for number in range(4)]

    def work(fork):
        write(fork, "a.ts", f"export const a = '{fork.fork}';\n")
        accepted = []
        for other in forks:
            with contextlib.suppress(Refusal):
                write(fork, "b.ts", f"import {{ a }} from './a.js';\nexport const b: '{other.fork}' = a;\n")
                accepted.append(other.fork)
        return accepted

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, forks)) == [[fork.fork] for fork in forks]


def test_all_forks_are_read_again_if_one_is_dropped_meanwhile(project):
    opened, rounds = project({"tsconfig.json": None, "notes.md": "one\n"}), []
    opened.ok("fork", action="new", name="ash", by=None)

    def heads(forks):
        rounds.append([fork.fork for fork in forks])
        if len(rounds) == 1:
            opened.ok("fork", action="drop", name="ash", by=None)
        return [fork.head for fork in forks]

    assert read_all_forks(opened.workspace, heads) == [1] and rounds == [["main", "ash"], ["main"]]
