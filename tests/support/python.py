"""Python projects that share one ty, and the judging of a case by running its program."""

import os
import subprocess
import sys

import pytest

from pando.backend.languages.python.project.server import Server
from pando.backend.workspace.export import export
from support.cases import as_saved, carry_out


@pytest.fixture(scope="session")
def shared_ty():
    servers = Server(), Server()
    yield servers
    for server in servers:
        server.close()


@pytest.fixture
def python_project(project, shared_ty):
    """Like `project`, but with no tsconfig.json and on a ty that has already read the standard library."""
    borrowers = []

    def open_project(files):
        opened = project({"tsconfig.json": None, **files} if isinstance(files, dict) else files)
        analyser = opened.workspace.languages["python"].analysers.all[0]
        borrowers.append((analyser, (analyser.server, analyser.annotated_server)))
        analyser.server, analyser.annotated_server = shared_ty
        return opened

    yield open_project
    for analyser, own in borrowers:
        analyser.server, analyser.annotated_server = own


def behaviour(view, folder, case):
    """What the program prints. `run` has the interpreter's arguments, and `path` its PYTHONPATH."""
    export(view, folder)
    command = [sys.executable, "-B", *case.get("run", ["-S", "main.py"])]
    environment = {"PYTHONPATH": case.get("path", ""), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUTF8": "1"}
    environment |= {key: os.environ[key] for key in ("HOME", "LD_LIBRARY_PATH") if key in os.environ}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)
    assert ran.returncode == 0 and ran.stdout, ran.stderr or ran.stdout
    return ran.stdout


def judge(case, python_project, tmp_path):
    """A case with `needs = [3, 12]` is not run on an older interpreter, which leaves `has` and `lacks` to judge it."""
    opened = python_project(as_saved(case))
    before = opened.view
    after = carry_out(opened, case)
    if after and sys.version_info >= tuple(case.get("needs", ())):
        assert behaviour(after, tmp_path / "after", case) == behaviour(before, tmp_path / "before", case)
