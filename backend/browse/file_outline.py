"""A file's outline: its top-level declarations and their members."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.languages.interface import Language
from pando.backend.model.cache import ServiceCache
from pando.backend.model.facts import Declaration
from pando.backend.model.ids import VersionId
from pando.backend.model.syntax import Node, Source
from pando.backend.workspace.view import View

_NEVER = ("parameter", "type-parameter", "alias")
_MEMBERS = ("property", "method", "accessor", "constructor", "enum-member")
_HAVE_MEMBERS = ("class", "interface", "enum", "type", "variable")


@dataclass(frozen=True)
class Outline:
    """`declarations` are in source order. `members` are keyed by their container's row, which is 0 at the top."""

    declarations: list[Declaration]
    members: dict[int, list[Declaration]]

    def around(self, node: Node) -> list[Declaration]:
        """The declarations that are or hold this node, outermost first."""
        chain: list[Declaration] = []
        while members := self.members.get(chain[-1].node.row if chain else 0):
            position = bisect_right(members, node.row, key=lambda member: member.node.row)
            if not position or not _holds(members[position - 1], node):
                break
            chain.append(members[position - 1])
        return chain

    def first_within(self, statement: Node) -> Declaration | None:
        """The first top-level declaration that a statement holds."""
        members = self.members.get(0, [])
        position = bisect_right(members, statement.row, key=lambda member: member.node.row)
        return members[position] if position < len(members) and statement.contains(members[position].node) else None

    def name_around(self, node: Node) -> str:
        return ".".join(declaration.name for declaration in self.around(node))


class _Outlines(ServiceCache[tuple[VersionId, str], Outline]):
    CAPACITY = 2_000_000  # nodes


def outline_of(view: View, source: Source) -> Outline:
    cache, key = view.workspace.service(_Outlines), (view.entry_of(source).version_id, source.path)
    return cache.get(key) or cache.put(key, _outline(view.language(source), source), len(source.table))


def _outline(language: Language, source: Source) -> Outline:
    full_name = language.capability(Outlining).full_name
    listed, members = [], defaultdict(list)
    around: list[Declaration] = []
    for declaration in language.declarations(source):
        while around and not _holds(around[-1], declaration.node):
            around.pop()
        container = around[-1] if around else None
        if declaration.node.row and _belongs(
            declaration, container, is_apart=full_name(declaration) != declaration.name
        ):
            listed.append(declaration)
            members[container.node.row if container else 0].append(declaration)
            around.append(declaration)
    return Outline(listed, dict(members))


def _holds(declaration: Declaration, node: Node) -> bool:
    return declaration.node.row <= node.row < declaration.node.row + declaration.node.size


def _belongs(declaration: Declaration, container: Declaration | None, *, is_apart: bool) -> bool:
    """Locals are left out, and so are the members of values and types that are only passed or returned.

    A member that `is_apart` from its type, as a method in Go is, is listed where it stands.
    """
    has_members = container is not None and container.kind in _HAVE_MEMBERS
    # Some languages nest types among a class's members.
    is_member = not is_apart and (declaration.kind in _MEMBERS or declaration.node.role == "member")
    if declaration.kind in _NEVER or is_member != has_members:
        return False
    if container and not has_members and container.kind != "namespace":
        return False
    top = container.node.row if container else 0
    for ancestor in declaration.node.ancestors():
        if ancestor.row <= top:
            break
        is_own_body = container and container.kind != "variable" and ancestor.owner.row == top
        if ancestor.role in ("body", "parameter", "argument", "type", "then", "else") and not is_own_body:
            return False
    return True
