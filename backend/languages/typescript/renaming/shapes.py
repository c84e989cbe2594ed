"""Members that are matched with those of a component by shape alone, which no reference ties to it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.renaming.component import Component, sources_spelling
from pando.backend.languages.typescript.semantics.flow_sites import flows_in, passed_values
from pando.backend.languages.typescript.semantics.flows import FlowWalk, Meeting, Member
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.declarations import is_member
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Caution, Place
from pando.backend.model.syntax import Node, Source

_NAMESPACE_NAME = re.compile(rb"(?:\* ?as|namespace) ([\w$]+)")
_LOADED_NAME = re.compile(rb"(?:const|let|var|import) ([\w$]+) ?= ?(?:await import|require)\(")


@dataclass
class Shapes:
    """`conflicts` are the places where a member of the component and another one are taken for each other."""

    conflicts: list[Place] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)


def match_shapes(component: Component, new_name: str | None = None) -> Shapes:
    """The members of a literal that is written right where it is passed join the component instead."""
    session, shapes = component.session, Shapes()
    names = [component.name, *([new_name] if new_name else [])]
    if component.name.startswith("#") or not (component.members or component.exports):
        return shapes
    written = {name for name in names if _is_written_as_type(session, name)}
    if not written and not _has_namesakes(component, new_name):
        return shapes
    walks = {checker: FlowWalk(checker, names) for checker in session.checkers}
    read: set[Source] = set()
    meetings: list[Meeting] = []
    while unread := [source for source in _exposed_sources(component) if source not in read]:
        read.update(unread)
        for checker, walk in walks.items():
            own = (source for source in unread if source.document_id in checker.project.owns)
            walk.follow([flow for source in own for flow in flows_in(checker, source)])
        meetings = [meeting for walk in walks.values() for meeting in walk.meetings]
        for meeting in filter(_is_in_place, meetings):
            if meeting.given.name == meeting.wanted.name == component.name:
                component.couple(meeting.given.keys | meeting.wanted.keys)
        if not component.members:
            break
    for meeting in meetings:
        for ours, other in ((meeting.given, meeting.wanted), (meeting.wanted, meeting.given)):
            is_untied = not component.holds(other.keys) if other.keys else other.name in written
            if ours.name == component.name and component.holds(ours.keys) and is_untied:
                shapes.conflicts.append(meeting.site.place(_describe(component, meeting.site, other)))
    shapes.conflicts = sorted(set(shapes.conflicts), key=lambda place: (place.path, place.line, place.message))
    message = "The types here are too many to compare in full, so a member matched by shape deep within may be missed"
    shapes.cautions = [Caution("unchecked-flow", w.unfinished.place(message)) for w in walks.values() if w.unfinished]
    return shapes


def _is_in_place(meeting: Meeting) -> bool:
    site = meeting.site
    if site.kind not in ("ObjectLiteralExpression", "JsxAttributes") or not (
        meeting.given.keys and meeting.wanted.keys
    ):
        return False
    inside = set(site.source.table.ids[site.row : site.row + site.size].tolist())
    return meeting.given.keys <= inside or meeting.wanted.keys <= inside


def _describe(component: Component, site: Node, other: Member) -> str:
    declared = next((node for node in component.untied_declarations() if node.id in other.keys), None)
    where = f" at {declared.source.path}:{declared.line}" if declared else ""
    if other.name == component.name:
        return f"`{site.preview}` matches `{other.name}` by shape alone with another `{other.name}`{where}"
    return f"`{site.preview}` would match the renamed member with an existing `{other.name}`"


def _is_written_as_type(session: Session, name: str) -> bool:
    """As in `Record<"size", number>`, whose member has no declaration."""
    tokens = (token for source in _quoting(session, name) for token in tokens_spelling(source, [name]))
    return any(token.owner.kind == "LiteralType" for token in tokens)


def _quoting(session: Session, name: str) -> list[Source]:
    quoted = (f'"{name}"'.encode(), f"'{name}'".encode())
    return [source for source in sources_spelling(session, name) if any(each in source.text for each in quoted)]


def _has_namesakes(component: Component, new_name: str | None) -> bool:
    """Without another member of either name, no flow can matter, and the types need not be compared."""
    session, members = component.session, component.members
    if any(members or is_member(node) for node in component.untied_declarations() if _may_be_member(node)):
        return True
    if any(not component.holds(mention.keys) for mention in component.mentions if members):
        return True
    for source in sources_spelling(session, new_name) if new_name else ():
        tokens = tokens_spelling(source, [new_name or ""])
        if members and any(token.field == "name" for token in tokens):
            return True
        if any(token.field == "name" and is_member(token.owner) for token in tokens):
            return True
    return bool(members) and _libraries_declare(session, [component.name, *([new_name] if new_name else [])])


def _may_be_member(node: Node) -> bool:
    return is_member(node) or not any(each.kind in ("Block", "Parameter") for each in (node, *node.ancestors()))


def _libraries_declare(session: Session, names: list[str]) -> bool:
    patterns = [re.compile(re.escape(name.encode()) + rb"""["']?\??\s*[:(<]""") for name in names]
    for path in {path for checker in session.checkers for path in checker.call("getSourceFileNames")}:
        entry = session.entry_at(path)
        if entry and entry.language:
            continue
        try:
            content = session.program.content(entry) if entry else Path(path).read_bytes()
        except OSError:
            return True
        if any(pattern.search(content) for pattern in patterns):
            return True
    return False


def dependants_of(component: Component) -> list[Entry]:
    session = component.session
    seen_by = ImportGraph(session).dependants({node.source.document_id for node in component.declarations})
    return [entry for entry in session.program.manifest if entry.document_id in seen_by and is_managed(entry)]


def namespace_names(session: Session, entries: list[Entry]) -> set[bytes]:
    """The names under which these files may hold a whole module or namespace."""
    contents = list(map(session.program.content, entries))
    loading = (content for content in contents if b"require(" in content or b"await import(" in content)
    names = {name for content in contents for name in _NAMESPACE_NAME.findall(content)}
    return names | {name for content in loading for name in _LOADED_NAME.findall(content)}


def _exposed_sources(component: Component) -> list[Source]:
    """An export is a member only where its module is passed around whole."""
    entries = dependants_of(component)
    sources = component.session.program.sources(entries)
    if component.members:
        return sources
    names = namespace_names(component.session, entries)

    def is_module(value: Node) -> bool:
        if value.kind == "Identifier":
            return value.code in names
        return value.source.text.startswith((b"await import(", b"import(", b"require("), value.start)

    def passes_module(source: Source) -> bool:
        cast = (each.children[0] for each in source.root.descendants("AsExpression"))
        return any(map(is_module, (*passed_values(source), *cast)))

    return list(filter(passes_module, sources))
