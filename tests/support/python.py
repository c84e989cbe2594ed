"""Python projects that share one ty, and the judging of a case by running its program."""

import os
import subprocess
import sys

import pytest

from benchmarks.corpora import cached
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


@pytest.fixture(scope="session")
def django_environment():
    def build(folder):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", "django==5.2.7"], check=True)

    return cached(f"django-5.2.7-python-3.{sys.version_info.minor}", build)


def _run(view, folder, case, python):
    """`run` has the interpreter's arguments, and `path` its PYTHONPATH."""
    export(view, folder)
    command = [python, "-B", *case.get("run", ["main.py"] if "environment" in case else ["-S", "main.py"])]
    environment = {"PYTHONPATH": case.get("path", ""), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUTF8": "1"}
    environment |= {key: os.environ[key] for key in ("HOME", "LD_LIBRARY_PATH") if key in os.environ}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)


def behaviour(view, folder, case, python=sys.executable):
    """What the program prints. It must print something, unless the case is `silent`."""
    ran = _run(view, folder, case, python)
    assert ran.returncode == 0 and bool(ran.stdout) != case.get("silent", False), ran.stderr or ran.stdout
    return ran.stdout


def judge(case, python_project, tmp_path, environment=None):
    """A case with `needs = [3, 12]` is not run on an older interpreter, which leaves `has` and `lacks` to judge it.

    One that `breaks` must run otherwise once its risks are accepted, which shows that they were real.
    """
    settings = {"ty.toml": f"[environment]\npython = '{environment}'\n"} if environment else {}
    python = f"{environment}/bin/python" if environment else sys.executable
    opened = python_project(as_saved(case) | settings)
    before = opened.view
    after = carry_out(opened, case)
    if sys.version_info < tuple(case.get("needs", ())) or not (after or case.get("breaks")):
        return
    printed = behaviour(before, tmp_path / "before", case, python)
    if after:
        assert behaviour(after, tmp_path / "after", case, python) == printed
    else:
        ran = _run(opened.view, tmp_path / "after", case, python)
        assert (ran.returncode, ran.stdout) != (0, printed)
