"""Deleting in TypeScript and JavaScript.

`closure` finds what goes and `positions` adds the arguments of parameters that go. `pruning` decides what becomes of
the code around each, with `remains` to say which effects must stay. `imports` and `comments` tidy up after it.
"""
