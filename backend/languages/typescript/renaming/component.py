"""Everything that must be spelled alike: a symbol, the members tied to it, and the aliases that pass it on."""

from collections import defaultdict
from dataclasses import dataclass

from pando.backend.languages.typescript.compiler.checker import Meaning
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.occurrences import Occurrence, resolve
from pando.backend.languages.typescript.syntax.handles import CommentName
from pando.backend.languages.typescript.syntax.names import may_spell, tokens_spelling
from pando.backend.model.facts import Symbol
from pando.backend.model.syntax import Source

Key = int | str


@dataclass(frozen=True)
class Component:
    """`occurrences` and `comment_names` are all that spell the name, whether or not they belong to `keys`."""

    keys: frozenset[Key]
    occurrences: list[Occurrence]
    comment_names: list[tuple[Source, CommentName, Meaning | None]]

    def holds(self, keys: frozenset[Key]) -> bool:
        return not self.keys.isdisjoint(keys)


def find_component(session: Session, symbol: Symbol) -> Component:
    program, name = session.program, symbol.name
    entries = [entry for entry in program.manifest if is_managed(entry) and may_spell(program.content(entry), name)]
    occurrences: list[Occurrence] = []
    comment_names = []
    follows: defaultdict[Key, set[Key]] = defaultdict(set)
    for source in program.sources(entries):
        tokens = tokens_spelling(source, [name])
        for checker in session.checkers_of(source.document_id):
            found = resolve(checker, tokens)
            occurrences += found
            named = checker.handles(source).comment_names(source)
            named = [each for each in named if source.text[each.start : each.end] == name.encode()]
            meanings = checker.meanings_at([each.location for each in named])
            comment_names += [(source, each, meaning) for each, meaning in zip(named, meanings, strict=True)]
            # An import of a default export that repeats the declaration's name keeps repeating it.
            defaults = [each for each in found if each.token.owner.kind in ("ImportClause", "ImportEqualsDeclaration")]
            defaults = [each for each in defaults if each.token.field == "name"]
            for occurrence, target in zip(defaults, checker.targets([each.meaning for each in defaults]), strict=True):
                for key in target.keys if target else ():
                    follows[key] |= occurrence.own_keys
    for occurrence in occurrences:
        _couple(follows, occurrence)

    keys: set[Key] = {declaration.node.id for declaration in symbol.declarations}
    pending = list(keys)
    while pending:
        fresh = follows[pending.pop()] - keys
        keys |= fresh
        pending += fresh
    return Component(frozenset(keys), occurrences, comment_names)


def _couple(follows: defaultdict[Key, set[Key]], occurrence: Occurrence) -> None:
    for together in (occurrence.outer_keys, occurrence.own_keys):
        if len(together) > 1:
            hub = next(iter(together))
            follows[hub] |= together
            for key in together:
                follows[key].add(hub)
    # `import { a }` follows its source, but its source does not follow it: it can say `a as b`.
    if occurrence.split and occurrence.token.owner.kind in ("ImportSpecifier", "ExportSpecifier"):
        for key in occurrence.outer_keys:
            follows[key] |= occurrence.own_keys
