"""Pando runs outside its repository, installed from a wheel and from a git URL."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

from support.paths import REPOSITORY

PARTS = ("app", "backend", "themes", "widgets")


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_pando_is_whole_and_works(origin, checkout, tmp_path):
    clone, environment = tmp_path / "clone", tmp_path / "environment"
    for part in PARTS:
        shutil.copytree(REPOSITORY / part, clone / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, clone)
    shipped = {path.relative_to(clone) for part in PARTS for path in (clone / part).rglob("*") if path.is_file()}
    if origin == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, clone)
        requirement = next(tmp_path.glob("pando_workstation-*.whl"))
    else:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "release"]):
            run("git", *identity, *command, cwd=clone)
        requirement = f"git+{clone.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    run(sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--no-deps", requirement)
    packages = next(environment.glob("lib/*/site-packages"))
    # The dependencies are borrowed. A folder named in a .pth file does not bring its editable Pando along.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(clone)
    assert [path for path in shipped if not (packages / "pando" / path).exists()] == []

    # A project's own modules must not be taken for Pando's or Python's.
    folder = checkout({"a.ts": "export const one = 1;", "backend/__init__.py": "1/0", "json.py": "1/0"})

    def call(tool, **arguments):
        return json.loads(run(environment / "bin/pando", "call", tool, json.dumps(arguments), cwd=folder))

    found = call("browse-code", queries=[{"key": "one", "select": "symbols", "where": {"name": {"matches": "^one"}}}])
    renamed = call("rename-symbol-and-refs", symbolId=found["results"][0]["items"][0]["symbolId"], newName="two")
    assert renamed["semanticStatus"] == "checked"


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5 such a repeat can end at the wrong place. An atomic group around a plain one is right."""
    sources = [path for part in PARTS for path in (REPOSITORY / part).rglob("*.py")]
    assert [path for path in sources if re.search(r"(?<!\\)\)[*+?]\+", path.read_text())] == []
