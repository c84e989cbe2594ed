"""What the programs on a PATH need in order to run, outside the system's folders.

A program's installation is the folder above its `bin`. Credentials often lie there too, so only the parts in which
installations keep their code come in. Links and `#!` lines lead to further installations:

    ~/.cargo/bin on the PATH             ~/.cargo/bin, and not ~/.cargo/credentials.toml
    ~/.local/bin/poetry, a link          …/venvs/poetry/{bin,lib,pyvenv.cfg}, and the Python that this was made from
"""

import contextlib
import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pando.backend.jobs.confinement.mounts import spellings, within
from pando.backend.jobs.confinement.system import SYSTEM

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
_PARTS = (
    *_PROGRAM_FOLDERS,
    *("lib", "lib32", "lib64", "libexec", "include", "share", "ssl", "*-linux-gnu", "pyvenv.cfg"),
    # Version managers, Homebrew, and the JVM's tools.
    *("versions", "version", "installs", "plugins", "*env.d", "tools", "Cellar", "opt", "jre", "jmods", "boot"),
    "release",
)
# A folder that has the first is an installation with a layout of its own, and the rest are further parts of it.
_LAYOUTS = (
    ("pkg/tool", "src", "api", "go.env", "VERSION", "pkg/include"),
    ("conda-meta/history", "etc/profile.d", "etc/fonts"),
    ("lib/jvm.cfg", "conf"),
    ("bin/m2.conf", "conf"),
    ("packages/flutter", "packages"),
)
# Where an installation keeps its registries' tokens, within what is shown of a version manager.
_SETTINGS_INSIDE = ("etc/npmrc", "pip.conf", ".condarc", "envs/*/pip.conf")
_SHEBANG = re.compile(rb"#! ?(/\S+)")


class Toolchains:
    """`shown` is what the programs in `folders` need, less `hidden`. Nothing comes from where `is_barred` says."""

    def __init__(self, folders: Iterable[str], is_barred: Callable[[str], bool]) -> None:
        self.shown: list[str] = []
        self.hidden: list[str] = []
        self._is_barred = is_barred
        self._seen: set[str] = set()
        self._times: dict[str, int | None] = {}
        for folder in folders:
            self._add_folder(os.path.normpath(folder))

    def is_outdated(self) -> bool:
        return any(_time_of(folder) != time for folder, time in self._times.items())

    def _add_folder(self, folder: str) -> None:
        if folder in self._seen:
            return
        self._seen.add(folder)
        self._times[folder] = _time_of(folder)
        if not os.path.isdir(folder) or self._is_barred(folder):
            return
        if _is_systems(folder) and _is_systems(os.path.realpath(folder)):
            # It is there already, but may have a link into the home.
            for link in filter(os.path.islink, (f"{folder}/{name}" for name in _names_in(folder))):
                if not _is_systems(os.path.realpath(link)):
                    self._follow(link)
            return
        self.shown.append(folder)
        for name in spellings(folder):
            self._add_installation(Path(name))
        for name in _names_in(folder):
            if name.startswith(".") and os.path.basename(folder) not in _PROGRAM_FOLDERS:
                self.hidden.append(f"{folder}/{name}")
            else:
                self._follow(f"{folder}/{name}")

    def _add_installation(self, programs: Path) -> None:
        if "node_modules" in programs.parts:
            self.shown.append(str(Path(*programs.parts[: programs.parts.index("node_modules") + 1])))
        elif programs.name in _PROGRAM_FOLDERS and not self._is_barred(str(programs.parent)):
            root = programs.parent
            # Every program keeps its data in ~/.local/share.
            names = [name for name in _names_in(str(root)) if (root.name, name) != (".local", "share")]
            parts = [name for pattern in _PARTS for name in fnmatch.filter(names, pattern)]
            parts += [part for layout in _LAYOUTS if os.path.exists(root / layout[0]) for part in layout]
            self.shown += [str(root / part) for part in parts if os.path.exists(root / part)]
            for versions in {"versions/*", "installs/*/*"} if {"versions", "installs"} & set(names) else ():
                self.hidden += [str(file) for name in _SETTINGS_INSIDE for file in root.glob(f"{versions}/{name}")]

    def _follow(self, program: str) -> None:
        if not os.path.isfile(program) or not os.access(program, os.X_OK):
            return
        if os.path.islink(program):
            # A job has a linked folder as a folder of its own, from which a relative link leads elsewhere.
            for folder in spellings(os.path.dirname(program)):
                target = os.path.normpath(os.path.join(folder, os.readlink(program)))
                if os.path.exists(target) and os.path.samefile(target, program):
                    self._add_program(target)
            return
        with contextlib.suppress(OSError), open(program, "rb") as file:
            if interpreter := _SHEBANG.match(file.read(256)):
                self._add_program(os.fsdecode(interpreter[1]))

    def _add_program(self, program: str) -> None:
        program = os.path.normpath(program)
        if program in self._seen or "\0" in program:
            return
        self._seen.add(program)
        folder = os.path.dirname(program)
        if os.path.basename(folder) in _PROGRAM_FOLDERS or "/node_modules/" in program:
            self._add_folder(folder)
        elif not self._is_barred(program):
            self.shown += [] if _is_systems(program) else [program]
            self._follow(program)


def program_folders(variables: Mapping[str, str]) -> list[str]:
    """The PATH, and the `bin` of what a variable such as JAVA_HOME names."""
    homes = (value for name, value in variables.items() if re.fullmatch(r"\w+_HOME|\w*ROOT", name))
    return list(filter(os.path.isabs, [*variables["PATH"].split(":"), *(f"{home}/bin" for home in homes)]))


def kept_apart(variables: Mapping[str, str]) -> list[Path]:
    """What version managers keep away from their programs."""
    home = Path(variables["HOME"])
    rustup = Path(variables.get("RUSTUP_HOME") or home / ".rustup")
    nvm = Path(variables.get("NVM_DIR") or home / ".nvm")
    return [rustup / "toolchains", rustup / "settings.toml", nvm / "nvm.sh", nvm / "alias", home / ".tool-versions"]


def _is_systems(path: str) -> bool:
    """/opt can also hold a checkout or a home."""
    return within(path, SYSTEM) and not within(path, ["/opt"])


def _names_in(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listdir(folder)
    return []


def _time_of(folder: str) -> int | None:
    with contextlib.suppress(OSError):
        return os.stat(folder).st_mtime_ns
    return None
