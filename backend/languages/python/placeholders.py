"""Missing children in Python: each stands where an expression must."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pando.backend.languages.capabilities.placeholders import Placeholders
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.python.syntax.padding import Padded
from pando.backend.model.syntax import Node, SyntaxTable

# The brackets and the name.
_PARTS = 3


class PythonPlaceholders(Placeholders):
    def parse(self, text: Unparsed, offsets: Sequence[int]) -> SyntaxTable:
        padded = Padded.at(text.text, offsets)
        table: SyntaxTable = self.language.parse([replace(text, text=padded.text)])[0]
        is_placeholder = np.isin(table.starts, padded.starts) & (table.sizes == _PARTS + 1)
        rows = np.flatnonzero(is_placeholder & table.of_kind("parenthesized_expression"))
        return padded.stored_table(table, rows, (rows[:, None] + np.arange(1, _PARTS + 1)).ravel())

    def consequences(self, missing: Node) -> frozenset[int]:
        """ty keeps quiet about whatever an unknown value flows into."""
        return frozenset()
