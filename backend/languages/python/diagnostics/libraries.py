"""What is certain of an installed library, from reading the file in which ty finds something."""

import contextlib
import re
import sys
from pathlib import Path

from pando.backend.languages.lsp.client import Location
from pando.backend.languages.python.diagnostics.namespaces import WRITES_GLOBALS
from pando.backend.languages.python.project.modules import is_standard
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import External
from pando.backend.model.syntax import Node


def standard_module_lacks(module: External, name: str) -> bool:
    """Of a name that its stub lacks. Stubs leave out private names and what a module imports."""
    is_extended = module.name in ("sys", "builtins", "__main__")
    is_left_out = name.startswith("_") or name in sys.stdlib_module_names
    return is_standard(module.name) and not is_extended and not is_left_out


def lacks_name(analysis: Analysis, module: External, module_token: Node, name: str) -> bool:
    """A library's stubs may be out of date, so only its source counts."""
    if is_standard(module.name):
        return standard_module_lacks(module, name)
    found = _only_source(analysis, module_token)
    if found is None:
        return False
    home, text = found
    is_open = WRITES_GLOBALS.search(text) or b"import *" in text or name.encode() in text
    return not is_open and not any(Path(home.path).parent.glob(f"{name}.*"))


def has_known_signature(analysis: Analysis, callee: External, token: Node) -> bool:
    """True of the standard library, and of a function that stands undecorated at the top of its module."""
    if is_standard(callee.name):
        return True
    found = _only_source(analysis, token)
    if found is None:
        return False
    home, lines = found[0], found[1].splitlines()
    above = b"".join(lines[home.line - 1 : home.line]).strip()
    is_function = re.match(rb"(?:async )?def ", b"".join(lines[home.line : home.line + 1])) is not None
    return is_function and (not above or above.startswith(b"#"))


def _only_source(analysis: Analysis, token: Node) -> tuple[Location, bytes] | None:
    """The one file of source that defines a name, if it can be read."""
    found = analysis.ty.library_locations(token)
    with contextlib.suppress(OSError):
        if len(found) == 1 and found[0].path.endswith(".py"):
            return found[0], Path(found[0].path).read_bytes()
    return None
