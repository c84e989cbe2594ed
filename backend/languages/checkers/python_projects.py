"""Which folders of a project use a Python checker, with which arguments, and in which environment."""

import contextlib
import os
import posixpath
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from pando.backend.languages.checkers.command_lines import Arguments, calls_of, operands
from pando.backend.languages.checkers.task_files import command_lines, is_task_file
from pando.backend.languages.interface import Program
from pando.backend.languages.packages.python_environment import environments_in_use, site_packages
from pando.backend.model.content import decode_text
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.refusal import Json
from pando.backend.model.text import clip

SUFFIXES = (".py", ".pyi", ".toml", ".ini", ".cfg", "py.typed", "pyrightconfig.json", "baseline.json")
NOT_INSTALLED = "it is not installed in the project's Python environment"
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini")


@dataclass(frozen=True)
class Environment:
    """`path` is its place in the project. `python` and `packages` lead there from the folder that was asked about.

    `on_disk` is where its packages can be read now.
    """

    path: str
    python: str
    packages: str
    on_disk: Path

    def title(self, distribution: str) -> str | None:
        """None if it is not installed."""
        for record in self.on_disk.glob(f"{distribution}-*.dist-info"):
            return f"{distribution} {clip(record.stem.partition('-')[2], 40)} (the project's own)"
        return None


def environment_of(program: Program, folder: str) -> Environment | None:
    """The nearest one at or above the folder."""
    for each in reversed(environments_in_use(program.surroundings)):
        if Path(folder).is_relative_to(each.project) and (packages := site_packages(each.folder)):
            way = f"./{os.path.relpath(each.path, folder or '.')}"
            return Environment(each.path, f"{way}/bin/python", f"{way}/{packages.relative_to(each.folder)}", packages)
    return None


def text_of(program: Program, entry: Entry) -> str:
    return decode_text(program.content(entry)) if entry.kind == "file" else ""


def tool_table(program: Program, entry: Entry, name: str) -> Json | None:
    """`[tool.NAME]` of a TOML file."""
    with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError):
        tools = tomllib.loads(text_of(program, entry)).get("tool")
        if isinstance(tools, dict) and isinstance(table := tools.get(name), dict):
            return table
    return None


def calls_by_folder(
    program: Program, name: str, configured: Collection[str], valued: Collection[str]
) -> dict[str, list[Arguments]]:
    """The folders that are `configured` for a checker, or whose scripts call it, each with the calls that are its own.

    A script seldom says plainly where it runs. So a call belongs to the folder from which its paths exist: that of the
    script's own project, or else a configured one below it. `valued` are the options that take a value.
    """
    homes = {"", *configured, *(entry.folder for entry in program.manifest if entry.name in _PROJECT_FILES)}
    found: dict[str, list[Arguments]] = {folder: [] for folder in sorted(configured)}
    for path, call in _calls(program, name):
        home = next(folder for folder in reversed(["", *folders_of(path)]) if folder in homes)
        below = [folder for folder in configured if folder != home and Path(folder).is_relative_to(home)]
        for folder in [home] if home in configured or not below else below:
            paths = (posixpath.normpath(posixpath.join(folder, each)) for each in operands(call, valued))
            if all(each == "." or each in program.manifest.by_path for each in paths):
                found[folder] = list(dict.fromkeys([*found.get(folder, ()), call]))
    return found


def _calls(program: Program, name: str) -> Iterator[tuple[str, Arguments]]:
    for entry in program.manifest:
        if is_task_file(entry.path) and name in (text := text_of(program, entry)):
            yield from ((entry.path, call) for call in calls_of(name, command_lines(entry.path, text)))
