import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from support.dispatch import Planner, add_worker


@pytest.fixture
def person(checkout, pando_home):
    if why_bubblewrap_fails():
        (pando_home / "config.toml").write_text("[jobs]\nconfine = false\n")
    add_worker()
    with Planner(checkout({"tsconfig.json": None, "notes.md": "one\ntwo\n"})) as person:
        yield person
