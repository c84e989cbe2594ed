"""Changing parameters in TypeScript and JavaScript."""

from pando.backend.languages.typescript.parameters.planner import TypeScriptParameters

IMPLEMENTATION = TypeScriptParameters
