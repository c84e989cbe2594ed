"""The driver of the Python soaks, which would report success whatever happened if it could not see a wrong edit."""

import sys

from benchmarks.pytest_suite import PytestSuite
from benchmarks.python_edits import Edit
from benchmarks.python_soaks import Soak

SHOP = """\
def total(): return 1
def spare(): ...
def shown(): ...
def unseen(): ...
def idle(): ...
def describe():
    return idle.__name__
LABELS = [shown.__name__, unseen.__name__]
"""
TESTS = "import shop\ndef test_shop(): assert (shop.total(), shop.LABELS[0]) == (1, 'shown')\n"


def test_a_soak_names_the_edit_that_broke_the_tests_and_forces_those_refused(python_project, tmp_path):
    opened = python_project({"shop.py": SHOP, "test_shop.py": TESTS})

    def rename(name):
        request = {"symbolId": opened.symbol_id(name), "newName": f"new_{name}"}
        return Edit(name, name, "rename-symbol-and-refs", request)

    wrong = Edit("wrong", "wrong", "edit", {"file_path": "shop.py", "old_string": "1", "new_string": "2"})
    edits = iter([rename("shown"), rename("unseen"), rename("idle"), rename("total"), wrong, rename("spare")])
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    soak = Soak(opened.workspace, PytestSuite(command, ["."], opened.view, tmp_path / "soak"))

    soak.run(6, lambda _: next(edits, None))

    outcomes = {"shown": "refused rightly", "unseen": "refused, harmless", "total": "applied", "wrong": "broke"}
    assert soak.outcomes == dict.fromkeys([*outcomes.items(), ("idle", "refused, harmless")], 1)
    assert +soak.untested == {"idle": 1}
    assert opened.text("shop.py") == SHOP.replace("total", "new_total")
