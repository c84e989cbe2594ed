"""The early mark of forks that would conflict."""

from pando.backend.edits.fork_conflicts import ForkConflicts
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.edits.planners.edit import TextStep, plan_edit
from pando.backend.model.snapshots import PERSON


def test_only_forks_that_change_the_same_lines_are_marked(project):
    main = project({"tsconfig.json": None, "a.txt": "1\n2\n3\n4\n5\n"}).workspace
    for name, text in {"ash": "A\n2\n3\n4\n5\n", "elm": "E\n2\n3\n4\n5\n", "oak": "1\n2\n3\n4\nO\n"}.items():
        steps = [TextStep("a.txt", new=text)]
        run_edit(
            main.new_fork(name, 1), Edit(PERSON, "node", "edit"), lambda trial, steps=steps: plan_edit(trial, steps)
        )
    pairs = main.service(ForkConflicts).pairs()
    assert {pair: list(map(str, places)) for pair, places in pairs.items()} == {("ash", "elm"): ["a.txt:1"]}
