"""What a deletion may not take along unasked, may not uncover, and cannot vouch for."""

from pando.backend.languages.capabilities.delete import Blocker
from pando.backend.languages.typescript.compiler.checker import Meaning
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import Dependents, is_local
from pando.backend.languages.typescript.escapes.conventions import found_by_name
from pando.backend.languages.typescript.escapes.holding import Holding
from pando.backend.languages.typescript.escapes.reflection import Reflection
from pando.backend.languages.typescript.escapes.spellings import names_beside_holders, vague_reads
from pando.backend.languages.typescript.rename.coverage import refuse_untraced_importers, unmanaged_mentions
from pando.backend.languages.typescript.rename.hazards import is_looked_up
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.syntax.declarations import bases_of, declaration_at, has_modifier, is_member
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import Refusal
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node


def check_ties(session: Session, dependents: Dependents, changes: Changes) -> None:
    for each in dependents.occurrences:
        token, meaning = each.token, each.meaning
        if meaning and meaning.outside and token.owner in dependents.declarations and token.field == "name":
            changes.block("external-symbol", token, f"`{token.preview}` is also declared in {_whereabouts(meaning)}")
        elif meaning and token in dependents.uses and dependents.holds(meaning) and not meaning.outside:
            for other in (node for node in meaning.declarations if node not in dependents.declarations):
                message = f"`{token.preview}` is also the member at {other.place('')}. Delete both, or neither"
                changes.block("shared-reference", token, message)
        if each.holder in dependents.declarations and not changes.is_gone(each.holder.owner):
            for base in (tied for tie, tied in each.ties if tie == "overrides" and not dependents.holds(tied)):
                message = f"The inherited `{token.preview}` of {_whereabouts(base)} would take its place"
                changes.block("uncovers-declaration", token, f"{message}. Delete both, or remove this one with insert")
    for node in dependents.declarations:
        if node.kind == "Constructor" and bases_of(node.owner) and not changes.is_gone(node.owner):
            changes.block("uncovers-declaration", node, "The inherited constructor would take its place")
        _check_star_exports(session, dependents, node, changes)


def _check_star_exports(session: Session, dependents: Dependents, node: Node, changes: Changes) -> None:
    """A module's own export hides one of the same name that `export *` brings."""
    statement = next((each for each in (node, *node.ancestors()) if each.role == "statement"), node)
    is_exported = statement.kind == "ExportDeclaration" or has_modifier(statement, "ExportKeyword")
    declaration = declaration_at(node)
    if not (declaration and is_exported) or is_member(node) or declaration.kind in ("parameter", "type-parameter"):
        return
    checker = session.checker_at(node)
    for star in statement.owner.listed("statements"):
        specifier = star.child("moduleSpecifier") if star.kind == "ExportDeclaration" else None
        module = session.meaning_at(specifier) if specifier and not star.child("exportClause") else None
        hidden = checker.export_of(module, declaration.name)
        if hidden and declaration.name != "default" and not dependents.holds(hidden):
            message = f"`{star.preview}` would export another `{declaration.name}` in its place"
            changes.block("uncovers-declaration", star, message)


def check_coverage(session: Session, symbol: Symbol, changes: Changes, *, checked: bool) -> None:
    """The files whose references cannot be followed are the same as for a rename."""
    if symbol.name.startswith("[Symbol."):
        changes.warnings.append(_looked_up(symbol))
    if all(each.name_node is None or is_local(each.node) for each in symbol.declarations):
        return
    linked = LinkedSymbols(session, symbol.name, [each.node for each in symbol.declarations])
    holding = Holding(linked)
    reached = [*vague_reads(holding), *names_beside_holders(holding), *Reflection(holding).of_deletion()]
    if any(is_looked_up(linked, member, symbol.name) for member in linked.members):
        reached.append(_looked_up(symbol))
    changes.warnings += [*found_by_name(linked), *reached]
    try:
        changes.warnings += unmanaged_mentions(linked, checked=checked)
        if checked:
            refuse_untraced_importers(linked)
    except Refusal as refusal:
        if refusal.code != "incomplete-coverage":
            raise
        changes.blockers |= dict.fromkeys(Blocker(refusal.code, place) for place in refusal.places)


def _looked_up(symbol: Symbol) -> Risk:
    message = f"`{symbol.name}` is a name that the runtime itself looks up"
    return Risk("found-by-name", symbol.declarations[0].node.place(message))


def _whereabouts(meaning: Meaning) -> str:
    if meaning.outside or not meaning.declarations:
        return min(map(str, meaning.outside or meaning.keys)).partition("#")[0].rpartition("/")[2]
    return str(meaning.declarations[0].place(""))
