"""Taking a declaration or an argument out of a construct that stays, so that its neighbours mean what they meant."""

from dataclasses import dataclass

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import Closure
from pando.backend.languages.typescript.delete.kept_effects import Remains
from pando.backend.languages.typescript.delete.statements import Statements, is_emptied
from pando.backend.languages.typescript.semantics.occurrences import is_assignment_target
from pando.backend.model.splices import Splice, insertion
from pando.backend.model.syntax import Node


@dataclass(frozen=True)
class Members:
    session: Session
    closure: Closure
    doomed: set[Node]
    statements: Statements
    remains: Remains
    changes: Changes

    def drop(self, node: Node) -> None:
        changes, name = self.changes, node.child("name")
        is_positional = node.role in ("argument", "type-argument") and node not in self.closure.declarations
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
            return all(is_emptied(each, self.doomed) for each in node.owner.listed("declarations"))
        return node.role == "property" and is_assignment_target(node.owner)

    def _guard(self, node: Node) -> None:
        if node.kind in ("VariableDeclaration", "Parameter"):
            self.statements.guard_pattern(node)
        if node.kind == "VariableDeclaration":
            is_disposed = node.owner.children[0].code in (b"using", b"await")
            self.remains.forbid_effects(node.owner if is_disposed else node.child("initializer"))
        else:
            self.remains.forbid_effects(node, node.child("initializer"))

    def _drop_element(self, element: Node) -> None:
        self.statements.guard_element(element)
        values = element.owner.listed("elements")
        later = [each for each in values if each.row > element.row and each.size > 1]
        staying = [each for each in later if not is_emptied(each, self.doomed)]
        if element.owner.kind == "ArrayBindingPattern" and staying:
            self.changes.replace(element)
            return
        if staying and staying[-1].child("dotDotDotToken") and not self.closure.takes_deleted(element):
            message = f"`{staying[-1].preview}` would gain the property that `{element.preview}` takes"
            self.changes.block("shifts-others", element, message)
        self.changes.substitute(element)

    def _pin_next(self, member: Node) -> None:
        """The next member counts on from this one, so it gets its value in writing."""
        members = member.owner.listed("members")
        following = next(iter(members[members.index(member) + 1 :]), None)
        if following is None or following in self.doomed or following.child("initializer"):
            return
        checker = self.session.checker_at(member)
        constant = checker.call("getConstantValue", location=checker.locations([following])[0])
        if (value := constant and constant.get("value")) is not None:
            self.changes.splice(member.source, insertion(following.end, f" = {value}".encode()))
