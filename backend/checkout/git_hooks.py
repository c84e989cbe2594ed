"""Running the person's hooks so that none can put their uncommitted work into a review's commit.

A hook that formats a file and runs `git add` stages all of it, with the line that the person is still typing. So git is
given a folder of small scripts, each of which runs the real hook and notes whether it failed. After `pre-commit` this
module runs, and takes out of the commit's index what the person had changed before the hook began:

    planned     the person's file     staged by the hook     committed
    a=1         a=1                   a = 1;                 a = 1;
    …           …                     …                      …
                mine=2                mine = 2;

The checkout's files stay as the hook left them.
"""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pando.backend.checkout.git_repository import SUBMODULE_MODE, Blob, Entries, Repository, differing
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import printable


@dataclass(frozen=True)
class _OwnFile:
    """A file in which the person has work of their own. One that is untracked has neither blob."""

    path: bytes
    planned: Blob | None
    on_disk: Blob | None


class Hooks:
    """`folder` is that of one attempt to commit, and has the commit's index."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self._folder, self._index = repository, folder, folder / "index"
        self._own, self._failed, self._guarded = folder / "own-files", folder / "failed-hook", folder / "guarded"

    def install(self) -> list[str]:
        """The options that make git use the scripts. Without hooks there are none."""
        repository, scripts = self._repository, self._folder / "hooks"
        found = sorted(repository.own_file("hooks").glob("*"))
        hooks = [hook for hook in found if not hook.suffix and hook.is_file() and os.access(hook, os.X_OK)]
        if not hooks:
            return []
        # That is where git keeps `-c`, and what a hook runs should see the settings as they were.
        settings = shlex.quote(repository.variables.get("GIT_CONFIG_PARAMETERS", ""))
        scripts.mkdir()
        for hook in hooks:
            noting = f"status=$?; echo {shlex.quote(hook.name)} >{shlex.quote(str(self._failed))}; exit $status"
            lines = [
                "#!/bin/sh",
                f"GIT_CONFIG_PARAMETERS={settings}",
                f'{shlex.quote(str(hook))} "$@" || {{ {noting}; }}',
            ]
            if hook.name == "pre-commit" and self._note_own_files():
                lines.append(shlex.join([sys.executable, "-P", "-m", __name__, str(self._folder)]))
            (scripts / hook.name).write_bytes(os.fsencode("\n".join([*lines, ""])))
            (scripts / hook.name).chmod(0o700)
        return ["-c", f"core.hooksPath={scripts}"]

    @property
    def failed(self) -> str:
        """The name of the hook that failed last."""
        return self._failed.read_text().strip() if self._failed.exists() else ""

    @property
    def guarded(self) -> list[str]:
        """The files from which the person's work had to be taken out."""
        return msgspec.json.decode(self._guarded.read_bytes(), type=list[str]) if self._guarded.exists() else []

    def mended(self, paths: list[str]) -> Entries:
        """These files as `pre-commit` left them, less the person's work. Some hooks mend, and then fail."""
        own, on_disk = {os.fsdecode(file.path): file for file in self._own_files()}, self._on_disk()
        found = {path: on_disk[path] for path in paths if path in on_disk}
        return {
            path: self._without_own_work(own[path], blob, blob) if path in own else blob for path, blob in found.items()
        }

    def guard(self) -> None:
        staged, on_disk, restored = self._repository.staged(self._index), self._on_disk(), {}
        for file in self._own_files():
            path = os.fsdecode(file.path)
            if (wanted := self._without_own_work(file, staged.get(path), on_disk.get(path))) != staged.get(path):
                restored[path] = wanted
        self._repository.stage(restored, self._index)
        self._guarded.write_bytes(msgspec.json.encode([printable(path) for path in restored]))

    def _without_own_work(self, file: _OwnFile, staged: Blob | None, now_on_disk: Blob | None) -> Blob | None:
        planned, own = file.planned, file.on_disk
        if staged == planned or not (planned and own and staged) or SUBMODULE_MODE in (planned.mode, staged.mode):
            return planned
        # A hook such as lint-staged puts the person's work aside by itself, and brings it back afterwards.
        if staged != now_on_disk and not self._has_own_words(planned, own, staged):
            return staged
        # Where the hook has changed the person's lines, the planned ones win. One that it moved is found by its words.
        merged = self._repository.merged(own, planned, staged)[0]
        return planned if merged is None or self._has_own_words(planned, own, merged) else merged

    def _has_own_words(self, planned: Blob, own: Blob, result: Blob) -> bool:
        """Whether `result` gains a word that the person added, or loses one that they removed."""
        base, theirs, got = (Counter(re.findall(rb"\w+", self._repository.content(b))) for b in (planned, own, result))
        return bool(((theirs - base) & (got - base)) or ((base - theirs) & (base - got)))

    def _note_own_files(self) -> bool:
        planned, on_disk = self._repository.staged(self._index), self._on_disk()
        untracked = self._repository.paths("ls-files", "-oz", "--exclude-standard", index=self._index)
        paths = [*differing(planned, on_disk), *(path.removesuffix("/") for path in untracked)]
        files = [_OwnFile(os.fsencode(path), planned.get(path), on_disk.get(path)) for path in paths]
        self._own.write_bytes(msgspec.json.encode(files))
        return bool(files)

    def _own_files(self) -> list[_OwnFile]:
        return msgspec.json.decode(self._own.read_bytes(), type=list[_OwnFile])

    def _on_disk(self) -> dict[str, Blob]:
        """The tracked files as `git add` would take them. Only those whose status has changed are read."""
        scratch = Path(shutil.copy2(self._index, self._folder / "on-disk"))
        with contextlib.suppress(Refusal):
            self._repository.run("add", "--update", "--ignore-errors", index=scratch)
        return self._repository.staged(scratch)


if __name__ == "__main__":
    Hooks(Repository(Path.cwd()), Path(sys.argv[1])).guard()
