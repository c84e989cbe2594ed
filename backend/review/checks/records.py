"""What a check is, and what is stored of a review's."""

import posixpath
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from pando.backend.model.replies.checks import Check
from pando.backend.model.snapshots import Author
from pando.backend.model.text import printable


@dataclass(frozen=True)
class ProjectCheck:
    """`definition` is what the command comes down to, as the file `source` spells it.

    `restored` files are laid over every tree that it runs on. One with an `obstacle` is not run. `later_steps` are
    commands for the parts that an old failure would keep from running.
    """

    name: str
    command: str
    folder: str = ""
    source: str = ""
    definition: str = ""
    restored: Mapping[str, bytes] = field(default_factory=dict)
    obstacle: str = ""
    later_steps: Sequence[str] = ()

    @staticmethod
    def within(
        folder: str, name: str, command: str, source: str = "", definition: str = "", later_steps: Sequence[str] = ()
    ) -> "ProjectCheck":
        if folder:
            enter = f"cd {shlex.quote(f'./{folder}')}"
            name, command = f"{folder}: {name}", f"{enter} && {command}"
            later_steps = [f"{enter} || exit; {step}" for step in later_steps]
        path = source and posixpath.join(folder, source)
        steps = [printable(step) for step in later_steps]
        return ProjectCheck(printable(name), printable(command), folder, path, definition, later_steps=steps)


@dataclass(frozen=True)
class Report:
    """Of the trees with the digest `trees`, under the conditions `stamp`.

    What the checks printed is only for the person and `private_to`, if that is set. `told` are the failures that
    the review's author has heard of.
    """

    checks: list[Check]
    warnings: list[str] = field(default_factory=list)
    trees: str = ""
    stamp: str = ""
    private_to: str = ""
    told: list[str] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return all(check.state != "running" for check in self.checks)

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.state == "failed"]

    def checks_for(self, reader: Author) -> list[Check]:
        if reader.is_person or self.private_to in ("", reader.name):
            return self.checks
        return [structs.replace(check, output="", failures=[]) for check in self.checks]
