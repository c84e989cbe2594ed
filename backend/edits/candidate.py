"""A state of the program that is being planned. It writes nothing."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pando.backend.edits.apply.carry_ids import carried_ids, shifted
from pando.backend.edits.apply.missing_children import EmptySlot, empty_slots_in, tree_with
from pando.backend.edits.apply.splices import Spliced, splice
from pando.backend.languages.interface import Reach, Unparsed
from pando.backend.languages.registry import why_opaque
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import DocumentId, NodeId, VersionId
from pando.backend.model.manifest import Delta, Entry, EntryKind
from pando.backend.model.refusal import EditWarning, Json, Refusal
from pando.backend.model.snapshots import SemanticStatus
from pando.backend.model.splices import Rewrite, Splice
from pando.backend.model.syntax import Ids, Source, SyntaxTable
from pando.backend.workspace.view import View


@dataclass(frozen=True)
class CheckFindings:
    """What the check says for the receipt. `unjudged` gives the reason by path. Only `survey` counts new errors."""

    unjudged: Mapping[str, str] = field(default_factory=dict)
    new_error_count: int | None = None
    compiler_failed: bool = False


@dataclass(frozen=True)
class Verdict:
    """What a check that refuses nothing found of `view`. `reach` is None if no compiler could be asked."""

    view: View
    status: SemanticStatus
    reach: Reach | None
    added: Sequence[Diagnostic] = ()


class Candidate:
    """Planners change it step by step, and read each step's result from `view`. `base` is where it started.

    `checked` says whether the result will be checked, and `accepted` which risks may stand. `summaries`, `receipt` and
    `warnings` are what planners have to say. `moved` and `watched` tell the check which subtrees got another parent,
    and which names to follow.
    """

    def __init__(self, base: View, *, checked: bool, accepted: Collection[str] = ()) -> None:
        self.base = base
        self.view = base
        self.checked = checked
        self.accepted = accepted
        self.summaries: list[str] = []
        # The fields that the tool adds to the common `Receipt`, in wire form. Only agents read them.
        self.receipt: Json = {}
        self.findings = CheckFindings()
        # Set by a planner that has checked its own result. It holds while `view` is the one that it names.
        self.verdict: Verdict | None = None
        # Whole lists that the snapshot's stored receipt has, and the reply does not.
        self.retained: Json = {}
        # By new parameter: what its author had every call pass, or None for nothing. It is stored for later merges.
        self.given_arguments: dict[NodeId, str | None] = {}
        self.warnings: list[EditWarning] = []
        self.moved: set[NodeId] = set()
        self.watched: set[str] = set()
        # Names that were asked to mean something else.
        self.repointed: set[NodeId] = set()
        # Members that were added or removed by request, and may so begin or cease to override another.
        self.overriding: set[NodeId] = set()
        # Surviving tokens whose spelling or comments were replaced.
        self.retouched: set[NodeId] = set()
        # Documents that were changed by quoting their text, or with True replaced whole.
        self.edited_as_text: dict[DocumentId, bool] = {}
        # Documents in which the request named something by its line.
        self.named_by_line: set[DocumentId] = set()
        # True while every step has only respelled, which leaves a checked program's facts as they were.
        self.only_respelled = True
        # If they are known: the documents that can tell it from its base, given that no name changes its meaning.
        self.witnesses: frozenset[DocumentId] | None = frozenset()

    @property
    def changes(self) -> list[tuple[Entry | None, Entry | None]]:
        return self.view.manifest.changes_since(self.base.manifest)

    @property
    def changed_entries(self) -> list[Entry]:
        """Each as it will be, or as it was if it goes."""
        return [entry for old, new in self.changes if (entry := new or old)]

    @property
    def standing_verdict(self) -> Verdict | None:
        return self.verdict if self.verdict and self.verdict.view is self.view else None

    def fork(self) -> "Candidate":
        """A copy to try something on, which `become` takes up if it works."""
        trial = copy.copy(self)
        vars(trial).update(
            {key: held.copy() for key, held in vars(self).items() if isinstance(held, list | set | dict)}
        )
        return trial

    def become(self, trial: "Candidate") -> None:
        vars(self).update(vars(trial))

    def rewrite(self, rewrite: Rewrite, *, only_respells: bool = False) -> None:
        """Splice managed documents. Nodes keep their IDs, and a result that is not of the planned shape is refused."""
        view = self.view
        sources = view.sources([view.entry(document_id) for document_id in rewrite.splices])
        results = [splice(source, rewrite.splices[source.document_id]) for source in sources]
        regroups = rewrite.removed or rewrite.moved
        results = [result for result in results if result.text != result.old.text or result.touched or regroups]
        texts = [Unparsed(result.old.path, result.old.language, bytes(result.text)) for result in results]
        slots = [empty_slots_in(result, rewrite) for result in results]
        if rewrite.same_shape and not any(slots):
            tables = [shifted(result) for result in results]
        else:
            tables = [
                self._carried(result, table, missing, rewrite)
                for result, table, missing in zip(results, self.parse(texts), slots, strict=True)
            ]
        written: dict[Entry, Source | bytes] = {}
        for result, text, table in zip(results, texts, tables, strict=True):
            if text.text != result.old.text or not np.array_equal(table.ids, result.old.table.ids):
                source = replace(result.old, text=text.text, table=table)
                # An editor that saves a file parts it from its hard links too.
                written[replace(self.revise(view.entry_of(source), len(source.text)), link_group=None)] = source
                self._watch_respelled(result, source)
                self.retouched.update(token.id for token, _, _ in result.respelled)
                if not only_respells:
                    self.retouched.update(_with_replaced_comments(result.old, rewrite.splices[source.document_id]))
        for document_id, content in rewrite.contents.items():
            written[replace(self.revise(view.entry(document_id), len(content)), link_group=None)] = content
        respelled, witnesses = self.only_respelled and only_respells, self.witnesses
        self.write(written)
        self.only_respelled = respelled
        if witnesses is not None and rewrite.witnesses is not None:
            self.witnesses = witnesses | rewrite.witnesses | (rewrite.splices.keys() - rewrite.bystanders)
        if rewrite.paths:
            self.write({replace(self.view.entry(key), path=path): None for key, path in rewrite.paths.items()})
        self.moved |= rewrite.moved
        self.warnings += rewrite.warnings

    def write(self, written: Mapping[Entry, Source | bytes | None], removed: Iterable[DocumentId] = ()) -> None:
        """Put entries in place, each with its content, or with None if its version is not new; and remove others."""
        view = self.view
        manifest = view.manifest.apply(Delta(tuple(written), tuple(removed)), 0)
        unstored = {**view.unstored, **{entry.version_id: held for entry, held in written.items() if held is not None}}
        for entry in written:
            if isinstance(held := unstored.get(entry.version_id), Source) and held.path != entry.path:
                unstored[entry.version_id] = replace(held, path=entry.path)
        self.view = View(view.workspace, view.snapshot_id, manifest, view.generation, False, unstored)
        self.only_respelled, self.witnesses = False, None

    def create(self, path: str, kind: EntryKind, mode: int, content: bytes, language: str | None = None) -> Entry:
        """Add a document. With a language it is managed, and all of its nodes are new."""
        document_id, version_id = self.view.workspace.store.documents.allocate(2).tolist()
        entry = Entry(document_id, version_id, path, kind, mode, len(content), language)
        self.write({entry: self.new_source(entry, language, content) if language else content})
        return entry

    def new_source(self, entry: Entry, language: str, content: bytes) -> Source:
        """All of its nodes are new."""
        table = self.parse([Unparsed(entry.path, language, content)])[0]
        return Source(entry.document_id, entry.path, language, content, self.with_ids(table, table.ids))

    def revise(self, entry: Entry, size: int) -> Entry:
        """The entry of a new version of this document, to pass to `write`."""
        return replace(entry, version_id=VersionId(self.view.workspace.store.documents.allocate_one()), size=size)

    def parse(self, texts: list[Unparsed]) -> list[SyntaxTable]:
        by_language = defaultdict(list)
        for text in texts:
            if reason := why_opaque(text.text):
                raise Refusal("limit-exceeded", f"{text.path} could no longer be managed. {reason}", "Change the code.")
            by_language[text.language].append(text)
        tables = {name: iter(self.view.workspace.languages[name].parse(some)) for name, some in by_language.items()}
        return [next(tables[text.language]) for text in texts]

    def with_ids(self, table: SyntaxTable, carried: Ids) -> SyntaxTable:
        """The table with these IDs, and fresh ones where they are 0."""
        ids = carried.copy()
        ids[ids == 0] = self.view.workspace.store.documents.allocate(int((ids == 0).sum()))
        return replace(table, ids=ids)

    def _carried(self, spliced: Spliced, table: SyntaxTable, missing: list[EmptySlot], rewrite: Rewrite) -> SyntaxTable:
        if missing:
            table = tree_with(self.view.language(spliced.old), spliced, missing, rewrite)
            return self.with_ids(table, table.ids)
        return self.with_ids(table, carried_ids(spliced, table, rewrite))

    def _watch_respelled(self, spliced: Spliced, source: Source) -> None:
        distinct = {
            (old.code, old.field, source.text[start:end]): (old, start) for old, start, end in spliced.respelled
        }
        tokens = [token for old, start in distinct.values() for token in (old, source.token_at(start))]
        self.watched |= self.view.language(source).names_among(tokens)


def _with_replaced_comments(source: Source, splices: Iterable[Splice]) -> list[NodeId]:
    following = [(each, source.token_at(each.start)) for each in splices if source.text[each.start : each.end].strip()]
    return [token.id for each, token in following if token.start >= each.end]
