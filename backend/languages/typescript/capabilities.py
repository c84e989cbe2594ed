"""What Pando can do in TypeScript and JavaScript, beyond parsing and checking."""

from pando.backend.languages.interface import Capability
from pando.backend.languages.typescript.broken_imports import TypeScriptImporting
from pando.backend.languages.typescript.build_output import TypeScriptBuildOutput
from pando.backend.languages.typescript.call_function import TypeScriptCalling
from pando.backend.languages.typescript.callables import TypeScriptCallables
from pando.backend.languages.typescript.colours import TypeScriptColouring
from pando.backend.languages.typescript.constructs import TypeScriptConstructs
from pando.backend.languages.typescript.delete.planner import TypeScriptDeleting
from pando.backend.languages.typescript.describe.capability import TypeScriptDescribing
from pando.backend.languages.typescript.effects.early_reads import TypeScriptLoadOrder
from pando.backend.languages.typescript.merging import TypeScriptMerging
from pando.backend.languages.typescript.move_file.planner import TypeScriptEntryMoving
from pando.backend.languages.typescript.move_symbol.planner import TypeScriptSymbolMoving
from pando.backend.languages.typescript.outline import TypeScriptOutlining
from pando.backend.languages.typescript.own_compiler import TypeScriptOwnCompiling
from pando.backend.languages.typescript.parameters.planner import TypeScriptParameters
from pando.backend.languages.typescript.placeholders import TypeScriptPlaceholders
from pando.backend.languages.typescript.rename.planner import TypeScriptRenaming
from pando.backend.languages.typescript.serve_routes import TypeScriptServing
from pando.backend.languages.typescript.structure.capability import TypeScriptStructuring
from pando.backend.languages.typescript.unjudged.capability import TypeScriptUnjudgedCode

CAPABILITIES: tuple[type[Capability], ...] = (
    TypeScriptBuildOutput,
    TypeScriptCallables,
    TypeScriptCalling,
    TypeScriptServing,
    TypeScriptColouring,
    TypeScriptConstructs,
    TypeScriptDeleting,
    TypeScriptDescribing,
    TypeScriptEntryMoving,
    TypeScriptImporting,
    TypeScriptLoadOrder,
    TypeScriptMerging,
    TypeScriptOutlining,
    TypeScriptOwnCompiling,
    TypeScriptParameters,
    TypeScriptPlaceholders,
    TypeScriptRenaming,
    TypeScriptStructuring,
    TypeScriptSymbolMoving,
    TypeScriptUnjudgedCode,
)
