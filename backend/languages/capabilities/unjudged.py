"""Following a language's modules into files that its compiler does not judge, and into those that Pando leaves out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass

from pando.backend.languages.code_files import Code, Family
from pando.backend.languages.interface import Capability, Language, Program
from pando.backend.model.facts import Diagnostic, Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Source


@dataclass(frozen=True, eq=False)
class UnjudgedFile:
    """Code that nothing checks on an edit. `key` changes with its path or text.

    One that `is_ignored` is in `.pandoignore`. Its entry is in no manifest, and only its path may be told to anyone.
    """

    entry: Entry
    code: Code
    key: Hashable
    read: Callable[[], str]
    is_ignored: bool = False
    # Why its language does not check it, if it has one.
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class IgnoredImport:
    """An import, on these `lines`, of the ignored file at `path`. `names` are the words that it may bind, or `*`."""

    path: str
    lines: range
    names: frozenset[str]


class UnjudgedCode(Capability, ABC):
    """The files are read as text, so each answer has too many rather than too few."""

    purpose = "follow uses into other files"
    families: tuple[Family, ...]

    def unread(self, program: Program) -> dict[DocumentId, str]:
        """This language's own files that its compiler cannot read as things are, each with the reason."""
        return {}

    @abstractmethod
    def affected(self, before: Program, after: Program, files: Sequence[UnjudgedFile]) -> list[UnjudgedFile]:
        """Those that could tell the two programs apart without running them."""

    def given_up(self, before: Program, after: Program) -> dict[str, str]:
        """By path, the language's own files on which its checker failed in either program, with the reason."""
        return {}

    @abstractmethod
    def uses(
        self, program: Program, symbol: Symbol, files: Sequence[UnjudgedFile], *, under_aliases: bool
    ) -> dict[UnjudgedFile, list[int]]:
        """The lines that may use the symbol: by its name or, `under_aliases`, also by one that a module gives it."""

    @abstractmethod
    def importers(
        self, program: Program, modules: Collection[Entry], files: Sequence[UnjudgedFile]
    ) -> list[UnjudgedFile]:
        """Those that name one of these modules in an import."""

    @abstractmethod
    def ignored_imports(self, program: Program, entry: Entry, ignored: Collection[str]) -> list[IgnoredImport]:
        """A file's imports of the files at these paths. It has none if it is not this language's business."""

    @abstractmethod
    def follows_from(self, diagnostic: Diagnostic, imports: Sequence[IgnoredImport]) -> bool:
        """Whether a checker may have said this of a file only because it could not see what the file imports."""


def lines_matching(pattern: str, text: str) -> list[int]:
    lines, line, reached = [], 1, 0
    for match in re.finditer(pattern, text):
        line, reached = line + text.count("\n", reached, match.start()), match.start()
        lines.append(line)
    return list(dict.fromkeys(lines))


def any_word(names: Collection[str]) -> str:
    """A pattern for these names as whole words."""
    return rf"(?<![\w$])(?:{'|'.join(map(re.escape, sorted(names))) or '(?!)'})(?![\w$])"


def only_adds_declarations(language: Language, old: Source, new: Source) -> bool:
    """Whether every statement stays, and each new one declares a name that the file did not spell."""
    olds = [each.code for each in old.root.listed("statements")]
    known, statements = set(olds), new.root.listed("statements")
    if [each.code for each in statements if each.code in known] != olds:
        return False
    declarations, text = language.declarations(new), old.text.decode()
    for statement in (each for each in statements if each.code not in known):
        first = next((each for each in declarations if statement.contains(each.node)), None)
        if first is None or re.search(any_word([first.name]), text):
            return False
    return True
