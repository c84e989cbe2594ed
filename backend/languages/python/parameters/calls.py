"""The arguments with which a call means the same after the change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

from pando.backend.languages.python.edit.changes import draft, is_draft
from pando.backend.languages.python.effects.expressions import Effects, is_constant
from pando.backend.languages.python.parameters.signatures import Change
from pando.backend.languages.python.syntax.nodes import keyword_of
from pando.backend.languages.python.syntax.signatures import Kind, Parameter
from pando.backend.model.syntax import Node


class UnsafeError(Exception):
    """Its text says why a call cannot follow."""


@dataclass(frozen=True, slots=True)
class Argument:
    """An old argument or a draft, and the keyword with which it is to be passed."""

    node: Node
    keyword: str | None = None


def value_of(argument: Node) -> Node:
    return argument.children[-1] if argument.kind == "keyword_argument" else argument


def lost_or_reordered(effects: Effects, old: Sequence[Node], new: Sequence[Node]) -> str | None:
    """What would be lost or seen otherwise, if expressions that ran in one order ran in another."""
    kept = [each for each in new if each in old]
    for each in old:
        if each not in kept and effects.of(each):
            return f"`{each.preview}` may have an effect, and would be dropped"
    for one, other in combinations(kept, 2):
        trade = old.index(one) > old.index(other) and not (is_constant(value_of(one)) or is_constant(value_of(other)))
        if trade and (effects.of(one) or effects.of(other)):
            return f"`{one.preview}` would run before `{other.preview}`, and one of them may have an effect"
    return None


class Call:
    """With `is_open`, any further arguments may follow those given, as after `partial`.

    `is_shared` says whether every function that the call may reach knows a parameter by the same name.
    """

    def __init__(
        self, change: Change, given: Sequence[Node], is_open: bool, is_shared: Callable[[Parameter], bool]
    ) -> None:
        self._change, self._given, self._is_shared = change, given, is_shared
        old = change.old
        unnamed = [each for each in given if each.kind not in ("keyword_argument", "dictionary_splat")]
        known = next((index for index, each in enumerate(unnamed) if each.kind == "list_splat"), len(unnamed))
        self._bound = {one.node: each for one, each in zip(old.positional, unnamed[:known], strict=False)}
        self._tail = unnamed[len(self._bound) :]
        self._is_spread = is_open or known < len(unnamed)
        self._covered = [each.node for each in old.positional[len(self._bound) :]] if self._is_spread else []
        self._mappings = [each for each in given if each.kind == "dictionary_splat"]
        self._has_mapping = is_open or bool(self._mappings)
        self._others: list[Node] = []
        for argument in given:
            if name := keyword_of(argument):
                if parameter := old.named(name):
                    self._bound[parameter] = argument
                else:
                    self._others.append(argument)

    def rewritten(self, effects: Effects) -> list[Argument]:
        self._check()
        arguments = self._arguments(len(self._change.new.positional))
        if problem := lost_or_reordered(effects, self._given, [each.node for each in arguments]):
            # Keywords can keep the order in which the arguments run.
            for most in reversed(range(len(self._change.new.positional))):
                try:
                    arguments = self._arguments(most)
                except UnsafeError:
                    break
                if not lost_or_reordered(effects, self._given, [each.node for each in arguments]):
                    return arguments
            raise UnsafeError(problem)
        return arguments

    def _check(self) -> None:
        old, new = self._change.old, self._change.new
        if not self._is_spread and self._tail and not old.only(Kind.REST):
            raise UnsafeError("it has more arguments than there are parameters")
        for each in (each for each in old.parameters if each.node not in self._bound and self._has_mapping):
            now = new.of(each.node)
            if (each.is_named and not (now and now.is_named)) or (each.kind is Kind.KEYWORDS and not now):
                raise UnsafeError(f"`{each.name}` may be among keywords that are not written here")
        for argument in self._others:
            if new.named(keyword_of(argument) or ""):
                raise UnsafeError(f"`{argument.preview}` would fill a parameter that it did not fill")

    def _arguments(self, most: int) -> list[Argument]:
        """At most so many parameters are filled by position."""
        change, old, new = self._change, self._change.old, self._change.new
        values = {node: draft(code, "arguments")[0] for node, code in change.arguments.items()} | self._bound
        keeps_rest = old.only(Kind.REST) is not None and old.only(Kind.REST) == new.only(Kind.REST)
        tail = self._tail if keeps_rest or self._is_spread else []
        needed = self._needed(values, bool(tail), keeps_rest)
        leading: list[Argument] = []
        for index, each in enumerate(new.positional[: needed if self._is_spread else None]):
            value = values.get(each.node)
            if index < needed:
                leading.append(Argument(value or self._default(each)))
            elif value is None or keyword_of(value) or index >= most:
                break
            else:
                leading.append(Argument(value))
        by_position = {each.node for each in new.positional[: len(leading)]}
        named = [self._named(e, values[e.node]) for e in new.parameters if e.node in values.keys() - by_position]
        keeps_others = not old.only(Kind.KEYWORDS) or new.only(Kind.KEYWORDS)
        named += [Argument(each, keyword_of(each)) for each in (*self._others, *self._mappings) if keeps_others]
        last = self._given.index(self._mappings[0]) - 0.5 if self._mappings else len(self._given)
        named.sort(key=lambda each: last if is_draft(each.node) else self._given.index(each.node))
        return [*leading, *map(Argument, tail), *named]

    def _needed(self, values: dict[Node, Node], has_tail: bool, keeps_rest: bool) -> int:
        """How many parameters only a position can fill."""
        new = self._change.new.positional
        nodes = [each.node for each in new]
        if self._is_spread:
            covered, has_rest = self._covered, self._change.old.only(Kind.REST) is not None
            first = nodes.index(covered[0]) if covered and covered[0] in nodes else len(nodes)
            later = nodes[first + len(covered) :]
            if nodes[first : first + len(covered)] != covered or (has_rest and (later or not keeps_rest)):
                raise UnsafeError("arguments that are not written here fill positions that change")
            if any(not is_draft(each) and each not in self._bound for each in later) and self._tail:
                raise UnsafeError("a spread could reach a parameter that took only a keyword")
            if covered or has_rest:
                return first
        if has_tail:
            return len(nodes)
        only = (index for index, each in enumerate(new) if each.kind is Kind.POSITIONAL_ONLY and each.node in values)
        return max(only, default=-1) + 1

    def _default(self, parameter: Parameter) -> Node:
        default = parameter.node.child("value")
        if default is None or not is_constant(default) or default.descendants("list", "set", "dictionary"):
            raise UnsafeError(f"`{parameter.name}` is left out, and a later argument can only be passed by position")
        if self._has_mapping and parameter.is_named:
            raise UnsafeError(f"`{parameter.name}` would have to be passed, and may be among the keywords")
        return draft(default.text, "arguments")[0]

    def _named(self, parameter: Parameter, value: Node) -> Argument:
        if not keyword_of(value) and not (parameter.is_named and self._is_shared(parameter)):
            raise UnsafeError(f"`{parameter.name}` would have to be passed by a keyword that not all functions take")
        return Argument(value, parameter.name)
