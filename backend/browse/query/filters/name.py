"""The `name` filter."""

from collections.abc import Sequence

import numpy as np

from pando.backend.browse.query.request import NameFilter
from pando.backend.browse.regexes import Regexes
from pando.backend.model.facts import DeclaredNames
from pando.backend.model.limits import REGEX_SECONDS
from pando.backend.model.syntax import Mask
from pando.backend.workspace.view import WorkspaceReader

_NAMES_AT_ONCE = 2000
_SECONDS_PER_NAME = 0.0001


class NameTest:
    """A malformed regular expression is refused at once, even if there is no name to try it on."""

    def __init__(self, workspace: WorkspaceReader, name: NameFilter, field_name: str) -> None:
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
        unknown = [name for name in set(names) if name is not None and name not in self._verdicts]
        for start in range(0, len(unknown), _NAMES_AT_ONCE):
            self._learn(unknown[start : start + _NAMES_AT_ONCE])
        return np.array([self._verdicts[name] for name in names], np.bool_)

    def positions(self, declared: DeclaredNames) -> Sequence[int]:
        """Where among a document's declarations the names that pass are."""
        if self.exact is not None:
            return declared.positions.get(self.exact, ())
        positions: list[int] = np.flatnonzero(self.mask(declared.names)).tolist()
        return positions

    def holds(self, name: str | None) -> bool:
        return bool(self.mask([name])[0])

    def _learn(self, names: list[str]) -> None:
        pattern, flags = self._filter.matches or "", self._filter.flags or ""
        verdicts, spent = self._regexes.test(pattern, flags, names, self._field_name, self._seconds)
        # The allowance spans the whole query, and grows with the names so that a large project does not use it up.
        self._seconds = min(max(self._seconds - spent, 0.01) + len(names) * _SECONDS_PER_NAME, REGEX_SECONDS)
        self._verdicts.update(zip(names, verdicts, strict=True))
