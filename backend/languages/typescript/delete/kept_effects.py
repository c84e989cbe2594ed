"""Which expressions are no more than a use of what is deleted, and which effects within them belong to other code."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import Dependents
from pando.backend.languages.typescript.effects.expressions import effects_in, is_assignment, is_step
from pando.backend.languages.typescript.effects.purity import Purity
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, CALLS
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.model.syntax import Node

JSX_ELEMENTS = ("JsxElement", "JsxSelfClosingElement")
_FUNCTIONS = ("ArrowFunction", "FunctionExpression")
_WRAPPERS = ("ParenthesizedExpression", "NonNullExpression", "AsExpression", "SatisfiesExpression")
_DISCARDING = ("AwaitExpression", "VoidExpression", "DeleteExpression")
_SHORT_CIRCUITS = (b"&&", b"||", b"??", b"&&=", b"||=", b"??=")
_REFERENCES = ("Identifier", "ThisKeyword", *ACCESSES)


def subject_of(node: Node) -> Node | None:
    """What an expression calls, reads from, assigns to or only wraps."""
    if node.kind in JSX_ELEMENTS:
        return (node.child("openingElement") or node).child("tagName")
    if node.kind in (*ACCESSES, *CALLS, *_WRAPPERS, *_DISCARDING):
        return node.child("expression") or node.child("tag")
    return node.child("left") if is_assignment(node) else node.child("operand") if is_step(node) else None


def is_short_circuit(node: Node) -> bool:
    return node.kind == "BinaryExpression" and node.children[1].code in _SHORT_CIRCUITS


class KeptEffects:
    def __init__(self, session: Session, dependents: Dependents, changes: Changes) -> None:
        self._session = session
        self._dependents = dependents
        self._changes = changes
        self.purity = Purity(session)

    def is_use(self, node: Node) -> bool:
        """Whether an expression is something deleted, or calls, reads from or assigns to it."""
        link: Node | None = node
        while link and not self._names_it(link):
            link = subject_of(link)
        return link is not None

    def foreign(self, node: Node) -> Iterator[Node]:
        """The effects within a node that are not the deleted code's own."""
        for effect in effects_in(node, lambda each: not self.is_use(each) and self.purity.is_harmless(each)):
            if not self.is_use(effect) or self._acts_on_other_code(effect):
                yield effect
            else:
                yield from self._within(effect)
                yield from (each for each in effect.listed("arguments") if self._is_acting_callback(each))

    def kept_from(self, expression: Node) -> list[Node]:
        """The parts that must stay as statements, in their order, when an expression's value is no longer needed."""
        kept: list[Node] = []
        for effect in self.foreign(expression):
            between = [each for each in (effect, *effect.ancestors()) if expression.contains(each)]
            part = next((each.owner for each in reversed(between[:-1]) if _is_conditional(each)), effect)
            in_class = any(each.kind == "ClassExpression" for each in between)
            is_callback = part.role == "argument" and self._is_acting_callback(part)
            if in_class or is_callback or self.is_use(part) or not part.kind.endswith(("Expression", *JSX_ELEMENTS)):
                self.block(effect)
            elif not any(each.contains(part) for each in kept):
                kept = [*(each for each in kept if not part.contains(each)), part]
        return kept

    def reads_nothing_else(self, element: Node) -> bool:
        """Whether an element of an object pattern runs no getter but a deleted one."""
        if self.purity.is_plain_element(element):
            return True
        return self._dependents.takes_deleted(element) and not self._hides_a_getter(spelling(element.children[0]))

    def _hides_a_getter(self, name: str) -> bool:
        """Whether a getter that stays may stand behind a deleted property of this name."""
        tokens = (each.token for each in self._dependents.occurrences)
        declared = [token.owner for token in tokens if token.field == "name" and spelling(token) == name]
        deleted = self._dependents.declarations
        stays = any(node.kind == "GetAccessor" and node not in deleted for node in declared)
        return stays and any(
            node.kind in ("PropertySignature", "PropertyDeclaration") for node in deleted & {*declared}
        )

    def forbid_effects(self, *nodes: Node | None) -> None:
        for node in filter(None, nodes):
            for effect in self.foreign(node):
                self.block(effect)

    def block(self, effect: Node) -> None:
        message = f"`{effect.preview}` may have an effect that the deletion would lose. Move or remove it first"
        self._changes.block("side-effect", effect, message)

    def _names_it(self, node: Node) -> bool:
        uses = self._dependents.uses
        if node.kind == "ElementAccessExpression":
            key = node.child("argumentExpression")
            return key in uses and key.kind in STRINGS
        if node.kind == "BinaryExpression":
            return node in self._dependents.declarations
        return (node.children[-1] if node.kind == "PropertyAccessExpression" else node) in uses

    def _within(self, node: Node) -> Iterator[Node]:
        for child in node.children:
            if child.field not in ("type", "typeArguments"):
                yield from self.foreign(child)

    def _acts_on_other_code(self, effect: Node) -> bool:
        """`deleted().save()` acts on what it was handed, and so does `deleted.push(1)` after `deleted = other`."""
        link = subject_of(effect)
        if effect.kind in (*ACCESSES, "AwaitExpression") or link is None or link.kind not in ACCESSES:
            return False
        if self._names_it(link) or (effect.kind in CALLS and self.purity.is_harmless(effect)):
            return False
        while link and not self._names_it(link):
            if link.kind == "CallExpression":
                return True
            link = subject_of(link)
        use = self._dependents.uses.get(link) if link else None
        values = (each.child("initializer") for each in use.meaning.declarations) if use and use.meaning else ()
        return any(value and value.kind in _REFERENCES and not self.is_use(value) for value in values)

    def _is_acting_callback(self, argument: Node) -> bool:
        """What is deleted may be the only caller of a function that it is handed."""
        if argument.kind in _FUNCTIONS:
            return self._acts(argument.children[-1])
        if argument.kind == "ObjectLiteralExpression":
            bodies = (each.child("body") for each in argument.descendants(*_FUNCTIONS, "MethodDeclaration"))
            return any(body and self._acts(body) for body in bodies)
        if argument.kind not in _REFERENCES or self.is_use(argument):
            return False
        checker = self._session.checker_at(argument)
        return checker.any_part("getSignaturesOfType", checker.type_at(argument), kind=0)

    def _acts(self, body: Node) -> bool:
        return any(
            effect.kind != "ReturnStatement" or any(map(self._acts, effect.children)) for effect in self.foreign(body)
        )


def _is_conditional(node: Node) -> bool:
    """Whether its owner may be evaluated without it."""
    owner = node.owner
    if node.is_list or node.field in ("expression", "left", "condition"):
        return False
    if owner.kind in (*CALLS, *ACCESSES):
        link: Node | None = owner
        while link and not link.child("questionDotToken"):
            link = subject_of(link)
        return link is not None
    return owner.kind == "ConditionalExpression" or is_short_circuit(owner)
