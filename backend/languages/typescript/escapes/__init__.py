"""Where a member, a module or a name gets out of the compiler's sight, and a refactoring would matter there."""
