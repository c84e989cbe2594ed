"""The names in restored code: those that it declares go back, and those that it mentions follow later renames."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.rename import plan_rename
from pando.backend.languages.interface import Language
from pando.backend.model.facts import Declaration
from pando.backend.model.ids import DocumentId, first_declaration_of
from pando.backend.model.splices import Rewrite, respell
from pando.backend.model.syntax import Node
from pando.backend.workspace.declaration_extent import declaration_of
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View

_SEEN_FROM_OUTSIDE = ("method", "property", "accessor", "enum-member")


def rename_back(candidate: Candidate, past: View, then: Node, now: Node) -> None:
    """The node and its members get their old names by ordinary renames, so that their uses follow."""
    language = past.language(then.source)
    own, present = declaration_of(language, then), declaration_of(candidate.view.language(now.source), now)
    members = [each for each in _declared_within(language, then) if each.kind in _SEEN_FROM_OUTSIDE]
    pairs = [*([(own, present.node.id)] if own and present else []), *((each, each.node.id) for each in members)]
    for old, node_id in pairs:
        view = candidate.view
        holder = view.node(now.id)
        node = holder.source.node(node_id)
        new = view.language(holder.source).declaration_at(node) if node and holder.contains(node) else None
        if new and new.name != old.name and old.name_node and (symbol := symbol_declared_by(view, new.node)):
            plan_rename(candidate, symbol.id, old.name)


def follow_renames(
    candidate: Candidate, past: View, roots: Sequence[Node], present: View, now: Node | None, document_id: DocumentId
) -> None:
    """Respell each name in restored nodes as its symbol is called in `present`, where `now` stood for the first."""
    language, spellings = past.language(roots[0].source), defaultdict(set)
    own, heir = declaration_of(language, roots[0]), now and declaration_of(present.language(now.source), now)
    today: dict[int, Declaration | None] = {own.node.id: heir} if own and heir else {}
    home = present.source(present.entry(document_id))
    for token, alias_id, target_id in (mention for root in roots for mention in _mentions(past, root)):
        declaration_id = alias_id if alias_id and home.node(alias_id) else target_id
        if declaration_id not in today:
            today[declaration_id] = _declared_as(present, declaration_id)
        new, old = today[declaration_id], _declared_as(past, declaration_id)
        if old and old.name == language.name_of(token) and (new or old.kind != "alias"):
            spellings[token].add(new.name_node.code if new and new.name_node and new.name != old.name else token.code)
    splices = []
    # A shorthand that names two symbols, of which one was renamed, is left for the check to point out.
    source = candidate.view.source(candidate.view.entry_of(home))
    for token, (spelling, *others) in spellings.items():
        if not others and spelling != token.code and (restored := source.node(token.id)):
            splices.append(respell(restored, spelling))
    if splices:
        candidate.rewrite(Rewrite({source.document_id: splices}))


def used_aliases(past: View, then: Node) -> list[Node]:
    """The imports of its file that a node uses, in source order."""
    nodes = filter(None, map(then.source.node, {alias_id for _, alias_id, _ in _mentions(past, then) if alias_id}))
    return sorted((node for node in nodes if not then.contains(node)), key=lambda node: node.row)


def name_today(present: View, past: View, then: Node, alias: Node) -> str | None:
    """What an import that a node uses would be called now."""
    name = past.language(alias.source).name_of(alias)
    target_id = next(target_id for _, alias_id, target_id in _mentions(past, then) if alias_id == alias.id)
    old, new = _declared_as(past, target_id), _declared_as(present, target_id)
    return new.name if old and new and old.name == name else name


def _mentions(view: View, root: Node) -> Iterator[tuple[Node, int, int]]:
    """Each name within a node, with the declarations of the alias that it goes through, or 0, and of its symbol."""
    source, facts = root.source, view.facts(view.entry_of(root.source))
    language = view.language(source)
    within = np.isin(facts.sources, source.table.ids[root.row : root.row + root.size]) & (facts.comment_lines == 0)
    columns = (each[within].tolist() for each in (facts.sources, facts.vias, facts.targets))
    for node_id, via, target in zip(*columns, strict=True):
        node = source.node(node_id)
        declaration = language.declaration_at(node) if node and node.size > 1 else None
        token = declaration.name_node if declaration else node
        if token and token.size == 1:
            yield token, via and first_declaration_of(via), first_declaration_of(target)


def _declared_as(view: View, node_id: int) -> Declaration | None:
    node = view.find_node(node_id)
    return view.language(node.source).declaration_at(node) if node and node.row else None


def _declared_within(language: Language, root: Node) -> list[Declaration]:
    return [each for each in language.declarations(root.source) if root.contains(each.node) and each.node != root]
