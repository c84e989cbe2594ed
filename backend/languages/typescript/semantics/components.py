"""Imports of Vue and Svelte components, into which only the framework's own checker can see."""

import posixpath
import re

from pando.backend.model.manifest import Manifest
from pando.backend.model.paths import reached

# The module is not found, or the `declare module "*.vue"` that stands in for it lacks an export.
_UNSEEN = frozenset({2305, 2307, 2613, 2614, 2724, 2792, 2882})
_COMPONENT = re.compile(r"""['"]([^'"]+\.(?:vue|svelte))['"]""")


def is_unseen_component(manifest: Manifest, path: str, code: int | str, message: str) -> bool:
    """Whether an error in the file at `path` says only that the compiler cannot read a component that it imports."""
    match = _COMPONENT.search(message) if code in _UNSEEN else None
    if match is None:
        return False
    return not match[1].startswith(".") or reached(posixpath.dirname(path), match[1]) in manifest.by_path
