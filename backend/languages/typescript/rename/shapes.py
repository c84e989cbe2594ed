"""Members that are matched with the linked symbols by shape alone, which no reference ties to it."""

import re
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path

from pando.backend.languages.typescript.compiler.checker import CompilerSymbol
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.semantics.flow_sites import passed_values
from pando.backend.languages.typescript.semantics.flows import FlowWalk, Meeting, Member
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.member_names import names_around
from pando.backend.languages.typescript.semantics.visibility import documents_seeing
from pando.backend.languages.typescript.syntax.declarations import declaration_at, is_at_top, is_member
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_DECIDING_FLOWS, MAX_FLOWS
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

# Two patterns, since one that begins with fixed text is found many times faster.
_NAMESPACE_NAMES = (re.compile(rb"\* ?as ([\w$]+)"), re.compile(rb"namespace ([\w$]+)"))
_VALUE_MODULE = 0x200
_LOADED_NAME = re.compile(rb"(?:const|let|var|import) ([\w$]+) ?= ?(?:await import|require)\(")


@dataclass
class Shapes:
    """`conflicts` are the places where a linked member and another one are taken for each other."""

    conflicts: list[Place] = field(default_factory=list)
    warnings: list[EditWarning] = field(default_factory=list)


def match_shapes(linked: LinkedSymbols, new_name: str | None = None) -> Shapes:
    """The members of a literal are linked instead, since nothing but its uses decides their names."""
    session, shapes = linked.session, Shapes()
    names = [linked.name, *([new_name] if new_name else [])]
    if not linked.is_held:
        return shapes
    spelled = {linked.name: linked.sources} | {name: session.sources_spelling(name) for name in names[1:]}
    written = {name: _written_as_type(sources, name) for name, sources in spelled.items()}
    new_tokens = [token for name in names[1:] for source in spelled[name] for token in tokens_spelling(source, [name])]
    seeing = _seeing_namesakes(linked, new_tokens) | documents_seeing(session, chain(*written.values()))
    if linked.members and _libraries_declare(session, names):
        seeing |= linked.dependants()
    if not seeing:
        return shapes
    meetings, unfinished = _meetings(linked, names, seeing)
    for meeting in meetings:
        for ours, other in ((meeting.given, meeting.wanted), (meeting.wanted, meeting.given)):
            is_untied = not linked.holds(other.keys) if other.keys else bool(written[other.name])
            if ours.name == linked.name and linked.holds(ours.keys) and is_untied:
                shapes.conflicts.append(meeting.site.place(_describe(linked, meeting.site, other)))
    shapes.conflicts = sorted(set(shapes.conflicts), key=lambda place: (place.path, place.line, place.message))
    if unfinished and _may_part_silently(linked):
        message = f"Not every type could be compared, here for one: a `{linked.name}` matched by shape may be missed"
        shapes.warnings.append(Risk("unchecked-flow", unfinished.place(message)))
    return shapes


def _meetings(linked: LinkedSymbols, names: list[str], seeing: set[DocumentId]) -> tuple[list[Meeting], Node | None]:
    """The meetings in the files that see both the symbols and a namesake, and a place that was not reached."""
    budget = MAX_DECIDING_FLOWS if _may_part_silently(linked) else MAX_FLOWS
    walks = {checker: FlowWalk(checker, names, budget) for checker in linked.session.checkers}
    read: set[Source] = set()
    skipped: list[Node] = []
    while unread := [source for source in _exposed_sources(linked, seeing) if source not in read]:
        read.update(unread)
        known = len(linked.keys)
        chosen = []
        for source in likeliest_first(linked, unread):
            values = passed_values(source)
            chosen += [source] if budget > 0 else []
            skipped += [] if budget > 0 else values[:1]
            budget -= len(values)
        for checker, walk in walks.items():
            own = (source for source in chosen if source.document_id in checker.project.owns)
            walk.follow([flow for source in own for flow in linked.flows_in(checker, source)])
            for meeting in walk.meetings:
                if meeting.given.name == meeting.wanted.name == linked.name and _has_literal(linked, meeting):
                    linked.couple(meeting.given.keys | meeting.wanted.keys)
        if len(linked.keys) == known:
            break
    skipped += [walk.unfinished for walk in walks.values() if walk.unfinished]
    return [meeting for walk in walks.values() for meeting in walk.meetings], next(iter(skipped), None)


def likeliest_first(linked: LinkedSymbols, sources: list[Source]) -> list[Source]:
    """Those that use the symbol, those that name a declaration around such a use, those that spell its name."""
    tokens = [each.token for each in linked.occurrences if linked.touches(each)]
    using = {token.source.document_id for token in tokens}
    around = (declaration_at(above) for token in tokens for above in token.ancestors() if above.row)
    holders = {each.name.encode() for each in around if each and len(each.name) > 3}
    name = linked.name.encode()
    return sorted(
        sources,
        key=lambda each: (each.document_id not in using, -sum(word in each.text for word in (name, *holders))),
    )


def _has_literal(linked: LinkedSymbols, meeting: Meeting) -> bool:
    sides = (meeting.given.keys, meeting.wanted.keys)
    return all(sides) and any(keys <= linked.literal_members for keys in sides)


def _may_part_silently(linked: LinkedSymbols) -> bool:
    """No error shows it where a type with the member as optional can take the other, or in JavaScript."""
    if any(map(is_javascript, linked.sources)):
        return True
    # A literal among a call's arguments is tied to what that wants.
    rivals = [node for node in linked.untied_declarations() if is_member(node) and not _is_in_arguments(node)]
    ours, theirs = (
        [each for node in nodes for each in names_around(linked.session.checker_at(node), node)]
        for nodes in (linked.members, rivals)
    )
    pairs = (*product(ours, theirs), *product(theirs, ours))
    return any(linked.name not in wanted.required and given.fits(wanted) for given, wanted in pairs)


def _is_in_arguments(member: Node) -> bool:
    literals = ("ObjectLiteralExpression", "ArrayLiteralExpression", "PropertyAssignment")
    while member.owner.kind in literals:
        member = member.owner
    return member.role == "argument"


def _describe(linked: LinkedSymbols, site: Node, other: Member) -> str:
    declared = next((node for node in linked.untied_declarations() if node.id in other.keys), None)
    where = f" at {declared.source.path}:{declared.line}" if declared else ""
    if other.name == linked.name:
        return f"`{site.preview}` matches `{other.name}` by shape alone with another `{other.name}`{where}"
    return f"`{site.preview}` would match the renamed member with an existing `{other.name}`"


def _written_as_type(sources: list[Source], name: str) -> list[Node]:
    """The strings in types such as `Record<"size", number>`, whose member has no declaration."""
    quoted = (f'"{name}"'.encode(), f"'{name}'".encode())
    quoting = (source for source in sources if any(each in source.text for each in quoted))
    tokens = (token for source in quoting for token in tokens_spelling(source, [name]))
    return [token for token in tokens if token.owner.kind == "LiteralType"]


def _seeing_namesakes(linked: LinkedSymbols, new_tokens: list[Node]) -> set[DocumentId]:
    """The documents that see another member of either name. Without one no flow can matter, and none is followed."""
    nodes = linked.untied_declarations()
    homes = {each.source.document_id for each in linked.mentions if not linked.holds(each.keys) and each.keys}
    named = (token.owner for token in new_tokens if token.field == "name")
    nodes += [node.owner if node.field == "left" else node for node in named]
    # Two modules are hardly ever taken for each other, but one may be taken for an interface.
    homes |= {node.source.document_id for node in nodes if not is_member(node) and is_at_top(node)}
    seeing_exports = ImportGraph(linked.session).dependants(homes) if linked.members else set()
    return seeing_exports | documents_seeing(linked.session, filter(is_member, nodes))


def _libraries_declare(session: Session, names: list[str]) -> bool:
    patterns = [re.compile(re.escape(name.encode()) + rb"""["']?\??\s*[:(<]""") for name in names]
    for path in {path for checker in session.checkers for path in checker.call("getSourceFileNames")}:
        entry = session.entry_at(path)
        # Nor is what Pando shows the compiler besides the project a library.
        if (entry and entry.language) or "/.pando-" in path:
            continue
        try:
            content = session.program.content(entry) if entry else Path(path).read_bytes()
        except OSError:
            return True
        if any(pattern.search(content) for pattern in patterns):
            return True
    return False


def dependants_of(linked: LinkedSymbols) -> list[Entry]:
    """The files in which a value can have a type with one of the symbols as its member."""
    others = {node.source.document_id for node in linked.declarations if not is_member(node)}
    seen_by = ImportGraph(linked.session).dependants(others) | documents_seeing(linked.session, linked.members)
    return [
        entry
        for entry in linked.session.program.manifest
        if entry.document_id in seen_by and linked.session.follows(entry)
    ]


def namespace_names(session: Session, entries: list[Entry]) -> set[bytes]:
    """The names under which these files may hold a whole module or namespace."""
    contents = list(map(session.program.content, entries))
    loading = (content for content in contents if b"require(" in content or b"await import(" in content)
    names = {name for pattern in _NAMESPACE_NAMES for content in contents for name in pattern.findall(content)}
    return names | {name for content in loading for name in _LOADED_NAME.findall(content)}


def _exposed_sources(linked: LinkedSymbols, among: set[DocumentId]) -> list[Source]:
    """An export is a member only where its module is passed around whole."""
    entries = dependants_of(linked)
    sources = linked.session.program.sources([entry for entry in entries if entry.document_id in among])
    if linked.members:
        return sources
    names = namespace_names(linked.session, entries)

    return [source for source in sources if _passes_module(linked.session, source, names)]


def _passes_module(session: Session, source: Source, names: set[bytes]) -> bool:
    cast = (each.children[0] for each in source.root.descendants("AsExpression"))
    values = [*passed_values(source), *cast]
    if any(source.text.startswith((b"await import(", b"import(", b"require("), value.start) for value in values):
        return True
    checker = session.checker_of(source.document_id)
    named = [value for value in values if value.kind == "Identifier" and value.code in names]
    types = {each.id for each in checker.types_at(named) if each}
    symbols = checker.each("getSymbolOfType", ({"objectId": each} for each in types), CompilerSymbol | None)
    return any(symbol and symbol.flags & _VALUE_MODULE for symbol in symbols)
