"""Testing names, and the names that a document declares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pando.backend.browse.query import NameFilter
from pando.backend.browse.regexes import Regexes
from pando.backend.model.cache import Cache
from pando.backend.model.ids import VersionId
from pando.backend.model.limits import REGEX_SECONDS
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Ids, Mask
from pando.backend.program.view import View
from pando.backend.program.workspace import Workspace

_CACHED_DECLARATIONS = 500_000
_SECONDS_PER_NAME = 0.0001


class NameTest:
    """A malformed regular expression is refused at once, even if there is no name to try it on."""

    def __init__(self, workspace: Workspace, name: NameFilter, field_name: str) -> None:
        self.exact = name.exact
        self._filter = name
        self._field_name = field_name
        self._regexes = workspace.service(Regexes)
        self._verdicts: dict[str | None, bool] = {None: False}
        self._seconds: float = REGEX_SECONDS
        if name.matches:
            self._learn([])

    def mask(self, names: Sequence[str | None]) -> Mask:
        if self.exact is not None:
            return np.array([name == self.exact for name in names], np.bool_)
        if unknown := [name for name in set(names) if name is not None and name not in self._verdicts]:
            self._learn(unknown)
        return np.array([self._verdicts[name] for name in names], np.bool_)

    def holds(self, name: str | None) -> bool:
        return bool(self.mask([name])[0])

    def _learn(self, names: list[str]) -> None:
        pattern, flags = self._filter.matches or "", self._filter.flags or ""
        verdicts, spent = self._regexes.test(pattern, flags, names, self._field_name, self._seconds)
        # The allowance spans the whole query, and grows with the names so that a large project does not use it up.
        self._seconds = min(max(self._seconds - spent, 0.01) + len(names) * _SECONDS_PER_NAME, REGEX_SECONDS)
        self._verdicts.update(zip(names, verdicts, strict=True))


@dataclass(frozen=True, slots=True)
class Declared:
    """The nodes of a document that may declare a symbol, in source order. It holds no tree, so that trees can go."""

    rows: Ids
    names: list[str]
    kinds: list[str]


class _DeclaredCache(Cache[VersionId, Declared]):
    def __init__(self, _: Workspace) -> None:
        super().__init__(_CACHED_DECLARATIONS)


def declared_in(view: View, entry: Entry) -> Declared:
    cache = view.workspace.service(_DeclaredCache)
    if declared := cache.get(entry.version_id):
        return declared
    source = view.source(entry)
    found = view.language(source).declarations(source)
    rows = np.array([each.node.row for each in found], np.int64)
    declared = Declared(rows, [each.name for each in found], [each.kind for each in found])
    return cache.put(entry.version_id, declared, len(found) + 10)
