"""An installed package may do something when it loads, so an edit must not lose its import."""

import sys

import pytest

from support.cases import carry_out
from support.python import behaviour

PACKAGES = f".venv/lib/python3.{sys.version_info.minor}/site-packages"
INSTALLED = {
    "tsconfig.json": None,
    ".venv/pyvenv.cfg": "home = /nowhere\n",
    f"{PACKAGES}/dep/__init__.py": "print('dep loads')\nrate = 2\n",
    f"{PACKAGES}/dep/part.py": "print('part loads')\nrate = 3\n",
    "helper.py": "import dep\nrate = 4\n",
    "other.py": "",
}
DELETE = {"delete": {"at": "lib.py:2", "name": "user"}}
MOVE = {"move": {"at": "lib.py:2", "name": "user", "to": "other.py"}}


def edited(project, tmp_path, files, case):
    """The project after the edit, and what it prints before and after."""
    opened = project(INSTALLED | files)
    running = {"path": str(opened.view.surroundings.checkout / PACKAGES)}
    before = behaviour(opened.view, tmp_path / "before", running)
    carry_out(opened, case | {"expect": "applied"})
    after = behaviour(opened.view, tmp_path / "after", running)
    return opened, before, after


@pytest.mark.parametrize(
    ("edit", "written", "use", "left"),
    [
        (DELETE, "import dep", "dep.rate", "import dep"),
        (DELETE, "from dep import rate", "rate", "import dep"),
        (DELETE, "from dep import part", "part.rate", "from dep import part"),
        (DELETE, "from helper import rate", "rate", "import helper"),
        (DELETE, "import dep; from dep import rate; import json", "rate, json", "import dep"),
        (MOVE, "import dep", "dep.rate", "import dep"),
        (MOVE, "from dep.part import rate", "rate", "from dep import part"),
    ],
)
def test_the_import_outlives_its_only_user(project, tmp_path, edit, written, use, left):
    files = {"lib.py": f"{written}\ndef user(): return {use}\n", "main.py": "import lib\nprint('main')\n"}

    opened, before, after = edited(project, tmp_path, files, edit | {"warns": []})

    assert "dep loads" in before and after == before
    assert opened.text("lib.py").strip("; \n") == left


def test_a_move_with_its_caller_prints_the_same(project, tmp_path):
    files = {"lib.py": "import dep\ndef user(): return dep.rate\n", "main.py": "from lib import user\nprint(user())\n"}

    opened, before, after = edited(project, tmp_path, files, MOVE | {"warns": []})

    assert after == before
    assert opened.text("main.py") == "from other import user\nprint(user())\n"


@pytest.mark.parametrize(
    ("use", "main"),
    [
        ("dep.rate", "import other\nprint('main')\nimport lib\n"),
        ("dep.rate", "import other\nprint('main')\n"),
        ("1\nrate = dep.rate", "from lib import user\nprint(user())\n"),
    ],
    ids=["earlier", "gained", "lost"],
)
def test_a_move_that_changes_when_a_library_loads_is_a_risk(project, tmp_path, use, main):
    files = {"lib.py": f"import dep\ndef user(): return {use}\n", "main.py": main}

    _, before, after = edited(project, tmp_path, files, MOVE | {"risks": ["load-order"]})

    assert after != before
