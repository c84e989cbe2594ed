"""Where a holder of the callable is taken for a type that does not name it: a dictionary, `any`, `object`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerType
from pando.backend.languages.typescript.escapes.holding import VAGUE_TYPE
from pando.backend.languages.typescript.parameters.holders import Holders, handed_on
from pando.backend.languages.typescript.parameters.signatures import name_of, positional
from pando.backend.languages.typescript.semantics.flow_sites import Flow
from pando.backend.languages.typescript.semantics.flows import FlowWalk
from pando.backend.languages.typescript.syntax.uses import (
    is_invoked,
    is_only_looked_at,
    key_read_from,
    uses_of,
    wrapped,
)
from pando.backend.model.limits import MAX_DECIDING_FLOWS, MAX_FLOWS
from pando.backend.model.syntax import Node

# Of the type of a literal or a module, unlike that of an instance.
_ANONYMOUS = 0x10
# These call no member that they are not told to. `values`, `entries` and `get` are judged as keyed reads.
_HARMLESS = re.compile(
    rb"console\.\w+|JSON\.stringify|Array\.isArray|Promise\.resolve|Reflect\.(?:get|has|ownKeys)"
    rb"|Object\.(?:keys|values|entries|freeze|seal|is\w*|hasOwn|getOwnPropertyNames|[gs]etPrototypeOf)"
)


@dataclass(frozen=True, slots=True)
class Reach:
    """A way to the callable that does not name it. One that is not evident is only conceivable."""

    site: Node
    reason: str
    is_evident: bool = True


class Dictionaries:
    """`unfinished` is a place that the limits kept the search from."""

    def __init__(self, holders: Holders) -> None:
        self._holders = holders
        self._name = holders.linked.name
        self._limit = MAX_DECIDING_FLOWS if holders.is_table else MAX_FLOWS
        self.unfinished: Node | None = None

    def reaches(self) -> Iterator[Reach]:
        holders, budget = self._holders, self._limit
        flows: dict[Checker, list[Flow]] = {}
        for source in holders.passing_sources():
            values = handed_on(source)
            if budget <= 0 and values:
                self.unfinished = values[0]
                break
            budget -= len(values)
            checker = holders.linked.session.checker_at(source.root)
            found = holders.linked.flows_in(checker, source)
            flows.setdefault(checker, []).extend(each for each in found if not _is_harmless(each.site))
        for checker, some in flows.items():
            held = holders.linked.is_member_of(checker, [flow.given for flow in some])
            direct = [flow for flow, has_it in zip(some, held, strict=True) if has_it]
            is_inside = holders.linked.members or any(_may_be_wrapped(flow.site) for flow in direct)
            yield from self._under_any_key(checker, some if holders.is_table and is_inside else direct, direct)
            yield from self._untyped(checker, direct)

    def _under_any_key(self, checker: Checker, flows: list[Flow], direct: list[Flow]) -> Iterator[Reach]:
        walk = FlowWalk(checker, [self._name], self._limit, with_entries=True)
        walk.follow(flows)
        self.unfinished = self.unfinished or walk.unfinished
        for entry in walk.entries:
            if self._holders.linked.holds(entry.member.keys):
                # The walk compares two types once, wherever else they meet.
                alike = (each.site for each in direct if (each.given, each.wanted) == entry.between)
                is_evident = can_be_called(checker, entry.taken_as)
                reason = f"is taken as a dictionary, through which `{self._name}` may be called by any key"
                yield from (Reach(site, reason, is_evident) for site in (entry.site, *alike))

    def _untyped(self, checker: Checker, direct: list[Flow]) -> Iterator[Reach]:
        """Instances go untyped all the time, so one counts only where it is seen to be indexed."""
        flows = [flow for flow in direct if flow.wanted and flow.wanted.flags & VAGUE_TYPE]
        named = self._holders.linked.is_member_of(checker, [flow.wanted for flow in flows])
        for flow in (flow for flow, is_named in zip(flows, named, strict=True) if not is_named):
            site = flow.site
            if key_read_from(wrapped(site)) is not None:
                continue
            reads = [use.owner for use in uses_of(site) if key_read_from(use) == ""]
            calls = [read for read in reads if any(map(is_invoked, uses_of(read)))]
            yield from (Reach(call, f"may call `{self._name}` by a computed key") for call in calls)
            is_table = self._holders.is_table and flow.given and flow.given.object_flags & _ANONYMOUS
            if not calls and (is_table or reads or _is_indexed_by_callee(checker, wrapped(site))):
                yield Reach(site, f"is handed to code that may call `{self._name}` by a computed key", is_evident=False)


def _may_be_wrapped(value: Node) -> bool:
    """Whether it may become a part of another value, as opposed to getting a name or being copied."""
    user = wrapped(value).owner
    return user.kind not in ("VariableDeclaration", "BinaryExpression", "SpreadAssignment")


def _is_indexed_by_callee(checker: Checker, argument: Node) -> bool:
    if argument.role != "argument":
        return False
    call = argument.owner
    [callee] = checker.callees([call])
    if callee is None:
        return False
    names = {name_of(each) for each in positional(callee)[call.listed("arguments").index(argument) :][:1]}
    return any(key_read_from(wrapped(each)) == "" for each in callee.descendants("Identifier") if each.code in names)


def can_be_called(checker: Checker, type_: CompilerType | None) -> bool:
    has_signature = any(checker.any_part("getSignaturesOfType", type_, kind=kind) for kind in (0, 1))
    # The type `Function` has no signature.
    return has_signature or all(checker.properties([(type_, "apply"), (type_, "bind")]))


def _is_harmless(site: Node) -> bool:
    value = wrapped(site)
    if value.owner.kind == "CallExpression" and value.field != "expression":
        return _HARMLESS.fullmatch(value.owner.children[0].code) is not None
    if value.field == "initializer" and value.owner.children[0].kind == "ObjectBindingPattern":
        return not value.owner.child("type")
    return value.owner.kind == "BinaryExpression" and is_only_looked_at(value)
