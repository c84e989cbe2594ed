"""TypeScript and JavaScript on the pinned native compiler."""
