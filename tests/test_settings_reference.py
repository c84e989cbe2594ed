"""docs/settings.md lists every setting."""

import importlib
import re
from pathlib import Path

from pando.backend.program.settings import Section

ROOT = Path(__file__).parent.parent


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
