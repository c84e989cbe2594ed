"""How a missing child is shown to the grammar and to ty."""

import numpy as np

from pando.backend.languages.shared.padding import PLACEHOLDER_NAME, Padding


class Padded(Padding):
    # Brackets part it from a keyword before it, where a blank could change the indentation.
    placeholder = f"({PLACEHOLDER_NAME})".encode()

    def stored_offset(self, offset: int) -> int:
        return int(self.stored(np.array([offset]))[0]) if len(self.starts) else offset

    def padded_offset(self, offset: int) -> int:
        for start in self.starts.tolist():
            offset += len(self.placeholder) * (start <= offset)
        return offset
