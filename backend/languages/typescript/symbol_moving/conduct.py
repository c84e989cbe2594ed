"""What top-level code does while its module loads, following the calls that it makes into the project's functions.

This goes by names, not types: a method call runs each member of that name in the declarations that were touched.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pando.backend.languages.typescript.modules.graph import ModuleGraph, Origin
from pando.backend.languages.typescript.modules.top_level import (
    DECLARATIONS,
    IMPORTS,
    NAMESPACE,
    is_erased,
    is_reference,
    member_read,
    names_declared_by,
    statement_of,
)
from pando.backend.languages.typescript.semantics.occurrences import is_assignment_target
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.effects import is_assignment, is_step
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.syntax import Node

_FUNCTIONS = ("FunctionDeclaration", "FunctionExpression", "ArrowFunction")
_MEMBERS = ("MethodDeclaration", "GetAccessor", "SetAccessor", "Constructor", "PropertyDeclaration")
_LOCALS = ("Parameter", "VariableDeclaration", "BindingElement", "FunctionDeclaration", "ClassDeclaration")
_WRAPPERS = ("ParenthesizedExpression", "AsExpression", "NonNullExpression", "SatisfiesExpression")
_ACCESSES = ("PropertyAccessExpression", "ElementAccessExpression")
_CALLS = ("CallExpression", "NewExpression", "TaggedTemplateExpression", "Decorator")
_QUIET_STATEMENTS = (*DECLARATIONS, *IMPORTS, "VariableDeclaration", "ExportDeclaration", "ExportAssignment")
_MUTATORS = re.compile(r"push|pop|shift|unshift|splice|sort|reverse|fill|set|add|delete|clear")
_MUTATING_CALLS = re.compile(rb"(?:Object|Reflect)\.(?:assign|definePropert\w+|set\w*|deleteProperty)")
_CALLS_LATER = re.compile(
    rb"set(?:Timeout|Interval|Immediate)|queueMicrotask|.*\.(?:then|catch|finally|on|addEventListener)"
)
_LOUD_GLOBALS = re.compile(
    r"console|process|fetch|set(?:Timeout|Interval|Immediate)|queueMicrotask|document|customElements|\w+Storage|alert"
)
_QUIET_GLOBALS = re.compile(
    r"Object|Symbol|(?:Weak)?(?:Map|Set|Ref)|\w*Array(?:Buffer)?|Math|JSON|Date|RegExp|String|Number|Boolean|BigInt|Intl"
    r"|\w*Error|Promise|Proxy|Reflect|DataView|URL\w*|Text(?:En|De)coder|parse(?:Int|Float)|is(?:NaN|Finite)|require"
)
_ONLY_LOOKS = ("IfStatement", "TypeOfExpression", "PrefixUnaryExpression", "ReturnStatement")
_DEEPEST_HANDOVER = 4
_DECLARED_PURE = re.compile(rb"[#@]__PURE__")


@dataclass
class Conduct:
    """`is_loud` code shows itself outside the program. `is_opaque` code calls into a dependency, which might."""

    reads: set[Origin] = field(default_factory=set)
    writes: set[Origin] = field(default_factory=set)
    calls: set[Origin] = field(default_factory=set)
    members: set[str] = field(default_factory=set)
    is_loud: bool = False
    is_opaque: bool = False

    def absorb(self, other: "Conduct") -> None:
        self.reads |= other.reads
        self.writes |= other.writes
        self.calls |= other.calls
        self.members |= other.members
        self.is_loud |= other.is_loud
        self.is_opaque |= other.is_opaque

    def conflicts_with(self, other: "Conduct") -> bool:
        return (self.is_loud and other.is_loud) or bool(self.writes & other.reads or other.writes & self.reads)


class Conducts:
    def __init__(self, graph: ModuleGraph) -> None:
        self._graph = graph
        self._direct: dict[tuple[Node, bool], Conduct] = {}
        self._whole: dict[Node, Conduct] = {}
        self._locals: dict[Node, set[str]] = {}
        self._members: dict[Origin, dict[str, list[Node]]] = {}

    def of(self, unit: Node) -> Conduct:
        """The conduct of a top-level statement or declarator."""
        if unit not in self._whole:
            self._whole[unit] = conduct = Conduct()
            if not (is_erased(unit) or unit.kind in (*IMPORTS, "ExportDeclaration", "EmptyStatement")):
                conduct.absorb(self._scan(unit, is_called=False))
                self._follow_calls(conduct)
                owner = expando_owner(unit)
                own = {(unit.source.document_id, name) for name in ([owner] if owner else names_declared_by(unit))}
                declares = unit.kind in _QUIET_STATEMENTS or is_directive(unit)
                extends_own = owner is not None and owner in self._graph.top(unit.source.document_id).declared
                conduct.is_loud |= not (declares or extends_own)
                if declares:
                    conduct.writes -= own
                    conduct.reads -= own
                if declares and _is_declared_pure(unit):
                    conduct.writes, conduct.is_loud, conduct.is_opaque = set(), False, False
        return self._whole[unit]

    def _follow_calls(self, conduct: Conduct) -> None:
        done: set[Node] = set()
        while True:
            bodies = {body for origin in conduct.calls for body in self._graph.declarations(origin)}
            for origin in conduct.reads if conduct.members else ():
                offered = self._members_of(origin)
                bodies.update(body for name in conduct.members.intersection(offered) for body in offered[name])
            if bodies <= done:
                return
            for body in bodies - done:
                conduct.absorb(self._scan(body, is_called=True))
            done |= bodies

    def _members_of(self, origin: Origin) -> dict[str, list[Node]]:
        """The functions that the value of this name may have as members, its maker's and its base class's too."""
        if origin not in self._members:
            self._members[origin] = {}
            found = defaultdict(list)
            for unit in self._graph.declarations(origin):
                for node in unit.descendants(*_MEMBERS, "PropertyAssignment", "FunctionDeclaration"):
                    if node != unit and (name := node.child("name")) and node.descendants(*_FUNCTIONS, *_MEMBERS[:3]):
                        found[name.text].append(node)
                direct = self._scan(unit, is_called=False)
                for maker in direct.reads if unit.kind == "ClassDeclaration" else direct.calls:
                    for key, bodies in self._members_of(maker).items():
                        found[key] += bodies
            self._members[origin] = found
        return self._members[origin]

    def _scan(self, root: Node, *, is_called: bool) -> Conduct:
        if (root, is_called) not in self._direct:
            self._direct[root, is_called] = conduct = Conduct()
            erased = self._graph.top(root.source.document_id).in_types
            for token in self._evaluated(root, is_called):
                if token.owner.kind == "PropertyAccessExpression" and token.field == "name":
                    conduct.members.add(token.text)
                elif not erased[token.row] and is_reference(token) and not self._is_local(token):
                    self._note(conduct, token, is_called)
        return self._direct[root, is_called]

    def _evaluated(self, root: Node, is_called: bool) -> Iterator[Node]:
        """The identifiers that are evaluated with a declaration, or when its value is called."""
        value = _unwrapped(root.child("initializer") or root.child("expression") or root)
        is_plain = value.kind in (*_FUNCTIONS, *_MEMBERS, "ClassDeclaration", "ClassExpression")
        resume = 0
        for node in root.descendants("Identifier", *_FUNCTIONS, *_MEMBERS):
            if node.row < resume:
                continue
            if node.kind == "Identifier":
                yield node
                continue
            builds = node.kind in _MEMBERS[3:] and node.owner == value
            # What a call returned may be any function that was written in it.
            runs = is_called and (node in (root, value) or builds or (not is_plain and node.kind in _FUNCTIONS))
            if not (runs or self._runs_at_once(node)):
                resume = node.row + node.size
                heads = [*node.descendants("Decorator"), *filter(None, [node.child("name")])]
                yield from (each for head in heads if head.size > 1 for each in head.descendants("Identifier"))

    def _runs_at_once(self, node: Node) -> bool:
        if node.kind in _MEMBERS:
            return node.kind == "PropertyDeclaration" and has_modifier(node, "StaticKeyword")
        while node.owner.kind in _WRAPPERS or (node.owner.kind in _ACCESSES and node.field == "expression"):
            node = node.owner
        call = node.owner
        callee = call.child("expression") if call.kind in _CALLS[:2] else None
        if callee is None or callee == node:
            return callee is not None
        return self._may_call(node)

    def _may_call(self, argument: Node, depth: int = 0) -> bool:
        """Whether the call that takes this argument may call it. Not if the project's own code only keeps it."""
        call = argument.owner
        callee, arguments = call.child("expression") or call, call.listed("arguments")
        if _CALLS_LATER.fullmatch(callee.code):
            return False
        function = self._function_named(callee)
        if function is None or argument not in arguments or depth > _DEEPEST_HANDOVER:
            return True
        parameters = function.listed("parameters")
        name = parameters[min(arguments.index(argument), len(parameters) - 1)].child("name") if parameters else None
        for use in function.descendants("Identifier") if name else ():
            if name and use != name and use.code == name.code and _function_around(use) == function:
                user = use.owner
                is_kept = use.field == "right" and is_assignment(user) and user.children[0].kind in _ACCESSES
                is_handed_over = user.kind in _CALLS[:2] and use.field != "expression"
                if self._may_call(use, depth + 1) if is_handed_over else not (is_kept or user.kind in _ONLY_LOOKS):
                    return True
        return False

    def _function_named(self, callee: Node) -> Node | None:
        """The project's own function, or constructor, that an expression names outright."""
        first = callee.source.token_at(callee.start)
        if first.kind != "Identifier" or self._is_local(first):
            return None
        origin, used = self._origin(first)
        units = [unit for unit in self._graph.declarations(origin) if used == callee and not is_erased(unit)]
        value = _unwrapped(units[-1].child("initializer") or units[-1]) if units else None
        if value and value.kind == "ClassDeclaration":
            return next((each for each in reversed(value.listed("members")) if each.kind == "Constructor"), None)
        return value if value and value.kind in _FUNCTIONS else None

    def _is_local(self, token: Node) -> bool:
        statement = statement_of(token)
        if statement not in self._locals:
            names = (each.child("name") for each in statement.descendants(*_LOCALS) if not _is_top_level(each))
            self._locals[statement] = {name.text for name in names if name and name.size == 1}
        return token.text in self._locals[statement]

    def _origin(self, token: Node) -> tuple[Origin | None, Node]:
        """What a name stands for, through namespace imports, and the expression that does."""
        origin = self._graph.origin(token.source.document_id, spelling(token))
        while origin and origin[1] == NAMESPACE and not isinstance(origin[0], str) and (read := member_read(token)):
            origin, token = self._graph.exported(origin[0], read[1]) or ("", read[1]), read[0]
        return origin, token

    def _note(self, conduct: Conduct, token: Node, is_called: bool) -> None:
        origin, used = self._origin(token)
        whole = used
        while whole.owner.kind in _WRAPPERS or (whole.owner.kind in _ACCESSES and whole.field == "expression"):
            whole = whole.owner
        user = whole.owner
        is_callee = user.kind in _CALLS and whole.field in ("expression", "tag")
        method = whole.children[-1].text if is_callee and whole != used and whole.kind == _ACCESSES[0] else ""
        is_argument = user.kind in _CALLS and not is_callee
        is_changed = is_written(whole) or bool(_MUTATORS.fullmatch(method))
        if is_argument and _MUTATING_CALLS.fullmatch(user.children[0].code):
            is_changed = user.listed("arguments")[0] == whole
        if origin is None:
            conduct.is_loud |= is_changed or (is_callee and bool(_LOUD_GLOBALS.fullmatch(token.text)))
            conduct.is_opaque |= is_callee and not _QUIET_GLOBALS.fullmatch(token.text)
        elif isinstance(origin[0], str):
            conduct.is_opaque |= is_callee or is_changed
        else:
            conduct.reads.add(origin)
            if is_changed:
                conduct.writes.add(origin)
            is_base = is_called and user.owner.kind == "HeritageClause"
            is_callback = is_argument and whole == used and self._is_function(origin) and self._may_call(whole)
            if (is_callee and method in ("", "call", "apply")) or is_base or is_callback:
                conduct.calls.add(origin)

    def _is_function(self, origin: Origin) -> bool:
        units = self._graph.declarations(origin)
        return any(_unwrapped(unit.child("initializer") or unit).kind in _FUNCTIONS for unit in units)


def is_written(node: Node) -> bool:
    """Whether this expression is assigned, stepped or deleted."""
    while node.owner.kind in _WRAPPERS:
        node = node.owner
    owner = node.owner
    if owner.kind == "ShorthandPropertyAssignment" and node.field == "name":
        return is_assignment_target(owner.owner)
    is_key = owner.kind == "PropertyAssignment" and node.field == "name"
    is_compound = node.field == "left" and is_assignment(owner)
    return (
        is_compound or is_step(owner) or owner.kind == "DeleteExpression" or (not is_key and is_assignment_target(node))
    )


def expando_owner(statement: Node) -> str | None:
    """The `f` of a statement such as `f.label = …` or `f.prototype.run = …`."""
    assignment = statement.child("expression") if statement.kind == "ExpressionStatement" else None
    left = assignment.child("left") if assignment and is_assignment(assignment) else None
    if left is None or left.kind not in _ACCESSES:
        return None
    while left.kind in _ACCESSES:
        left = left.children[0]
    return spelling(left) if left.kind == "Identifier" else None


def is_directive(statement: Node) -> bool:
    return statement.kind == "ExpressionStatement" and statement.children[0].kind == "StringLiteral"


def _is_declared_pure(unit: Node) -> bool:
    value = unit.child("initializer")
    return value is not None and _DECLARED_PURE.search(unit.source.text, value.full_start, value.start) is not None


def _function_around(node: Node) -> Node | None:
    return next((each for each in node.ancestors() if each.kind in (*_FUNCTIONS, *_MEMBERS)), None)


def _is_top_level(declaration: Node) -> bool:
    while declaration.kind == "BindingElement":
        declaration = declaration.owner.owner
    holder = declaration.owner.owner if declaration.kind == "VariableDeclaration" else declaration
    return holder.owner.row == 0 and holder.kind in ("VariableStatement", *DECLARATIONS)


def _unwrapped(node: Node) -> Node:
    while node.kind in _WRAPPERS and (inner := node.child("expression")):
        node = inner
    return node
