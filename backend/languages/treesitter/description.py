"""All that Pando needs to be told about a language in order to manage its structure."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from pando.backend.languages.treesitter.branches import Branch
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

# The role of a list's values, by the list's own.
VALUE_ROLES = {
    "statements": "statement",
    "members": "member",
    "parameters": "parameter",
    "arguments": "argument",
    "type-parameters": "type-parameter",
    "type-arguments": "type-argument",
    "elements": "element",
    "properties": "property",
    "modifiers": "modifier",
    "clauses": "clause",
    "declarations": "declaration",
}


C_COMMENT = rb"//[^\r\n]*|/\*(?s:.*?)\*/"


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True)
class Run:
    """Which children of a node make a list: those past the last of kind `after`, up to the first of kind `until`.

    Both are kinds or fields, parted by spaces. With `only`, it is the first run of those kinds, if there is one.
    `inline` dissolves the node into its parent, so that a function holds its parameters as a list of its own; such
    runs of one role must have one separator.
    `lone_separator` says that a single value must be followed by the separator.
    """

    role: str
    after: str = ""
    until: str = ""
    separator: str = ""
    only: str = ""
    inline: bool = False
    lone_separator: bool = False


def bracketed(role: str, brackets: str, *, inline: bool = False) -> Run:
    """Values parted by commas, between two brackets."""
    return Run(role, brackets[0], brackets[1], ",", inline=inline)


def braced(role: str, *, inline: bool = False) -> Run:
    """Values that need no separator, between braces."""
    return Run(role, "{", "}", inline=inline)


@dataclass(frozen=True, slots=True)
class Flaw:
    """A syntax error. Its message names no position, so that it stays the same while the code around it changes."""

    start: int
    end: int
    message: str


class Reader(Protocol):
    """What parses a language."""

    @property
    def kinds(self) -> Collection[str]: ...

    def read(self, text: bytes, description: Description) -> Branch:
        """The tree, without comments, whatever its errors."""

    def flaws(self, text: bytes) -> list[Flaw]: ...


@dataclass(frozen=True)
class Description:
    """Kinds and fields are the grammar's own, except that a keyword's kind is the word and `_keyword`."""

    title: str
    reader: Reader
    # By kind, or by `parent/kind` where the parent decides.
    lists: Mapping[str, Run]
    # By kind: the kind of symbol that it declares in its `name` field, or a function that works that out.
    declarations: Mapping[str, str | Callable[[Node], Declaration | None]]
    # The tokens that can stand for a symbol.
    names: frozenset[str]
    # Each is one token, unless it has a child among `interpolations`. No line that begins inside one is ever indented.
    strings: frozenset[str]
    # The nodes that have parameters.
    callables: frozenset[str]
    # A regular expression for one comment.
    comment: bytes
    interpolations: frozenset[str] = frozenset()
    # By kind: mends a node whose children are not grouped as a person would take them. `added_kinds` are its own.
    regroup: Mapping[str, Callable[[Branch], None]] = field(default_factory=dict)
    added_kinds: frozenset[str] = frozenset()
    # By the kind of a keyword such as `return`: the kinds of which the nearest gives it its meaning.
    context_keywords: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # Errors that the grammar lets pass.
    further_flaws: Callable[[Source], list[Flaw]] | None = None
    # The statements that bring in names, and whose order a merge need not keep.
    imports: frozenset[str] = frozenset()
    # What else means the same anywhere in its list, besides functions and types.
    orderless: frozenset[str] = frozenset()
    # For a member that is declared outside its type: the code that names the type.
    receiver: Callable[[Node], Node | None] = lambda _: None
    # Whether a value must stay at the head of its body, as a docstring does.
    is_prologue: Callable[[Node], bool] = lambda _: False
    # How many blank lines part a file's functions and classes, unless the file shows otherwise.
    blank_lines: int = 1
    indent: bytes = b"    "
    # Where indentation makes the blocks: the statement that stands in one that would be empty.
    filler: bytes = b""
    # Whether a form's lines are indented from the column where it begins, rather than from that of its first line.
    aligns: bool = False
    # Whether macros or newer syntax let valid code look broken, so that the grammar's errors are only warnings.
    has_macros: bool = False

    def run_of(self, parent: str, kind: str) -> Run | None:
        return self.lists.get(f"{parent}/{kind}") or self.lists.get(kind)

    def run_behind(self, sequence: Node) -> Run:
        """The rule that made a list."""
        owner = sequence.owner
        runs = (self.run_of(owner.owner.kind, owner.kind), *(run for run in self.lists.values() if run.inline))
        return next((run for run in runs if run and run.role == sequence.role), Run(sequence.role))


def named(node: Node, kind: str, name: Node | None) -> Declaration | None:
    """The declaration that a node makes, if it has a name. Broken code may have none."""
    return Declaration(node, name.text, kind, name) if name and name.end > name.start else None


def first_child(node: Node, *kinds: str) -> Node | None:
    return next((child for child in node.children if child.kind in kinds), None)


def named_by(kind: str, *name_kinds: str) -> Callable[[Node], Declaration | None]:
    """For a declaration whose name has no field: it is the first child of one of these kinds."""
    return lambda node: named(node, kind, first_child(node, *name_kinds))


def jumps(functions: frozenset[str], loops: frozenset[str], *switches: str) -> dict[str, frozenset[str]]:
    """The context keywords that languages in the manner of C share."""
    return {
        **dict.fromkeys(words("return_keyword yield_keyword await_keyword co_return_keyword"), functions),
        **dict.fromkeys(words("continue_keyword"), functions | loops),
        **dict.fromkeys(words("break_keyword break_builtin"), functions | loops | set(switches)),
    }
