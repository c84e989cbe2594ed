"""What becomes of the code around each declaration and use: from the outside in, the first node that can go does."""

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import Dependents
from pando.backend.languages.typescript.delete.kept_effects import JSX_ELEMENTS, KeptEffects
from pando.backend.languages.typescript.delete.statements import Statements, is_emptied, is_statement
from pando.backend.languages.typescript.semantics.occurrences import is_assignment_target
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, CALLS
from pando.backend.languages.typescript.syntax.uses import qualified
from pando.backend.model.splices import Missing, Splice, insertion, keep
from pando.backend.model.syntax import Node

_NAMED_TYPES = {
    "TypeReference": "typeName",
    "TypeQuery": "exprName",
    "ImportType": "qualifier",
    "LiteralType": "literal",
    "ExpressionWithTypeArguments": "expression",
}
_COMBINED_TYPES = ("UnionType", "IntersectionType")
_VALUES = (*ACCESSES, *CALLS, *JSX_ELEMENTS, "NonNullExpression")
# A name in one of these fields is not a value of its own.
_NAME_FIELDS = ("name", "tagName", "parameterName", "moduleSpecifier", "label")


class CodeRemover:
    """`deleted` has the declarations and the arguments that go. Imports and exports are left to `imports`."""

    def __init__(self, session: Session, dependents: Dependents, deleted: set[Node], changes: Changes) -> None:
        self._session = session
        self._dependents = dependents
        self._deleted = deleted
        self._changes = changes
        self._tried: set[Node] = set()
        self._effects = KeptEffects(session, dependents, changes)
        self._statements = Statements(deleted, self._effects, changes)

    def prune(self, site: Node) -> None:
        changes = self._changes
        for node in [*reversed(list(site.ancestors())), site]:
            if node.row and not node.is_list and node not in self._tried and not changes.is_gone(node):
                self._tried.add(node)
                self._take(node)
        if site in self._dependents.uses and not changes.is_gone(site):
            use = qualified(site)
            if next(self._effects.foreign(use), None):
                self._effects.forbid_effects(use)
            else:
                changes.block("required-here", site, f"`{site.owner.preview}` cannot do without it. Change that first")

    def _take(self, node: Node) -> None:
        changes, effects = self._changes, self._effects
        if is_statement(node):
            self._statements.take(node)
        elif is_emptied(node, self._deleted):
            self._drop(node)
        elif self._is_optional_use(node):
            effects.forbid_effects(node.child("expression") if node.kind == "Decorator" else node)
            changes.substitute(node)
        elif self._is_deleted_type(node):
            changes.replace(node, Missing(node))
        elif node.kind in _COMBINED_TYPES:
            self._narrow(node)
        elif node.kind == "ShorthandPropertyAssignment" and (name := node.children[0]) in self._dependents.uses:
            changes.replace(name, name.code + b": ", Missing(name))
            changes.reshaped.add(node.id)
        elif self._is_deleted_value(node):
            changes.replace(node, Missing(node))

    def _is_deleted_value(self, node: Node) -> bool:
        """If it holds another's effect, a smaller part of it goes missing instead."""
        is_value = (node.kind in _VALUES or node.size == 1) and node.field not in _NAME_FIELDS
        return is_value and self._effects.is_use(node) and next(self._effects.foreign(node), None) is None

    def _is_optional_use(self, node: Node) -> bool:
        """Whether a list's value means nothing by its position, and goes without a trace."""
        if node.kind == "Decorator":
            return self._effects.is_use(node.children[-1])
        if node.kind == "HeritageClause":
            return all(map(self._is_optional_use, node.listed("types")))
        if node.owner.kind == "HeritageClause":
            is_base_class = node.owner.code.startswith(b"extends") and node.owner.owner.kind != "InterfaceDeclaration"
            return not is_base_class and self._names_deleted(node)
        is_child = node.parent is not None and node.parent.field == "children"
        return is_child and node.kind in JSX_ELEMENTS and self._effects.is_use(node)

    def _names_deleted(self, type_: Node) -> bool:
        name = type_.child(_NAMED_TYPES[type_.kind]) if type_.kind in _NAMED_TYPES else None
        parts = name.descendants("Identifier") or [name] if name else []
        return any(each in self._dependents.uses for each in parts)

    def _is_deleted_type(self, node: Node) -> bool:
        if node.kind in _COMBINED_TYPES:
            return all(map(self._is_deleted_type, node.listed("types")))
        if node.kind == "IndexedAccessType":
            return any(map(self._is_deleted_type, node.children))
        return node.kind != "ExpressionWithTypeArguments" and self._names_deleted(node)

    def _narrow(self, combined: Node) -> None:
        members = combined.listed("types")
        staying = [each for each in members if not self._is_deleted_type(each)]
        if len(staying) == 1 < len(members):
            self._changes.replace(combined, keep(staying[0]), keeping=staying)
            return
        for each in members:
            if each not in staying:
                self._changes.substitute(each)

    def _drop(self, node: Node) -> None:
        """Take a declaration or an argument out of a construct that stays, so that its neighbours mean the same."""
        changes, name = self._changes, node.child("name")
        is_positional = node.role in ("argument", "type-argument") and node not in self._dependents.declarations
        if node.kind in ("FunctionExpression", "ClassExpression") and name and not is_positional:
            changes.splice(node.source, Splice(name.full_start, name.end), name)
        elif node.field == "variableDeclaration":
            before, opening, _, closing, _ = node.owner.children
            changes.splice(node.source, Splice(before.end, closing.end), opening, node, closing)
        elif node.kind == "BinaryExpression" and not is_positional:
            return
        elif node.parent is None or not node.parent.is_list or self._is_required(node):
            changes.block("required-here", node, f"`{node.owner.preview}` cannot do without it. Change that first")
        elif node.kind == "BindingElement":
            self._drop_element(node)
        else:
            self._guard(node)
            changes.substitute(node)
            if node.kind == "EnumMember":
                self._pin_next(node)

    def _is_required(self, node: Node) -> bool:
        """The variables of a loop, and a key that an assignment takes apart."""
        if node.kind == "VariableDeclaration":
            return all(is_emptied(each, self._deleted) for each in node.owner.listed("declarations"))
        return node.role == "property" and is_assignment_target(node.owner)

    def _guard(self, node: Node) -> None:
        if node.kind in ("VariableDeclaration", "Parameter"):
            self._statements.guard_pattern(node)
        if node.kind == "VariableDeclaration":
            is_disposed = node.owner.children[0].code in (b"using", b"await")
            self._effects.forbid_effects(node.owner if is_disposed else node.child("initializer"))
        else:
            self._effects.forbid_effects(node, node.child("initializer"))

    def _drop_element(self, element: Node) -> None:
        self._statements.guard_element(element)
        values = element.owner.listed("elements")
        later = [each for each in values if each.row > element.row and each.size > 1]
        staying = [each for each in later if not is_emptied(each, self._deleted)]
        if element.owner.kind == "ArrayBindingPattern" and staying:
            self._changes.replace(element)
            return
        if staying and staying[-1].child("dotDotDotToken") and not self._dependents.takes_deleted(element):
            message = f"`{staying[-1].preview}` would gain the property that `{element.preview}` takes"
            self._changes.block("shifts-others", element, message)
        self._changes.substitute(element)

    def _pin_next(self, member: Node) -> None:
        """The next member counts on from this one, so it gets its value in writing."""
        members = member.owner.listed("members")
        following = next(iter(members[members.index(member) + 1 :]), None)
        if following is None or following in self._deleted or following.child("initializer"):
            return
        checker = self._session.checker_at(member)
        constant = checker.call("getConstantValue", location=checker.locations([following])[0])
        if (value := constant and constant.get("value")) is not None:
            self._changes.splice(member.source, insertion(following.end, f" = {value}".encode()))
