"""Renaming in TypeScript and JavaScript."""

from pando.backend.languages.typescript.renaming.planner import TypeScriptRenaming

IMPLEMENTATION = TypeScriptRenaming
