"""The source files that one server reads in a program, which of them use which, and which spell a name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from pando.backend.languages.interface import Program
from pando.backend.languages.served.description import ServerDescription, Uses
from pando.backend.languages.served.names import words_in
from pando.backend.languages.shared.graphs import reachable
from pando.backend.model.cache import Cache
from pando.backend.model.ids import VersionId
from pando.backend.model.manifest import Entry

Words = Cache[VersionId, frozenset[str]]


class Files:
    """`sources` are by path. `words` is shared between programs."""

    def __init__(self, program: Program, description: ServerDescription, languages: Collection[str], words: Words):
        self.program = program
        self.sources = {entry.path: entry for entry in program.manifest.managed if entry.language in languages}
        self._description = description
        self._words = words
        self._has_other_settings: dict[object, bool] = {}

    @cached_property
    def _uses(self) -> Uses:
        return self._description.uses(self.program, list(self.sources.values()))

    @cached_property
    def _users(self) -> dict[str, set[str]]:
        users = defaultdict(set)
        for path, used in self._uses.items():
            for each in used:
                users[each].add(path)
        return users

    def users(self, paths: Iterable[str]) -> set[str]:
        """The source files that use these, directly or not."""
        return reachable(paths, self._users) & self.sources.keys()

    def used_by(self, paths: Iterable[str]) -> set[str]:
        return reachable(paths, self._uses) & self.sources.keys()

    def with_users(self, paths: Collection[str]) -> set[str]:
        return self.users(paths) | (self.sources.keys() & paths)

    def spelling(self, name: str, among: Iterable[str] | None = None) -> list[Entry]:
        entries = self.sources.values() if among is None else map(self.sources.__getitem__, sorted(among))
        return [entry for entry in entries if name in self.words(entry)]

    def words(self, entry: Entry) -> frozenset[str]:
        if (known := self._words.get(entry.version_id)) is None:
            known = words_in(self.program.content(entry))
            self._words.put(entry.version_id, known, len(known) + 1)
        return known

    def changed_since(self, older: Files) -> set[str]:
        changes = self.program.manifest.changes_since(older.program.manifest)
        return {entry.path for pair in changes for entry in pair if entry and entry.kind != "directory"}

    def has_other_settings(self, older: Files) -> bool:
        """A link may lead an import anywhere."""
        before, after = older.program, self.program
        if before.identity not in self._has_other_settings:
            changed = [entry for pair in after.manifest.changes_since(before.manifest) for entry in pair if entry]
            has_settings = any(self._description.settings.search(entry.path) for entry in changed)
            self._has_other_settings[before.identity] = (
                after.surroundings != before.surroundings
                or any(entry.kind == "symlink" for entry in changed)
                or (has_settings and not self._description.are_settings_alike(before, after))
            )
        return self._has_other_settings[before.identity]

    def outdated_by_others(self, older: Files) -> set[str]:
        """The source files that may read differently than in another program, for a change of some other file."""
        if self.has_other_settings(older):
            return set(self.sources)
        changed = self.changed_since(older)
        return self.users(changed) | (older.users(changed) & self.sources.keys())
