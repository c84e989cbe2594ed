"""Which select answers a query, and refusing each part of a query that does not apply to it."""

from pando.backend.browse.query.context import Selection
from pando.backend.browse.query.request import Aggregate, Query, Scope, Where
from pando.backend.browse.query.selects.constructs import ConstructRelationships, Constructs
from pando.backend.browse.query.selects.diagnostics import Diagnostics
from pando.backend.browse.query.selects.files import Entities, Files
from pando.backend.browse.query.selects.nodes import Nodes
from pando.backend.browse.query.selects.relationships import Relationships
from pando.backend.browse.query.selects.symbols import Symbols
from pando.backend.browse.query.selects.text_matches import TextMatches
from pando.backend.model.refusal import invalid

SELECTIONS: dict[str, type[Selection]] = {
    "entities": Entities,
    "files": Files,
    "symbols": Symbols,
    "nodes": Nodes,
    "relationships": Relationships,
    "text-matches": TextMatches,
    "diagnostics": Diagnostics,
    "constructs": Constructs,
    "construct-relationships": ConstructRelationships,
}
_UNIVERSAL = frozenset({"scope.files", "scope.entities", "scope.languages", "module", "entity", "language", "metadata"})


def check_applicable(query: Query) -> None:
    scope, where, aggregate = query.scope or Scope(), query.where or Where(), query.aggregate
    parts = [
        *((name, name) for name in query.given if name in ("ftsQuery", "aggregate")),
        *((f"scope.{name}", f"scope.{name}") for name in scope.given),
        *((f"where.{name}", f"where.{name}") for name in where.given),
        *((name, f'include "{name}"') for name in query.include or ()),
        *((name, f'facets "{name}"') for name in query.facets or ()),
        *((name, f'aggregate.groupBy "{name}"') for name in (aggregate and aggregate.group_by) or ()),
    ]
    for part, label in parts:
        if part not in _UNIVERSAL and part not in SELECTIONS[query.select].accepts:
            selects = ", ".join(name for name, selection in SELECTIONS.items() if part in selection.accepts)
            raise invalid(
                f'{label} does not apply to select "{query.select}".', f"Leave it out. It applies to {selects}."
            )
    if where.region and not _has_region(query, scope, where):
        raise invalid(
            "where.region has no node to be a region of.",
            'Give scope.nodeIds, or a relationship predicate or relatedTo with direction "outgoing".',
        )
    if aggregate:
        _check_aggregate(query, aggregate)


def _has_region(query: Query, scope: Scope, where: Where) -> bool:
    directions = [each.direction for each in (*where.links.values(), where.related_to) if each]
    # These two selects take symbol IDs as symbols, and the others as the code that declares them.
    has_declarations = scope.symbol_ids is not None and query.select not in ("symbols", "relationships")
    return scope.node_ids is not None or has_declarations or "outgoing" in directions or "either" in directions


def _check_aggregate(query: Query, aggregate: Aggregate) -> None:
    for name, value in (("includeViewSummary", query.include_view_summary), ("include", query.include)):
        if value:
            raise invalid(f"{name} describes items, which aggregate replaces.", "Ask for each in a query of its own.")
    for measure in aggregate.measures:
        if measure.op == "count" and measure.field is not None:
            raise invalid("aggregate.measures has a field for count, which takes none.", "Leave `field` out.")
        if measure.op != "count" and (query.select, measure.field) != ("files", "byteLength"):
            message = f'aggregate.measures "{measure.op}" works only on field "byteLength" of select "files".'
            raise invalid(message, "Give that field and select, or use count.")
