"""What Pando can do in a language whose server is installed, beyond parsing and checking."""

from pando.backend.languages.interface import Capability
from pando.backend.languages.served.rename import ServedRenaming
from pando.backend.languages.served.structure import ServedStructuring
from pando.backend.languages.served.unjudged import ServedUnjudgedCode
from pando.backend.languages.treesitter import capabilities

CAPABILITIES: tuple[type[Capability], ...] = (
    ServedRenaming,
    ServedStructuring,
    ServedUnjudgedCode,
    *capabilities.CAPABILITIES,
)
