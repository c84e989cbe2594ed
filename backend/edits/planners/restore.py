"""Planning the return of one node, or one file, to what it was in another snapshot."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pando.backend.edits.apply.whole_files import apply_text_changes, note_intent
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.move_node import is_list_value
from pando.backend.edits.planners.restore_moved import outermost, restore_by_way_of
from pando.backend.edits.planners.restore_names import follow_renames, name_today, rename_back, used_aliases
from pando.backend.edits.planners.try_placements import place, rewrite_soundly
from pando.backend.languages.capabilities.structure import Refill, Swap
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Kept, Rewrite, Splice
from pando.backend.model.syntax import Node
from pando.backend.workspace.declaration_extent import comment_finder, declaration_of
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View


def plan_node_restoration(candidate: Candidate, past: View, then: Node, now: Node | None, *, keep_names: bool) -> None:
    """`now` is what stands for the node at the head, and stays where it is. Without it the node goes where it was.

    The node gets back its text, comments and IDs, and the imports that it needs. What it mentions is spelled as it is
    today. What it declares is renamed back everywhere, unless `keep_names`.
    """
    if any(then.contains(each) for each in then.source.missing):
        message = f"In snapshot {past.snapshot_id} this node has a missing child."
        raise Refusal("not-applicable", message, "Restore it from the snapshot before that deletion.")
    before = candidate.view
    if now and not keep_names:
        rename_back(candidate, past, then, now)
    restored = _restore_wherever(candidate, past, then, now and candidate.view.node(now.id))
    old, new = (view.source(view.entry_of(restored.source)) for view in (before, candidate.view))
    if old.text == new.text and np.array_equal(old.table.ids, new.table.ids):
        candidate.write({before.entry_of(old): None})
    note_intent(candidate, before)
    declaration = declaration_of(past.language(then.source), then)
    candidate.summaries[:] = [f"restore {declaration.name if declaration else then.preview} from {past.snapshot_id}"]
    candidate.receipt = {"nodeId": str(restored.id), "documentId": str(restored.source.document_id)}


def plan_file_restoration(candidate: Candidate, past: View, then: Entry) -> None:
    """A file that still exists keeps its present path."""
    before = candidate.view
    now = before.manifest.entries.get(then.document_id)
    if not now and then.path in before.manifest.by_path:
        raise Refusal("already-exists", f"Something else is at {then.path} now.", "Move or delete that first.")
    path = (now or then).path
    apply_text_changes(candidate, [Draft(path, then.kind, then.mode, past.content(then))], past)
    note_intent(candidate, before)
    candidate.summaries.append(f"restore {path} from {past.snapshot_id}")
    candidate.receipt["documentId"] = str(candidate.view.manifest.by_path[path].document_id)


def _restore_wherever(candidate: Candidate, past: View, then: Node, now: Node | None) -> Node:
    def restore(onto: Candidate) -> Node:
        present = onto.view
        standing = now and present.node(now.id)
        restored = _put_back(onto, past, then, standing)
        imports = _restore_imports(onto, past, then) if restored.source.document_id == home else []
        follow_renames(onto, past, [then, *imports], present, standing, restored.source.document_id)
        return onto.view.node(restored.id)

    home = then.source.document_id
    anchor = now or (candidate.view.find_node(then.parent.id) if then.parent else None)
    if anchor and anchor.source.document_id != home and home in candidate.view.manifest.entries:
        return restore_by_way_of(candidate, home, outermost(anchor), restore, _put_back)
    return restore(candidate)


def _put_back(candidate: Candidate, past: View, then: Node, now: Node | None) -> Node:
    # The old and the present node share IDs, which a rewrite could not tell apart. So the old ones travel negated.
    table = then.source.table
    stand_in = replace(then.source, document_id=DocumentId(0), table=replace(table, ids=-table.ids))
    arrival = Node(stand_in, then.row)
    now = now or _occupant(candidate.view, then)
    if now is None:
        sequence, index = _vacant_place(candidate.view, past, then)
        values = (*sequence.values[:index], arrival, *sequence.values[index:])
        place(candidate, [Refill(sequence, values)])
        return _reclaim_ids(candidate, sequence.source.document_id, arrival.id)
    if not _splice_exactly(candidate, now, arrival):
        if now.parent and is_list_value(now):
            values = tuple(arrival if each == now else each for each in now.parent.values)
            place(candidate, [Refill(now.parent, values)])
        else:
            place(candidate, [], Swap(now, arrival))
    return _reclaim_ids(candidate, now.source.document_id, arrival.id)


def _splice_exactly(candidate: Candidate, now: Node, arrival: Node) -> bool:
    """The very bytes, if they fit: at the same indentation, with the same line ends, and in the same shape."""
    if _setting(arrival) != _setting(now):
        return False
    start_of, trial = comment_finder(candidate.view.language(now.source)), candidate.fork()
    splice = Splice(start_of(now), now.end, (Kept(arrival.source, start_of(arrival), arrival.end),))
    with contextlib.suppress(Refusal):
        changes = {now.source.document_id: [splice]}
        rewrite_soundly(trial, Rewrite(changes, removed=frozenset({now.id}), moved=frozenset({arrival.id})))
        candidate.become(trial)
        return True
    return False


def _setting(node: Node) -> tuple[bytes, bool]:
    source = node.source
    line = source.text[source.line_starts.item(node.line - 1) : node.start]
    return line[: len(line) - len(line.lstrip())], b"\r\n" in source.text


def _occupant(view: View, then: Node) -> Node | None:
    """What has taken the slot of a node that is no value of a list."""
    holder = view.find_node(then.parent.id) if then.parent and then.field else None
    return holder.child(then.field) if holder else None


def _vacant_place(view: View, past: View, then: Node) -> tuple[Node, int]:
    """The node's old list, and the index after the nearest of its elder siblings that is still there."""
    sequence = view.find_node(then.parent.id) if then.parent and is_list_value(then) else None
    if not (sequence and then.parent):
        language = past.language(then.source)
        gone = [each for each in then.ancestors() if each.row and not view.find_node(each.id)]
        holder = next(filter(None, (declaration_of(language, each) for each in reversed(gone))), None)
        is_file_gone = then.source.document_id not in view.manifest.entries
        name = then.source.path if is_file_gone else f"`{holder.name if holder else then.owner.preview}`"
        raise Refusal("not-found", f"Its place in {name} is gone too.", f"Restore {name} instead.")
    positions = {value.id: index for index, value in enumerate(sequence.values)}
    siblings = [each.id for each in then.parent.values]
    elders, youngers = siblings[: siblings.index(then.id)], siblings[siblings.index(then.id) :]
    after = (positions[each] + 1 for each in reversed(elders) if each in positions)
    return sequence, next(after, next((positions[each] for each in youngers if each in positions), len(positions)))


def _reclaim_ids(candidate: Candidate, document_id: DocumentId, negated_root: NodeId) -> Node:
    """Nodes get their own IDs back, except those whose bearers have since moved out and live on elsewhere."""
    view = candidate.view
    entry = view.entry(document_id)
    source = view.source(entry)
    ids, is_back = source.table.ids.copy(), source.table.ids < 0
    wanted = -ids[is_back]
    homes = {home for each in wanted.tolist() for home in view.workspace.store.documents.homes_of(each)}
    others = [view.source(each) for each in map(view.manifest.entries.get, homes) if each and each.language]
    ids[is_back] = np.where(np.isin(wanted, np.concatenate([ids, *(each.table.ids for each in others)])), 0, wanted)
    reclaimed = replace(source, table=candidate.with_ids(source.table, ids))
    candidate.write({entry: reclaimed})
    candidate.moved = {each for each in candidate.moved if each > 0}
    return Node(reclaimed, source.table.row_of(negated_root))


def _restore_imports(candidate: Candidate, past: View, then: Node) -> list[Node]:
    """A deletion takes along the imports that only the deleted code used."""
    needed, roots = used_aliases(past, then), []
    language = past.language(then.source)
    for alias in needed:
        source = candidate.view.source(candidate.view.entry_of(then.source))
        bound = {each.name for each in language.declarations(source) if each.kind == "alias"}
        if source.node(alias.id) or name_today(candidate.view, past, then, alias) in bound:
            continue
        root = [each for each in (alias, *alias.ancestors()) if not source.node(each.id)][-1]
        if is_list_value(root):
            _drop_unneeded(candidate, _put_back(candidate, past, root, None), needed)
            roots.append(root)
    return roots


def _drop_unneeded(candidate: Candidate, root: Node, needed: Sequence[Node]) -> None:
    language, wanted = candidate.view.language(root.source), {each.id for each in needed}
    lists = (Node(root.source, row) for row in range(root.row, root.row + root.size))
    for sequence in filter(lambda each: each.is_list, lists):
        kept = tuple(each for each in sequence.values if each.id in wanted or not language.declaration_at(each))
        if kept and len(kept) < len(sequence.values):
            place(candidate, [Refill(sequence, kept)])
            return
