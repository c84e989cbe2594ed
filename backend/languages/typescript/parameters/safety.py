"""What a change of positions would do besides changing positions."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.effects.call_syntax import is_written
from pando.backend.languages.typescript.effects.expressions import has_effects, is_step
from pando.backend.languages.typescript.effects.purity import Purity
from pando.backend.languages.typescript.modules.top_level import is_reference
from pando.backend.languages.typescript.parameters.additions import Addition
from pando.backend.languages.typescript.parameters.positions import Slot
from pando.backend.languages.typescript.parameters.signatures import FUNCTION_VALUES, name_of, positional
from pando.backend.languages.typescript.semantics.occurrences import resolve
from pando.backend.languages.typescript.syntax.grammar import CLASSES, FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.languages.typescript.syntax.uses import scope_of_this
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node

_NEVER_ASSIGNED = ("FunctionDeclaration", "ClassDeclaration", "EnumMember")
_VARIABLES = ("VariableDeclaration", "Parameter", "BindingElement")
_BUILT_OF = {
    "ArrayLiteralExpression": "elements",
    "ObjectLiteralExpression": "properties",
    "PropertyAssignment": "initializer",
    "PrefixUnaryExpression": "operand",
    **dict.fromkeys(
        ("ParenthesizedExpression", "AsExpression", "NonNullExpression", "SatisfiesExpression"), "expression"
    ),
}


class ArgumentOrder:
    """Arguments and default values run in the order in which they are written."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._purity = Purity(session)

    def hazards(self, old: Sequence[Node], slots: Sequence[Slot]) -> Iterator[Place]:
        kept = [slot for slot in slots if isinstance(slot, Node)]
        for value in old:
            if value not in kept and self._acts(value):
                yield value.place(f"`{value.preview}` may have an effect, and would be dropped")
        for one, other in combinations(kept, 2):
            if one.row > other.row and any(
                self._acts(a) and not self._is_fixed(b, a) for a, b in ((one, other), (other, one))
            ):
                yield one.place(
                    f"`{one.preview}` would be evaluated before `{other.preview}`, and one may affect the other"
                )

    def _acts(self, value: Node) -> bool:
        if value.kind != "Parameter":
            return has_effects(value, self._purity.is_harmless)
        default = value.child("initializer")
        return self._pattern_acts(value) or (default is not None and self._acts(default))

    def _pattern_acts(self, parameter: Node) -> bool:
        """A pattern runs getters, iterators and its own default values."""
        pattern = parameter.child("name")
        return bool(pattern and pattern.size > 1 and parameter.owner.child("body") and self._acts(pattern))

    def _is_fixed(self, value: Node, other: Node) -> bool:
        """Whether no effect of the other can change what it gives."""
        if value.kind in (*FUNCTION_VALUES, "MethodDeclaration") or (value.size == 1 and value.kind != "Identifier"):
            return True
        if value.kind == "Parameter":
            default = value.child("initializer")
            return not self._pattern_acts(value) and (default is None or self._is_fixed(default, other))
        if value.kind in _BUILT_OF and not is_step(value) and (part := value.child(_BUILT_OF[value.kind])):
            return all(self._is_fixed(each, other) for each in (part.values if part.is_list else [part]))
        if value.kind not in ("Identifier", "PropertyAccessExpression", "ShorthandPropertyAssignment"):
            return False
        checker = self._session.checker_at(value)
        target = checker.targets([resolve(checker, [value.child("name") or value])[0].meaning])[0]
        if target is None or not target.declarations:
            return value.code == b"undefined"
        return all(_keeps_its_value(each, other) for each in target.declarations)


def _keeps_its_value(declaration: Node, during: Node) -> bool:
    """A function stands still during its own call, so only that call and closures can write one of its locals."""
    name = declaration.child("name")
    if declaration.kind not in _VARIABLES or name is None or declaration.child("modifiers"):
        return declaration.kind in _NEVER_ASSIGNED
    writes = list(filter(is_written, tokens_spelling(declaration.source, [spelling(name)])))
    home = _function_around(declaration)
    if home is None:
        return not writes
    is_running = _function_around(during) == home
    own = filter(home.contains, writes)
    return all(is_running and _function_around(each) == home and not during.contains(each) for each in own)


def _function_around(node: Node) -> Node | None:
    """A class counts, since its fields are set whenever it is constructed."""
    return next((each for each in node.ancestors() if each.kind in (*FUNCTION_LIKE, *CLASSES)), None)


def signature_hazards(
    session: Session, signature: Node, slots: Sequence[Slot], dropped: Sequence[Node]
) -> Iterator[Place]:
    """`dropped` is all the code that the change removes."""
    for token in signature.descendants("Identifier"):
        if token.code == b"arguments" and is_reference(token) and scope_of_this(token) == signature:
            yield token.place("`arguments` reads the parameters by position")
    for declaration in (signature, *([signature.owner] if signature.field == "initializer" else ())):
        for modifier in declaration.listed("modifiers"):
            if modifier.kind == "Decorator":
                yield modifier.place(f"`{modifier.preview}` receives the callable, and may read arguments by position")
    names = {name_of(slot.parameter) for slot in slots if isinstance(slot, Addition)}
    for variable in signature.descendants("Parameter", "VariableDeclaration"):
        is_own = variable in slots or (variable.owner.code.startswith(b"var") and scope_of_this(variable) == signature)
        if is_own and name_of(variable) in names - {None}:
            yield variable.place(f"`{variable.preview}` has the name of a new parameter")
    if is_javascript(signature.source):
        yield from _lost_parameters(session, signature, slots, dropped, names)


def _lost_parameters(
    session: Session, signature: Node, slots: Sequence[Slot], dropped: Sequence[Node], added: set[bytes | None]
) -> Iterator[Place]:
    """In unchecked JavaScript the compiler says nothing of a name that is gone, or not yet set."""
    checker = session.checker_at(signature)
    for parameter in positional(signature):
        bound = [
            each for each in parameter.descendants("Parameter", "BindingElement") if name_of(each) not in {None, *added}
        ]
        tokens = tokens_spelling(signature.source, [(name_of(each) or b"").decode() for each in bound])
        for use in resolve(checker, [token for token in tokens if signature.contains(token)]):
            if use.own_keys.isdisjoint(each.id for each in bound) or any(each.contains(use.token) for each in dropped):
                continue
            if parameter not in slots:
                yield use.token.place(f"`{use.token.preview}` is still used, and would no longer be a parameter")
            elif any(isinstance(each, Node) and each.contains(use.token) for each in slots[: slots.index(parameter)]):
                yield use.token.place(f"`{use.token.preview}` would be read before it is set")
