"""Putting syntax into slots: what insert and transform-nodes ask of a language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pando.backend.languages.interface import Capability
from pando.backend.model.ids import NodeId
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.splices import Rewrite, Splice
from pando.backend.model.syntax import Node, Source, SyntaxTable

# Gives a fresh table its IDs.
Numbering = Callable[[SyntaxTable], SyntaxTable]


@dataclass(frozen=True)
class Fragment:
    """New code, parsed apart from its file in a source of its own. It spans `start` to `end` there, with its comments.

    Its nodes are placed like any that move, so the proof that they keep their shape is the same.
    """

    roots: tuple[Node, ...]
    start: int
    end: int


@dataclass(frozen=True)
class Refill:
    """A list is to hold these values, which are its own or nodes of any other source.

    `hug_next` sets arrivals against the value after them rather than the one before. `replaced` is a value that goes
    but leaves its comments to its successor. `spread` says that the arrivals will grow to several lines. Values with
    `groups` that become neighbours are parted by a blank line if those differ, and by none if they are the same.
    """

    sequence: Node
    values: tuple[Node, ...]
    hug_next: bool = False
    replaced: Node | None = None
    spread: bool = False
    groups: Mapping[Node, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Swap:
    """One node is to take the slot of another, which is no list value."""

    old: Node
    new: Node


@dataclass(frozen=True)
class Placement:
    """One way to write a change, and what must be true of its result.

    `homes` has the parent of each node that arrives, and `lengths` the number of values of each list. Between one of
    the `grouped` nodes and its home stand new brackets.
    """

    rewrite: Rewrite
    homes: Mapping[NodeId, NodeId] = field(default_factory=dict)
    lengths: Mapping[NodeId, int] = field(default_factory=dict)
    grouped: frozenset[NodeId] = frozenset()


@dataclass(frozen=True)
class ContextKeyword:
    """A keyword such as `this` or `return`, and the construct that gives it its meaning: None for the top level.

    Two can only mean the same if their `sense` is equal. One that `is_free` may change its holder.
    """

    token: Node
    holder: Node | None
    sense: str = ""
    is_free: bool = False


class Structuring(Capability, ABC):
    purpose = "insert or transform nodes"

    def comments_start(self, node: Node) -> int:
        """Where the comments begin that lead a node and belong to it; without any, where the node does."""
        return node.start

    @abstractmethod
    def body_of(self, node: Node) -> tuple[Node, int] | None:
        """The list that is this node's body, and the index at which new values begin there."""

    def is_filler(self, node: Node) -> bool:
        """Whether a value only stands in a list that may not be empty, which then counts as empty."""
        return False

    @abstractmethod
    def fragment(self, slot: Node, code: str, numbering: Numbering) -> Fragment:
        """Read code as values for a list, or as one value in the place of any other node. Refuses all else."""

    @abstractmethod
    def placements(
        self, refills: Sequence[Refill], swap: Swap | None, fragment: Fragment | None
    ) -> Iterator[Placement]:
        """Ways to make these changes together, the plainest first. No two of them lie in the same list."""

    @abstractmethod
    def trivia_splice(self, node: Node, trivia: str) -> Splice:
        """Replace what stands between a node and the token before it. Refuses text that is not trivia."""

    @abstractmethod
    def syntax_errors(self, source: Source, other: Source | None) -> list[Place]:
        """Where the file breaks the grammar, as far as can be told without its program.

        Errors in code that the `other` version of the file has too may be left out.
        """

    @abstractmethod
    def opts_out_of_checks(self, source: Source) -> bool:
        """Whether the file may have asked the compiler not to look at it."""

    @abstractmethod
    def context_keywords(self, root: Node) -> list[ContextKeyword]:
        """Those of a subtree, in source order."""


def misfit(place: Place) -> Refusal:
    hint = "Use syntax of the kind that this place takes, or replace the node around it."
    return Refusal("shape-changed", f"{place.message} at {place}.", hint, places=[place])
