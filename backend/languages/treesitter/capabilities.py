"""What Pando can do in any described language, beyond parsing and checking."""

from pando.backend.languages.interface import Capability
from pando.backend.languages.treesitter.callables import DescribedCallables
from pando.backend.languages.treesitter.colours import DescribedColouring
from pando.backend.languages.treesitter.merging import DescribedMerging
from pando.backend.languages.treesitter.outline import DescribedOutlining
from pando.backend.languages.treesitter.structure.capability import DescribedStructuring

CAPABILITIES: tuple[type[Capability], ...] = (
    DescribedCallables,
    DescribedColouring,
    DescribedMerging,
    DescribedOutlining,
    DescribedStructuring,
)
