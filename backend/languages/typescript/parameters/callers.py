"""Calls that may reach the callable without a reference to it."""

from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import is_any
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.escapes.proxies import proxied
from pando.backend.languages.typescript.parameters.dictionaries import Dictionaries
from pando.backend.languages.typescript.parameters.holders import Holders
from pando.backend.languages.typescript.parameters.keyed_reads import keyed_reads
from pando.backend.languages.typescript.rename.hazards import is_looked_up
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.refusal import Place
from pando.backend.model.risks import Risk


def callers_through_holders(linked: LinkedSymbols) -> tuple[list[Place], list[Risk]]:
    """The places that evidently reach it through its object or module, and the risks of those that may."""
    holders = Holders(linked)
    dictionaries = Dictionaries(holders)
    blockers, risks = [], proxied(linked)
    for reach in dict.fromkeys((*keyed_reads(holders), *dictionaries.reaches())):
        place = reach.site.place(f"`{reach.site.preview}` {reach.reason}")
        if reach.is_evident:
            blockers.append(place)
        else:
            risks.append(Risk("computed-key", place))
    if dictionaries.unfinished and holders.is_table:
        message = f"Not every type could be compared, here for one: `{linked.name}` may be in a dictionary"
        risks.append(Risk("unchecked-flow", dictionaries.unfinished.place(message)))
    return blockers, risks


def unseen_callers(linked: LinkedSymbols) -> Iterator[Place]:
    for member in linked.members:
        if is_looked_up(linked, member, linked.name):
            yield member.place(f"`{linked.name}` is called by the runtime itself")
        if member.owner.kind == "ObjectLiteralExpression":
            checker = linked.session.checker_at(member)
            wanted = checker.expected_type(member.owner)
            is_passed = is_any(wanted) and member.owner.owner.kind != "BinaryExpression"
            if is_passed or checker.any_part("getIndexInfosOfType", wanted):
                yield member.place(
                    f"`{linked.name}` is handed over as `any` or under any key, so its callers are not known"
                )
    untied = [each.token.owner for each in linked.occurrences if linked.members and not each.outer_keys]
    callees = [each for each in untied if each.field == "expression" and each.owner.kind == "CallExpression"]
    seeing = linked.dependants() if callees else set()
    for callee in callees:
        is_member_call = callee.kind.endswith("AccessExpression") and spelling(callee.children[0]) != linked.name
        if is_member_call and (callee.source.document_id in seeing or is_javascript(callee.source)):
            yield callee.place(f"`{callee.preview}` may be a call of it, but the type that it reads from is not known")
