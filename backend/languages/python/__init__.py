"""Python: structure from its grammar, scopes and imports worked out here, and types from ty."""
