"""Projects with their language servers on, and the cases of tests/cases/served_*.toml, judged by compiling and running.

A server is slow to start, so the cases of a language take turns in one workspace.
"""

import os
import subprocess
from dataclasses import dataclass, field

import pytest

from pando.backend.jobs.language_servers import LanguageServers
from pando.backend.languages.registry import LISTINGS
from pando.backend.languages.served.installed import Missing
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.export import export
from support.cases import as_saved, carry_out
from support.projects import Project, write_files


@dataclass(frozen=True)
class Toolchain:
    """`run` is the shell command that builds and runs a case. Each case has `files` besides its own.

    One that `is_large` is tested by `make languages`.
    """

    run: str
    files: dict = field(default_factory=dict)
    is_large: bool = False


TOOLCHAINS = {
    "rust": Toolchain(
        "cargo run -q --offline",
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
            '[lints.rust]\nunused = "allow"\n'
        },
        is_large=True,
    ),
    "java": Toolchain(
        "javac -encoding UTF-8 -d out $(find src -name '*.java') && java -Dfile.encoding=UTF-8 -cp out Main",
        is_large=True,
    ),
    "go": Toolchain("go run .", {"go.mod": "module shop\n\ngo 1.22\n"}),
    "c": Toolchain("cc -Iinclude -o program $(find . -name '*.c' | sort) && ./program"),
    "cpp": Toolchain("c++ -o program *.cpp && ./program", is_large=True),
}


def marked(language, *values, id=None):
    """The parameters of a test that needs this language's server."""
    return pytest.param(*values, id=id or language, marks=[pytest.mark.languages] * TOOLCHAINS[language].is_large)


def with_servers(project, language):
    """Turn them on in an open project. A test is skipped on a machine that lacks this language's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PANDO_SERVERS", raising=False)
        found = project.workspace.service(LanguageServers).installed(LISTINGS[language].server)
    if isinstance(found, Missing):
        (pytest.fail if os.environ.get("PANDO_TEST_EVERYTHING") else pytest.skip)(found.reason)
    return project


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """Gives a language's workspace, with a head that has just these files and those of its toolchain."""
    opened = {}

    def show(language, files):
        with pytest.MonkeyPatch.context() as patch:
            if language not in opened:
                patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("served-home")))
                start = {"README": "Cases\n", **TOOLCHAINS[language].files}
                opened[language] = Project(write_files(tmp_path_factory.mktemp(language) / "shop", start))
        project = with_servers(opened[language], language)
        project.workspace.select(1, PERSON)
        edits = [{"file_path": path, "content": text} for path, text in files.items()]
        project.ok("edit", edits=edits, compilerCheck=False, by=None)
        return project

    yield show
    for project in opened.values():
        project.close()


def output_of(view, folder, command):
    export(view, folder)
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def judge(case, served, tmp_path):
    """A rename must leave the output as it was, and an edit must give its `prints`. A case may have its own `run`."""
    language = case["file"].removeprefix("served_")
    project = served(language, as_saved(case))
    before, command = project.view, case.get("run", TOOLCHAINS[language].run)
    if after := carry_out(project, {"status": "checked"} | case):
        expected = case.get("prints") or output_of(before, tmp_path / "before", command)
        assert expected and output_of(after, tmp_path / "after", command) == expected
