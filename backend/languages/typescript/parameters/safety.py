"""What a change of positions would do besides changing positions."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from pando.backend.languages.typescript.compiler.checker import ANY_TYPE
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.parameters.additions import Addition
from pando.backend.languages.typescript.parameters.positions import Slot
from pando.backend.languages.typescript.parameters.signatures import FUNCTIONS, enclosing_function, name_of, positional
from pando.backend.languages.typescript.renaming.component import Component
from pando.backend.languages.typescript.renaming.dynamic import keyed_uses
from pando.backend.languages.typescript.renaming.hazards import is_looked_up
from pando.backend.languages.typescript.renaming.shapes import dependants_of
from pando.backend.languages.typescript.semantics.occurrences import is_assignment_target, resolve
from pando.backend.languages.typescript.semantics.purity import Purity
from pando.backend.languages.typescript.syntax.effects import has_effects, is_assignment, is_step
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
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


class Evaluation:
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
                self._acts(a) and not self._is_fixed(b) for a, b in ((one, other), (other, one))
            ):
                yield one.place(
                    f"`{one.preview}` would be evaluated before `{other.preview}`, and one may affect the other"
                )

    def _acts(self, value: Node) -> bool:
        evaluated = value.child("initializer") if value.kind == "Parameter" else value
        return evaluated is not None and has_effects(evaluated, self._purity.is_harmless)

    def _is_fixed(self, value: Node) -> bool:
        """Whether no effect can change what it gives."""
        if value.kind in (*FUNCTIONS, "MethodDeclaration") or (value.size == 1 and value.kind != "Identifier"):
            return True
        if value.kind == "Parameter":
            default = value.child("initializer")
            return default is None or self._is_fixed(default)
        if value.kind in _BUILT_OF and not is_step(value) and (part := value.child(_BUILT_OF[value.kind])):
            return all(map(self._is_fixed, part.values if part.is_list else [part]))
        if value.kind not in ("Identifier", "PropertyAccessExpression", "ShorthandPropertyAssignment"):
            return False
        checker = self._session.checker_of(value.source.document_id)
        target = checker.targets([resolve(checker, [value.child("name") or value])[0].meaning])[0]
        if target is None or not target.declarations:
            return value.code == b"undefined"
        return all(map(_keeps_its_value, target.declarations))


def _keeps_its_value(declaration: Node) -> bool:
    name = declaration.child("name")
    if declaration.kind not in _VARIABLES or name is None or declaration.child("modifiers"):
        return declaration.kind in _NEVER_ASSIGNED
    return not any(map(_is_written, tokens_spelling(declaration.source, [spelling(name)])))


def _is_written(token: Node) -> bool:
    while token.owner.kind in ("ParenthesizedExpression", "NonNullExpression", "AsExpression"):
        token = token.owner
    owner = token.owner
    if owner.kind == "ShorthandPropertyAssignment":
        return is_assignment_target(owner.owner)
    return is_step(owner) or (token.field == "left" and is_assignment(owner)) or is_assignment_target(token)


def signature_hazards(
    session: Session, signature: Node, slots: Sequence[Slot], dropped: Sequence[Node]
) -> Iterator[Place]:
    """`dropped` is all the code that the change removes."""
    for token in signature.descendants("Identifier"):
        is_variable = token.field not in ("name", "propertyName") or token.owner.kind == "ShorthandPropertyAssignment"
        if token.code == b"arguments" and is_variable and enclosing_function(token) == signature:
            yield token.place("`arguments` reads the parameters by position")
    names = {name_of(slot.parameter) for slot in slots if isinstance(slot, Addition)}
    for variable in signature.descendants("Parameter", "VariableDeclaration"):
        is_own = variable in slots or (
            variable.owner.code.startswith(b"var") and enclosing_function(variable) == signature
        )
        if is_own and name_of(variable) in names - {None}:
            yield variable.place(f"`{variable.preview}` has the name of a new parameter")
    if signature.source.language == "js":
        yield from _lost_parameters(session, signature, slots, dropped, names)


def _lost_parameters(
    session: Session, signature: Node, slots: Sequence[Slot], dropped: Sequence[Node], added: set[bytes | None]
) -> Iterator[Place]:
    """In unchecked JavaScript the compiler says nothing of a name that is gone, or not yet set."""
    checker = session.checker_of(signature.source.document_id)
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


def unseen_callers(component: Component) -> Iterator[Place]:
    """Calls that reach a member without a reference to it."""
    for use in keyed_uses(component):
        if use.field == "expression" and use.owner.kind == "CallExpression":
            yield use.place(f"`{use.preview}` may call `{component.name}` by a computed key")
    for member in component.members:
        if is_looked_up(component, member, component.name):
            yield member.place(f"`{component.name}` is called by the runtime itself")
        if member.owner.kind == "ObjectLiteralExpression":
            checker = component.session.checker_of(member.source.document_id)
            [wanted] = checker.types_of("getContextualType", [member.owner])
            requests = ({"type": each.id} for each in checker.constituents([wanted])[0])
            is_passed = wanted and wanted.flags & ANY_TYPE and member.owner.owner.kind != "BinaryExpression"
            if is_passed or any(checker.each("getIndexInfosOfType", requests)):
                yield member.place(
                    f"`{component.name}` is handed over as `any` or under any key, so its callers are not known"
                )
    untied = [each.token.owner for each in component.occurrences if component.members and not each.outer_keys]
    callees = [each for each in untied if each.field == "expression" and each.owner.kind == "CallExpression"]
    seeing = {entry.document_id for entry in dependants_of(component)} if callees else set()
    for callee in callees:
        is_member_call = callee.kind.endswith("AccessExpression") and spelling(callee.children[0]) != component.name
        if is_member_call and (callee.source.document_id in seeing or callee.source.language == "js"):
            yield callee.place(f"`{callee.preview}` may be a call of it, but the type that it reads from is not known")
