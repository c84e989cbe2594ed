"""Missing children in TypeScript and JavaScript: each stands where an expression or a type must."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pando.backend.languages.capabilities.placeholders import Placeholders
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.typescript.syntax.padding import Padded
from pando.backend.model.syntax import Node, SyntaxTable

_IMPLICIT_ANY = (7005, 7006, 7008, 7010, 7011, 7019, 7022, 7023, 7031, 7034, 7053, 2347, 2683)
_UNKNOWN = (2571, 18046, 2698)
_UNUSED = (2578, 6133, 6138, 6192, 6196, 6198, 6199, 6205)
# A switch over a missing type is not exhaustive, and a missing base class has no members.
_INEXHAUSTIVE = (2366, 7030)
_UNINHERITED = (2322, 2339, 2344, 2345, 2415, 2416, 2420, 2551, 2554, 2739, 2740, 2741, 2769, 4112, 4113)
_CONSEQUENCES = frozenset((*_IMPLICIT_ANY, *_UNKNOWN, *_UNUSED, *_INEXHAUSTIVE))


class TypeScriptPlaceholders(Placeholders):
    def parse(self, text: Unparsed, offsets: Sequence[int]) -> SyntaxTable:
        padded = Padded.at(text.text, offsets)
        table: SyntaxTable = self.language.parse([replace(text, text=padded.text)])[0]
        names = np.flatnonzero(padded.ends_placeholder(table.ends) & table.of_kind("Identifier"))
        of_types = (table.of_kind("TypeReference") & (table.sizes == 2))[table.parents[names]]
        return padded.stored_table(table, np.where(of_types, table.parents[names], names), names[of_types])

    def consequences(self, missing: Node) -> frozenset[int]:
        is_base = missing.owner.owner.kind == "HeritageClause"
        return _CONSEQUENCES.union(_UNINHERITED) if is_base else _CONSEQUENCES
