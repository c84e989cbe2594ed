"""Filling the table of `filter.py` from the files that git finds unchanged in the checkout."""

import io
import os
from collections.abc import Collection
from pathlib import Path

from pando.backend.model.durable import replace_file
from pando.backend.sibling.git.filter import entry_name
from pando.backend.sibling.git.scratch import ScratchRepository, content_of
from pando.backend.workspace.capture.git import ask_git
from pando.backend.workspace.view import View


def record_filtered(
    table: Path, scratch: ScratchRepository, checkout: Path, base: View, names: Collection[str]
) -> None:
    """For the filters of these names. Only the base's files are taken, so the table shows no more than the sibling."""
    staged = (line.partition("\t") for line in (ask_git(checkout, "ls-files", "-z", "--stage") or "").split("\0"))
    blobs = {path: details.split()[1] for details, _, path in staged if path in base.manifest.by_path}
    answer = (ask_git(checkout, "check-attr", "-z", "--stdin", "filter", given="\0".join(blobs)) or "").split("\0")
    unknown = {}
    for path, name in zip(answer[::3], answer[2::3], strict=False):
        if name in names and (entry := base.manifest.by_path[path]).kind == "file":
            content = base.content(entry)
            if not (table / entry_name(b"clean", os.fsencode(path), content)).exists():
                unknown[path] = content
    modified = ask_git(checkout, "ls-files", "-z", "--modified") if unknown else None
    if modified is None:
        return
    paths = [path for path in unknown.keys() - modified.split("\0") if content_of(checkout / path) == unknown[path]]
    stored = io.BytesIO(scratch.run("cat-file", "--batch", given="".join(f"{blobs[p]}\n" for p in paths).encode()))
    table.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if (size := stored.readline().split()[-1]).isdigit():
            cleaned = stored.read(int(size) + 1)[:-1]
            replace_file(table / entry_name(b"smudge", os.fsencode(path), cleaned), unknown[path])
            replace_file(table / entry_name(b"clean", os.fsencode(path), unknown[path]), cleaned)
