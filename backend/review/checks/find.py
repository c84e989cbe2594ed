"""Finding a project's checks in one of its trees, or in the settings."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from functools import partial
from typing import Annotated

from msgspec import Meta

from pando.backend.jobs.confinement.service import Confinement
from pando.backend.model.paths import is_within
from pando.backend.review.checks.package_scripts import package_checks
from pando.backend.review.checks.records import ProjectCheck
from pando.backend.review.checks.steps import later_steps, past_failed_recipes
from pando.backend.review.checks.toolchains import Folder, toolchain_checks
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import read_section, user_settings_file
from pando.backend.workspace.view import View

_Commands = dict[Annotated[str, Meta(min_length=1, max_length=80)], Annotated[str, Meta(max_length=65_536)]]

_DEEPEST_PROJECT = 2
_NO_PROJECT = re.compile(
    r"\..*|_*(tests?|fixtures?|mocks?)_*|testdata|e2e|(examples?|samples?|templates?|demos?|docs?|benchmarks?)"
    r"|node_modules|vendor|third[_-]party"
)
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py", "requirements.txt")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py|tests\.py")
_PYTEST_SECTION = re.compile(rb"^\[(tool[.:])?pytest\b", re.MULTILINE)
_PYTEST_STYLE = re.compile(rb"^(import pytest|from pytest|(async )?def test|class Test\w*:)", re.MULTILINE)
# An old failure must not end the run before a new one shows.
_PYTEST = "pytest -rfE --maxfail=0 --continue-on-collection-errors"
_TESTS_THROUGH = re.compile(
    r"pytest|unittest|manage\.py test|(cargo|go|mvnw?|gradlew?|dotnet|dart|lein) test|(npm|pnpm|yarn|bun)( run)? test"
)


def configured_checks(locations: Locations) -> list[ProjectCheck] | None:
    """None if the settings name none. An empty command only switches a check off."""
    named = read_section("checks", _Commands, user_settings_file(), locations.checkout / ".pando.toml")
    checks = [ProjectCheck(name, text, later_steps=later_steps(text)) for name, text in named.items() if text.strip()]
    return checks if named else None


def found_checks(view: View) -> list[ProjectCheck]:
    tree = FileTree(view)
    folders = [Folder(tree, path) for path in _project_folders(view)]
    top, pythons = folders[0], [folder.path for folder in folders if folder.has(*_PYTHON_PROJECT)]
    found: list[ProjectCheck] = []
    for folder in folders:
        here = list(package_checks(tree, folder.path, partial(_is_installed, view)))
        if folder.path in pythons or folder is top:
            inner = [each for each in pythons if each != folder.path and is_within(each, folder.path)]
            here += _python_checks(folder, inner)
        here += toolchain_checks(folder)
        found += here
        if folder is top or not top.has(*_MAKEFILES):
            found += _make_checks(folder, bool(here))
    return found


def _project_folders(view: View) -> list[str]:
    folders = [entry.path for entry in view.manifest if entry.kind == "directory"]
    near = (path.split("/") for path in folders if path.count("/") < _DEEPEST_PROJECT)
    return ["", *("/".join(parts) for parts in near if not any(map(_NO_PROJECT.fullmatch, parts)))]


def _is_installed(view: View, program: str) -> bool:
    return shutil.which(program, path=view.workspace.service(Confinement).login["PATH"]) is not None


def _python_checks(folder: Folder, inner_projects: list[str]) -> Iterator[ProjectCheck]:
    tree, path = folder.tree, folder.path
    own = (
        entry
        for entry in tree.view.manifest
        if entry.name.endswith(".py")
        and is_within(entry.path, path)
        and not any(is_within(entry.path, inner) for inner in inner_projects)
    )
    files = [entry for entry in own if _PYTHON_TEST.fullmatch(entry.name) or entry.name == "conftest.py"]
    tests = [entry for entry in files if entry.name != "conftest.py"]
    is_configured = folder.has("pytest.ini") or any(
        _PYTEST_SECTION.search(folder.read(name)) for name in ("pyproject.toml", "setup.cfg", "tox.ini")
    )
    # A job activates the environment of the folder that it is in.
    python = "python" if tree.view.surroundings.environments else "python3"
    is_django = b"django" in folder.read("manage.py").lower()
    if not (tests or is_django):
        return
    if is_configured or len(tests) < len(files) or any(_PYTEST_STYLE.search(tree.view.content(each)) for each in tests):
        yield ProjectCheck.within(path, "pytest", f"{python} -m {_PYTEST}")
    elif is_django:
        yield ProjectCheck.within(path, "django", f"{python} manage.py test")
    elif cases := [entry.folder for entry in tests if b"TestCase" in tree.view.content(entry)]:
        # unittest looks only into packages.
        start = posixpath.commonpath(cases)
        is_found = start == path or (Folder(tree, start).has("__init__.py") and posixpath.dirname(start) == path)
        where = "" if is_found else f" discover -s {shlex.quote(posixpath.relpath(start, path or '.'))}"
        yield ProjectCheck.within(path, "unittest", f"{python} -m unittest{where}")


def _make_checks(folder: Folder, has_others: bool) -> Iterator[ProjectCheck]:
    """Not a target that only starts one of the other checks. Any line of the file can change what a target does."""
    if not (name := next(filter(folder.has, _MAKEFILES), None)):
        return
    text = folder.read(name).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    for targets in (("test", "tests", "check"), ("lint",)):
        for target in targets:
            if rule := re.search(rf"^(?:[\w.-]+ +)*{target}(?: +[\w.-]+)* *::?(?![:=]).*((?:\n\t.*)*)", text, re.M):
                recipe = rule[1].strip()
                if not (has_others and _TESTS_THROUGH.search(recipe) and not re.search(r"[\n;&]", recipe)):
                    steps = past_failed_recipes(target)
                    yield ProjectCheck.within(folder.path, f"make {target}", f"make -k {target}", name, text, steps)
                break
