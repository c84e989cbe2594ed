"""Parameters and type parameters are matched by position, so their arguments go with them."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import Dependents
from pando.backend.languages.typescript.effects.expressions import is_assignment
from pando.backend.languages.typescript.modules.top_level import IMPORT_BINDINGS
from pando.backend.languages.typescript.semantics.own_class import inherited_constructions, own_constructions
from pando.backend.languages.typescript.syntax.declarations import constructors_of, declaration_at, is_member
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.languages.typescript.syntax.uses import qualified
from pando.backend.model.syntax import Node

_ALIASES = (*IMPORT_BINDINGS, "ExportSpecifier", "ExportAssignment")
_ANONYMOUS = ("ArrowFunction", "FunctionExpression", "FunctionType", "ClassExpression")
_HOLDERS = ("VariableDeclaration", "PropertyDeclaration", "PropertyAssignment", "PropertySignature", "ExportAssignment")
_SIGNATURES = ("MethodSignature", "PropertySignature")
_ELSEWHERE = "Use change-callable-parameters-and-invocations, or change that first"


def arguments_of(session: Session, deleted: set[Node], changes: Changes) -> set[Node]:
    """The arguments and type arguments for the deleted parameters of what stays."""
    found: set[Node] = set()
    for node in deleted:
        owner = node.owner
        if node.role not in ("parameter", "type-parameter") or not (node.parent and node.parent.is_list):
            continue
        if any(each in deleted for each in node.ancestors() if not (each == owner and each.kind == "Constructor")):
            continue
        found.update(_Position(session, node, deleted, changes).arguments())
    return found


class _Position:
    def __init__(self, session: Session, parameter: Node, deleted: set[Node], changes: Changes) -> None:
        self._session = session
        self._parameter = parameter
        self._changes = changes
        self._owner = owner = parameter.owner
        self._is_type = parameter.kind == "TypeParameter"
        self._deleted = deleted
        siblings = owner.listed("typeParameters" if self._is_type else "parameters")
        self._siblings = [each for each in siblings if each.children[0].code != b"this"]
        # Without a body it only describes functions, which may still need the argument.
        self._is_shared = not (self._is_type or owner.child("body"))
        self._shifts = any(each.row > parameter.row and each not in deleted for each in self._siblings)

    def arguments(self) -> Iterator[Node]:
        if self._parameter not in self._siblings:
            return
        index, is_rest = self._siblings.index(self._parameter), self._parameter.child("dotDotDotToken")
        if not self._is_type and self._owner not in self._deleted:
            for token in tokens_spelling(self._owner.source, ["arguments"]):
                if self._owner.contains(token) and token.field != "name" and token.kind == "Identifier":
                    self._block(token, "`arguments` would change")
            for modifier in self._owner.listed("modifiers"):
                if modifier.kind == "Decorator":
                    self._escapes(modifier, "may read its arguments by position")
        if self._is_shared and self._owner not in self._deleted:
            self._escapes(self._owner, "describes other functions")
        calls = list(self._constructions() if self._owner.kind == "Constructor" else self._applications())
        for call in () if self._is_shared and self._owner not in self._deleted else calls:
            given = call.listed("typeArguments" if self._is_type else "arguments")
            spread = next((each for each in given[: index + (not is_rest)] if each.kind == "SpreadElement"), None)
            if spread:
                self._block(spread, f"`{spread.preview}` hides which argument is the parameter's")
            else:
                yield from given[index : None if is_rest else index + 1]

    def _applications(self) -> Iterator[Node]:
        owner = self._owner
        named = owner.owner if owner.kind in _ANONYMOUS and owner.owner.kind in _HOLDERS else owner
        if declaration_at(named) is None or (named != owner and named.child("type") not in (None, owner)):
            self._shares(owner, "is called by position, from calls that cannot be followed")
            if declaration_at(named) is None:
                return
        dependents = Dependents(self._session, {named, owner})
        self._check_ties(dependents, named)
        for token in dependents.uses:
            use = qualified(token)
            while use.owner.kind in ("ParenthesizedExpression", "NonNullExpression"):
                use = use.owner
            is_applied = use.field in ("expression", "typeName", "exprName", "qualifier", "tagName", "tag")
            if is_applied and use.owner.child("typeArguments" if self._is_type else "arguments"):
                yield use.owner
            elif use.field == "left" and is_assignment(use.owner):
                self._shares(use, "is given another function")
            elif not self._is_type and use.owner.kind not in (*_ALIASES, "TypeQuery"):
                self._escapes(use, "is used other than by a plain call")

    def _check_ties(self, dependents: Dependents, named: Node) -> None:
        """Overloads, overrides and implementations take the same positions."""
        for node in dependents.declarations - {named, self._owner}:
            if node.kind not in _ALIASES:
                self._shares(node, "takes the same arguments")
        for each in dependents.occurrences:
            others = [node for node in each.meaning.declarations if node != named] if each.meaning else []
            if each.token.owner == named and each.token.field == "name":
                same = [node for node in others if node.kind == named.kind and not self._loses_it_too(node)]
                if same or each.ties:
                    self._shares(named, "shares its parameters with another declaration")
            elif is_member(named) and not dependents.holds(each.meaning):
                is_open = each.meaning is None or any(node.kind in _SIGNATURES for node in others)
                if is_open and qualified(each.token) != each.token:
                    self._escapes(each.token.owner, "may reach it through another type")

    def _loses_it_too(self, merged: Node) -> bool:
        return self._is_type and any(each in self._deleted for each in merged.listed("typeParameters"))

    def _constructions(self) -> Iterator[Node]:
        session, heir = self._session, self._owner.owner
        if any(each != self._owner and each not in self._deleted for each in constructors_of(heir)):
            self._shares(self._owner, "shares its parameters with an overload")
        named = heir.owner if heir.kind == "ClassExpression" and heir.owner.kind in _HOLDERS else heir
        for use in map(qualified, Dependents(session, [named]).uses):
            if use.role == "argument" and use.owner.kind != "Decorator":
                self._escapes(use, "may be constructed by the code that it is passed to")
        for use, is_plain in own_constructions(heir):
            if not is_plain:
                self._escapes(use.owner, "may construct the class")
        for use in inherited_constructions(session, heir):
            self._escapes(use.owner, "is inherited, and may construct the class")
        for source in session.sources_with(lambda text: b"new" in text or b"super" in text):
            supers = [each.owner for each in source.root.descendants("SuperKeyword")]
            calls = [each for each in (*source.root.descendants("NewExpression"), *supers) if each.listed("arguments")]
            callees = session.checker_of(source.document_id).callees(calls)
            yield from (call for call, callee in zip(calls, callees, strict=True) if callee == self._owner)

    def _shares(self, node: Node, how: str) -> None:
        """Its calls may reach another function too, so they keep their arguments."""
        self._is_shared = True
        self._escapes(node, how)

    def _escapes(self, node: Node, how: str) -> None:
        """Calls that cannot be rewritten do no harm if no parameter follows."""
        if self._shifts:
            self._block(node, f"`{node.preview}` {how}, so the later parameters would shift")

    def _block(self, node: Node, why: str) -> None:
        self._changes.block("shifts-others", node, f"{why}. {_ELSEWHERE}")
