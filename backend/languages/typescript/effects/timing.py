"""Which parts of a declaration run with it, and which when its value is called."""

from collections.abc import Iterator

from pando.backend.languages.typescript.effects.builtins import CALLS_LATER
from pando.backend.languages.typescript.effects.call_syntax import INVOCATIONS, MEMBERS, function_around
from pando.backend.languages.typescript.effects.expressions import is_assignment
from pando.backend.languages.typescript.effects.name_uses import NameUses
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, FUNCTIONS
from pando.backend.languages.typescript.syntax.uses import WRAPPERS, unwrapped
from pando.backend.model.syntax import Node

_ONLY_LOOKS = ("IfStatement", "TypeOfExpression", "PrefixUnaryExpression", "ReturnStatement")
_DEEPEST_HANDOVER = 4
_TELLING = ("Identifier", *ACCESSES, *INVOCATIONS)


class Timing:
    def __init__(self, naming: NameUses) -> None:
        self._naming = naming

    def evaluated(self, root: Node, is_called: bool) -> Iterator[Node]:
        """The identifiers, accesses and calls that are evaluated with a declaration, or when its value is called."""
        value = unwrapped(root.child("initializer") or root.child("expression") or root)
        is_plain = value.kind in (*FUNCTIONS, *MEMBERS, "ClassDeclaration", "ClassExpression")
        resume = 0
        for node in root.descendants(*_TELLING, *FUNCTIONS, *MEMBERS):
            if node.row < resume:
                continue
            if node.kind in _TELLING:
                yield node
                continue
            builds = node.kind in MEMBERS[3:] and node.owner == value
            # What a call returned may be any function that was written in it.
            runs = is_called and (node in (root, value) or builds or (not is_plain and node.kind in FUNCTIONS))
            if not (runs or self._runs_at_once(node)):
                resume = node.row + node.size
                heads = [*node.descendants("Decorator"), *filter(None, [node.child("name")])]
                yield from (each for head in heads if head.size > 1 for each in head.descendants(*_TELLING))

    def _runs_at_once(self, node: Node) -> bool:
        if node.kind in MEMBERS:
            return node.kind == "PropertyDeclaration" and has_modifier(node, "StaticKeyword")
        while node.owner.kind in WRAPPERS or (node.owner.kind in ACCESSES and node.field == "expression"):
            node = node.owner
        call = node.owner
        callee = call.child("expression") if call.kind in INVOCATIONS[:2] else None
        if callee is None or callee == node:
            return callee is not None
        return self.may_call(node)

    def may_call(self, argument: Node, depth: int = 0) -> bool:
        """Whether the call that takes this argument may call it. Not if the project's own code only keeps it."""
        call = argument.owner
        callee, arguments = call.child("expression") or call, call.listed("arguments")
        if CALLS_LATER.fullmatch(callee.code):
            return False
        function = self._naming.function_named(callee)
        if function is None or argument not in arguments or depth > _DEEPEST_HANDOVER:
            return True
        parameters = function.listed("parameters")
        name = parameters[min(arguments.index(argument), len(parameters) - 1)].child("name") if parameters else None
        for use in function.descendants("Identifier") if name else ():
            if name and use != name and use.code == name.code and function_around(use) == function:
                user = use.owner
                is_kept = use.field == "right" and is_assignment(user) and user.children[0].kind in ACCESSES
                is_handed_over = user.kind in INVOCATIONS[:2] and use.field != "expression"
                if self.may_call(use, depth + 1) if is_handed_over else not (is_kept or user.kind in _ONLY_LOOKS):
                    return True
        return False
