"""From a name to its definition, its references and its callers."""

from collections import defaultdict

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.lookup import summary_of
from pando.backend.browse.position import Spot, place_of
from pando.backend.browse.uncertainty import uncertain_uses
from pando.backend.model.facts import RELATIONSHIP_KINDS, Symbol
from pando.backend.model.limits import MAX_LISTED_PLACES, MAX_LISTED_UNCERTAIN
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.code import CodeSpot, Definition, Use, Uses
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.index.symbols import documents_mentioning, find_symbol, symbol_declared_by
from pando.backend.workspace.language_support import require_references
from pando.backend.workspace.view import View

_CALLS = ("call", "construct")
# Where a line holds several kinds of use, the first of these describes it.
_BY_PRIORITY = ("declaration", *_CALLS, "extends", "implements", "import", "export", "overrides", "implements-member")


def symbol_at(view: View, spot: Spot) -> Symbol:
    """The symbol that a node declares or that a name stands for, with aliases followed."""
    entry, node = spot.resolve(view)
    node = node or view.source(entry).root
    facts = view.facts(entry)
    holder = view.language(node.source).declaration_at(node.owner)
    named = [node, node.owner] if holder and holder.name_node == node else [node]
    for each in named if node.row else ():
        used = (facts.sources == each.id) & (facts.comment_lines == 0) & ~facts.of_kind(["declaration"])
        used &= ~facts.of_kind(["overrides", "implements-member", "extends", "implements"])
        for target in facts.targets[used].tolist():
            if symbol := find_symbol(view, target):
                return symbol
    for each in named:
        if symbol := symbol_declared_by(view, each):
            return symbol
    require_references(view, node.source)
    raise Refusal(
        "not-found",
        f"`{clip(node.preview, 40)}` names nothing that this project declares.",
        "Put the cursor on one of the project's own names.",
    )


def definition_of(view: View, symbol: Symbol) -> Definition:
    declaration = symbol.declarations[0]
    return place_of(view, declaration.name_node or declaration.node)


def uses_of(view: View, symbol: Symbol, only_calls: bool) -> Uses:
    """One place for each line that uses the symbol."""
    require_references(view, symbol.source)
    places: list[Use] = []
    count = 0
    for entry in documents_mentioning(view, symbol):
        by_line = _uses_by_line(view, entry, symbol, only_calls)
        count += len(by_line)
        lines = sorted(by_line)[: MAX_LISTED_PLACES - len(places)]
        for line, runs in zip(lines, listing_of(view, entry).lines(lines), strict=True):
            kind, node = min(by_line[line], key=lambda use: (*_BY_PRIORITY, use[0]).index(use[0]))
            within = outline_of(view, node.source).name_around(node) if kind in (*_CALLS, "reference") else ""
            at = place_of(view, node)
            column = at.column if at.line == line else 0
            use = Use(at.document_id, "", line, column, path=at.path, kind=kind, within=printable(within), runs=runs)
            places.append(use)
    declared, uncertainty = symbol.declarations[0].node, uncertain_uses(view, [symbol])
    uncertain = uncertainty.listed(view, MAX_LISTED_UNCERTAIN)
    for listed, place in zip(uncertain, uncertainty.places, strict=False):
        if place.line:
            listed.document_id, listed.column = str(place.entry.document_id), 0
    declaration, reason = CodeSpot(str(declared.source.document_id), str(declared.id)), uncertainty.reason or ""
    return Uses(summary_of(symbol), declaration, places, count, reason, uncertain, len(uncertainty.places))


def _uses_by_line(view: View, entry: Entry, symbol: Symbol, only_calls: bool) -> dict[int, list[tuple[str, Node]]]:
    facts, source = view.facts(entry), view.source(entry)
    about = facts.about(symbol.id) & facts.of_kind(_CALLS if only_calls else RELATIONSHIP_KINDS)
    by_line = defaultdict(list)
    for code, node_id, above in zip(
        *(each[about].tolist() for each in (facts.kinds, facts.sources, facts.comment_lines)), strict=True
    ):
        if not (node := source.node(node_id)):
            continue
        kind = "comment" if above else RELATIONSHIP_KINDS[code]
        if not above and (declaration := view.language(source).declaration_at(node)):
            node = declaration.name_node or node
        by_line[max(node.line - max(above - 1, 0), 1)].append((kind, node))
    return by_line
