"""Files that the person hands to agents, and what was extracted from documents. Use `workspace.service(Stage)`.

A file and its row cannot change in one step. So a file that comes or goes waits in `UNSETTLED` while its row is
written, and the row then says where it belongs, after a crash too.
"""

import contextlib
import hashlib
import os
import shutil
import stat
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from pando.backend.attachments.extract.child import extract, require_small
from pando.backend.model.durable import make_durable
from pando.backend.model.limits import MAX_KEPT_EXTRACTIONS, MAX_STAGED_BYTES, MAX_STAGED_FILES, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.staged import Extracted, StagedFile
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip, printable
from pando.backend.sibling.dot_pando import EXTRACTED, STAGE, UNSETTLED, DotPando
from pando.backend.workspace.sibling_marks import DOT_PANDO
from pando.backend.workspace.workspace import Workspace

_MARKDOWN, _TEXT = ".extracted.md", ".extracted.txt"
_LONGEST_NAME_BYTES = 255 - len(_TEXT)


class Stage:
    def __init__(self, workspace: Workspace) -> None:
        self._store = workspace.store
        self._database = workspace.store.database
        self._dot_pando = workspace.service(DotPando)
        self._lock = threading.Lock()

    def files(self) -> list[StagedFile]:
        return [_described(*row) for row in self._database.rows("SELECT name, id, size FROM staged ORDER BY name")]

    def find(self, name_or_id: str) -> StagedFile | None:
        files = self.files()
        return ({file.id: file for file in files} | {file.name: file for file in files}).get(name_or_id)

    def add(self, source: Path, name: str) -> StagedFile:
        """A copy. It takes the place, and the ID, of an earlier file of that name."""
        self._check(name)
        with self._dot_pando.opened() as tree, tree.scratch() as scratch:
            size = _copy(source, scratch)
            with self._changing(name, scratch):
                earlier = self._database.value("SELECT id FROM staged WHERE name = ?", name)
                row = (name, earlier or self._store.documents.reserve(1)[0], size)
                self._database.write("INSERT OR REPLACE INTO staged VALUES (?, ?, ?)", *row)
        return _described(*row, replaced=bool(earlier))

    def remove(self, name_or_id: str) -> StagedFile:
        if (found := self.find(name_or_id)) is None:
            raise Refusal("not-found", f"{clip(name_or_id, 200)} is not staged.", "`pando stage` lists the files.")
        with self._changing(found.name, None):
            self._database.write("DELETE FROM staged WHERE name = ?", found.name)
        return found

    def settle(self) -> None:
        """Put the files that wait in place, or erase them. For the host's start too."""
        if not os.path.lexists(self._dot_pando.root / UNSETTLED):
            return
        with self._dot_pando.opened() as tree:
            for file in self.files():
                status = tree.status(waiting := f"{UNSETTLED}/{file.name}")
                if status and status.st_size == file.bytes:
                    tree.install(tree.root / waiting, f"{STAGE}/{file.name}")
            tree.erase(UNSETTLED)

    def extract_staged(self, file: StagedFile, as_text: bool, is_cancelled: Callable[[], bool]) -> Extracted:
        """The result is kept beside the file."""
        require_small(file.name, file.bytes)
        path = f"{STAGE}/{file.name}"
        with self._dot_pando.opened() as tree:
            if (held := tree.read(path)).kind != "file":
                raise Refusal("not-found", f"{file.path} is gone.", "The person can stage it again.")
            kept = path + (_TEXT if as_text else _MARKDOWN)
            if not (was_kept := self._holds(kept)):
                text = extract(file.name, held.content, as_text=as_text, is_cancelled=is_cancelled)
                with self._lock:
                    if tree.read(path) != held:
                        raise Refusal("stale", f"{file.path} was replaced as it was read.", "Try again.")
                    self._dot_pando.write(kept, text)
        return self._result(kept, was_kept)

    def extract_other(self, name: str, content: bytes, as_text: bool, is_cancelled: Callable[[], bool]) -> Extracted:
        """The latest results are kept, by content and suffix."""
        digest = hashlib.sha256(Path(name).suffix.lower().encode() + b"\0" + content).hexdigest()[:32]
        kept = f"{EXTRACTED}/{digest}{'.txt' if as_text else '.md'}"
        if not (was_kept := self._holds(kept)):
            self._dot_pando.write(kept, extract(name, content, as_text=as_text, is_cancelled=is_cancelled))
            with self._lock, self._dot_pando.opened() as tree:
                paths = [*(path for path in self._database.setting("extractions") or () if path != kept), kept]
                for old in paths[:-MAX_KEPT_EXTRACTIONS]:
                    tree.erase(old)
                self._database.set_setting("extractions", paths[-MAX_KEPT_EXTRACTIONS:])
        return self._result(kept, was_kept)

    def _result(self, kept: str, was_kept: bool) -> Extracted:
        return Extracted(f"{DOT_PANDO}/{kept}", printable(str(self._dot_pando.root / kept)), was_kept)

    def _holds(self, path: str) -> bool:
        with self._dot_pando.opened() as tree:
            return (status := tree.status(path)) is not None and stat.S_ISREG(status.st_mode)

    @contextlib.contextmanager
    def _changing(self, name: str, new: Path | None) -> Iterator[None]:
        """The block writes the row. Without `new` the file is removed."""
        with self._lock, self._dot_pando.opened() as tree:
            self.settle()
            for suffix in (_MARKDOWN, _TEXT):
                tree.erase(f"{STAGE}/{name}{suffix}")
            if new:
                tree.install(new, f"{UNSETTLED}/{name}")
            elif tree.status(f"{STAGE}/{name}"):
                tree.move(f"{STAGE}/{name}", f"{UNSETTLED}/{name}")
            try:
                with self._database.transaction():
                    yield
                    self._tell_agents()
            except Refusal:
                if new:
                    tree.erase(UNSETTLED)
                raise
            finally:
                self.settle()

    def _check(self, name: str) -> None:
        is_plain = name not in ("", ".", "..") and "/" not in name and not any(character < " " for character in name)
        if not is_plain or name.endswith((_MARKDOWN, _TEXT)) or len(name.encode()) > _LONGEST_NAME_BYTES:
            message = f"{clip(name, 80)!r} cannot name a staged file."
            raise Refusal("invalid-name", message, "Give it another name with `pando stage FILE --as NAME`.")
        if len([file for file in self.files() if file.name != name]) >= MAX_STAGED_FILES:
            message = f"{MAX_STAGED_FILES} files are staged."
            raise Refusal("limit-exceeded", message, "Remove some with `pando stage --remove NAME`.")

    def _tell_agents(self) -> None:
        """It replaces an unread notice, so it names all the files."""
        named = clip(", ".join(f"{file.name} (ID {file.id})" for file in self.files()), 600) or "nothing"
        message = (
            f"The person changed {DOT_PANDO}/{STAGE}/, which now holds {named}. In shell, see extract and file-stats."
        )
        self._store.agents.tell_others(PERSON, "staged", message)


def _described(name: str, document_id: int, size: int, replaced: bool | None = None) -> StagedFile:
    return StagedFile(name, str(document_id), f"{DOT_PANDO}/{STAGE}/{name}", size, replaced)


def _copy(source: Path, target: Path) -> int:
    shown = clip(printable(str(source)), 300)
    try:
        # Opening a pipe would otherwise never end.
        descriptor = os.open(source, os.O_RDONLY | os.O_NONBLOCK)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise Refusal("not-found", f"{shown} cannot be read: {reason}.", "Check the path.") from error
    try:
        if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            raise Refusal("invalid-request", f"{shown} is not a file.", "Name the files one by one.")
        if status.st_size > MAX_STAGED_BYTES:
            raise Refusal("limit-exceeded", f"{shown} is larger than {MAX_STAGED_BYTES // MIB} MiB.", "Stage a part.")
        with open(descriptor, "rb", closefd=False) as given, target.open("xb") as copy:
            shutil.copyfileobj(given, copy, MIB)
            copy.flush()
            os.fchmod(copy.fileno(), 0o444)
            make_durable(copy.fileno())
            return copy.tell()
    finally:
        os.close(descriptor)
