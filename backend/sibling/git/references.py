"""The sibling's references, read as plain files, and how they follow the checkout's.

One moves only if the checkout's has moved, and none is deleted. If both have, the sibling's commits get a name:

    the checkout's main    A → B
    the sibling's main     A → C      main is B, and main-sibling-<C's first digits> is C
"""

import contextlib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pando.backend.model.manifest import folders_of
from pando.backend.sibling.tree import Tree

_OBJECT = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")
SYMBOLIC = "ref: "


@dataclass(frozen=True)
class References:
    """`head` is the text of HEAD, and `targets` has the object of each full name."""

    head: str = ""
    targets: Mapping[str, str] = field(default_factory=dict)

    @property
    def commit(self) -> str | None:
        if self.head.startswith(SYMBOLIC):
            return self.targets.get(self.head.removeprefix(SYMBOLIC))
        return self.head if _OBJECT.fullmatch(self.head) else None


def git_file(tree: Tree, path: str) -> bytes:
    """A file in the sibling's `.git`; empty if there is none that can be read."""
    with contextlib.suppress(OSError):
        if (found := tree.read(f".git/{path}")).kind == "file":
            return found.content
    return b""


def references_in(tree: Tree) -> References:
    packed = (line.partition(" ") for line in os.fsdecode(git_file(tree, "packed-refs")).split("\n"))
    targets = {name: target for target, _, name in packed}
    for folder, _, files in os.walk(tree.root / ".git/refs"):
        names = (os.path.relpath(f"{folder}/{file}", tree.root / ".git") for file in files)
        targets |= {name: os.fsdecode(git_file(tree, name)).strip() for name in names}
    head = os.fsdecode(git_file(tree, "HEAD")).strip()
    return References(head, {name: target for name, target in targets.items() if _OBJECT.fullmatch(target)})


def followed(
    was: References, now: References, own: References, is_ancestor: Callable[[str, str], bool]
) -> tuple[References, list[str]]:
    """The sibling's references once the checkout's have gone from `was` to `now`, and the new names of own work."""
    targets, renamed = dict(own.targets), []
    folders = {folder for name in own.targets for folder in folders_of(name)}
    for name, target in now.targets.items():
        before, present = was.targets.get(name), own.targets.get(name)
        # A branch `a` and a branch `a/b` cannot both be.
        is_blocked = name in folders or not own.targets.keys().isdisjoint(folders_of(name))
        if target in (before, present) or is_blocked:
            continue
        if present and present != before and not is_ancestor(present, target):
            renamed.append(f"{name}-sibling-{present[:7]}")
            targets[renamed[-1]] = present
        targets[name] = target
    if was.head and own.head not in (was.head, now.head):
        return References(own.head, targets), renamed
    is_missing = now.commit and not References(now.head, targets).commit
    return References(str(now.commit) if is_missing else now.head, targets), renamed
