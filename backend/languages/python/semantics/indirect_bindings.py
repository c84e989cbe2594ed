"""Statements that decide what a name means without declaring it: `global`, `nonlocal`, `import *` and `__all__`."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import External, keys_of
from pando.backend.languages.python.syntax.exports import is_exported, star_imports
from pando.backend.languages.python.syntax.mentions import module_named_by
from pando.backend.languages.python.syntax.nodes import spelling
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.model.syntax import Source

_STAR = re.compile(rb"\bimport[\s\\]*\*")


def redirected_names(old: Source, new: Source) -> set[str]:
    """Those that two versions of a file send to another scope, or hand to `import *`, differently."""
    names = {name for _, name in old.derived(_redirections) ^ new.derived(_redirections)}
    if b"__all__" in old.text or b"__all__" in new.text:
        names |= {name for name in scopes_of(new).identifiers if is_exported(old, name) != is_exported(new, name)}
    return names


def starred_names(before: Analysis, old: Source, after: Analysis, new: Source) -> set[str]:
    """Those that may come from elsewhere, if the two versions have `import *` of different modules."""
    then, now = _starred(before, old), _starred(after, new)
    if keys_of(then) == keys_of(now):
        return set()
    # A library's names cannot be listed, but only those that are spelled where they arrive can matter.
    receivers = after.program.sources([each for each in after.entries if _STAR.search(after.program.content(each))])
    givers = [*_sources(before, then), *_sources(after, now)]
    return {name for source in (new, *receivers, *givers) for name in _module_names(source)}


def _redirections(source: Source) -> set[tuple[int, str]]:
    """Beside a star, an import may only spell out what was there already."""
    imports = ("import_from_statement",) if source.derived(star_imports) else ()
    statements = source.root.descendants("global_statement", "nonlocal_statement", *imports)
    return {(token.id, spelling(token)) for each in statements for token in each.descendants("identifier")}


def _starred(analysis: Analysis, source: Source) -> list[Module | External]:
    return [analysis.names.module(module_named_by(each), source) for each in source.derived(star_imports)]


def _sources(analysis: Analysis, modules: list[Module | External]) -> Iterator[Source]:
    return filter(None, (analysis.names.source_of(each) for each in modules if isinstance(each, Module)))


def _module_names(source: Source) -> Iterator[str]:
    """Those that it binds at its top, or does not bind at all."""
    scopes = scopes_of(source)
    for name in scopes.identifiers:
        plain = (each for each in scopes.spelled(name) if each.field != "attribute")
        if any(variable is None or variable.is_global for variable in (scopes.find(name, each) for each in plain)):
            yield name
