"""Ignore rules agree with git's, and no pattern makes them hang."""

import os
import subprocess

import pytest

from pando.backend.workspace.capture.gitignore import IgnoreRules

NAMES = ["a", "b", "d", "f", "ad", "a.log", "a ", " a", "#a", "!a", "é", "\udcff", "x\ny", "[a", "a\\", "a\t"]
PATHS = [f"{folder}{name}" for folder in ("", "a/", "b/", "a/a/", "a/b/", "x\ny/") for name in NAMES]
FOLDERS = {path.rpartition("/")[0] for path in PATHS}
RULES = [
    *("a", "a/", "/a", "/a/", "a/a", "a/*", "a/**", "a/**/", "**/a", "a/**/b", "**", "**/", "/**", "*", "*/", "/*"),
    *("?", "??", "a?", "*d", "[a-c]", "[!a]", "[^a]", "[a", "a\\", "a ", "a\\ ", "a\\  ", " a", "a\t", "a/ "),
    *("#a", "\\#a", "\\!a", "!", "/", "", "é", "\udcff", "x?y", "\ufeffa\r\nb", "[z-b]\nd", "a**", "**a"),
    *("*.log\n!a", "*.log\n!a/", "*\n!*/\n!*.log", "a\n!/a", "/*\n!/a\n/a/*\n!/a/b", "a/**\n!a/b", "a/\n!a/b"),
]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ignoring")
    subprocess.run(["git", "init", "-q", folder], check=True)
    for path in PATHS:
        (folder / path).mkdir() if path in FOLDERS else (folder / path).touch()
    return folder


@pytest.mark.parametrize("text", RULES, ids=ascii)
def test_the_same_paths_are_ignored_as_by_git(repository, text):
    (repository / ".gitignore").write_bytes(os.fsencode(text))
    command = ["git", "-c", "core.excludesFile=", "check-ignore", "-z", "--stdin"]
    done = subprocess.run(command, cwd=repository, input=os.fsencode("\0".join(PATHS)), capture_output=True)
    assert not done.stderr

    rules, ignored = IgnoreRules().with_file(repository / ".gitignore", ""), set()
    for path in PATHS:
        if path.rpartition("/")[0] in ignored or rules.ignores(path, path in FOLDERS):
            ignored.add(path)
    assert ignored == set(os.fsdecode(done.stdout).split("\0")[:-1])


def test_patterns_that_would_backtrack_for_ever_are_answered():
    rules = IgnoreRules().with_text(b"*a" * 30 + b"*b\n" + b"**/a/" * 30 + b"b\n", "")
    for path in ("a" * 200, "a/" * 200):
        assert rules.ignores(f"{path}b", False) and not rules.ignores(f"{path}c", False)
