"""Structural edits where a compiler will judge the result."""

from pando.backend.languages.treesitter.structure.capability import DescribedStructuring
from pando.backend.model.syntax import Source


class ServedStructuring(DescribedStructuring):
    def opts_out_of_checks(self, source: Source) -> bool:
        """A grammar that macros defeat must not refuse what the compiler accepts."""
        return not self.language.description.has_macros
