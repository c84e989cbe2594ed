"""The cases of tests/cases/python_*.toml, judged by running the program."""

import sys

import pytest

from support.cases import cases_in
from support.python import judge


@pytest.mark.parametrize("case", cases_in("python_*"), ids=lambda case: case["id"])
def test_case(case, python_project, tmp_path, request):
    """A case's `environment` is "django", or "own" for that of these tests, which has pydantic."""
    environment = {"django": lambda: request.getfixturevalue("django_environment"), "own": lambda: sys.prefix}
    judge(case, python_project, tmp_path, environment[case["environment"]]() if "environment" in case else None)
