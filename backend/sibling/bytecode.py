"""Keeping Python from running bytecode of a file's earlier text.

Python takes bytecode for current if the source has the size and the time, in whole seconds, that it had then. So
after `return 1` is written, run and changed to `return 2` within one second, the function goes on returning 1.
"""

import contextlib
import os
import posixpath
from collections.abc import Iterable

from pando.backend.languages.packages.python_bytecode import CACHE_FOLDER, bytecode_of, source_name
from pando.backend.model.manifest import Manifest
from pando.backend.sibling.tree import Tree

# Bytecode that is this much younger than its source was compiled after the source's second had ended.
_SAFE_SECONDS = 2


def remove_bytecode(tree: Tree, manifest: Manifest, paths: Iterable[str]) -> None:
    """For files that Pando changes. An empty cache goes too, or it would keep a deleted package importable."""
    for path in paths:
        cache = posixpath.join(posixpath.dirname(path), CACHE_FOLDER)
        if cache not in manifest.by_path and (found := bytecode_of(tree.root / path)):
            for cached in found:
                tree.erase(f"{cache}/{cached.name}")
            tree.remove(cache)


def remove_doubtful_bytecode(tree: Tree, manifest: Manifest, drafts: Iterable[str]) -> None:
    """For files that others may have changed."""
    for folder in {posixpath.dirname(path) for path in (*manifest.by_path, *drafts) if path.endswith(".py")}:
        cache = posixpath.join(folder, CACHE_FOLDER)
        if cache in manifest.by_path:
            continue
        with contextlib.suppress(OSError):
            for name in os.listdir(tree.root / cache):
                with contextlib.suppress(OSError):
                    written = (tree.root / folder / (source_name(name) or name)).stat().st_mtime
                    if (tree.root / cache / name).lstat().st_mtime < written + _SAFE_SECONDS:
                        tree.erase(f"{cache}/{name}")
