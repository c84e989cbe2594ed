"""The cases of tests/cases/served_*.toml, each named after its language."""

import pytest

from support.cases import cases_in
from support.served import judge, marked

CASES = [
    marked(language := case["file"].removeprefix("served_"), case, id=f"{language}-{case['id']}")
    for case in cases_in("served_*")
]


@pytest.mark.parametrize("case", CASES)
def test_case(case, served, tmp_path):
    judge(case, served, tmp_path)
