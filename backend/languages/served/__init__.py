"""The one language whose semantics come from a language server, and a description of each server."""
