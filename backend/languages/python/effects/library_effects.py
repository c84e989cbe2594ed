"""Whether an installed module is seen to act on the rest of the program when it loads.

Only its own top level is read. Nearly every library builds tables of its own there, which no program can tell.
"""

import ast
import re
from functools import lru_cache
from pathlib import Path

from pando.backend.languages.python.project.modules import library_file
from pando.backend.languages.python.semantics.analysis import Analysis

_ACTS = re.compile(
    r"print|setattr|basicConfig|load_dotenv|seed|chdir|(?:\w+_)?(?:patch|install|setup|init)(?:_\w+)?|register_\w+"
)


def library_acts(analysis: Analysis, module: str) -> bool:
    path = library_file(analysis.layout.settings.libraries, module)
    return path is not None and _acts(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4096)
def _acts(path: Path, _version: int) -> bool:
    try:
        statements = ast.parse(path.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return False
    modules = {
        alias.asname or alias.name for each in statements if isinstance(each, ast.Import) for alias in each.names
    }
    for each in statements:
        is_call = isinstance(each, ast.Expr) and isinstance(each.value, ast.Call)
        if is_call and _ACTS.fullmatch(ast.unparse(each).partition("(")[0].rpartition(".")[2]):
            return True
        holder, dot, _ = ast.unparse(each.targets[0]).partition(".") if isinstance(each, ast.Assign) else ("", "", "")
        if dot and holder in modules:
            return True
    return False
