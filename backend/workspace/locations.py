"""Where a project's workspace lives. Front ends import this, so it stays light."""

import contextlib
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import MAIN
from pando.backend.workspace.sibling_marks import project_shown_by, read_sibling_name

UNWRITABLE_HINT = "Make it writable, or set PANDO_HOME to a folder that is."


def data_folder() -> Path:
    home = os.environ.get("PANDO_HOME")
    return Path(os.path.realpath(os.path.expanduser(home) if home else platformdirs.user_data_path("pando")))


def settings_folder() -> Path:
    return data_folder() if os.environ.get("PANDO_HOME") else platformdirs.user_config_path("pando")


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


@dataclass(frozen=True)
class Locations:
    """They follow from the checkout's path alone, so a workspace is found even after its checkout is gone."""

    checkout: Path
    folder: Path
    fork: str = MAIN

    @staticmethod
    def of(project: Path, home: Path | None = None) -> "Locations":
        checkout = Path(os.path.realpath(os.path.expanduser(project)))
        checkout = project_shown_by(checkout) or checkout
        name = re.sub(r"[^A-Za-z0-9_.-]", "_", checkout.name)[:40]
        return Locations(checkout, (home or data_folder()) / "workspaces" / f"{name}-{_digest(checkout)}")

    @property
    def home(self) -> Path:
        return self.folder.parent.parent

    @property
    def sibling(self) -> Path:
        """Where the fork's folder belongs, which is not always where it can be."""
        suffix = "" if self.fork == MAIN else f"-{self.fork}"
        return self.checkout.with_name(f"{self.checkout.name}-pando{suffix}")

    @property
    def fork_data(self) -> Path:
        """For what each fork has of its own."""
        return self.folder if self.fork == MAIN else self.folder / "forks" / self.fork

    def of_all_forks(self) -> list["Locations"]:
        """Those that have data on the disk, found without the store."""
        return [replace(self, fork=name) for name in (MAIN, *(each.name for each in self.folder.glob("forks/*")))]

    def fork_around(self, folder: Path) -> str | None:
        """The fork whose folder is or holds this one. A mounted one is there only while the host runs."""
        for each in (folder, *folder.parents):
            named = read_sibling_name(each)
            if named and named[0] == self.checkout and (project_shown_by(each) or not os.path.isdir(each)):
                return named[1]
        return None

    @property
    def store(self) -> Path:
        return self.folder / "store.sqlite"

    @property
    def lock(self) -> Path:
        return self.folder / "host.lock"

    @property
    def store_lock(self) -> Path:
        return self.folder / "store.lock"

    @property
    def log(self) -> Path:
        return self.folder / "host.log"

    @property
    def socket(self) -> Path:
        """Short, and the same whatever environment an agent's client gives its servers."""
        folder = Path(f"/tmp/pando-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise Refusal(
                "host-unavailable", f"{folder} is not a private folder of yours.", "Remove it, and try again."
            )
        return folder / f"{_digest(self.folder)}.sock"


def project_around(folder: Path) -> Path:
    """The nearest folder that has a workspace, else the repository, else the nearest package, else the folder."""
    folder = folder.resolve()
    candidates = [each for each in (folder, *folder.parents) if each == folder or not is_too_broad(each)]
    for each in candidates:
        if checkout := project_shown_by(each):
            return checkout
        if os.path.exists(Locations.of(each).store) or os.path.exists(each / ".git"):
            return each
    markers = ("package.json", "tsconfig.json", "pyproject.toml", "pom.xml", "deps.edn", "project.clj", "pubspec.yaml")
    return next((each for each in candidates if any(os.path.exists(each / name) for name in markers)), folder)


def project_holding(folder: Path) -> Path:
    """The project that has captured this folder or shows it in its sibling, else the folder itself."""
    folder = Path(os.path.realpath(folder))
    if os.path.isdir(folder):
        candidates = [project_around(folder)]
    else:
        # A mounted sibling is there only while its host runs.
        gone = (read_sibling_name(each) for each in (folder, *folder.parents) if not os.path.isdir(each))
        candidates = [folder, *(checkout for checkout, _ in filter(None, gone))]
    return next((each for each in candidates if os.path.exists(Locations.of(each).store)), folder)


def is_too_broad(folder: Path) -> bool:
    """Whether this is the user's home folder or one that holds it."""
    return Path.home().resolve().is_relative_to(folder)


def unusable(folder: Path, error: OSError) -> Refusal:
    """For a folder of Pando's data that cannot be made or opened."""
    return Refusal("store-unavailable", f"{folder} cannot be used: {error.strerror}.", UNWRITABLE_HINT)


@contextlib.contextmanager
def changing(path: Path) -> Iterator[None]:
    """For work on Pando's own data, whose failures are the disk's."""
    try:
        yield
    except OSError as error:
        hint = "Check that it can be written and that its disk has room."
        raise Refusal("store-unavailable", f"{path} cannot be changed: {error.strerror or error}.", hint) from error


def require_workspace(locations: Locations) -> None:
    """For what must not capture a project as a side effect."""
    if not os.path.exists(locations.store):
        raise Refusal("not-found", f"{locations.checkout} has no workspace.", "Name the project with -C.")


def check_capturable(checkout: Path) -> None:
    if not os.path.isdir(checkout):
        raise Refusal("not-found", f"{checkout} is not a folder.", "Name the project's folder.")
    if is_too_broad(checkout):
        raise Refusal("limit-exceeded", f"{checkout} is or holds your home folder.", "Name one project's folder.")
