"""docs/settings.md lists every setting."""

import importlib
import re

from pando.backend.workspace.settings import SECTIONS, Section
from support.paths import REPOSITORY

ROOT = REPOSITORY


def test_every_key_and_every_variable_is_listed():
    manual, variables = (ROOT / "docs/settings.md").read_text(), set()
    for path in (*ROOT.glob("app/**/*.py"), *ROOT.glob("backend/**/*.py")):
        source = path.read_text()
        variables.update(re.findall(r"environ(?:\.get\(|\[)[\"'](PANDO_(?!JOB)\w+)", source))
        if "(Section," in source:
            importlib.import_module(".".join(("pando", *path.relative_to(ROOT).with_suffix("").parts)))
    models = [model for base in Section.__subclasses__() for model in (base, *base.__subclasses__())]
    keys = {key for model in models for key in model.__struct_encode_fields__} - {"servers"}

    assert {"theme", "memory_mib"} <= keys and "PANDO_HOME" in variables
    assert [name for name in keys | variables if f"`{name}`" not in manual] == []


def test_every_section_that_is_read_is_known():
    sources = (path.read_text() for path in (*ROOT.glob("app/**/*.py"), *ROOT.glob("backend/**/*.py")))
    assert {name for source in sources for name in re.findall(r'read_section\(\s*"(\w+)"', source)} == set(SECTIONS)


def test_a_section_that_would_be_ignored_is_an_error(project, pando_home):
    opened = project({})
    (pando_home / "config.toml").write_text('[lau]\nfiles = ["guard.lua"]\n')
    refusal = opened.refused("history")
    assert "config.toml has a section [lau]" in refusal["message"] and refusal["hint"] == "Did you mean [lua]?"
    (pando_home / "config.toml").write_text("[jobs]\nconfine = true\n")
    opened.ok("history")
    (opened.checkout / ".pando.toml").write_text("[jobs]\nconfine = true\n")
    assert "a project may not set" in opened.refused("history")["message"]
