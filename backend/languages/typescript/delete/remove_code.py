"""What becomes of the code around each declaration and use: from the outside in, the first node that can go does."""

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import Closure
from pando.backend.languages.typescript.delete.kept_effects import JSX_ELEMENTS, Remains
from pando.backend.languages.typescript.delete.members import Members
from pando.backend.languages.typescript.delete.statements import Statements, is_emptied, is_statement
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, CALLS
from pando.backend.languages.typescript.syntax.uses import qualified
from pando.backend.model.splices import Missing, keep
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


class Pruning:
    """`doomed` has the declarations and the arguments that go. Imports and exports are left to `imports`."""

    def __init__(self, session: Session, closure: Closure, doomed: set[Node], changes: Changes) -> None:
        self._uses = closure.uses
        self._doomed = doomed
        self._changes = changes
        self._tried: set[Node] = set()
        self.remains = Remains(session, closure, changes)
        self._statements = Statements(doomed, self.remains, changes)
        self._members = Members(session, closure, doomed, self._statements, self.remains, changes)

    def prune(self, site: Node) -> None:
        changes = self._changes
        for node in [*reversed(list(site.ancestors())), site]:
            if node.row and not node.is_list and node not in self._tried and not changes.is_gone(node):
                self._tried.add(node)
                self._take(node)
        if site in self._uses and not changes.is_gone(site):
            use = qualified(site)
            if next(self.remains.foreign(use), None):
                self.remains.forbid_effects(use)
            else:
                changes.block("required-here", site, f"`{site.owner.preview}` cannot do without it. Change that first")

    def _take(self, node: Node) -> None:
        changes, remains = self._changes, self.remains
        if is_statement(node):
            self._statements.take(node)
        elif is_emptied(node, self._doomed):
            self._members.drop(node)
        elif self._is_optional_use(node):
            remains.forbid_effects(node.child("expression") if node.kind == "Decorator" else node)
            changes.substitute(node)
        elif self._is_deleted_type(node):
            changes.replace(node, Missing(node))
        elif node.kind in _COMBINED_TYPES:
            self._narrow(node)
        elif node.kind == "ShorthandPropertyAssignment" and (name := node.children[0]) in self._uses:
            changes.replace(name, name.code + b": ", Missing(name))
            changes.reshaped.add(node.id)
        elif self._is_deleted_value(node):
            changes.replace(node, Missing(node))

    def _is_deleted_value(self, node: Node) -> bool:
        """If it holds another's effect, a smaller part of it goes missing instead."""
        is_value = (node.kind in _VALUES or node.size == 1) and node.field not in _NAME_FIELDS
        return is_value and self.remains.is_use(node) and next(self.remains.foreign(node), None) is None

    def _is_optional_use(self, node: Node) -> bool:
        """Whether a list's value means nothing by its position, and goes without a trace."""
        if node.kind == "Decorator":
            return self.remains.is_use(node.children[-1])
        if node.kind == "HeritageClause":
            return all(map(self._is_optional_use, node.listed("types")))
        if node.owner.kind == "HeritageClause":
            is_base_class = node.owner.code.startswith(b"extends") and node.owner.owner.kind != "InterfaceDeclaration"
            return not is_base_class and self._names_deleted(node)
        is_child = node.parent is not None and node.parent.field == "children"
        return is_child and node.kind in JSX_ELEMENTS and self.remains.is_use(node)

    def _names_deleted(self, type_: Node) -> bool:
        name = type_.child(_NAMED_TYPES[type_.kind]) if type_.kind in _NAMED_TYPES else None
        parts = name.descendants("Identifier") or [name] if name else []
        return any(each in self._uses for each in parts)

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
