"""The checkout's repository, through the person's own git. Paths are from its top, which may lie above the checkout."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pando.backend.diff.merge_lines import merge_lines
from pando.backend.model.content import is_binary
from pando.backend.model.limits import GIT_COMMIT_SECONDS
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.capture.git import REDIRECTIONS

WITHOUT_GIT = "Approve without a git commit, and commit by hand."
SUBMODULE_MODE = "160000"


class Blob(NamedTuple):
    mode: str
    name: str


Entries = Mapping[str, Blob | None]


class Repository:
    """`environment` replaces this process's own. Where an `index` is named, it stands in for the person's."""

    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None) -> None:
        self.variables = {key: value for key, value in (environment or os.environ).items() if key not in REDIRECTIONS}
        self.top = folder
        self.prefix = self.line("rev-parse", "--show-prefix")
        self.top = Path(self.line("rev-parse", "--show-toplevel"))

    def run(self, *arguments: str, given: bytes = b"", index: Path | None = None) -> bytes:
        variables = self.variables | ({"GIT_INDEX_FILE": str(index)} if index else {})
        # A pipe would stay open for as long as any child that a hook leaves running.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                status = subprocess.run(
                    ["git", *arguments],
                    cwd=self.top,
                    env=variables,
                    input=given,
                    stdout=output,
                    stderr=errors,
                    timeout=GIT_COMMIT_SECONDS,
                ).returncode
            except (OSError, ValueError, subprocess.TimeoutExpired) as error:
                message = f"git {arguments[0]} did not run to its end: {error}"
                raise Refusal("git-failed", message, WITHOUT_GIT) from error
            output.seek(0)
            errors.seek(0)
            if status:
                said = errors.read().decode(errors="replace").strip()
                raise Refusal("git-failed", f"git {arguments[0]} failed: {clip(said, 2000)}", WITHOUT_GIT)
            return output.read()

    def line(self, *arguments: str, given: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, given=given)).removesuffix("\n")

    def answer(self, *arguments: str) -> str | None:
        """None where git has none."""
        try:
            return self.line(*arguments)
        except Refusal:
            return None

    def paths(self, *arguments: str, index: Path | None = None) -> list[str]:
        return [os.fsdecode(row) for row in self.run(*arguments, index=index).split(b"\0") if row]

    def own_file(self, name: str) -> Path:
        return self.top / self.line("rev-parse", "--git-path", name)

    def head(self) -> str | None:
        return self.answer("rev-parse", "--verify", "-q", "HEAD")

    def branch(self) -> str | None:
        return self.line("branch", "--show-current") or None

    def tree(self, commit: str | None) -> dict[str, Blob]:
        return _parsed(self.paths("ls-tree", "-rz", commit), 2) if commit else {}

    def staged(self, index: Path | None = None) -> dict[str, Blob]:
        return _parsed(self.paths("ls-files", "-sz", index=index), 1)

    def stage(self, entries: Entries, index: Path | None = None) -> None:
        """Git would take `skip-worktree` and `assume-unchanged` off an entry that is replaced."""
        if not entries:
            return
        marked = [(row[0], row[2:]) for row in self.paths("ls-files", "-vz", index=index) if entries.get(row[2:])]
        nothing = Blob("0", "0" * len(self.line("hash-object", "--stdin")))
        ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
        rows = (f"{(blob or nothing).mode} {(blob or nothing).name}\t{path}\0" for path, blob in ordered)
        self.run("update-index", "-z", "--index-info", given=os.fsencode("".join(rows)), index=index)
        for option, tags in (("--skip-worktree", "Ss"), ("--assume-unchanged", "hs")):
            if paths := "".join(f"{path}\0" for tag, path in marked if tag in tags):
                self.run("update-index", option, "-z", "--stdin", given=os.fsencode(paths), index=index)

    def store(self, mode: str, content: bytes, path: str | None = None) -> Blob:
        """With a `path`, the content passes through that file's filters."""
        filters = f"--path={path}" if path else "--no-filters"
        return Blob(mode, self.line("hash-object", "-w", "--stdin", filters, given=content))

    def content(self, blob: Blob) -> bytes:
        return self.run("cat-file", "blob", blob.name)

    def merged(self, base: Blob | None, ours: Blob | None, theirs: Blob | None) -> tuple[Blob | None, bool]:
        """The result, which has ours where the two conflict, and whether they do."""
        if theirs in (base, ours):
            return ours, False
        if ours == base:
            return theirs, False
        if not (base and ours and theirs) or SUBMODULE_MODE in (base.mode, ours.mode, theirs.mode):
            return ours, True
        mode = theirs.mode if ours.mode == base.mode else ours.mode
        if len({base.name, ours.name, theirs.name}) < 3:
            return Blob(mode, theirs.name if ours.name == base.name else ours.name), False
        texts = [self.content(side) for side in (base, ours, theirs)]
        if any(map(is_binary, texts)):
            return ours, True
        merged = merge_lines(*texts)
        return self.store(mode, merged.content), merged.marked is not None


def differing(before: Entries, after: Entries) -> list[str]:
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))


def _parsed(listing: list[str], name_column: int) -> dict[str, Blob]:
    rows = (row.partition("\t") for row in listing)
    return {path: Blob(facts.split()[0], facts.split()[name_column]) for facts, _, path in rows}
