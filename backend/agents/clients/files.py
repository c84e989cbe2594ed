"""Reading and replacing another program's settings file."""

import codecs
import contextlib
import difflib
import os
import re
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pando.backend.agents.clients.formats import data_of, merged, newline_of, subtract
from pando.backend.agents.clients.rewrite_jsonc import with_last_line_ended
from pando.backend.model.durable import make_durable
from pando.backend.model.limits import MAX_CLIENT_SETTINGS_BYTES, MIB
from pando.backend.model.refusal import Json, Refusal


@dataclass(frozen=True)
class Change:
    """`rewrite` is applied anew for each use, since a running client may write the file while the person decides.

    `undo` takes out what `rewrite` adds. A file that is left without text is deleted.
    """

    path: Path
    rewrite: Callable[[str], str]
    undo: Callable[[str], str]

    @staticmethod
    def of_data(
        path: Path, change: Callable[[Json], object], take_out: Callable[[Json], None] | None = None
    ) -> "Change":
        """By default the undoing first brings an earlier setup's entries up to date, so that it recognises them."""

        def take_out_own(data: Json) -> None:
            own: Json = {}
            change(own)
            change(data)
            subtract(data, own)

        def undo(text: str) -> str:
            rest = merged(path, text, take_out or take_out_own)
            return "" if rest != text and "".join(rest.split()) in ("", "{}") else rest

        return Change(path, lambda text: merged(path, text, change), undo)

    @staticmethod
    def of_block(path: Path, block: str) -> "Change":
        """These lines are appended, unless the file has them."""

        def rewrite(text: str) -> str:
            newline = newline_of(text)
            if f"\n{block}" in f"\n{text}\n".replace("\r\n", "\n"):
                return text
            return with_last_line_ended(text, newline) + block.replace("\n", newline)

        lines = re.compile("(?m)^" + "".join(rf"{re.escape(line)}\r?\n" for line in block.splitlines()))
        return Change(path, rewrite, lambda text: lines.sub("", text))

    def reversed(self) -> "Change":
        return Change(self.path, self.undo, self.rewrite)

    def then(self, other: "Change") -> "Change":
        """Both, to one file."""
        return Change(
            self.path, lambda text: other.rewrite(self.rewrite(text)), lambda text: self.undo(other.undo(text))
        )

    def empties(self) -> bool:
        with _refusing(self.path):
            return not self.rewrite(_content(self.path).decode("utf-8-sig"))

    def diff(self) -> list[str]:
        """Empty if there is nothing to do."""
        with _refusing(self.path):
            old = _content(self.path).decode("utf-8-sig")
            new = self.rewrite(old)
        target = os.path.realpath(self.path)
        name = target if target == str(self.path) else f"{self.path} (leads to {target})"
        before = name if os.path.exists(target) else "/dev/null"
        return list(difflib.unified_diff(old.splitlines(), new.splitlines(), before, name, n=2, lineterm=""))

    def write(self) -> None:
        with _refusing(self.path):
            old = _content(self.path)
            encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
            new = self.rewrite(old.decode(encoding)).encode(encoding)
            if old and not new and not self.path.is_symlink():
                self.path.unlink()
            elif new != old:
                _replace(Path(os.path.realpath(self.path)), new)


def by_file(changes: Iterable[Change]) -> list[Change]:
    joined: dict[Path, Change] = {}
    for change in changes:
        joined[change.path] = joined[change.path].then(change) if change.path in joined else change
    return list(joined.values())


def read_data(path: Path) -> Json:
    with _refusing(path):
        return data_of(path, _content(path).decode("utf-8-sig"))


@contextlib.contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RecursionError) as error:
        reasons = {UnicodeDecodeError: "it is not saved as UTF-8", RecursionError: "it is nested too deeply"}
        reason = reasons.get(type(error)) or getattr(error, "strerror", None) or error
        message = f"{path} cannot be used: {reason}."
        raise Refusal("invalid-settings", message, "It was left as it is. Mend it, and run `pando setup`.") from error


def _content(path: Path) -> bytes:
    try:
        status = path.stat()
    except FileNotFoundError:
        return b""
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_CLIENT_SETTINGS_BYTES:
        raise ValueError(f"it is not a file of at most {MAX_CLIENT_SETTINGS_BYTES // MIB} MiB")
    return path.read_bytes()


def _replace(path: Path, content: bytes) -> None:
    status = path.stat() if path.exists() else None
    if status and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise ValueError("it is read-only")
    if status and status.st_nlink > 1:
        # A rename would part it from its other names.
        with path.open("r+b") as file:
            file.write(content)
            file.truncate()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".pando-{uuid.uuid4().hex}")
    try:
        # Clients go on to keep tokens in these files, so a new one is private.
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            if status:
                with contextlib.suppress(PermissionError):
                    os.fchown(file.fileno(), status.st_uid, status.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
            make_durable(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
