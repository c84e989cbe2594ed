"""All that Pando needs to be told about a language server. The defaults suit one that keeps to the protocol."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pando.backend.languages.checkers.interface import Checker, Compiler
from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Client, FileChange, Location, Problem
from pando.backend.languages.lsp.connection import Launch
from pando.backend.languages.served.installed import Need
from pando.backend.languages.served.machine import Mirror
from pando.backend.languages.served.names import Answer, Mention
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.facts import Declaration, Diagnostic
from pando.backend.model.manifest import Entry
from pando.backend.model.risks import Risk
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node, Source

if TYPE_CHECKING:
    from pando.backend.languages.served.analysis import Analysis
    from pando.backend.languages.served.linked_names import LinkedNames

# By path, what a file uses directly. A name that is no file's may stand for a group, such as a package.
Uses = Mapping[str, set[str]]
_LOCALS = ("variable", "parameter", "type-parameter")
_EVERYTHING = "/"


class ServerDescription(ABC):
    """A module of `servers/` has a subclass as its `SERVER`, and each workspace makes one."""

    # The server comes first.
    needs: tuple[Need, ...]
    # The command that installs them.
    install: str
    # What judges each edit, where the server's own diagnostics miss errors.
    compilers: tuple[Checker, ...] = ()
    # What knows the other files that source takes in, of which the server says nothing.
    embedder: Compiler | None = None
    # The paths, besides source, that decide what code means.
    settings: re.Pattern[str]
    reserved: frozenset[str]
    # The kinds of the tokens that have `names_in` them.
    holders_of_names: tuple[str, ...] = ()
    # Whether files that do not use each other can declare one symbol, which its answers' keys then tell.
    links_by_name = False
    # Whether a change within a function's body can matter to no other file.
    has_private_bodies = True
    # Whether an open document must be opened again to learn that a file which it uses has changed.
    reopens = False
    # Whether it reads changed files from the disk only in its own time, so that each has to be opened.
    opens_changes = False
    most_open = 40

    # Running it.

    def set_up(self, mirror: Mirror, program: Program) -> None:  # noqa: B027
        """Called before it is launched."""

    def set_up_key(self, analysis: Analysis) -> Hashable:
        """It is started again when this changes."""
        return None

    @abstractmethod
    def launch(self, mirror: Mirror, paths: Mapping[str, str]) -> Launch:
        """`paths` are those of the needs. The sandbox is added to the command, and its variables to the environment."""

    def await_text(self, client: Client) -> None:  # noqa: B027
        """Called after a document is given another text than the server knew."""

    def catch_up(self, client: Client, changes: Mapping[Path, FileChange]) -> None:  # noqa: B027
        """Called when it has been told of these, and before `is_ready`."""

    def is_ready(self, client: Client) -> bool:
        """Whether its answers are whole. It is asked before the first question about each program."""
        return True

    def prepare(self, client: Client, analysis: Analysis, entry: Entry, path: Path) -> None:  # noqa: B027
        """Called before a file is opened."""

    def opening_key(self, analysis: Analysis, entry: Entry) -> Hashable:
        """An open document is opened again when this changes."""
        return None

    # What the compiler reads.

    def uses(self, program: Program, entries: Sequence[Entry]) -> Uses:
        """It may give too much. By default each file uses all."""
        return {entry.path: {_EVERYTHING} for entry in entries} | {_EVERYTHING: {entry.path for entry in entries}}

    def are_settings_alike(self, before: Program, after: Program) -> bool:
        """Whether a change of `settings` has left all code with its meaning."""
        return False

    def left_out(self, analysis: Analysis) -> Mapping[str, str]:
        """By path, why a source file is no part of the build. The server is never asked about it."""
        return {}

    def inactive(self, client: Client, path: Path) -> list[tuple[int, int]]:
        """The stretches of an open file that conditions leave out of the build."""
        return []

    def blind_spot(self, entry: Entry, problems: Sequence[Problem]) -> str | None:
        """Why a file with these errors may have more, as one does whose imports are not found."""
        return None

    def judge_change(self, before: Analysis, after: Analysis, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        """As that of `Language`."""
        return list(added)

    def unjudged(self, before: Analysis, after: Analysis) -> dict[str, str]:
        """By path, why a change that compiles may still break the build."""
        return {}

    # Names.

    def declaration_at(self, grammar: DescribedLanguage, node: Node) -> Declaration | None:
        """From the syntax alone. One that the grammar does not give is a symbol only if the server agrees."""
        return grammar.declaration_at(node)

    def declarations(self, grammar: DescribedLanguage, source: Source) -> list[Declaration]:
        return grammar.declarations(source)

    def names_in(self, token: Node) -> Iterable[Mention]:
        """Those within a token that is no name, of the kinds in `holders_of_names`."""
        return ()

    def is_name(self, token: Node) -> bool:
        """False for a token that looks like one and stands for nothing, such as a macro's parameter."""
        return True

    def locate(self, client: Client, path: Path, mentions: Sequence[Mention]) -> list[list[Answer]]:
        found = client.locations("definition", path, [each.start for each in mentions], lenient=True)
        return [[Answer((location,)) for location in some] for some in found]

    def may_redeclare(self, declaration: Declaration, key: str) -> bool:
        """Whether it is one more declaration of the thing with this key, if its name stands for that."""
        return False

    def ties(self, client: Client, path: Path, declaration: Declaration) -> list[Location]:
        """The methods that a method overrides or implements, or that do so to it. Either direction is enough."""
        assert declaration.name_node
        return client.locations("implementation", path, [declaration.name_node.start], lenient=True)[0]

    def scope_of(self, grammar: DescribedLanguage, declaration: Declaration) -> Node | None:
        """The function outside which nothing can name a local."""
        around = (each for each in declaration.node.ancestors() if each.kind in grammar.description.callables)
        return next(around, None) if declaration.kind in _LOCALS else None

    def expanded_in(self, analysis: Analysis, scope: Node, name: str) -> Iterable[Mention]:
        """The spellings of a name elsewhere that macros bring into a function."""
        return ()

    # Renaming.

    def reserved_in(self, language: str) -> frozenset[str]:
        return self.reserved

    def respelling(self, mention: Mention, declaration: Declaration, new_name: str) -> Splice | None:
        """For a mention that stands for a field and a variable, and has to be written out, as `Point { x }` has."""
        return None

    def moves(self, linked: LinkedNames, new_name: str) -> Mapping[str, str]:
        """By old path, the new one of each file or folder that has to be named after the symbol."""
        return {}

    def is_reflected(self, declaration: Declaration) -> bool:
        """Whether a running program can reach it by its name in a string."""
        return False

    def is_companion(self, entry: Entry, declaration: Declaration) -> bool:
        """Whether a file that the server does not read as source can name it, as assembly can."""
        return False

    def risks(self, linked: LinkedNames, new_name: str) -> Iterator[Risk]:
        """What only this language's tools and libraries make of a name."""
        yield from ()
