"""Finding what must not be in a copy of the checkout's build output."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from pando.backend.model.limits import MAX_FILE_BYTES
from pando.backend.workspace.capture.build_output import PACKAGE_FOLDERS
from pando.backend.workspace.capture.pandoignore import PandoIgnore
from pando.backend.workspace.capture.secret_files import is_likely_secret, secrets_in


def private_files(root: Path, path: str, listed: PandoIgnore, *, takes_secrets: bool) -> Iterator[str]:
    """At or below a path of the copy `root`: secrets that a build has copied or inlined, what `.pandoignore` lists, and
    repositories, whose remotes may have tokens. The caller may delete each as it comes."""
    location = root / path
    is_folder = location.is_dir() and not location.is_symlink()
    if location.name == ".git" or listed.lists(path, is_folder=is_folder):
        yield path
    elif is_folder:
        takes_secrets = takes_secrets or bool(PACKAGE_FOLDERS.fullmatch(location.name))
        with contextlib.suppress(OSError):
            for name in os.listdir(location):
                yield from private_files(root, f"{path}/{name}", listed, takes_secrets=takes_secrets)
    elif not takes_secrets and _is_secret(location):
        yield path


def _is_secret(file: Path) -> bool:
    with contextlib.suppress(OSError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_FILE_BYTES:
            return is_likely_secret(file.name) or bool(secrets_in(file.name, file.read_bytes()))
    return False
