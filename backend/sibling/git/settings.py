"""The settings and rules by which git judges the sibling's files as it does the checkout's.

They are in `.git/pando/`, which the repository's own config includes, so what a job has set there stays. No command,
address or credential is copied.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from pando.backend.sibling.find_drafts import RESCUED
from pando.backend.sibling.git.objects import promisor_packs
from pando.backend.sibling.git.scratch import content_of
from pando.backend.sibling.tree import OWN_PREFIX
from pando.backend.workspace.capture.git import GitState, ask_git
from pando.backend.workspace.sibling_marks import DOT_PANDO

_INCLUDE = b"[include]\n\tpath = pando/config\n"
_COPIED = r"^(user\.(name|email)|core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode))$"
_OWN_NAMES = f"/{DOT_PANDO}\n{OWN_PREFIX}*\n*{RESCUED}\n*{RESCUED}-*\n".encode()


def filter_names(checkout: Path) -> set[str]:
    keys = ask_git(checkout, "config", "-z", "--name-only", "--get-regexp", r"^filter\..+\.(clean|smudge|process)$")
    return {key.removeprefix("filter.").rpartition(".")[0] for key in (keys or "").split("\0") if key}


def own_config(present: bytes, object_format: str) -> bytes:
    """`.git/config`, given what it holds now."""
    if not present:
        present = b"[core]\n\trepositoryformatversion = %d\n\tbare = false\n" % (object_format != "sha1")
        if object_format != "sha1":
            present += f"[extensions]\n\tobjectformat = {object_format}\n".encode()
    return present if b"pando/config" in present else _INCLUDE + present


def settings_files(checkout: Path, theirs: Path, state: GitState, filters: set[str], table: Path) -> dict[str, bytes]:
    """By their paths in `.git`."""
    listed = (ask_git(checkout, "config", "-z", "--get-regexp", _COPIED) or "").split("\0")
    values = {
        key: value if has_value else "true" for key, has_value, value in (each.partition("\n") for each in listed)
    }
    values.pop("", None)
    values |= {"core.excludesFile": ".git/pando/exclude", "core.attributesFile": ".git/pando/attributes"}
    if promisor_packs(theirs):
        values |= {"remote.unfetched.promisor": "true", "remote.unfetched.url": os.devnull}
    stand_in = shlex.join([sys.executable, "-I", "-m", "pando.backend.sibling.git.filter", str(table)])
    values |= {f"filter.{name}.process": stand_in for name in sorted(filters)}

    root = state.excludes[0][1]
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    personal = root / (ask_git(checkout, "config", "--path", "core.attributesFile") or home / "git/attributes")
    above = [
        (folder / ".gitattributes", folder) for folder in reversed(checkout.parents) if folder.is_relative_to(root)
    ]
    files = {
        "pando/config": os.fsencode("".join(_setting(key, value) for key, value in values.items())),
        "pando/exclude": _rules_for(checkout, state.excludes) + _OWN_NAMES,
        "pando/attributes": _rules_for(checkout, [(personal, root), *above]),
    }
    if overriding := _rules_for(checkout, [(theirs / "info/attributes", root)]):
        files["info/attributes"] = overriding
    return files


def _setting(key: str, value: str) -> str:
    section, *middle, name = key.split(".")
    subsection = f" {_quoted('.'.join(middle))}" if middle else ""
    return f"[{section}{subsection}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'


def _rules_for(checkout: Path, files: Iterable[tuple[Path, Path]]) -> bytes:
    """The lines of files that each rule a folder at or above the checkout, as they would read in the checkout."""
    lines = []
    for file, folder in files:
        for line in os.fsdecode(content_of(file)).removeprefix("\ufeff").splitlines():
            sign = "!" if line.startswith("!") else ""
            rules = [line.removeprefix(sign)]
            for name in checkout.relative_to(folder).parts:
                rules = [inner for rule in rules for inner in _inside(name, rule)]
            lines += [f"{sign}{rule}\n" for rule in dict.fromkeys(rules)]
    return os.fsencode("".join(lines))


def _inside(folder: str, rule: str) -> list[str]:
    """In the folder `apps`, the rule `apps/*/dist` reads `/*/dist`, and `*.log` stays as it is."""
    if "/" not in "".join(rule.split()[:1]).rstrip("/"):
        return [rule]
    first, _, rest = rule.removeprefix("/").partition("/")
    if first == "**":
        return [rule, *_inside(folder, f"/{rest}")]
    return [f"/{rest}"] if rest.strip() and fnmatchcase(folder, first) else []
