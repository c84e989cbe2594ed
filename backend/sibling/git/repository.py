"""A repository of the sibling's own, which follows the checkout's and can change nothing of it.

After a sync, an approval or a commit it is brought up to date in place, so the stashes, branches and settings that were
made in it stay. Git is never run in it, since a job may have written its hooks and config. The host reads and writes
its files, and runs git in a scratch repository.
"""

import contextlib
import hashlib
import logging
import os
import subprocess
import sys
from pathlib import Path

import msgspec

from pando.backend.model.refusal import Refusal
from pando.backend.sibling.git.filter_table import record_filtered
from pando.backend.sibling.git.hide import hide_from_git, rule_for
from pando.backend.sibling.git.objects import kept_objects
from pando.backend.sibling.git.private_paths import PrivatePaths
from pando.backend.sibling.git.references import SYMBOLIC, References, followed, git_file, references_in
from pando.backend.sibling.git.scratch import ScratchRepository, content_of, scratch_repository
from pando.backend.sibling.git.settings import filter_names, own_config, settings_files
from pando.backend.sibling.tree import Tree
from pando.backend.sibling.update import named_paths, tell_news
from pando.backend.workspace.capture.git import GitState, ask_git, git_state
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_SETTING = "sibling-git"
# It is a setting apart, since it can be long and the other is read for every job.
_REFERENCES_SETTING = "sibling-git-references"
# The base, with the commit at which the checkout last had its files; and for a fork, the commits that it has followed.
_CHECKOUT_COMMIT, _COMMITS_SETTING = "checkout-commit", "sibling-git-commits"


def note_checkout_commit(workspace: Workspace, base_id: int, commit: str | None) -> None:
    """For a checkout that equals the base. Committing approved work there changes no file, and so makes no new base."""
    if workspace.store.database.setting(_CHECKOUT_COMMIT) != [base_id, commit]:
        with contextlib.suppress(Refusal):
            workspace.store.database.set_setting(_CHECKOUT_COMMIT, [base_id, commit])


def provide_repository(workspace: Workspace, view: View, tree: Tree, place: Path) -> None:
    settings, base = workspace.settings, workspace.snapshot(view.snapshot_id).base_id
    # The repository's files spell out these paths. What is private can change with no sync.
    rules = content_of(workspace.locations.checkout / ".pandoignore")
    inputs = (sys.executable, str(workspace.locations.folder), workspace.store.withheld.unignored(), rules)
    places = hashlib.sha256(ascii(inputs).encode()).hexdigest()
    made_for, made_with, exists = settings.setting(_SETTING) or (0, places, False)
    noted_base, commit = workspace.store.database.setting(_CHECKOUT_COMMIT) or (0, None)
    has_commit = noted_base != base or commit in (settings.setting(_COMMITS_SETTING) or ())
    if base <= made_for and has_commit and made_with == places and (not exists or tree.status(".git/HEAD")):
        return
    # The person may have made a repository around it since it was set up.
    with contextlib.suppress(OSError):
        if place == workspace.locations.sibling:
            hide_from_git(place)
    state = git_state(workspace.locations.checkout)
    if state.commit or state.branch:
        try:
            _update(workspace, workspace.view(base), tree, state)
        except subprocess.SubprocessError as error:
            logging.getLogger(__name__).warning("The sibling's repository could not be updated: %s", error)
    settings.set_setting(_COMMITS_SETTING, [commit, state.commit])
    settings.set_setting(_SETTING, [max(base, made_for), places, bool(tree.status(".git/HEAD"))])


def mirrored_references(workspace: Workspace) -> dict[str, str]:
    """Those that the sibling last took from the checkout."""
    return dict(_unpacked(workspace.settings.setting(_REFERENCES_SETTING)).targets)


def repository_folder(checkout: Path) -> Path | None:
    """Where the checkout's objects and references are, which for a worktree is somewhere else."""
    found = ask_git(checkout, "rev-parse", "--git-common-dir")
    return (checkout / found).resolve() if found else None


def _update(workspace: Workspace, base: View, tree: Tree, state: GitState) -> None:
    """It can be made again after a crash, since what was mirrored is recorded last."""
    checkout, kept = workspace.locations.checkout, workspace.service(kept_objects)
    theirs = repository_folder(checkout) or checkout / ".git"
    object_format = "sha256" if len(state.commit or "") == 64 else "sha1"
    own, now = references_in(tree), _references_of(checkout, state)
    was = _unpacked(workspace.settings.setting(_REFERENCES_SETTING) if own.head else None)
    with scratch_repository(workspace.locations.fork_data, theirs, object_format) as scratch:
        tips = {*now.targets.values(), *filter(None, [state.commit])}
        kept.add(scratch, theirs, tips, state.commit, PrivatePaths(workspace, state).holds)
        if state.commit and ask_git(checkout, "rev-parse", "--show-prefix"):
            replacement = _cut_down(scratch, checkout, state.commit, kept.folder)
            now = References(now.head, {**now.targets, f"refs/replace/{state.commit}": replacement})
        wanted, renamed = followed(was, now, own, lambda *pair: scratch.succeeds("merge-base", "--is-ancestor", *pair))
        if filters := filter_names(checkout):
            record_filtered(kept.filtered, scratch, checkout, base, filters)
        files = settings_files(checkout, theirs, state, filters, kept.filtered)
        # Or a job that is granted one could put it where the others read it, with `git add -A`.
        files["pando/exclude"] += os.fsencode("".join(map(rule_for, workspace.store.withheld.unignored())))
        files["config"] = own_config(git_file(tree, "config"), object_format)
        files["objects/info/alternates"] = b"".join(
            os.fsencode(folder) + b"\n" for folder in (kept.folder, kept.stand_ins)
        )
        if index := _index(scratch, git_file(tree, "index"), own, wanted, checkout, base):
            files["index"] = index
    if shallow := content_of(theirs / "shallow"):
        files["shallow"] = b"".join(sorted({*(shallow + git_file(tree, "shallow")).splitlines(keepends=True)}))
    else:
        tree.remove(".git/shallow")
    _write(tree, files | _reference_files(own, wanted))
    workspace.settings.set_setting(_REFERENCES_SETTING, _packed(now))
    if renamed:
        names = named_paths([name.split("/", 2)[-1] for name in renamed])
        message = f"Git in the sibling follows the checkout again. The commits that were made in it are on {names}."
        tell_news(workspace, "commits-set-aside", message)


def _references_of(checkout: Path, state: GitState) -> References:
    asked = ("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", "refs/remotes")
    targets = dict(line.rpartition(" ")[::2] for line in (ask_git(checkout, *asked) or "").split("\n") if line)
    branch = ask_git(checkout, "symbolic-ref", "-q", "HEAD")
    return References(SYMBOLIC + branch if branch else state.commit or "", targets)


def _cut_down(scratch: ScratchRepository, checkout: Path, commit: str, objects: Path) -> str:
    """A project in a folder of its repository is the whole work tree here, so its last commit shows only that."""
    folder = (ask_git(checkout, "rev-parse", f"{commit}:./") or "").encode() or scratch.run("mktree").strip()
    text = b"tree %b\n%b" % (folder, scratch.run("cat-file", "commit", commit).partition(b"\n")[2])
    written = scratch.run("hash-object", "-w", "-t", "commit", "--stdin", given=text, GIT_OBJECT_DIRECTORY=str(objects))
    return written.decode().strip()


def _index(
    scratch: ScratchRepository, present: bytes, own: References, wanted: References, checkout: Path, base: View
) -> bytes:
    """The index for the new HEAD, with what is staged if that still applies. Empty if there is to be no change."""
    index = scratch.folder / "index"
    if present:
        index.write_bytes(present)
    old, new = (each.commit and each.targets.get(f"refs/replace/{each.commit}", each.commit) for each in (own, wanted))
    is_carried = present and (old == new or (old and new and scratch.succeeds("read-tree", "-m", "-i", old, new)))
    if not is_carried and new:
        index.unlink(missing_ok=True)
        scratch.succeeds("read-tree", new)
    with contextlib.suppress(subprocess.CalledProcessError):
        _skip_absent_files(scratch, checkout, base)
    return content_of(index)


def _skip_absent_files(scratch: ScratchRepository, checkout: Path, base: View) -> None:
    """A tracked file that is outside a sparse checkout, or that capture left out, has not been deleted."""
    tracked, deleted = (set((ask_git(checkout, "ls-files", "-z", kind) or "").split("\0")) for kind in ("-c", "-d"))
    absent = tracked - deleted - base.manifest.by_path.keys()
    tags = {line[2:]: line[0] for line in os.fsdecode(scratch.run("ls-files", "-z", "-t")).split("\0") if line}
    changes = {
        "--skip-worktree": [path for path, tag in tags.items() if tag == "H" and path in absent],
        "--no-skip-worktree": [path for path, tag in tags.items() if tag == "S" and path not in absent],
    }
    for option, paths in changes.items():
        if paths:
            scratch.run("update-index", option, "-z", "--stdin", given=os.fsencode("\0".join([*paths, ""])))


def _reference_files(own: References, wanted: References) -> dict[str, bytes]:
    """HEAD is last, since it makes a repository. Only a new one gets `packed-refs`, which git may be writing."""
    if own.head or own.targets:
        files = {name: f"{target}\n" for name, target in wanted.targets.items() if own.targets.get(name) != target}
    else:
        files = {"packed-refs": "".join(f"{target} {name}\n" for name, target in wanted.targets.items())}
    return {path: os.fsencode(text) for path, text in (files | {"HEAD": f"{wanted.head}\n"}).items()}


def _write(tree: Tree, files: dict[str, bytes]) -> None:
    for folder in ("refs/heads", "refs/tags", "objects/pack", "info"):
        if not tree.status(f".git/{folder}"):
            tree.put(Draft(f".git/{folder}", "directory", 0o755))
    for path, content in files.items():
        if git_file(tree, path) != content:
            tree.put(Draft(f".git/{path}", "file", 0o644, content))


def _packed(references: References) -> bytes:
    """A name need not be UTF-8."""
    return os.fsencode("\n".join([references.head, *(f"{n} {target}" for n, target in references.targets.items())]))


def _unpacked(stored: object) -> References:
    head, *lines = os.fsdecode(msgspec.convert(stored or b"", bytes)).split("\n")
    return References(head, dict(line.rpartition(" ")[::2] for line in lines))
