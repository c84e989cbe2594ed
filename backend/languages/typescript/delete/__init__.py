"""Deleting in TypeScript and JavaScript.

`dependents` finds what goes and `arguments` adds the arguments of parameters that go. `remove_code` decides what
becomes of the code around each, with `kept_effects` to say what must stay. `imports` and `comments` tidy up after it.
"""
