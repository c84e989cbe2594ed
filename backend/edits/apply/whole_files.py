"""Bringing whole-file changes into a candidate, keeping the IDs of all that lives on."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.recognition import NOT_SOURCE, Recogniser
from pando.backend.languages.registry import language_of
from pando.backend.model.facts import MEMBER_KINDS, Declaration
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Ids, Node, Source
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FOLDER_MODE, FileTree
from pando.backend.workspace.identity.files import renamed_paths
from pando.backend.workspace.identity.nodes import matched_ids
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View


def apply_text_changes(candidate: Candidate, changes: Iterable[Draft], lender: View | None = None) -> None:
    """Make each path hold what its draft says. Missing folders are made, and a folder that goes takes its entries.

    A path keeps its document, a renamed file takes its own along, and nodes keep their IDs by tree matching. Source
    turns opaque or managed as its bytes allow. A file with new bytes has no missing children.

    Where `lender` has the same bytes at the same path, its very version is used, unless that would put an ID in two
    places. Nodes that would be new get the IDs that they have in `lender`. Revert lends the base, approval the head.

    Without a compiler, changed source is written as bytes and matched when it is first parsed.
    """
    before = candidate.view
    drafts = _completed(before, changes)
    documents = _documents(before, drafts, lender)
    replaced = [entry for path in drafts if (entry := before.manifest.by_path.get(path))]
    written: dict[Entry, Source | bytes | None] = {}
    fresh: dict[Entry, bytes] = {}
    recogniser = Recogniser(chain(before.manifest.by_path, documents))
    for path, document_id in documents.items():
        draft, old = drafts[path], before.manifest.entries.get(document_id)
        if old and _holds(before, old, draft):
            written[replace(old, path=path, mode=draft.mode, link_group=_link_group(old, draft))] = None
        else:
            fresh[_new_entry(before, document_id, draft, recogniser)] = draft.content
    unchanged = {entry.version_id for entry in written}
    outgoing = [entry for entry in replaced if entry.language and entry.version_id not in unchanged]
    # What stays is in place first, so that its IDs are known to be in use.
    candidate.write(written, {entry.document_id for entry in replaced} - {entry.document_id for entry in written})
    in_use = _ids_apart_from(candidate.view, lender) if lender else np.empty(0, np.int64)
    if lender:
        borrowed = dict(_borrowed(lender, fresh, drafts, in_use))
        fresh = {entry: content for entry, content in fresh.items() if entry.path not in borrowed}
        candidate.write({entry: lender.unstored.get(entry.version_id) for entry in borrowed.values()})
        in_use = np.append(in_use, _ids_of(lender, borrowed.values()))
    candidate.write({**fresh, **_with_trees(candidate, fresh, before, outgoing, lender, in_use)})


def note_intent(candidate: Candidate, before: View) -> NodeChanges:
    """Tell the check what new text asks for: a name that is spelled anew may mean another thing, and a member that
    comes or goes may begin or end an override."""
    node_changes = NodeChanges.between(before, candidate.view)
    olds = {source.document_id: source for source in node_changes.old}
    for new in node_changes.new:
        if old := olds.get(new.document_id):
            rows = old.table.rows_of(new.table.ids[new.table.tokens])
            pairs = zip(rows[rows >= 0].tolist(), new.table.tokens[rows >= 0].tolist(), strict=True)
            respelled = [(Node(old, a), Node(new, b)) for a, b in pairs if _code(old, a) != _code(new, b)]
            candidate.repointed.update(token.id for _, token in respelled)
            # Where a declaration is spelled anew, it may capture or lose the uses that stay as they were.
            candidate.watched |= before.language(new).names_among([token for pair in respelled for token in pair])
    changed = (*node_changes.created_declarations(), *node_changes.removed_declarations())
    candidate.overriding.update(each.node.id for each in changed if _is_in_class(before, each))
    return node_changes


def _is_in_class(view: View, declaration: Declaration) -> bool:
    if declaration.kind not in MEMBER_KINDS:
        return False
    around = (view.language(node.source).declaration_at(node) for node in declaration.node.ancestors() if node.row)
    return any(each and each.kind == "class" for each in around)


def _code(source: Source, row: int) -> bytes:
    return source.text[source.table.starts.item(row) : source.table.ends.item(row)]


def _completed(view: View, changes: Iterable[Draft]) -> dict[str, Draft]:
    tree, by_path = FileTree(view), view.manifest.by_path
    drafts = {draft.path: draft for draft in changes}
    ended = {path for path, draft in drafts.items() if draft.kind != "directory"}
    if ended := {path for path in ended if path in by_path and by_path[path].kind == "directory"}:
        drafts = {path: Draft(path) for path in by_path if not ended.isdisjoint(folders_of(path))} | drafts
    for folder in {folder for draft in drafts.values() if not draft.deleted for folder in folders_of(draft.path)}:
        if (drafts.get(folder) or tree[folder]).kind != "directory":
            drafts[folder] = Draft(folder, "directory", FOLDER_MODE)
    return {path: draft for path, draft in sorted(drafts.items()) if draft != tree[path]}


def _documents(view: View, drafts: dict[str, Draft], lender: View | None) -> dict[str, DocumentId]:
    """The document of each path that is written: the lender's, its own, a renamed one or a new one."""
    tree, manifest = FileTree(view), view.manifest
    present = {path: draft for path, draft in drafts.items() if not draft.deleted}
    documents: dict[str, DocumentId] = {}
    for path, draft in present.items():
        if (own := manifest.by_path.get(path)) and _same_sort(own, draft):
            documents[path] = own.document_id
    leaving = {path: manifest.by_path[path] for path in drafts if path in manifest.by_path and path not in documents}
    for path, draft in present.items() if lender else ():
        if lender and (lent := lender.manifest.by_path.get(path)) and _same_sort(lent, draft):
            here = manifest.entries.get(lent.document_id)
            if (here is None or here.path in leaving) and (path not in documents or _holds(lender, lent, draft)):
                documents[path] = lent.document_id
                leaving.pop(here.path if here else "", None)
    added = [draft for path, draft in present.items() if path not in documents]
    if added and leaving:
        moves = renamed_paths([tree[path] for path in leaving], added)
        documents |= {new: leaving[old].document_id for old, new in moves.items()}
    allocate = view.workspace.store.documents.allocate_one
    return {path: documents.get(path) or DocumentId(allocate()) for path in present}


def _same_sort(entry: Entry, draft: Draft) -> bool:
    return (entry.kind == "directory") == (draft.kind == "directory")


def _holds(view: View, entry: Entry, draft: Draft) -> bool:
    """Whether the entry's version will do for the draft. A name's ending can change how its text parses."""
    endings = {path.rpartition(".")[2] if language_of(path) else None for path in (entry.path, draft.path)}
    return (entry.kind, entry.size, len(endings)) == (draft.kind, len(draft.content), 1) and (
        view.content(entry) == draft.content
    )


def _link_group(entry: Entry, draft: Draft) -> int | None:
    return entry.link_group if entry.mode == draft.mode else None


def _new_entry(view: View, document_id: DocumentId, draft: Draft, recogniser: Recogniser) -> Entry:
    assert draft.kind
    version_id = VersionId(view.workspace.store.documents.allocate_one())
    old = view.manifest.entries.get(document_id)
    previous = old.language if old else None
    recognised = recogniser.recognise(draft.path, draft.content, previous) if draft.kind == "file" else NOT_SOURCE
    described = (draft.kind, draft.mode, len(draft.content), *recognised)
    return Entry(document_id, version_id, draft.path, *described)


def _borrowed(
    lender: View, fresh: Collection[Entry], drafts: dict[str, Draft], in_use: Ids
) -> Iterator[tuple[str, Entry]]:
    for entry in fresh:
        lent = lender.manifest.entries.get(entry.document_id)
        # A missing child is no part of the text, so the same bytes do not bring it back.
        if not lent or not _holds(lender, lent, drafts[entry.path]) or lent in lender.incomplete:
            continue
        if not (len(in_use) and np.isin(_ids_of(lender, [lent]), in_use).any()):
            yield entry.path, replace(lent, path=entry.path, mode=entry.mode, link_group=None)


def _ids_apart_from(view: View, lender: View) -> Ids:
    """The only IDs of the view that the lender can have in another document."""
    return _ids_of(view, _differing(view, lender))


def _differing(view: View, other: View) -> list[Entry]:
    pairs = view.manifest.changes_since(other.manifest)
    return [new for old, new in pairs if new and new.language and not (old and old.version_id == new.version_id)]


def _ids_of(view: View, entries: Iterable[Entry]) -> Ids:
    """A version that has never been parsed has no nodes yet."""
    is_parsed = view.workspace.trees.is_parsed
    parsed = [
        e for e in entries if e.language and (isinstance(view.unstored.get(e.version_id), Source) or is_parsed(e))
    ]
    return np.concatenate([np.empty(0, np.int64), *(view.source(entry).table.ids for entry in parsed)])


def _with_trees(
    candidate: Candidate, fresh: dict[Entry, bytes], before: View, outgoing: list[Entry], lender: View | None, used: Ids
) -> dict[Entry, Source]:
    entries = [entry for entry in fresh if entry.language]
    origins = [(before, outgoing), *([(lender, _differing(lender, candidate.view))] if lender else [])]
    try:
        news = [source for batch in in_batches(entries) for source in _parsed(candidate, batch, fresh)]
        olds = [view.sources(some) for view, some in origins] if news else []
    except Refusal as refusal:
        if refusal.code != "compiler-unavailable":
            raise
        return {}
    ids = np.zeros(sum(len(source.table) for source in news), np.int64)
    for sources in olds:
        if not ids.all():
            found = np.concatenate(matched_ids(sources, news, lambda each: before.language(each).declarations(each)))
            ids = np.where((ids == 0) & ~np.isin(found, np.append(used, ids)), found, ids)
    columns = np.split(ids, np.cumsum([len(source.table) for source in news]))
    return {
        entry: replace(source, table=candidate.with_ids(source.table, column))
        for entry, source, column in zip(entries, news, columns, strict=False)
    }


def _parsed(candidate: Candidate, entries: list[Entry], contents: dict[Entry, bytes]) -> list[Source]:
    texts = [Unparsed(entry.path, entry.language or "", contents[entry]) for entry in entries]
    return [
        Source(entry.document_id, entry.path, text.language, text.text, table)
        for entry, text, table in zip(entries, texts, candidate.parse(texts), strict=True)
    ]
