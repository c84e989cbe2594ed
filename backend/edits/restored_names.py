"""The names in restored code: those that it declares go back, and those that it mentions follow later renames."""

from collections import defaultdict

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.rename import plan_rename
from pando.backend.languages.interface import Language
from pando.backend.model.facts import Declaration
from pando.backend.model.ids import first_declaration_of
from pando.backend.model.splices import Rewrite, respell
from pando.backend.model.syntax import Node
from pando.backend.program.counterparts import declaration_of
from pando.backend.program.symbols import symbol_declared_by
from pando.backend.program.view import View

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


def follow_renames(candidate: Candidate, past: View, then: Node, present: View, now: Node | None) -> None:
    """Respell each name of the restored node as its symbol is called in `present`, where `now` still stood."""
    language, spellings = past.language(then.source), defaultdict(set)
    own, heir = declaration_of(language, then), now and declaration_of(present.language(now.source), now)
    today: dict[int, Declaration | None] = {own.node.id: heir} if own and heir else {}
    for token, declaration_id in _mentions(past, then):
        if declaration_id not in today:
            today[declaration_id] = _declared_as(present, declaration_id)
        new = today[declaration_id]
        if not (new and new.name_node) or new.name == language.name_of(token):
            spellings[token].add(token.code)
        elif (old := _declared_as(past, declaration_id)) and old.name == language.name_of(token):
            spellings[token].add(new.name_node.code)
    splices = defaultdict(list)
    # A shorthand that names two symbols, of which one was renamed, is left for the check to point out.
    for token, (spelling, *others) in spellings.items():
        if not others and spelling != token.code and (restored := candidate.view.find_node(token.id)):
            splices[restored.source.document_id].append(respell(restored, spelling))
    if splices:
        candidate.rewrite(Rewrite(splices))


def used_aliases(past: View, then: Node) -> list[Node]:
    """The imports of its file that a node uses, in source order."""
    language = past.language(then.source)
    nodes = filter(None, map(then.source.node, {each for _, each in _mentions(past, then)}))
    found = (each.node for each in map(language.declaration_at, nodes) if each and each.kind == "alias")
    return sorted((node for node in found if not then.contains(node)), key=lambda node: node.row)


def _mentions(view: View, root: Node) -> list[tuple[Node, int]]:
    """Each name within a node, with the declaration of what it stands for: the alias, if it goes through one."""
    source, facts = root.source, view.facts(view.entry_of(root.source))
    language = view.language(source)
    within = np.isin(facts.sources, source.table.ids[root.row : root.row + root.size]) & (facts.comment_lines == 0)
    found: list[tuple[Node, int]] = []
    for node_id, target, via in zip(
        *(each[within].tolist() for each in (facts.sources, facts.targets, facts.vias)), strict=True
    ):
        node = source.node(node_id)
        declaration = language.declaration_at(node) if node and node.size > 1 else None
        token = declaration.name_node if declaration else node
        if token and token.size == 1:
            found.append((token, first_declaration_of(via or target)))
    return found


def _declared_as(view: View, node_id: int) -> Declaration | None:
    node = view.find_node(node_id)
    return view.language(node.source).declaration_at(node) if node and node.row else None


def _declared_within(language: Language, root: Node) -> list[Declaration]:
    return [each for each in language.declarations(root.source) if root.contains(each.node) and each.node != root]
