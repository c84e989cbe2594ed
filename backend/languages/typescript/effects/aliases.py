"""Whose object an expression may stand for: which top-level names hold it, if it is not a fresh one.

    export const registry = { items: [] };
    function add(list) { list.push(1); }  add(registry.items);      `list` belongs to `registry`

The search goes back through variables, members, results and arguments, whatever the order in which they are assigned.
Each step is a `Lead`: an expression, and the path from its value to the object. A copy is fresh, but what it holds is
not. Past its limit, or at `arguments`, the search answers `is_unknown`, which must be read as "anyone's".
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.typescript.effects.access_paths import CALLED, WITHIN, Lead, Path, beyond, joined, leads
from pando.backend.languages.typescript.effects.assignments import stored_through
from pando.backend.languages.typescript.effects.builtins import CONSTANTS, QUIET_GLOBALS
from pando.backend.languages.typescript.effects.call_syntax import (
    ANY_KEY,
    INVOCATIONS,
    arguments_of,
    callee_of,
    key_declared,
    method_of,
    whole_access,
)
from pando.backend.languages.typescript.effects.name_uses import NameUses
from pando.backend.languages.typescript.effects.value_sources import declared_values, sources_of
from pando.backend.languages.typescript.modules.graph import Origin
from pando.backend.languages.typescript.modules.top_level import NAMESPACE
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE, FUNCTIONS
from pando.backend.languages.typescript.syntax.uses import scope_of_this, wrapped
from pando.backend.model.syntax import Node

# The owner of every object that no module declares.
GLOBALS: Origin = ("", "globalThis")
_VARIABLES = ("VariableDeclaration", "BindingElement", "Parameter")
_MOST_LEADS = 600
_MOST_LEADS_TO_CALLEE = 120


class Calls:
    """The calls that some code makes, each with the functions that it is known to run."""

    def __init__(self, functions: Mapping[Node, set[Node]]) -> None:
        self.functions = functions
        self._by_callee: defaultdict[Node | str, list[Node]] = defaultdict(list)
        for call, known in functions.items():
            name = "super" if callee_of(call).kind == "SuperKeyword" else method_of(call)[1]
            self._by_callee[name].append(call)
            for function in known:
                self._by_callee[function].append(call)

    def reaching(self, function: Node, name: str) -> list[Node]:
        """Those known to run a function, and those that may because they call a method of its name."""
        if function.kind == "Constructor":
            return [each for each in self._by_callee["super"] if not function.contains(each)]
        return self._by_callee[function] + (self._by_callee[name] if name != ANY_KEY else [])


@dataclass
class Owners:
    """With `is_unknown` the object may be anyone's."""

    origins: set[Origin] = field(default_factory=set)
    functions: set[Node] = field(default_factory=set)
    is_unknown: bool = False


class Ownership:
    def __init__(self, naming: NameUses) -> None:
        self._naming = naming

    def of(self, starts: Iterable[Lead], calls: Calls | None = None) -> Owners:
        """Parameters hold what `calls` pass, or without those what any call in the program does.

        A top-level variable outlives the code at hand, so behind one every call in the program counts.
        """
        return self._search(starts, calls, ends_at_function=False)

    def of_callee(self, callee: Node) -> Owners:
        """The functions that a call may run, parameters aside, and the names that hold them."""
        return self._search([(callee, (CALLED,))], None, ends_at_function=True)

    def _search(self, starts: Iterable[Lead], calls: Calls | None, *, ends_at_function: bool) -> Owners:
        owners = Owners()
        pending = [(node, path, calls is not None) for node, path in starts]
        seen, given = set(pending), len(pending)
        for node, path, is_at_hand in pending:
            found = self._static_sources(node, path)
            if node.kind == "Identifier" and not self._naming.local(node):
                found = list(self._declared(owners, node, path))
                is_at_hand &= path[:1] == (CALLED,) and self._naming.value_named(node) is not None
            elif node.kind in (*FUNCTIONS, "MethodDeclaration") and path == (CALLED,) and ends_at_function:
                owners.functions.add(node)
                continue
            elif node.kind in ("Parameter", "ThisKeyword", "SuperKeyword") and not ends_at_function:
                found = [*found, *self._passed(owners, node, path, calls if is_at_hand else None)]
            if node.kind == "Identifier" and node.code == b"arguments":
                owners.is_unknown = True
            following = [each for lead in found if (each := (*lead, is_at_hand)) not in seen]
            seen.update(following)
            pending += following
            if len(seen) - given > (_MOST_LEADS_TO_CALLEE if ends_at_function else _MOST_LEADS):
                owners.is_unknown = True
                break
        return owners

    @memoized
    def _static_sources(self, node: Node, path: Path) -> list[Lead]:
        naming, found = self._naming, list[Lead]()
        if node.kind == "Identifier":
            found += leads([naming.local(node)], path)
        elif node.kind in ("ThisKeyword", "SuperKeyword"):
            holder = scope_of_this(node).owner
            found += leads([holder] if holder.row else (), path)
        else:
            found += declared_values(node, path) if node.kind in _VARIABLES else sources_of(naming, node, path)
        is_named = node.kind in (*_VARIABLES, "FunctionDeclaration", "ClassDeclaration")
        if is_named and not (node.kind == "FunctionDeclaration" and path[:1] == (CALLED,)):
            found += stored_through(naming, naming.uses(node), path)
        return found

    def _declared(self, owners: Owners, token: Node, path: Path) -> Iterator[Lead]:
        naming = self._naming
        origin, used = naming.origin(token)
        if origin is None:
            is_only_called = QUIET_GLOBALS.fullmatch(token.text) and path[:1] in ((CALLED,), WITHIN)
            if not (is_only_called or token.text in (*CONSTANTS, "arguments")):
                owners.origins.add(GLOBALS)
            return
        while used != token:
            used, path = used.children[0], path if path == WITHIN else path[1:]
        origins, module = [origin], origin[0]
        if origin[1] == NAMESPACE and not isinstance(module, str):
            tops = map(naming.graph.top, (module, *naming.graph.starred_by(module)))
            names = [
                each for top in tops for each in (*top.exports, *top.reexports) if beyond(path, (each,)) is not None
            ]
            origins = [found for each in names if (found := naming.graph.exported(module, each))]
            path = beyond(path, (ANY_KEY,)) or ()
        # What a function returns is not a part of that function, but what a closure returns may be its own state.
        if not (path[:1] == (CALLED,) and naming.value_named(naming.origin(token)[1])):
            owners.origins.update(origins)
        yield from leads((each for one in origins for each in naming.binders(one)), path)

    def _passed(self, owners: Owners, node: Node, path: Path, calls: Calls | None) -> Iterator[Lead]:
        """What callers give as a parameter or as `this`."""
        is_parameter = node.kind == "Parameter"
        function = node.owner if is_parameter else scope_of_this(node)
        if not is_parameter and (function.kind == "Constructor" or function.kind not in FUNCTION_LIKE):
            return
        holder = function.owner if function.kind == "Constructor" else wrapped(function)
        binder = holder.owner if holder.field == "initializer" else holder
        is_named = binder.kind in ("VariableDeclaration", "FunctionDeclaration", "ClassDeclaration")
        uses = [whole_access(each)[0] for each in (self._naming.uses(binder) if is_named else [holder])]
        sites = {each.owner: each.field == "expression" for each in uses if each.owner.kind in INVOCATIONS}
        if calls is not None:
            # With none at hand, an earlier call made the closure that now runs.
            sites = {call: is_direct for call, is_direct in sites.items() if call in calls.functions} or sites
            sites |= dict.fromkeys(calls.reaching(function, key_declared(binder)), True)
            owners.is_unknown |= not sites
        for call, is_direct in sites.items():
            yield from _given(call, node, path) if is_direct else self._given_to_callback(owners, call, node, path)

    def _given_to_callback(self, owners: Owners, call: Node, node: Node, path: Path) -> Iterator[Lead]:
        (receiver, method), arguments = method_of(call), arguments_of(call)
        is_first = node.owner.listed("parameters")[:1] == [node]
        if method.startswith("reduce") and is_first and len(arguments) == 2:
            yield from [(arguments[0], joined((CALLED,), path)), (arguments[1], path)]
            return
        owners.is_unknown |= receiver is None or self._naming.value_named(callee_of(call)) is not None
        others = [each for each in arguments if not each.contains(node)]
        is_library = receiver and self._naming.is_global(receiver)
        yield from leads(others if is_library else [receiver, *others], WITHIN)


def _given(call: Node, node: Node, path: Path) -> Iterator[Lead]:
    (receiver, method), arguments = method_of(call), arguments_of(call)
    is_parameter = node.kind == "Parameter"
    is_shifted = call.kind not in INVOCATIONS[:2] or method in ("call", "apply", "bind")
    if is_shifted or any(each.kind == "SpreadElement" for each in arguments) or node.child("dotDotDotToken"):
        yield from leads(arguments if path or not node.child("dotDotDotToken") else (), WITHIN)
    elif is_parameter:
        parameters = [each for each in node.owner.listed("parameters") if key_declared(each) != "this" or each == node]
        yield from leads(arguments[parameters.index(node) :][:1], path)
    else:
        yield from leads([receiver], path)
