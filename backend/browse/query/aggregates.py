"""Counting matches: aggregates and facets over all of them, and the summary of one page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pando.backend.browse.packages import Packages
from pando.backend.browse.query.cursor import Scan
from pando.backend.browse.query.request import Aggregate, Dimension, Measure
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.text import printable
from pando.backend.workspace.view import View

Group = tuple[str | None, ...]


@dataclass(frozen=True)
class MatchCounts:
    """How many matches of each kind each document holds."""

    view: View
    counts: Counter[tuple[Entry, str]]

    @staticmethod
    def of(scan: Scan) -> "MatchCounts":
        counts: Counter[tuple[Entry, str]] = Counter()
        for pass_number, entry in scan.stops():
            for kind, count in Counter(scan.matches(pass_number, entry).kinds).items():
                counts[entry, kind] += count
        return MatchCounts(scan.selection.view, counts)

    def aggregate(self, aggregate: Aggregate) -> list[Json]:
        dimensions = list(dict.fromkeys(aggregate.group_by or ()))
        groups = self._grouped(dimensions)
        if not dimensions:
            _, count, size = groups[0] if groups else ((), 0, 0)
            return [{"measures": _measured(aggregate.measures, count, size)}]
        return [
            {"group": dict(zip(dimensions, group, strict=True)), "measures": _measured(aggregate.measures, count, size)}
            for group, count, size in groups
        ]

    def facets(self, dimensions: Iterable[Dimension]) -> Json:
        """The commonest values of each dimension."""
        groups = {dimension: self._grouped([dimension]) for dimension in dict.fromkeys(dimensions)}
        return {
            dimension: {
                "values": [{"value": group[0], "count": count} for group, count, _ in found[:PAGE_SIZE]],
                "valueCount": len(found),
            }
            for dimension, found in groups.items()
        }

    def summary(self) -> Json:
        documents = {entry for entry, _ in self.counts}
        return {
            "itemCount": self.counts.total(),
            "documentCount": len(documents),
            "documentBytes": sum(entry.size for entry in documents),
            "kinds": {group[0]: count for group, count, _ in self._grouped(["kind"])},
            "languages": {group[0]: count for group, count, _ in self._grouped(["language"]) if group[0]},
        }

    def _grouped(self, dimensions: Sequence[Dimension]) -> list[tuple[Group, int, int]]:
        """Each group with its number of matches and its documents' bytes, the largest first."""
        counts: Counter[Group] = Counter()
        sizes: Counter[Group] = Counter()
        for (entry, kind), count in self.counts.items():
            group = tuple(self._value(dimension, entry, kind) for dimension in dimensions)
            counts[group] += count
            sizes[group] += entry.size
        ordered = sorted(counts, key=lambda group: (-counts[group], [(each is None, each) for each in group]))
        return [(group, counts[group], sizes[group]) for group in ordered]

    def _value(self, dimension: Dimension, entry: Entry, kind: str) -> str | None:
        if dimension == "module":
            return printable(entry.path)
        if dimension == "language":
            return entry.language
        if dimension == "entity":
            package = Packages.of(self.view).holding(entry)
            return package.name if package else None
        return kind


def _measured(measures: Sequence[Measure], count: int, size: int) -> list[Json]:
    values = {"count": count, "sum": size, "avg": size / count if count else None}
    return [
        {"op": measure.op, **({"field": measure.field} if measure.field else {}), "value": values[measure.op]}
        for measure in measures
    ]
