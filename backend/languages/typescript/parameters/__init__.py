"""Changing parameters in TypeScript and JavaScript."""
