"""The cases of tests/cases/, judged by the compiler's command line and by running the program."""

import os
import subprocess

import pytest

from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.workspace.export import export
from support.cases import as_saved, carry_out, cases_in
from support.projects import write_files

CASES = [case for case in cases_in("*") if not case["file"].startswith(("python_", "served_"))]
# Hundreds of short runs: the compiler need collect no garbage, and Node need read no certificates.
BRIEF_RUN = {"capture_output": True, "text": True, "env": {**os.environ, "GOGC": "off", "NODE_EXTRA_CA_CERTS": ""}}


def behaviour(view, folder, case):
    """The codes of the compiler's errors, and what `main` prints."""
    export(view, folder)
    write_files(folder, {path: text for path, text in case["files"].items() if path.startswith("node_modules/")})
    own_config = "tsconfig.json" in case["files"]
    how = ["--build"] if own_config and "references" in case["files"]["tsconfig.json"] else ["--outDir", "out"]
    built = subprocess.run([compiler_executable(), *how], cwd=folder, **BRIEF_RUN).stdout
    errors = sorted(word for word in built.split() if word.startswith("TS") and word.endswith(":"))
    # The same error, with a suggestion.
    errors = [each.replace("TS2552", "TS2304") for each in errors]
    main = None if own_config else next(folder.glob("out/main.*js"), None)
    ran = main and subprocess.run(["node", main], timeout=60, **BRIEF_RUN)
    return errors, ran and (ran.returncode, ran.stdout)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, project, tmp_path):
    opened = project(as_saved(case))
    before = opened.view
    if after := carry_out(opened, case):
        assert behaviour(after, tmp_path / "after", case) == behaviour(before, tmp_path / "before", case)
