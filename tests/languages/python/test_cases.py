"""The cases of tests/cases/python_*.toml, judged by running the program."""

import pytest

from support.cases import cases_in
from support.python import judge


@pytest.mark.parametrize("case", cases_in("python_*"), ids=lambda case: case["id"])
def test_case(case, python_project, tmp_path):
    judge(case, python_project, tmp_path)
