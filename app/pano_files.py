"""Moving a doc's files between the Pano and the person's folders."""

import base64
import contextlib
import itertools
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from pando.backend.model.limits import MAX_DOC_FILE_BYTES, MAX_NAME_BYTES
from pando.backend.model.refusal import Json, Refusal
from pando.backend.pano.validation import check_file_size, check_filename


@contextlib.contextmanager
def using(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise Refusal("invalid-request", f"{path} cannot be used: {reason}.", "Check the path.") from error


def read_up_to(path: Path, most: int) -> bytes:
    """One byte more if the file is longer."""
    with using(path), path.open("rb") as file:
        return file.read(most + 1)


def file_to_send(path: Path) -> Json:
    content = read_up_to(path, MAX_DOC_FILE_BYTES)
    check_file_size(str(path), len(content))
    return {"filename": path.name, "data": base64.b64encode(content).decode()}


class Folder:
    """Writes files into one folder and nowhere else. No two get the same name, even where case does not count."""

    def __init__(self, path: Path, reserved: tuple[str, ...] = ()) -> None:
        self.path = path
        self._taken = {_folded(name) for name in reserved}
        with using(path):
            if path.is_symlink():
                raise Refusal("invalid-request", f"{path} is a symbolic link.", "Remove it, or name another folder.")
            path.mkdir(parents=True, exist_ok=True)

    def write(self, name: str, content: bytes) -> Path:
        """Under this very name. A link of that name is replaced, not followed."""
        check_filename(name)
        with using(self.path / name):
            (self.path / name).unlink(missing_ok=True)
            with (self.path / name).open("xb") as file:
                file.write(content)
        return self.path / name

    def add(self, name: str, content: bytes) -> Path:
        """Under this name, or a numbered one if it is taken."""
        numbered = (
            os.fsencode(f"{number}-{name}")[:MAX_NAME_BYTES].decode(errors="ignore") for number in itertools.count(2)
        )
        free = next(each for each in itertools.chain([name], numbered) if _folded(each) not in self._taken)
        self._taken.add(_folded(free))
        return self.write(free, content)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
