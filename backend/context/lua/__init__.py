"""The person's Lua scripts: filters and hooks."""
