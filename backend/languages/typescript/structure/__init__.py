"""Inserting, moving and transforming nodes of TypeScript and JavaScript."""
