"""What an entry may be called, where it may go, and where a link may lead.

A snapshot may end up on any disk, so names are compared as the most forgiving disks compare them.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_LINKS_FOLLOWED, MAX_NAME_BYTES, MAX_PATH_BYTES
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.workspace.view import View

# HFS+ skips these code points. NTFS drops trailing dots and spaces, and knows short names and `name:stream`.
_SKIPPED = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_RESERVED = re.compile(r"(\.git|git~1|\.pando|node_modules)[. ]*(:.*)?", re.DOTALL)


def folded(name: str) -> str:
    """Equal for two names or paths that some disk takes for the same."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", _SKIPPED.sub("", name)).casefold())


def destination(view: View, parent_directory_id: str, name: str, *, moving: Entry | None = None) -> str:
    """The path of a new entry. A bad or taken name is refused; an entry that is `moving` is not in its own way."""
    _check_name(name)
    folder = _folder(view, parent_directory_id)
    path = f"{folder}/{name}" if folder else name
    require_writable(path)
    _require_short(path)
    wanted, own = folded(path), moving.document_id if moving else None
    same = [entry for entry in view.manifest if folded(entry.path) == wanted and entry.document_id != own]
    if taken := min(same, key=lambda entry: entry.path != path, default=None):
        how = "" if taken.path == path else f", and some disks do not tell {name!r} from it"
        raise Refusal(
            "already-exists",
            f"{taken.path} already exists{how}.",
            "Choose another name, or change that entry by its ID. Nothing is overwritten unasked.",
            details={"documentId": str(taken.document_id), "documentVersionId": str(taken.version_id)},
        )
    return path


def require_new_paths(view: View, paths: Collection[str], without: Collection[str]) -> None:
    """For files that are to be made with their missing folders, once the paths of `without` are deleted."""
    entries = (entry for entry in view.manifest if entry.path not in without) if paths else ()
    taken = {folded(entry.path): (entry.path, entry.kind == "directory") for entry in entries}
    for path in paths:
        _require_short(path)
        for part in (*folders_of(path), path):
            there, is_folder = taken.setdefault(folded(part), (part, part != path))
            if part not in view.manifest.by_path:
                _check_name(part.rpartition("/")[2])
            if there != part and part not in view.manifest.by_path:
                message = f"{there} already exists, and some disks do not tell {part} from it."
                raise Refusal("already-exists", message, "Spell it as it is, or choose another name.")
            if is_folder != (part != path):
                raise invalid(f"{part} cannot be both a file and a folder.", "Choose another path.")


def _require_short(path: str) -> None:
    if len(os.fsencode(path)) > MAX_PATH_BYTES:
        message = f"The path would be longer than {MAX_PATH_BYTES} bytes."
        raise Refusal("limit-exceeded", message, "Use a shorter name, or a folder nearer the root.")


def require_writable(path: str) -> None:
    if reserved := next(filter(None, map(_reserved, path.split("/"))), None):
        raise invalid(
            f"{path} cannot be written: the name {reserved} is reserved, in any spelling that a disk takes for it.",
            "Install dependencies with the shell tool." if reserved == "node_modules" else "Choose another name.",
        )


def require_contained_links(before: View, after: View) -> None:
    """Refuse a change after which a link, the changed one or another, newly leads out of the workspace."""
    if straying := _straying_links(after):
        known = {link.version_id for link in _straying_links(before)}
        if link := next((each for each in straying if each.version_id not in known), None):
            raise Refusal(
                "link-escapes",
                f"The link {link.path} -> {os.fsdecode(after.content(link))} would lead out of the workspace, "
                "into .git or .pando, or in a circle.",
                "Use a relative target that stays in the project, through every link on its way.",
            )


def _reserved(name: str) -> str | None:
    match = _RESERVED.fullmatch(folded(name))
    return match[1].replace("git~1", ".git") if match else None


def _check_name(name: str) -> None:
    if "/" in name or "\\" in name:
        problem, hint = "is a path", "Give one name, and its folder as parentDirectoryId. Create folders one by one."
    elif folded(name) in ("", ".", ".."):
        problem, hint = "stands for a folder that already exists", "Choose another name."
    elif "\0" in name:
        problem, hint = "holds a NUL", "Leave that character out."
    elif len(os.fsencode(name)) > MAX_NAME_BYTES:
        problem, hint = f"is longer than {MAX_NAME_BYTES} bytes", "Shorten it."
    else:
        return
    raise invalid(f"name {name[:80]!r} {problem}.", hint)


def _folder(view: View, parent_directory_id: str) -> str:
    if parent_directory_id == "root":
        return ""
    parent = view.entry(parse_id(parent_directory_id), "parentDirectoryId")
    if parent.kind != "directory":
        message = f"parentDirectoryId {parent_directory_id} is the {parent.kind} {parent.path}, not a directory."
        raise invalid(message, 'Give "root", or the documentId of a directory itself.')
    return parent.path


def _straying_links(view: View) -> list[Entry]:
    links = [entry for entry in view.manifest if entry.kind == "symlink"]
    straying: list[Entry] = []
    for spell in (str, folded) if links else ():
        targets = {spell(link.path): os.fsdecode(view.content(link)) for link in links}
        mounts = {spell(mount): mount for mount in view.surroundings.mounts}
        straying += [link for link in links if _strays(view, link.path, spell, targets, mounts)]
    return straying


def _strays(
    view: View, path: str, spell: Callable[[str], str], targets: Mapping[str, str], mounts: Mapping[str, str]
) -> bool:
    """Follow a path as a disk would that compares names by `spell`."""
    pending, resolved, followed = path.split("/")[::-1], list[str](), 0
    while pending:
        name = pending.pop()
        here = spell("/".join([*resolved, name]))
        if _reserved(name) in (".git", ".pando") or (spell(name) == ".." and not resolved):
            return True
        if spell(name) == "..":
            resolved.pop()
        elif here in targets:
            followed += 1
            if targets[here].startswith("/") or followed > MAX_LINKS_FOLLOWED:
                return True
            pending += targets[here].split("/")[::-1]
        elif here in mounts:
            # Dependencies and derived output have links of their own, which only the disk knows.
            mount = view.surroundings.root.resolve() / mounts[here]
            end = os.path.realpath(os.path.join(mount, *reversed(pending)))
            return ".." in pending or not f"{end}/".startswith(f"{mount}/")
        elif spell(name) not in ("", "."):
            resolved.append(name)
    return False
