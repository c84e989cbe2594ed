"""The early mark of forks that would conflict."""

from pando.backend.edits.fork_conflicts import ForkConflicts
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.edits.planners.edit import TextStep, plan_edit
from pando.backend.model.snapshots import PERSON
from support.forks import change, folder_of


def test_only_forks_that_change_the_same_lines_are_marked(project):
    main = project({"tsconfig.json": None, "a.txt": "1\n2\n3\n4\n5\n"}).workspace
    for name, text in {"ash": "A\n2\n3\n4\n5\n", "elm": "E\n2\n3\n4\n5\n", "oak": "1\n2\n3\n4\nO\n"}.items():
        steps = [TextStep("a.txt", new=text)]
        run_edit(
            main.new_fork(name, 1), Edit(PERSON, "node", "edit"), lambda trial, steps=steps: plan_edit(trial, steps)
        )
    pairs = main.service(ForkConflicts).pairs(main.open_forks)
    assert {pair: list(map(str, places)) for pair, places in pairs.items()} == {("ash", "elm"): ["a.txt:1"]}


def test_drafts_count_and_stay_drafts(project):
    code = "export function total() {\n  return 1;\n}\n\nexport const rate = 2;\n"
    opened = project({"a.ts": code})
    change(opened, "ash", {"a.ts": code.replace("1", "10")})
    opened.ok("fork", action="new", name="elm", by=None)
    opened.ok("fork", action="new", name="oak", by=None)

    def marked(fork, text):
        (folder_of(opened, fork) / "a.ts").write_text(text)
        return [each["forks"] for each in opened.ok("pane-conflicts", by=None)["conflicts"]]

    assert marked("elm", code.replace("2", "3")) == []
    assert marked("oak", code.replace("2", "4")) == [["elm", "oak"]]
    assert marked("elm", code.replace("1", "11")) == [["ash", "elm"]]
    assert marked("elm", code) == [] and opened.workspace.store.history.next_id == 3
