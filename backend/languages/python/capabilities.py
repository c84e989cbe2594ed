"""What Pando can do in Python, beyond parsing and checking."""

from pando.backend.languages.interface import Capability
from pando.backend.languages.python.broken_imports import PythonImporting
from pando.backend.languages.python.callables import PythonCallables
from pando.backend.languages.python.constructs import PythonConstructs
from pando.backend.languages.python.delete.planner import PythonDeleting
from pando.backend.languages.python.describe import PythonDescribing
from pando.backend.languages.python.effects.early_reads import PythonLoadOrder
from pando.backend.languages.python.merging import PythonMerging
from pando.backend.languages.python.move_file.planner import PythonEntryMoving
from pando.backend.languages.python.move_symbol.planner import PythonSymbolMoving
from pando.backend.languages.python.parameters.planner import PythonParameters
from pando.backend.languages.python.placeholders import PythonPlaceholders
from pando.backend.languages.python.rename.planner import PythonRenaming
from pando.backend.languages.python.serve_routes import PythonServing
from pando.backend.languages.python.unjudged import PythonUnjudgedCode
from pando.backend.languages.treesitter import capabilities

CAPABILITIES: tuple[type[Capability], ...] = (
    PythonCallables,
    PythonConstructs,
    PythonDeleting,
    PythonDescribing,
    PythonEntryMoving,
    PythonImporting,
    PythonLoadOrder,
    PythonMerging,
    PythonParameters,
    PythonPlaceholders,
    PythonRenaming,
    PythonServing,
    PythonSymbolMoving,
    PythonUnjudgedCode,
    *capabilities.CAPABILITIES,
)
