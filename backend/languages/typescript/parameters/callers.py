"""Calls that may reach the callable without a reference to it."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import is_any
from pando.backend.languages.typescript.parameters.dictionaries import Dictionaries
from pando.backend.languages.typescript.parameters.holders import Holders
from pando.backend.languages.typescript.parameters.keyed_reads import keyed_reads
from pando.backend.languages.typescript.rename.hazards import is_looked_up
from pando.backend.languages.typescript.rename.linked_symbols import Component
from pando.backend.languages.typescript.rename.proxies import proxied
from pando.backend.languages.typescript.rename.shapes import dependants_of
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.refusal import EditWarning, Place


def callers_through_holders(component: Component) -> tuple[list[Place], list[EditWarning]]:
    """The places that evidently reach it through its object or module, and warnings of those that may."""
    holders = Holders(component)
    dictionaries = Dictionaries(holders)
    blockers, cautions = [], proxied(component)
    for reach in dict.fromkeys((*keyed_reads(holders), *dictionaries.reaches())):
        place = reach.site.place(f"`{reach.site.preview}` {reach.reason}")
        if reach.is_evident:
            blockers.append(place)
        else:
            cautions.append(EditWarning("computed-key", place))
    if dictionaries.unfinished and holders.is_table:
        message = f"Not every type could be compared, here for one: `{component.name}` may be in a dictionary"
        cautions.append(EditWarning("unchecked-flow", dictionaries.unfinished.place(message)))
    return blockers, cautions


def unseen_callers(component: Component) -> Iterator[Place]:
    for member in component.members:
        if is_looked_up(component, member, component.name):
            yield member.place(f"`{component.name}` is called by the runtime itself")
        if member.owner.kind == "ObjectLiteralExpression":
            checker = component.session.checker_at(member)
            wanted = checker.expected_type(member.owner)
            is_passed = is_any(wanted) and member.owner.owner.kind != "BinaryExpression"
            if is_passed or checker.any_part("getIndexInfosOfType", wanted):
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
