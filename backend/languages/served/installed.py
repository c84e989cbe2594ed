"""Finding a language server among the user's own programs."""

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

SWITCH = "PANDO_SERVERS"
_VERSION = re.compile(r"(\d+)\.(\d+)[.\d]*")


@dataclass(frozen=True)
class Need:
    """A program. It must run with `version_arguments`, which a version manager's empty stub does not.

    `lacks` is given its path and the person's variables, and names a part of it that is not installed.
    """

    name: str
    version_arguments: tuple[str, ...] | None = ("--version",)
    oldest: tuple[int, int] = (0, 0)
    lacks: Callable[[str, Mapping[str, str]], str | None] = lambda *_: None


@dataclass(frozen=True)
class Installed:
    """`paths` are by the names of the needs. `titles` have their versions."""

    paths: Mapping[str, str]
    titles: Sequence[str]


@dataclass(frozen=True)
class Missing:
    """`reason` ends the sentence "… is at the structure level, since"."""

    reason: str
    cure: str


SWITCHED_OFF = Missing(f"{SWITCH} is off", f"Unset {SWITCH}.")


def is_switched_off() -> bool:
    return os.environ.get(SWITCH) == "off"


def find_installed(needs: Sequence[Need], install: str, variables: Mapping[str, str]) -> Installed | Missing:
    """`install` is the command that gets them."""
    paths, titles, cure = {}, [], f"Install {needs[0].name} with `{install}`, and run `pando stop`."
    for need in needs:
        reason = f"there is no {need.name} on the PATH"
        for path in _programs(need.name, variables["PATH"]):
            said = first_line(path, need.version_arguments, variables)
            version = _VERSION.search(said or "")
            if said is None:
                reason = f"{path} does not run"
            elif version and (int(version[1]), int(version[2])) < need.oldest:
                reason = f"{need.name} {version[0]} is older than {'.'.join(map(str, need.oldest))}"
            elif part := need.lacks(path, variables):
                reason = f"{need.name} lacks {part}"
            else:
                paths[need.name] = path
                titles.append(f"{need.name}@{version[0]}" if version else need.name)
                break
        else:
            return Missing(reason, cure)
    return Installed(paths, titles)


def _programs(name: str, search_path: str) -> list[str]:
    """The plain name, then those that Debian numbers, such as `clangd-22`, newest first."""
    folders = list(filter(os.path.isabs, search_path.split(":")))
    numbered = {each for folder in folders for each in glob.glob(f"{name}-[0-9][0-9]", root_dir=folder)}
    found = (shutil.which(each, path=":".join(folders)) for each in (name, *sorted(numbered, reverse=True)))
    return list(filter(None, found))


def first_line(path: str, arguments: Sequence[str] | None, variables: Mapping[str, str]) -> str | None:
    """What a program prints, or None if it fails. It runs outside the project, whose settings could choose another."""
    if arguments is None:
        return ""
    command = [path, *arguments]
    try:
        done = subprocess.run(command, cwd="/", env=variables, input=b"", capture_output=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip().partition("\n")[0]
