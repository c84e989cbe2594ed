"""Where a name is read from something whose type is not known, so that it may be any symbol of that name."""

from collections.abc import Iterator

from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.occurrences import Occurrence, resolve
from pando.backend.languages.typescript.syntax.declarations import is_at_top, is_member
from pando.backend.languages.typescript.syntax.names import STRINGS, may_spell, spelling, tokens_spelling
from pando.backend.model.facts import Symbol
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node, Source

ALIAS_MARKS = ("@/", "~", "$", "#")
_SPECIFIERS = ("ImportSpecifier", "ExportSpecifier")


def is_untied(occurrence: Occurrence) -> bool:
    """Whether the compiler knows no declaration for it, or only an index signature."""
    meaning = occurrence.meaning
    return not occurrence.outer_keys or (meaning is not None and meaning.symbol.name == "__index")


def unresolved_import(session: Session, token: Node) -> Node | None:
    """The module specifier, if this token is a name that is imported from a module which cannot be found."""
    string = _imported_from(token)
    module = session.meaning_at(string) if string else None
    is_found = module and (module.declarations or any("node_modules/" in place for place in module.outside))
    return None if is_found else string


def files_naming(program: Program, symbol: Symbol) -> list[Entry]:
    """None for a symbol that cannot be read from a value or imported."""
    first, name = symbol.declarations[0], symbol.name
    if first.name_node is None or name.startswith("#") or not (is_member(first.node) or is_at_top(first.node)):
        return []
    return [each for each in program.manifest.managed if is_managed(each) and may_spell(program.content(each), name)]


def may_import(session: Session, symbol: Symbol, entries: list[Entry]) -> list[Entry]:
    """Those that import an export's module, or a module that cannot be found. The others need no tree."""
    graph, homes = ImportGraph(session), {each.node.source.document_id for each in symbol.declarations}
    return [
        entry
        for entry in entries
        if not homes.isdisjoint(graph.imports(entry.document_id))
        or any(map(_is_own_path, graph.unresolved(entry.document_id)))
    ]


def _is_own_path(specifier: str) -> bool:
    return specifier.startswith((".", *ALIAS_MARKS))


def unexplained_tokens(program: Program, symbol: Symbol, entries: list[Entry]) -> dict[Source, list[Node]]:
    """The reads and imports of its name that no fact explains. Only these need the compiler."""
    name, found = symbol.name, {}
    for entry, source in zip(entries, program.sources(entries), strict=True):
        tokens = [each for each in tokens_spelling(source, [name]) if is_read(each) or each.owner.kind in _SPECIFIERS]
        if tokens and (facts := program.known_facts(entry)):
            own = set(facts.sources[facts.about(symbol.id)].tolist())
            tied = set(facts.sources[facts.of_kind(["reference"]) & (facts.comment_lines == 0)].tolist())
            tokens = [
                token
                for token in tokens
                if (token.id not in tied if is_read(token) else own.isdisjoint((token.id, token.owner.id)))
            ]
        if tokens:
            found[source] = tokens
    return found


def uncertain_places(session: Session, symbol: Symbol, tokens: dict[Source, list[Node]]) -> Iterator[Place]:
    """A member may be read from any untyped value; an export only where its module is imported."""
    tokens = {source: found for source, found in tokens.items() if source.document_id not in session.unread}
    if is_member(symbol.declarations[0].node):
        for source, found in tokens.items():
            yield from _untyped_reads(session, source, found)
        return
    graph, homes = ImportGraph(session), {each.node.source.document_id for each in symbol.declarations}
    for source, found in tokens.items():
        if not homes.isdisjoint(graph.imports(source.document_id)):
            yield from _untyped_reads(session, source, found)
        for token in found:
            string = _imported_from(token)
            specifier = spelling(string) if string else ""
            is_lost = _is_own_path(specifier) and specifier not in graph.resolved(source.document_id)
            if is_lost and unresolved_import(session, token):
                yield token.place(f"It comes from {specifier}, which cannot be resolved.")


def _untyped_reads(session: Session, source: Source, tokens: list[Node]) -> Iterator[Place]:
    reads = list(filter(is_read, tokens))
    for each in resolve(session.checker_of(source.document_id), reads) if reads else ():
        if is_untied(each):
            yield each.token.place("The type that it reads from is not known.")


def _imported_from(token: Node) -> Node | None:
    holder = token.owner
    if holder.kind not in _SPECIFIERS or token != (holder.child("propertyName") or holder.child("name")):
        return None
    return next(filter(None, (node.child("moduleSpecifier") for node in holder.ancestors())), None)


def is_read(token: Node) -> bool:
    owner = token.owner
    if token.kind in STRINGS:
        return token.field == "argumentExpression"
    if owner.kind == "BindingElement":
        is_key = token == (owner.child("propertyName") or owner.child("name")) and not owner.code.startswith(b"...")
        return is_key and owner.owner.kind == "ObjectBindingPattern"
    return owner.kind == "PropertyAccessExpression" and token.field == "name"
