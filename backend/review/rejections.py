"""What the person has rejected, until they take it. Use `workspace.service(Rejections)`.

A rejection names lines of the review in which it was made, and belongs to the workspace: it holds in every review that
is open then, and in every later one, on any fork. What it leaves out of each is worked out once and stored, so that
what is shown is what approval obeys. Taking a part deletes the rejections that touch it, and makes others of the rest.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from msgspec.json import decode, encode

from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.review.follow_rejections import Follower
from pando.backend.review.meanings import lines_of_rename
from pando.backend.review.records import LeftOut, Rejection, Review, ReviewFile
from pando.backend.review.reviews import Reviews
from pando.backend.review.versions import Versions
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class Effect:
    """What one rejection leaves out of one file of a review. One that is not `divisible` is only taken whole."""

    number: int
    left_out: LeftOut
    item: str = ""
    divisible: bool = True
    lasting: bool = False


@dataclass(frozen=True)
class Plan:
    """New rejections, each with its effects by review ID, and the IDs of those that go."""

    review: Review
    added: list[tuple[Rejection, dict[int, list[Effect]]]] = field(default_factory=list)
    removed: set[int] = field(default_factory=set)

    @property
    def effects(self) -> list[Effect]:
        return [effect for _, effects in self.added for effect in effects[self.review.id]]


def by_file(effects: Iterable[Effect]) -> dict[int, LeftOut]:
    found = defaultdict(list)
    for effect in effects:
        found[effect.number].append(effect.left_out)
    return {number: LeftOut.union(lefts) for number, lefts in found.items()}


class Rejections:
    """Hold `lock` from working a change out until it is stored. It comes after a fork's `writing`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database
        self._reviews = workspace.service(Reviews)
        self.lock = threading.RLock()

    def effects(self, review: Review) -> list[tuple[int, Effect]]:
        """Each after the ID of its rejection."""
        statement = "SELECT rejection_id, record FROM rejection_effects WHERE review_id = ? ORDER BY rowid"
        return [(key, decode(record, type=Effect)) for key, record in self._database.rows(statement, review.id)]

    def left_out(self, review: Review) -> dict[int, LeftOut]:
        """By file number."""
        return by_file(effect for _, effect in self.effects(review))

    def carried_into(self, versions: Versions, fork: Workspace) -> list[tuple[int, Effect]]:
        """For a review that is about to be staged, on the fork's head or on drafts of it.

        What its earlier rounds or the fork's last review left out may have moved, so it is looked for in every file.
        """
        earlier = {*versions.follows, *(last.id for last in self._reviews.newest(1, fork=fork.fork))}
        statement = "SELECT rejection_id FROM rejection_effects WHERE review_id = ?"
        recent = {key for review_id in earlier for key in self._database.column(statement, review_id)}
        documents, paths = {file.document_id for file in versions.files}, {file.stored_path for file in versions.files}
        standing = {
            key: decode(record, type=Rejection)
            for key, review_id, document_id, path, record in self._database.rows(
                "SELECT id, review_id, document_id, path, record FROM rejections"
            )
            if path is None or path in paths or document_id in documents or review_id in earlier or key in recent
        }
        same_work = earlier | {rejection.review_id for key, rejection in standing.items() if key in recent}
        followed = zip(standing, self._follow(standing.values(), versions, fork.head, same_work), strict=True)
        return [(key, effect) for key, effects in followed for effect in effects]

    def add_effects(self, review_id: int, effects: Iterable[tuple[int, Effect]]) -> None:
        rows = ((review_id, rejection_id, encode(effect)) for rejection_id, effect in effects)
        self._database.write_many("INSERT INTO rejection_effects VALUES (?, ?, ?)", rows)

    def plan_rejecting(self, review: Review, versions: Versions, rejections: list[Rejection]) -> Plan:
        plan = Plan(review, [(each, {review.id: _own_effects(each, versions)}) for each in rejections])
        for other in self._reviews.newest(-1, state="open") if rejections else ():
            if other.id != review.id:
                now = Versions.of(self._workspace, other)
                followed = self._follow(rejections, now, other.staged.snapshot_id, now.follows)
                for (_, effects), found in zip(plan.added, followed, strict=True):
                    effects[other.id] = found
        return plan

    def plan_taking(self, review: Review, versions: Versions, parts: list[Rejection] | None) -> Plan:
        """All that is rejected in it, if there are no `parts`."""
        held = self.effects(review)
        if parts is None:
            return self._sparing_the_unseen(Plan(review, removed={key for key, _ in held}), versions)
        taken, items = (
            by_file(e for part in parts for e in _own_effects(part, versions)),
            {p.item for p in parts if p.item},
        )
        removed = {
            key
            for key, effect in held
            if effect.item in items or (effect.number in taken and effect.left_out.meets(taken[effect.number]))
        }
        rest = []
        for key, effect in held:
            if key not in removed or effect.item in items or not effect.divisible:
                continue
            left, part = effect.left_out, taken.get(effect.number)
            if part:
                lines = versions.lines(versions.by_number[effect.number])
                left = LeftOut(False, lines.removed, lines.added) if left.whole else left
                is_file = part.whole or lines.change.new.deleted
                left = (
                    LeftOut()
                    if is_file
                    else LeftOut(False, left.old - part.old, left.new - part.new - part.lines_respelled)
                )
            if left:
                rest.append(Rejection(review.id, effect.number, left, lasting=left.whole and effect.lasting))
        return self._sparing_the_unseen(replace(self.plan_rejecting(review, versions, rest), removed=removed), versions)

    def _sparing_the_unseen(self, plan: Plan, versions: Versions) -> Plan:
        """A rejection from another review may hold lines that this one lacks. The person has not taken those."""
        by_review = defaultdict(list)
        for key in sorted(plan.removed):
            for record in self._database.column("SELECT record FROM rejections WHERE id = ?", key):
                rejection = decode(record, type=Rejection)
                if rejection.review_id != plan.review.id and not rejection.renamed:
                    by_review[rejection.review_id].append(rejection)
        added = list(plan.added)
        for key, rejections in by_review.items():
            then = Versions.of(self._workspace, origin := self._reviews.get(key))
            follower = Follower(then, versions, plan.review.staged.snapshot_id, is_same_work=True)
            unseen = [Rejection(key, each.number, left) for each in rejections if (left := follower.not_found(each))]
            added += self.plan_rejecting(origin, then, unseen).added
        return replace(plan, added=added)

    def store(self, plan: Plan, versions: Versions) -> None:
        """A closed review goes on showing what was left out of it."""
        database = self._database
        with database.transaction():
            if self._reviews.get(plan.review.id).state == "approved":
                message = f"Review {plan.review.id} is approved, so its choices are final."
                raise Refusal(
                    "review-closed", message, "What you rejected can be taken in the next review that has it."
                )
            database.write_many("DELETE FROM rejections WHERE id = ?", ((key,) for key in plan.removed))
            database.write_many(
                """DELETE FROM rejection_effects WHERE rejection_id = ?
                   AND (review_id = ? OR review_id IN (SELECT id FROM reviews WHERE state = 'open'))""",
                ((key, plan.review.id) for key in plan.removed),
            )
            for rejection, effects in plan.added:
                file = versions.by_number.get(rejection.number)
                if rejection.review_id != plan.review.id:
                    file = self._reviews.file(self._reviews.get(rejection.review_id), rejection.number)
                row = (rejection.review_id, file and file.document_id, file and file.stored_path, encode(rejection))
                key = database.write("INSERT INTO rejections VALUES (NULL, ?, ?, ?, ?)", *row)
                for review_id, found in effects.items():
                    self.add_effects(review_id, ((key, effect) for effect in found))

    def _follow(
        self, rejections: Iterable[Rejection], now: Versions, head_id: SnapshotId, same_work: Collection[int]
    ) -> Iterator[list[Effect]]:
        """Those that were made in the reviews of `same_work` are followed into other files too."""
        followers: dict[int, Follower] = {}
        for rejection in rejections:
            if rejection.renamed:
                yield _own_effects(rejection, now)
                continue
            if (key := rejection.review_id) not in followers:
                then = Versions.of(self._workspace, self._reviews.get(key))
                followers[key] = Follower(then, now, head_id, is_same_work=key in same_work)
            yield _effects(rejection, now, followers[key].follow(rejection))


def _own_effects(rejection: Rejection, versions: Versions) -> list[Effect]:
    if rejection.renamed:
        return _effects(rejection, versions, lines_of_rename(versions, rejection.renamed, rejection.name))
    return _effects(rejection, versions, [(versions.by_number[rejection.number], rejection.left_out)])


def _effects(rejection: Rejection, versions: Versions, found: Iterable[tuple[ReviewFile, LeftOut]]) -> list[Effect]:
    effects = []
    for number, left in by_file(Effect(file.number, left) for file, left in found if left).items():
        file = versions.by_number[number]
        if not left.whole:
            change = versions.change(file)
            # Lines can be left out of a new file, but not of one that goes or changes its kind.
            if change.old.kind != change.new.kind and not (file.change == "added" and len(left.new) < file.added):
                left = LeftOut(whole=True)
        divisible = not (rejection.renamed or left.respelled)
        effects.append(Effect(number, left, rejection.item, divisible, rejection.lasting))
    return effects
