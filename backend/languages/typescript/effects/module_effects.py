"""What top-level code does while its module loads, following the calls that it makes into the project's functions.

    export const id = next();       with `function next() { return count++; }`: reads and writes `count`
    console.log(id);                is loud, and reads `id`

This goes by names, not types: a method call runs each member of that name in the declarations that were touched.
A function's body counts only once it is called, or handed to code that may call it at once. A change counts against
every name that may hold the object (aliases.py). A statement that declares nothing is taken to be there for its effect.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.typescript.effects.access_paths import WITHIN, leads
from pando.backend.languages.typescript.effects.aliases import GLOBALS, Calls, Owners, Ownership
from pando.backend.languages.typescript.effects.builtins import (
    CONSTANTS,
    LOUD_GLOBALS,
    QUIET_GLOBALS,
    object_changed,
    only_reads,
)
from pando.backend.languages.typescript.effects.call_syntax import (
    ANY_KEY,
    INVOCATIONS,
    MEMBERS,
    arguments_of,
    callee_of,
    expando_owner,
    function_around,
    is_directive,
    is_written,
    method_of,
    root_of,
    whole_access,
)
from pando.backend.languages.typescript.effects.name_uses import NameUses
from pando.backend.languages.typescript.effects.timing import Timing
from pando.backend.languages.typescript.modules.graph import ModuleGraph, Origin
from pando.backend.languages.typescript.modules.top_level import (
    DECLARATIONS,
    IMPORTS,
    is_erased,
    is_reference,
    names_declared_by,
)
from pando.backend.languages.typescript.syntax.declarations import is_commonjs_export
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, FUNCTIONS
from pando.backend.languages.typescript.syntax.uses import unwrapped
from pando.backend.model.syntax import Node

_QUIET_STATEMENTS = (*DECLARATIONS, *IMPORTS, "VariableDeclaration", "ExportDeclaration", "ExportAssignment")
# Before the name of a member that is not called, so that only its getter or setter runs.
_ACCESSOR = "accessor "
_DECLARED_PURE = re.compile(rb"[#@]__PURE__")


@dataclass
class ModuleEffects:
    """`is_loud` code shows itself outside the program. `is_opaque` code calls into a dependency, which might.

    `changed` has the expressions whose objects it changes, and `writes` the names that those objects belong to.
    """

    reads: set[Origin] = field(default_factory=set)
    writes: set[Origin] = field(default_factory=set)
    calls: set[Origin] = field(default_factory=set)
    members: set[str] = field(default_factory=set)
    changed: set[Node] = field(default_factory=set)
    sites: set[Node] = field(default_factory=set)
    is_loud: bool = False
    is_opaque: bool = False

    def absorb(self, other: "ModuleEffects") -> None:
        self.reads |= other.reads
        self.writes |= other.writes
        self.calls |= other.calls
        self.members |= other.members
        self.changed |= other.changed
        self.sites |= other.sites
        self.is_loud |= other.is_loud
        self.is_opaque |= other.is_opaque


class EffectAnalysis:
    def __init__(self, graph: ModuleGraph) -> None:
        self._graph = graph
        self._naming = NameUses(graph)
        self._timing = Timing(self._naming)
        self._ownership = Ownership(self._naming)
        self._members: dict[Origin, dict[str, list[Node]]] = {}
        self._keeps_state: set[Node] = set()

    def conflict(self, one: ModuleEffects, other: ModuleEffects) -> bool:
        return (one.is_loud and other.is_loud) or self.sees(one, other.writes) or self.sees(other, one.writes)

    def sees(self, reader: ModuleEffects, written: set[Origin]) -> bool:
        """Whether it reads one of these names, or another that may hold the same object."""
        held = map(self._held_by, reader.reads if written else ())
        return bool(reader.reads & written) or any(each.is_unknown or each.origins & written for each in held)

    @memoized
    def _held_by(self, origin: Origin) -> Owners:
        binders = [] if self._is_function(origin) else self._naming.binders(origin)
        return self._ownership.of(leads(binders, WITHIN))

    @memoized
    def of(self, unit: Node) -> ModuleEffects:
        """The effects of a top-level statement or declarator."""
        effects = ModuleEffects()
        if _runs_code(unit):
            effects.absorb(self._scan(unit, is_called=False))
            self._follow_calls(effects)
            self._assign_changes(effects)
            owner = expando_owner(unit)
            own = {(unit.source.document_id, name) for name in ([owner] if owner else names_declared_by(unit))}
            declares = unit.kind in _QUIET_STATEMENTS or is_directive(unit)
            extends_own = owner is not None and owner in self._graph.top(unit.source.document_id).declared
            effects.is_loud |= not (declares or extends_own)
            if declares:
                effects.writes -= own
                effects.reads -= own
            if (declares and _is_declared_pure(unit)) or _only_exports(unit):
                effects.writes, effects.is_loud, effects.is_opaque = set(), False, False
        return effects

    def reads_of(self, unit: Node) -> set[Origin]:
        """As in `of`, without the cost of finding what it changes."""
        effects = ModuleEffects()
        if _runs_code(unit):
            effects.absorb(self._scan(unit, is_called=False))
            self._follow_calls(effects)
        return effects.reads

    def _follow_calls(self, effects: ModuleEffects) -> None:
        done: set[Node] = set()
        while True:
            bodies = {body for origin in effects.calls for body in self._graph.declarations(origin)}
            callees = [self._callee(each) for each in effects.sites]
            bodies.update(function for each in callees for function in each.functions)
            for origin in effects.reads.union(*(each.origins for each in callees)) if effects.members else ():
                offered = self._members_of(origin)
                bodies.update(body for name in effects.members.intersection(offered) for body in offered[name])
            if bodies <= done:
                return
            for body in bodies - done:
                effects.absorb(self._scan(body, is_called=True))
            done |= bodies

    @memoized
    def _callee(self, call: Node) -> Owners:
        receiver, method = method_of(call)
        callee = receiver if receiver and method in ("call", "apply") else callee_of(call)
        return self._ownership.of_callee(callee)

    def _assign_changes(self, effects: ModuleEffects) -> None:
        calls = {each: self._callee(each).functions for each in effects.sites}
        changed = [each for call in calls for each in self._changed_unseen(call)]
        owners = self._ownership.of(leads([*effects.changed, *changed], ()), Calls(calls))
        effects.is_loud |= GLOBALS in owners.origins
        effects.is_opaque |= any(isinstance(module, str) for module, _ in owners.origins - {GLOBALS})
        effects.writes |= {each for each in owners.origins if each == GLOBALS or not isinstance(each[0], str)}
        if owners.is_unknown:
            read = [each for each in effects.reads - {GLOBALS} if not self._is_function(each)]
            effects.writes.update(read, *(self._held_by(each).origins - {GLOBALS} for each in read))
        for call, functions in calls.items():
            if functions & self._keeps_state:
                effects.writes |= self._callee(call).origins - {GLOBALS}

    def _changed_unseen(self, call: Node) -> list[Node]:
        """A call that is made for its effect, of code that cannot be read, may change whatever it is given."""
        (receiver, method), callee = method_of(call), self._callee(call)
        if call.owner.kind != "ExpressionStatement" or callee.functions or only_reads(method) or object_changed(call):
            return []
        root = root_of(callee_of(call))
        if self._naming.is_global(root) or root.kind == "SuperKeyword" or self._naming.value_named(callee_of(call)):
            return []
        return [receiver, *arguments_of(call)] if receiver and GLOBALS not in callee.origins else arguments_of(call)

    def _members_of(self, origin: Origin) -> dict[str, list[Node]]:
        """The functions that the value of this name may have as members, its maker's and its base class's too."""
        if origin not in self._members:
            self._members[origin] = {}
            found = defaultdict(list)
            for unit in self._graph.declarations(origin):
                for node in unit.descendants(*MEMBERS, "PropertyAssignment", "FunctionDeclaration"):
                    if node != unit and (name := node.child("name")) and node.descendants(*FUNCTIONS, *MEMBERS[:3]):
                        found[name.text].append(node)
                        found[_ACCESSOR + name.text] += [node] if node.kind.endswith("Accessor") else []
                direct = self._scan(unit, is_called=False)
                for maker in direct.reads if unit.kind == "ClassDeclaration" else direct.calls:
                    for key, bodies in self._members_of(maker).items():
                        found[key] += bodies
            self._members[origin] = found
        return self._members[origin]

    @memoized
    def _scan(self, root: Node, *, is_called: bool) -> ModuleEffects:
        effects = ModuleEffects()
        erased = self._graph.top(root.source.document_id).in_types
        for node in self._timing.evaluated(root, is_called):
            if erased[node.row]:
                continue
            if node.kind in INVOCATIONS:
                effects.sites.add(node)
                effects.changed.update(filter(None, [object_changed(node)]))
            elif node.kind in ACCESSES:
                effects.changed.update(node.children[:1] if is_written(node) else ())
            elif node.owner.kind == "PropertyAccessExpression" and node.field == "name":
                effects.members.add(_ACCESSOR + node.text if _is_only_named(node.owner, is_called) else node.text)
            elif is_reference(node) and not self._naming.local(node):
                self._note(effects, node, is_called)
            elif is_reference(node) and self._changes_captured(root, node):
                self._keeps_state.add(root)
        return effects

    def _changes_captured(self, function: Node, token: Node) -> bool:
        """Whether a closure changes a variable of the call that made it."""
        whole = whole_access(token)[0]
        if function.contains(self._naming.local(token) or token):
            return False
        changed = object_changed(whole.owner) if whole.owner.kind in INVOCATIONS else None
        return is_written(whole) or (changed is not None and changed.contains(token))

    def _note(self, effects: ModuleEffects, token: Node, is_called: bool) -> None:
        origin, used = self._naming.origin(token)
        whole, keys = whole_access(used)
        user = whole.owner
        is_callee = user.kind in INVOCATIONS and whole.field in ("expression", "tag")
        is_assigned = not keys and is_written(whole)
        if origin is None:
            is_quiet = QUIET_GLOBALS.fullmatch(token.text) or token.text in CONSTANTS
            effects.is_loud |= is_assigned or (is_callee and bool(LOUD_GLOBALS.fullmatch(token.text)))
            effects.is_opaque |= is_callee and not is_quiet
            if not is_quiet:
                effects.reads.add(GLOBALS)
            if is_assigned:
                effects.writes.add(GLOBALS)
        elif isinstance(origin[0], str):
            effects.is_opaque |= is_callee or is_assigned
        else:
            effects.reads.add(origin)
            if is_assigned:
                effects.writes.add(origin)
            is_base = is_called and user.kind == "HeritageClause"
            is_argument = user.kind in INVOCATIONS and not (is_callee or keys)
            is_callback = is_argument and self._is_callable(origin) and self._timing.may_call(whole)
            if (is_callee and keys[-1:] in ((), (ANY_KEY,), ("call",), ("apply",))) or is_base or is_callback:
                effects.calls.add(origin)

    def _is_callable(self, origin: Origin) -> bool:
        """Whether it is a function, or may be another name for one."""
        values = (unwrapped(unit.child("initializer") or unit) for unit in self._graph.declarations(origin))
        return any(each.kind in (*FUNCTIONS, *ACCESSES, "Identifier") for each in values)

    def _is_function(self, origin: Origin) -> bool:
        units = self._graph.declarations(origin)
        return any(unwrapped(unit.child("initializer") or unit).kind in FUNCTIONS for unit in units)


def _runs_code(unit: Node) -> bool:
    return not (is_erased(unit) or unit.kind in (*IMPORTS, "ExportDeclaration", "EmptyStatement"))


def _is_only_named(access: Node, is_called: bool) -> bool:
    """Whether a member is assigned, or is all that a top-level name is given."""
    is_value = access.field == "initializer" and access.owner.kind == "VariableDeclaration"
    return is_written(access) or (is_value and not is_called and function_around(access) is None)


def _is_declared_pure(unit: Node) -> bool:
    value = unit.child("initializer")
    return value is not None and _DECLARED_PURE.search(unit.source.text, value.full_start, value.start) is not None


def _only_exports(statement: Node) -> bool:
    """CommonJS exports by assignment, which nobody notices who takes nothing from the module."""
    is_export = statement.kind == "ExpressionStatement" and is_commonjs_export(statement.children[0])
    return is_export and not statement.descendants(*INVOCATIONS)
