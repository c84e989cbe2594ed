"""Imports of components that the compiler does not read, into which only the framework's own checker can see."""

import re

from pando.backend.languages.typescript.compiler.snapshot import CompilerSnapshot
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import reached

# The module is not found, or what stands in for it lacks an export.
_UNSEEN = frozenset({2305, 2307, 2613, 2614, 2724, 2792, 2882})
_COMPONENT = re.compile(r"""['"]([^'"]+\.(?:vue|svelte))['"]""")


def is_unseen_component(
    session: CompilerSnapshot, importer: Entry, code: int | str, message: str, sees_any: bool
) -> bool:
    """Whether an error says only that the compiler cannot read a component that this file imports."""
    match = _COMPONENT.search(message) if code in _UNSEEN else None
    if match is None:
        return False
    manifest = session.program.manifest
    if match[1].startswith("."):
        entry = manifest.by_path.get(reached(importer.folder, match[1]))
        return entry is not None and not (sees_any and session.follows(entry))
    name = match[1].rpartition("/")[2]
    is_read = sees_any and session.layout.frameworks.used
    return not is_read or any(each.name == name and not session.follows(each) for each in manifest)
