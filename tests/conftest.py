import itertools
import shutil

import pytest

from pando.backend.host.launcher import stop_host
from pando.backend.workspace.locations import Locations

pytest.register_assert_rewrite("support")

from support.pano import api, clock, seated, web  # noqa: E402, F401
from support.projects import DEFAULT_CONFIG, Project, write_files  # noqa: E402
from support.python import django_environment, python_project, shared_ty  # noqa: E402, F401
from support.served import served  # noqa: E402, F401


@pytest.fixture(autouse=True)
def pando_home(tmp_path_factory, monkeypatch):
    """Each test has its own data and settings, and leaves no host behind."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("PANDO_HOME", str(home))
    # So that a result does not depend on the machine's language servers. support/served.py turns them on.
    monkeypatch.setenv("PANDO_SERVERS", "off")
    yield home
    for folder in home.glob("workspaces/*"):
        stop_host(Locations(folder, folder))


@pytest.fixture
def checkout(tmp_path):
    """Makes a folder of files, with the default tsconfig.json unless `files` has one or sets it to None."""
    numbers = itertools.count()
    return lambda files: write_files(tmp_path / f"project{next(numbers)}", {"tsconfig.json": DEFAULT_CONFIG, **files})


@pytest.fixture
def project(checkout):
    """Opens a workspace in this process, on files as for `checkout` or on a folder."""
    opened = []

    def open_project(files, **options):
        opened.append(Project(checkout(files) if isinstance(files, dict) else files, **options))
        return opened[-1]

    yield open_project
    for each in opened:
        each.close()


@pytest.fixture
def no_compilers(monkeypatch):
    """As on a machine that has no toolchain for Go, Rust, Java, C or C++."""
    which, absent = shutil.which, ("go", "cargo", "javac", "mvn", "gradle", "cc", "c++")
    monkeypatch.setattr(shutil, "which", lambda name, **options: None if name in absent else which(name, **options))
