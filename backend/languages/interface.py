"""What the rest of Pando asks of a language, and what a language may ask of a program."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from pando.backend.model.facts import Declaration, Diagnostic, Facts, Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry, Manifest
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.syntax import Node, Source, SyntaxTable


@dataclass(frozen=True)
class PythonEnvironment:
    """It is at `path` in the sibling and serves the folder `project`, both relative.

    `origin` is the person's own. `folder` is where to read it: the private copy, or the origin until that is made.
    """

    path: str
    project: str
    origin: Path
    folder: Path


@dataclass(frozen=True)
class Surroundings:
    """What a program sees on disk besides its snapshot: dependencies and derived output.

    Each of `mounts` is a relative path found under `root`. `links` are those of their symbolic links that lead back
    into the project, both ends relative. `outside` are the absolute folders that other links lead to.
    The paths of `environments` are among the mounts. Of those that serve one folder, the first is used.
    """

    checkout: Path
    root: Path
    mounts: tuple[str, ...] = ()
    links: Mapping[str, str] = field(default_factory=dict)
    outside: tuple[str, ...] = ()
    environments: tuple[PythonEnvironment, ...] = ()


class Program(Protocol):
    """One state of the project, committed or not. Programs with the same `identity` hold the same files."""

    @property
    def identity(self) -> object: ...

    @property
    def snapshot_id(self) -> int:
        """The snapshot that it is, or builds on."""

    @property
    def active_forks(self) -> int:
        """On how many forks edits are being made, at least one. A language may hold that many programs loaded."""

    @property
    def manifest(self) -> Manifest: ...

    @property
    def surroundings(self) -> Surroundings: ...

    @property
    def incomplete(self) -> Sequence[Entry]: ...

    def content(self, entry: Entry) -> bytes: ...

    def source(self, entry: Entry) -> Source: ...

    def sources(self, entries: Sequence[Entry]) -> list[Source]: ...

    def known_facts(self, entry: Entry) -> Facts | None: ...


@dataclass(frozen=True, slots=True)
class Unparsed:
    path: str
    language: str
    text: bytes


@dataclass(frozen=True, slots=True)
class Binding:
    """What a name stands for: the IDs of declarations in the project, and a stable string for each one elsewhere."""

    token: Node
    declarations: frozenset[int | str]


@dataclass(frozen=True)
class Reach:
    """The documents whose diagnostics may differ after a change, and those whose facts may."""

    recheck: frozenset[DocumentId] = frozenset()
    reindex: frozenset[DocumentId] = frozenset()

    def __or__(self, other: Reach) -> Reach:
        return Reach(self.recheck | other.recheck, self.reindex | other.reindex)


class Capability:
    """A family of operations. A language offers it by listing a subclass in its `capabilities.py`."""

    purpose: ClassVar[str]

    def __init__(self, language: Any) -> None:
        self.language = language


C = TypeVar("C", bound=Capability)


class Language(ABC):
    """One per workspace, shared by its threads. It starts nothing until it is first asked for something."""

    title: str
    node_kinds: frozenset[str]
    # Whether its facts are worked out in the background, before anybody asks for them.
    is_indexed_ahead = True

    @abstractmethod
    def parse(self, texts: Sequence[Unparsed]) -> list[SyntaxTable]:
        """Any valid UTF-8 gets a tree, whatever its syntax errors."""

    @abstractmethod
    def declarations(self, source: Source) -> list[Declaration]:
        """The nodes that may declare a symbol, in source order. Facts say which symbol."""

    @abstractmethod
    def declaration_at(self, node: Node) -> Declaration | None: ...

    @abstractmethod
    def name_of(self, node: Node) -> str | None:
        """What a name token spells, or the name that a declaration gives."""

    @abstractmethod
    def names_among(self, tokens: Sequence[Node]) -> set[str]:
        """What those of these tokens spell that can stand for a symbol."""

    @abstractmethod
    def may_merge(self, declaration: Declaration) -> bool:
        """Whether its symbol can have other declarations. False only where the syntax rules it out."""

    @abstractmethod
    def may_hide_names(self, source: Source) -> bool:
        """Whether another file can reach a symbol of this one without spelling any of its names."""

    def able_to_see(self, program: Program, symbol: Symbol, entries: set[Entry]) -> set[Entry]:
        """Those of these documents whose names may stand for the symbol."""
        return entries

    @abstractmethod
    def may_respell(self, source: Source, names: Collection[str]) -> bool:
        """Whether it may give a symbol that has one of these names another name, or pass it on without one."""

    @abstractmethod
    def facts(self, program: Program, source: Source) -> Facts: ...

    @abstractmethod
    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]:
        """The problems of these entries. Those that are not this language's business have none."""

    @abstractmethod
    def bindings(self, program: Program, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
        """What these names stand for in these documents, keyed by a node ID that survives a change of spelling."""

    @abstractmethod
    def reach(self, before: Program, after: Program) -> Reach: ...

    @abstractmethod
    def compilers(self) -> list[str]:
        """The name and version of whatever judges this language, for receipts."""

    @abstractmethod
    def capabilities(self) -> Sequence[type[Capability]]:
        """Of two for the same family, the first counts."""

    @abstractmethod
    def close(self) -> None: ...

    def judge_change(self, before: Program, after: Program, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        """The errors and warnings that a change added, with what only a comparison of the two programs can tell.

        A warning about a name that is not found becomes an error, say, if the change took that name away.
        """
        return list(added)

    def unsettled_names(self, before: Program, old: Source, after: Program, new: Source) -> set[str]:
        """The names that a file's change may give another meaning although it neither declares nor respells them."""
        return set()

    def unjudged(self, before: Program, after: Program) -> dict[str, str]:
        """By path, why its compiler did not judge some of its own files that a change concerns."""
        return {}

    def other_spellings(self, name: str) -> Collection[bytes]:
        """How a file's text may write the name without holding it, as Vue's markup does `maxSize` as `max-size`."""
        return ()

    def uncertain_references(self, program: Program, symbol: Symbol) -> list[Place]:
        """Where this language's files may use the symbol although their facts do not say so, each with the reason.

        A member's name on a value of unknown type is such a place. Any makes an answer about references `partial`.
        """
        return []

    def offers(self, kind: type[Capability]) -> bool:
        return any(issubclass(offered, kind) for offered in self.capabilities())

    def capability(self, kind: type[C]) -> C:
        for offered in self.capabilities():
            if issubclass(offered, kind):
                return offered(self)
        hint = "Make the change with edit."
        raise Refusal("incomplete-coverage", f"Pando cannot {kind.purpose} in {self.title}.", hint)
