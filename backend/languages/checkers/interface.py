"""What describes a checker. It is the project's code, so `review/` runs it, confined, on a tree that it writes out."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from pando.backend.languages.interface import Program


@dataclass(frozen=True)
class Invocation:
    """`commands` run in turn in `folder` of the tree, after `files` are written there by their paths in the project.

    `title` is the checker's name and version. Errors in the `foreign` folders are another invocation's business.
    `cache_variable` gets a folder that is kept from one build to the next. `environment` is the path of the Python
    environment that has to be in the tree, and `programs` have to be on the PATH.
    """

    title: str
    folder: str
    commands: tuple[tuple[str, ...], ...]
    files: Mapping[str, bytes] = field(default_factory=dict)
    foreign: tuple[str, ...] = ()
    cache_variable: str | None = None
    environment: str | None = None
    programs: tuple[str, ...] = ()

    @property
    def needs_node(self) -> bool:
        return any(command[0] == "node" for command in self.commands)


@dataclass(frozen=True)
class Unusable:
    """The project uses a checker that cannot be started. `reason` ends the sentence "… was not used, since"."""

    folder: str
    reason: str


@dataclass(frozen=True)
class Output:
    exit_code: int
    stdout: str
    stderr: str

    def require_success(self) -> None:
        if self.exit_code:
            raise self.unexpected()

    def unexpected(self) -> ValueError:
        said = " ".join(" ".join(_ends(each) for each in (self.stdout, self.stderr)).split())
        return ValueError(f"It ended with status {self.exit_code} and printed {said or 'nothing.'}")


def _ends(text: str) -> str:
    """Node says what went wrong before its stack, and Python after."""
    return text if len(text) < 500 else f"{text[:250]} … {text[-250:]}"


@dataclass(frozen=True)
class Finding:
    """An error. Lines and columns count from 1. `missing` is a file that was not found, and may be a library's."""

    path: str
    line: int
    column: int
    code: int | str
    message: str
    missing: str = ""


@dataclass(frozen=True)
class Report:
    """`judged` are the files that need no other judge. It is not `complete` if an error ended the checking early.

    `title` is the checker's name and version, where only the run could tell those. If it `lacks_library`, any of its
    findings may follow from that.
    """

    findings: list[Finding]
    judged: list[str] = field(default_factory=list)
    complete: bool = True
    title: str = ""
    lacks_library: bool = False


class Checker(ABC):
    """Only a change of dependencies, or of a file that has one of the `suffixes`, can change what it finds."""

    name: str
    suffixes: tuple[str, ...]

    @abstractmethod
    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        """Nothing if the project does not use this checker."""

    def invocations_for(self, program: Program, changed: Collection[str]) -> Iterator[Invocation | Unusable]:
        """It may leave out what these paths cannot affect."""
        return self.invocations(program)

    @abstractmethod
    def read(self, outputs: list[Output]) -> Report:
        """From each command's output, with paths absolute or from the invocation's folder.

        Raises ValueError unless that is what a finished run prints: a crash must not read as "no errors".
        """


class Compiler(Checker):
    """What makes a language's build. A changed file with one of its `sources` suffixes is unjudged unless it reads it.

    Its other `suffixes` are those of settings.
    """

    sources: tuple[str, ...]

    def may_embed(self, program: Program, path: str, *, is_removed: bool) -> bool:
        """Whether its build may fail for a change of this file, which has none of its suffixes."""
        return False


class Position(msgspec.Struct, frozen=True):
    """As language servers count, from 0."""

    line: int = 0
    character: int = 0

    def finding(self, path: str, code: int | str, message: str) -> Finding:
        return Finding(path, self.line + 1, self.character + 1, code, " ".join(message.split()))
