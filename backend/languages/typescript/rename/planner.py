"""Vetting a rename, and turning the linked symbols into splices."""

from collections import defaultdict
from collections.abc import Collection

from pando.backend.languages.capabilities.rename import Renaming
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.respelling import as_markup, expand_attribute, store_mark
from pando.backend.languages.typescript.components.risks import component_risks, refuse_foreign_names
from pando.backend.languages.typescript.escapes.conventions import found_by_name
from pando.backend.languages.typescript.escapes.holding import Holding
from pando.backend.languages.typescript.escapes.mocks import in_mock_factories
from pando.backend.languages.typescript.escapes.own_names import name_readers
from pando.backend.languages.typescript.escapes.reflection import Reflection
from pando.backend.languages.typescript.escapes.spellings import (
    names_beside_holders,
    vague_reads,
    vague_reads_of_new_name,
)
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.rename.affected_files import Exposure, exposure_of
from pando.backend.languages.typescript.rename.coverage import (
    refuse_at,
    refuse_outside_ties,
    refuse_untraced_importers,
    refuse_untyped_uses,
    unmanaged_mentions,
    unresolved_importers,
)
from pando.backend.languages.typescript.rename.hazards import refuse_clashes, refuse_runtime_names
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.rename.shapes import match_shapes
from pando.backend.languages.typescript.rename.shorthand import collapse_at
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.declarations import is_member
from pando.backend.languages.typescript.syntax.grammar import KEYWORDS, RESERVED_WORDS
from pando.backend.languages.typescript.syntax.names import MARKUP_NAME, STRINGS, is_identifier, tokens_spelling
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.refusal import EditWarning, Refusal
from pando.backend.model.splices import Respelled, Rewrite, Splice, respell
from pando.backend.model.syntax import Node, Source

_BLAMED_ON_OWNER = ("argumentExpression", "initializer")


class TypeScriptRenaming(Renaming):
    language: TypeScript

    def plan(self, program: Program, symbol: Symbol, new_name: str, *, checked: bool) -> Rewrite:
        new_name = _valid_name(symbol, new_name)
        if new_name == symbol.name:
            return Rewrite()
        return self.language.within(program, lambda session: _plan(session, symbol, new_name, checked))

    def replan(
        self, before: Program, after: Program, symbol: Symbol, new_name: str, *, checked: bool
    ) -> Rewrite | None:
        """A type can be made from a member's name in endless ways, such as `Record<keyof T, …>`. The compiler knows."""
        if not is_member(symbol.declarations[0].node):
            return None
        also = self._objected_to(after, symbol)
        if not also or not (also := also - self._objected_to(before, symbol, also)):
            return None
        return self.language.within(before, lambda session: _plan(session, symbol, new_name, checked, also))

    def _objected_to(self, program: Program, symbol: Symbol, among: Collection[NodeId] = ()) -> set[NodeId]:
        """The tokens with the old name that have an error, or whose read or property has one."""

        def spelling_it(session: Session) -> list[Source]:
            seeing = ImportGraph(session).dependants({each.node.source.document_id for each in symbol.declarations})
            return [each for each in session.sources_spelling(symbol.name) if each.document_id in seeing]

        tokens = [
            token
            for source in self.language.within(program, spelling_it)
            for token in tokens_spelling(source, [symbol.name])
            if token.id in among or (not among and (token.kind in STRINGS or token.field in ("name", "propertyName")))
        ]
        entries = [program.manifest.entries[key] for key in {token.source.document_id for token in tokens}]
        errors = {(each.path, each.start) for each in self.language.diagnostics(program, entries)}
        blamed = {token: token.owner if token.field in _BLAMED_ON_OWNER else token for token in tokens}
        return {token.id for token, node in blamed.items() if (token.source.path, node.start) in errors}


def _valid_name(symbol: Symbol, name: str) -> str:
    token = symbol.declarations[0].name_node
    if (
        token is None
        or token.kind == "NumericLiteral"
        or (token.owner.kind == "ModuleDeclaration" and token.kind in STRINGS)
    ):
        hint = "Rename a constructor's class, or move a module with move-entry."
        raise Refusal("not-renamable", f"The {symbol.kind} `{symbol.name}` has no name of its own to change.", hint)
    if token.code == b"this":
        raise Refusal("not-renamable", "`this` only gives the type of the receiver.", "Leave it as it is.")
    is_private = token.kind == "PrivateIdentifier"
    bare = name.removeprefix("#") if is_private else name
    if not is_identifier(bare):
        hint = "Use letters, digits, _ and $, and do not begin with a digit."
        raise Refusal("invalid-name", f"newName {name!r} is not an identifier.", hint)
    return f"#{bare}" if is_private else bare


def _vet(linked: LinkedSymbols, new_name: str, checked: bool) -> list[EditWarning]:
    """Refuse what the check of the result could not see, and return the risks."""
    is_variable = any(node.kind == "Parameter" or not is_member(node) for node in linked.declarations)
    if new_name in RESERVED_WORDS and is_variable:
        raise Refusal("invalid-name", f"newName `{new_name}` is a reserved word.", "Choose another name.")
    if checked:
        refuse_outside_ties(linked)
        refuse_foreign_names(linked)
        refuse_clashes(linked, new_name)
    shapes = match_shapes(linked, new_name)
    if checked:
        # A literal that was linked just now may have brought ties of its own.
        refuse_outside_ties(linked)
        refuse_runtime_names(linked, new_name)
        refuse_untraced_importers(linked)
        refuse_untyped_uses(linked)
        hint = "Tie the two with a type annotation or `implements` so that both are renamed, or choose another name."
        refuse_at(shapes.conflicts, "matched-by-shape", "The rename would change which members match.", hint)
    return [
        *unmanaged_mentions(linked, checked=checked),
        *unresolved_importers(linked, checked=checked),
        *shapes.warnings,
        *name_readers(linked),
        *found_by_name(linked, is_rename=True),
        *in_mock_factories(linked),
        *component_risks(linked, new_name),
    ]


def _plan(session: Session, symbol: Symbol, new_name: str, checked: bool, also: Collection[NodeId] = ()) -> Rewrite:
    linked = LinkedSymbols(session, symbol.name, [each.node for each in symbol.declarations], also)
    warnings = _vet(linked, new_name, checked)
    new = new_name.encode()
    splices: defaultdict[DocumentId, dict[int, Splice]] = defaultdict(dict)
    reshaped: set[NodeId] = set()
    moved: set[NodeId] = set()
    removed: set[NodeId] = set()
    sides = _sides(linked)
    for token, (split, inner, outer) in sides.items():
        if token.kind == MARKUP_NAME and split and inner != outer:
            change = expand_attribute(token, new_name, inner)
            reshaped.update((token.id, token.owner.id))
        elif token.kind == MARKUP_NAME:
            change = respell(token, as_markup(token, symbol.name, new_name))
        elif split and inner != outer:
            change = _expand(token, store_mark(token, symbol.name) + new, inner)
            reshaped.add(token.owner.id)
            # `{ a = 1 }` as an assignment target becomes `{ key: a = 1 }`, whose value is one expression.
            if token.owner.child("objectAssignmentInitializer"):
                moved.update(child.id for child in token.owner.children)
        elif collapse := collapse_at(token, new, sides):
            change = collapse.splice
            reshaped.add(collapse.holder.id)
            removed.update(each.id for each in collapse.removed)
            moved.update(each.id for each in collapse.moved)
        else:
            change = respell(token, _quoted_like(token, store_mark(token, symbol.name) + new))
        splices[token.source.document_id][token.start] = change
    for mention in linked.mentions:
        if linked.holds(mention.keys):
            splices[mention.source.document_id][mention.start] = Splice(mention.start, mention.end, (new,))
    # A word that is a keyword somewhere may change how its surroundings parse.
    plain = not {symbol.name, new_name} & KEYWORDS.keys()
    is_parameter = symbol.kind in ("parameter", "type-parameter") and not is_member(symbol.declarations[0].node)
    exposure = Exposure() if is_parameter else exposure_of(linked, new_name) if plain else None
    if exposure is None or exposure.in_types:
        holding = Holding(linked)
        warnings += [*vague_reads(holding), *names_beside_holders(holding), *Reflection(holding).of_rename(new_name)]
        warnings += vague_reads_of_new_name(holding, new_name)
    return Rewrite(
        {document_id: list(changes.values()) for document_id, changes in splices.items()},
        removed=frozenset(removed),
        moved=frozenset(moved),
        reshaped=frozenset(reshaped),
        same_shape=plain and not reshaped and not any(is_component(token.source) for token in sides),
        witnesses=exposure.witnesses if exposure else None,
        bystanders=exposure.bystanders if exposure else frozenset(),
        warnings=tuple(warnings),
    )


def _sides(linked: LinkedSymbols) -> dict[Node, tuple[bool, bool, bool]]:
    """Each token to change: whether it is shorthand, and whether its inner side and its outer side are renamed."""
    sides: dict[Node, tuple[bool, bool, bool]] = {}
    for each in linked.occurrences:
        _, inner, outer = sides.get(each.token, (False, False, False))
        inner, outer = inner or linked.holds(each.own_keys), outer or linked.holds(each.outer_keys)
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
