import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from support.started import Person

FILES = {"tsconfig.json": None, "notes.md": "one\ntwo\n"}


@pytest.fixture
def person(checkout, pando_home):
    if why_bubblewrap_fails():
        (pando_home / "config.toml").write_text("[jobs]\nconfine = false\n")
    with Person(checkout(FILES)) as person:
        yield person
