"""Turning a component into splices."""

from collections import defaultdict

from pando.backend.languages.capabilities.rename import Renaming
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.rename.affected_files import Exposure, exposure_of
from pando.backend.languages.typescript.rename.coverage import (
    refuse_at,
    refuse_outside_ties,
    refuse_untraced_importers,
    unmanaged_mentions,
    unresolved_importers,
)
from pando.backend.languages.typescript.rename.dynamic import computed_uses, reflections, untied_mentions
from pando.backend.languages.typescript.rename.hazards import refuse_clashes, refuse_runtime_names
from pando.backend.languages.typescript.rename.linked_symbols import Component
from pando.backend.languages.typescript.rename.shapes import match_shapes
from pando.backend.languages.typescript.rename.untyped import refuse_untyped_uses
from pando.backend.languages.typescript.syntax.declarations import is_member
from pando.backend.languages.typescript.syntax.grammar import KEYWORDS, RESERVED_WORDS
from pando.backend.languages.typescript.syntax.names import STRINGS, is_identifier
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.refusal import EditWarning, Refusal
from pando.backend.model.splices import Respelled, Rewrite, Splice, respell
from pando.backend.model.syntax import Node


class TypeScriptRenaming(Renaming):
    language: TypeScript

    def plan(self, program: Program, symbol: Symbol, new_name: str, *, checked: bool) -> Rewrite:
        new_name = _valid_name(symbol, new_name)
        if new_name == symbol.name:
            return Rewrite()
        return self.language.within(program, lambda session: _plan(session, symbol, new_name, checked))


def _valid_name(symbol: Symbol, name: str) -> str:
    token = symbol.declarations[0].name_node
    if (
        token is None
        or token.kind == "NumericLiteral"
        or (token.owner.kind == "ModuleDeclaration" and token.kind in STRINGS)
    ):
        hint = "Rename a constructor's class, or move a module with move-entry."
        raise Refusal("not-renamable", f"The {symbol.kind} `{symbol.name}` has no name of its own to change.", hint)
    is_private = token.kind == "PrivateIdentifier"
    bare = name.removeprefix("#") if is_private else name
    if not is_identifier(bare):
        hint = "Use letters, digits, _ and $, and do not begin with a digit."
        raise Refusal("invalid-name", f"newName {name!r} is not an identifier.", hint)
    return f"#{bare}" if is_private else bare


def _vet(component: Component, new_name: str, checked: bool) -> list[EditWarning]:
    """Refuse what the check of the result could not see, and return the warnings."""
    is_variable = any(node.kind == "Parameter" or not is_member(node) for node in component.declarations)
    if new_name in RESERVED_WORDS and is_variable:
        raise Refusal("invalid-name", f"newName `{new_name}` is a reserved word.", "Choose another name.")
    if checked:
        refuse_outside_ties(component)
        refuse_clashes(component, new_name)
    shapes = match_shapes(component, new_name)
    if checked:
        # A literal that joined the component may have brought ties of its own.
        refuse_outside_ties(component)
        refuse_runtime_names(component, new_name)
        refuse_untraced_importers(component)
        refuse_untyped_uses(component)
        hint = "Tie the two with a type annotation or `implements` so that both are renamed, or choose another name."
        refuse_at(shapes.conflicts, "matched-by-shape", "The rename would change which members match.", hint)
    return [
        *unmanaged_mentions(component, checked=checked),
        *unresolved_importers(component, checked=checked),
        *shapes.cautions,
        *untied_mentions(component, strings=True),
        *reflections(component),
    ]


def _plan(session: Session, symbol: Symbol, new_name: str, checked: bool) -> Rewrite:
    component = Component(session, symbol.name, [each.node for each in symbol.declarations])
    cautions = _vet(component, new_name, checked)
    new = new_name.encode()
    splices: defaultdict[DocumentId, dict[int, Splice]] = defaultdict(dict)
    reshaped: set[NodeId] = set()
    moved: set[NodeId] = set()
    for token, (split, inner, outer) in _sides(component).items():
        if split and inner != outer:
            change = _expand(token, new, inner)
            reshaped.add(token.owner.id)
            # `{ a = 1 }` as an assignment target becomes `{ key: a = 1 }`, whose value is one expression.
            if token.owner.child("objectAssignmentInitializer"):
                moved.update(child.id for child in token.owner.children)
        else:
            change = respell(token, _quoted_like(token, new))
        splices[token.source.document_id][token.start] = change
    for mention in component.mentions:
        if component.holds(mention.keys):
            splices[mention.source.document_id][mention.start] = Splice(mention.start, mention.end, (new,))
    # A word that is a keyword somewhere may change how its surroundings parse.
    plain = not {symbol.name, new_name} & KEYWORDS.keys()
    is_parameter = symbol.kind in ("parameter", "type-parameter") and not is_member(symbol.declarations[0].node)
    exposure = Exposure() if is_parameter else exposure_of(component, new_name) if plain else None
    if exposure is None or exposure.in_types:
        cautions += computed_uses(component)
    return Rewrite(
        {document_id: list(changes.values()) for document_id, changes in splices.items()},
        moved=frozenset(moved),
        reshaped=frozenset(reshaped),
        same_shape=plain and not reshaped,
        witnesses=exposure.witnesses if exposure else None,
        cautions=tuple(cautions),
    )


def _sides(component: Component) -> dict[Node, tuple[bool, bool, bool]]:
    """Each token to change: whether it is shorthand, and whether its inner side and its outer side are renamed."""
    sides: dict[Node, tuple[bool, bool, bool]] = {}
    for each in component.occurrences:
        _, inner, outer = sides.get(each.token, (False, False, False))
        inner, outer = inner or component.holds(each.own_keys), outer or component.holds(each.outer_keys)
        if inner or outer:
            sides[each.token] = (each.split, inner, outer)
    return sides


def _quoted_like(token: Node, name: bytes) -> bytes:
    return token.code[:1] + name + token.code[-1:] if token.kind in STRINGS else name


def _expand(token: Node, new: bytes, renames_inner: bool) -> Splice:
    """Write both sides of shorthand. The value or local keeps the token's ID, and the key is new."""
    joint = b" as " if token.owner.kind in ("ImportSpecifier", "ExportSpecifier") else b": "
    outer, inner = (token.code, new) if renames_inner else (new, token.code)
    return Splice(token.start, token.end, (outer + joint, Respelled(token, inner)))
