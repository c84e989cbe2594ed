"""What given names stand for, in a form that can be compared across an edit, and which names to compare.

Besides those that the edit spells, `global`, `nonlocal`, `import *` and `__all__` can change what a name means.
"""

import re
from collections.abc import Collection, Iterator, Mapping

from pando.backend.languages.interface import Binding
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import Target, keys_of, variables_among
from pando.backend.languages.python.syntax.exports import is_exported, star_imports
from pando.backend.languages.python.syntax.mentions import Mention, mentions_of
from pando.backend.languages.python.syntax.nodes import spelling
from pando.backend.languages.python.syntax.scopes import declaration_named_by, scopes_of
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Source

_STAR = re.compile(rb"\bimport[\s\\]*\*")


def bindings_of(analysis: Analysis, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
    """A string that holds several of the names has the declarations of them all."""
    found: dict[int, Binding] = {}
    for entry in (each for each in analysis.entries if each.document_id in names):
        wanted = names[entry.document_id]
        for source in analysis.spelling(wanted, [entry]):
            mentions = [each for name in wanted for each in mentions_of(source, name) if each.role != "text"]
            analysis.meanings.prefetch(mentions)
            for mention in mentions:
                keys, known = keys_of(_ties(analysis, mention)), found.get(mention.token.id)
                found[mention.token.id] = Binding(mention.token, keys | known.declarations if known else keys)
    return found


def _ties(analysis: Analysis, mention: Mention) -> list[Target]:
    """Imports are followed one step, so that one can be added for a name that had none. Each step has its own token."""
    declared = analysis.meanings.declared(mention)
    ties = [declared] if declared else list(analysis.meanings.of(mention))
    for variable in variables_among(ties):
        # An instance has one attribute of a name, whichever class assigns to it.
        if variable.is_member and (declared or all(each.kind == "property" for each in variable.declarations)):
            ties += analysis.values.inherited(variable)
    if declared and declared.is_global:
        ties += analysis.names.starred(declared.name, declared.source)
    declaration = declaration_named_by(mention.token) if declared else None
    return [*ties, *(analysis.names.imported(declaration) if declaration else ())]


def redirected_names(old: Source, new: Source) -> set[str]:
    """Those that two versions of a file send to another scope, or hand to `import *`, differently."""
    names = {name for _, name in old.derived(_redirections) ^ new.derived(_redirections)}
    if b"__all__" in old.text or b"__all__" in new.text:
        names |= {name for name in scopes_of(new).identifiers if is_exported(old, name) != is_exported(new, name)}
    return names


def starred_names(before: Analysis, old: Source, after: Analysis, new: Source) -> set[str]:
    """Those that may come from elsewhere, if the two versions have `import *` of different modules."""
    then, now = before.names.starred_modules(old), after.names.starred_modules(new)
    if keys_of(then) == keys_of(now):
        return set()
    # A library's names cannot be listed, but only those that are spelled where they arrive can matter.
    receivers = after.program.sources([each for each in after.entries if _STAR.search(after.program.content(each))])
    givers = filter(None, [*map(before.names.source_of, then), *map(after.names.source_of, now)])
    return {name for source in (new, *receivers, *givers) for name in _module_names(source)}


def _redirections(source: Source) -> set[tuple[int, str]]:
    """Beside a star, an import may only spell out what was there already."""
    imports = ("import_from_statement",) if source.derived(star_imports) else ()
    statements = source.root.descendants("global_statement", "nonlocal_statement", *imports)
    return {(token.id, spelling(token)) for each in statements for token in each.descendants("identifier")}


def _module_names(source: Source) -> Iterator[str]:
    """Those that it binds at its top, or does not bind at all."""
    scopes = scopes_of(source)
    for name in scopes.identifiers:
        plain = (each for each in scopes.spelled(name) if each.field != "attribute")
        if any(variable is None or variable.is_global for variable in (scopes.find(name, each) for each in plain)):
            yield name
