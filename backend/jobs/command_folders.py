"""Where a command line runs its checks and where they write, as far as the line tells.

`cd ../shop && pytest` and `pytest ../shop/tests` both test the checkout, and say nothing about a snapshot.
`pytest --junitxml=/tmp/out.xml` only writes there.
"""

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path

from pando.backend.jobs.command_line import Step, steps_of
from pando.backend.jobs.is_check import is_tool, runs_a_check

_OUTPUT_OPTION = re.compile(r"-o|-.*(out|report|junit|result|profile|te?mp|cache|log|html|xml|target-?dir).*", re.I)
_FOLDER_OPTIONS = ("-C", "--cwd", "--dir", "--directory", "--prefix", "--project", "--root", "--rootdir", "--chdir")
_IMPORT_PATHS = ("PYTHONPATH", "NODE_PATH")
_BEFORE_A_COMMAND = ("{", "if", "then", "else", "do", "builtin", "command")
# They are run in a folder of build output.
_OUT_OF_SOURCE = ("ctest", "cmake", "make", "ninja", "meson")
_TOP = "$(git rev-parse --show-toplevel)"

_Folder = tuple[Path | None, str]


def place_elsewhere(command: str, sibling: Path, project_paths: Container[str]) -> str | None:
    """A folder or file that a check runs on and that is not the project's, or may not be, as the line spells it."""
    top = Path(os.path.realpath(sibling))
    for step, folder, spelling in _steps_in_folders(command, top):
        is_check = runs_a_check(step.words)
        if is_check and not _is_in_project(folder, top, project_paths, step):
            return spelling
        for option, value in _arguments(step):
            if option in _IMPORT_PATHS:
                paths = [_resolved(each, folder) for each in value.split(":")]
                if any(path and not path.is_relative_to(top) for path in paths):
                    return value
            elif is_check and _names_another_place(option, value, folder, top):
                return value
    return None


def named_output(command: str, sibling: Path) -> set[str]:
    """The paths in the sibling to which the line sends what its checks print or report."""
    top, found = Path(os.path.realpath(sibling)), set()
    for step, folder, _ in _steps_in_folders(command, top):
        named: list[str] = []
        if runs_a_check(step.words):
            named += [*step.written, *(value for option, value in _arguments(step) if _OUTPUT_OPTION.fullmatch(option))]
        elif "|" in step.joint and step.words[0] == "tee":
            named += step.words[1:]
        paths = (_resolved(each, folder) for each in named)
        found |= {str(path.relative_to(top)) for path in paths if path and path.is_relative_to(top)}
    return found


def folders_used(command: str, sibling: Path) -> list[str]:
    """The folders of the project in which the line runs something, by `cd` or by an option such as `--prefix`."""
    top, found = Path(os.path.realpath(sibling)), []
    for step, folder, _ in _steps_in_folders(command, top):
        named = [_resolved(value, folder) for option, value in _arguments(step) if option in _FOLDER_OPTIONS]
        found += [str(each.relative_to(top)) for each in named or [folder] if each and each.is_relative_to(top)]
    return found


def _is_in_project(folder: Path | None, top: Path, project_paths: Container[str], step: Step) -> bool:
    if folder is None or not folder.is_relative_to(top):
        return False
    return folder == top or str(folder.relative_to(top)) in project_paths or step.words[0] in _OUT_OF_SOURCE


def _names_another_place(option: str, value: str, folder: Path | None, top: Path) -> bool:
    path = _resolved(value, folder)
    if option in _FOLDER_OPTIONS:
        return path is None or not path.is_relative_to(top)
    if path is None or path.is_relative_to(top) or is_tool(value) or _OUTPUT_OPTION.fullmatch(option):
        return False
    is_variable = bool(option) and not option.startswith("-")
    # `-t /api/users` names no file. A confined job's /tmp cannot be seen from here.
    return not is_variable and (path.is_relative_to("/tmp") or os.path.isfile(path) or os.path.isdir(path))


def _arguments(step: Step) -> Iterator[tuple[str, str]]:
    """Each word that is no option, after the option or variable that it may be the value of."""
    option = ""
    for word in step.words:
        name, equals, value = word.partition("=")
        if equals:
            yield name, value
        elif not word.startswith("-"):
            yield option, word
        option = word if word.startswith("-") and not equals else ""


def _steps_in_folders(command: str, top: Path) -> Iterator[tuple[Step, Path | None, str]]:
    """Each step with the folder that it runs in, or None if only running tells, and how the line spelled that."""
    here: _Folder = (top, ".")
    previous, subshells, pushed = here, list[_Folder](), list[_Folder]()
    for step in steps_of(command.replace(_TOP, str(top)).replace("$(pwd)", "$PWD")):
        for mark in step.joint:
            if mark == "(":
                subshells.append(here)
            elif mark == ")" and subshells:
                here = subshells.pop()
        words = [word for word in step.words if word not in _BEFORE_A_COMMAND]
        if not words:
            continue
        if words[0] == "popd" and pushed:
            here = pushed.pop()
        elif words[0] in ("cd", "pushd"):
            if words[0] == "pushd":
                pushed.append(here)
            target = next((word for word in words[1:] if word == "-" or not word.startswith("-")), "~")
            here, previous = previous if target == "-" else (_resolved(target, here[0]), target), here
        else:
            yield step, *here


def _resolved(word: str, folder: Path | None) -> Path | None:
    word = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: str(Path.home()), word)
    word = re.sub(r"^(\$PWD|\$\{PWD\})(?=/|$)", ".", word)
    if re.search(r"[$`]", word) or not (folder or word.startswith("/")):
        return None
    return Path(os.path.realpath(os.path.join(folder or "/", word)))
