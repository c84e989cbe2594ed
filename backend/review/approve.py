"""Approval: the one way in which the checkout is written. `landing.py` works out what is written.

Traps:
- Whatever can refuse does so before the first byte is written. The decision is stored with the journal's `settle`.
- Merging and building hold only the base's lock. The review's fork is locked from the first byte to its catch-up.
- The git commit comes outside the locks, since hooks can take minutes. Its failure undoes nothing.
"""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from msgspec import structs
from msgspec.structs import asdict

from pando.backend.checkout.divergence import Difference, branch_label
from pando.backend.checkout.followers import Followers
from pando.backend.checkout.git_plan import CommitPlan
from pando.backend.checkout.journal import Journal
from pando.backend.checkout.new_base import BaseLock, checkout_generation, git_of, is_switch
from pando.backend.checkout.sync import SYNC, sync_summary
from pando.backend.diff.file_changes import changes_between
from pando.backend.diff.merge_trees import conflict_refusal
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.receipts import GitPosition, Provenance
from pando.backend.model.replies.review import Build, DecidedReview, GitOutcome, ReviewDecision
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import counted, printable
from pando.backend.review.build import build, build_merge, failure
from pando.backend.review.checks.gate import Gate
from pando.backend.review.checks.subject import Subject
from pando.backend.review.git_commits import NOT_YET, GitCommits
from pando.backend.review.include_files import ignored_among
from pando.backend.review.landing import Landing, plan_landing
from pando.backend.review.partial_approval import Choice, choose, places_of_parts
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.capture.checkout import read_checkout
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.lock_files import LOCK_FILES
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class ApprovalOptions:
    """`force` goes past the checks, and a partial choice or a merge that does not build; `any_branch` past a switch.

    With `in_terminal` the git commit is only planned, for the front end to make.
    """

    rejections: Collection[str] = ()
    message: str | None = None
    force: bool = False
    any_branch: bool = False
    git_commit: bool = False
    new_branch: str | None = None
    environment: Mapping[str, str] | None = None
    dry_run: bool = False
    commit_message: str | None = None
    in_terminal: bool = False
    is_cancelled: Callable[[], bool] = bool


def approve(workspace: Workspace, review_id: int, options: ApprovalOptions) -> DecidedReview:
    reviews = workspace.service(Reviews)
    review = reviews.require_open(review_id)
    choice = choose(workspace, review, options.rejections)
    locks = [change.path for change in choice.accepted if change.path.rpartition("/")[2] in LOCK_FILES]
    decision = ReviewDecision(
        message=options.message,
        file_count=len(choice.accepted),
        rejected=choice.rejected[: 5 * PAGE_SIZE],
        rejected_count=len(choice.rejected),
        build=_build_again(workspace, review, choice, options) if choice.rejected else None,
        lock_files=[printable(path) for path in locks[:PAGE_SIZE]],
    )
    with _checked_landing(workspace, review, choice, options) as (difference, landing):
        decision.merged = landing.merged
        git, plan = GitCommits(workspace, options.environment), None
        if options.git_commit:
            changes, message = landing.changes_for_git(choice.accepted), options.commit_message or review.staged.message
            plan = git.plan(review_id, message, changes, options.new_branch)
        if options.dry_run:
            return DecidedReview(**asdict(reviews.entry(review)), decision=decision, status="previewed")
        fork = reviews.fork_of(reviews.get(review_id))
        position = GitPosition(difference.git.commit, options.new_branch or difference.git.branch)
        carry = bool(options.any_branch or options.new_branch)
        note_new_base = partial(fork.service(Followers).note_new_base, difference.recorded, position, carry=carry)
        with fork.writing:
            review, batch = reviews.require_open(review_id), SnapshotBatch(fork)
            _stage_bases(batch, review, landing, difference, position, decision)
            review = _carry_out(batch, review, choice, landing, decision, options, plan, note_new_base)
    if plan:
        git.make(plan, in_terminal=options.in_terminal)
        decision = reviews.get(review_id).decision or decision
    workspace.service(Followers).follow_all()
    return DecidedReview(**asdict(reviews.entry(review)), decision=decision, status="applied")


@contextlib.contextmanager
def _checked_landing(
    workspace: Workspace, review: Review, choice: Choice, options: ApprovalOptions
) -> Iterator[tuple[Difference, Landing]]:
    """The block holds the base's lock. That is let go while checks run, so the landing is then planned again."""
    gate = Gate(options.is_cancelled, is_as_shown=not options.rejections)
    while True:
        with workspace.service(BaseLock).held:
            workspace.service(Reviews).require_open(review.id)
            Journal(workspace).finish()
            difference = _look_at_checkout(workspace, review, options)
            landing = _sound_landing(workspace, review, choice, difference, force=options.force)
            subject = Subject(workspace, review, landing, difference.base_id)
            if options.force or gate.admits(subject) or options.dry_run:
                yield difference, landing
                with contextlib.suppress(Refusal):
                    if not options.dry_run:
                        gate.record(subject)
                return
        gate.wait(subject)


def _build_again(workspace: Workspace, review: Review, choice: Choice, options: ApprovalOptions) -> Build:
    staged = review.staged
    built = build(workspace.view(staged.base_id), FileTree(workspace.view(staged.snapshot_id)), choice.accepted)
    if built.error_count and not options.force:
        raise failure(built, "What you accepted", "Accept what it needs too, or approve it by force.")
    return built


def _look_at_checkout(workspace: Workspace, review: Review, options: ApprovalOptions) -> Difference:
    """Only a sync takes new dependencies in."""
    base_id, then = workspace.store.history.base_id, git_of(workspace, review.staged.base_id)
    difference = Difference(base_id, read_checkout(workspace.view(base_id)), False, git_of(workspace, base_id))
    if is_switch(then, difference.git) and not options.any_branch:
        now = branch_label(difference.git)
        message = f"Review {review.id} is for {branch_label(then)}, but the checkout is on {now}."
        hint = "Switch back, or approve it for this one with --any-branch."
        details = {"branch": difference.git.branch, "baseBranch": review.staged.branch}
        raise Refusal("branch-switched", message, hint, details=details)
    return difference


def _sound_landing(
    workspace: Workspace, review: Review, choice: Choice, difference: Difference, *, force: bool
) -> Landing:
    """The review built on its base, but what has landed or was pulled since may use a name that it takes away.

    `force` goes past what only the check finds, but not past two changes of the same code.
    """
    landing = plan_landing(workspace, review, choice, difference, checked=not force)
    hint = f"`pando review conflicts {review.id}` brings them in as marked drafts, to resolve and commit again."
    unchecked = landing
    if landing.conflicts and not force:
        unchecked = plan_landing(workspace, review, choice, difference, checked=False)
    if not unchecked.conflicts:
        hint = hint if landing.conflicts else "After a `pando sync`, its author can repair that and commit again."
        hint += " Or approve it by force."
        # The merge asks only Pando's compiler, and excuses an error that either side had.
        if unchecked.merged and not force:
            excused = workspace.view(review.staged.snapshot_id) if review.staged.forced else None
            if (built := build_merge(unchecked.approved.base, unchecked.approved.view, excused)).error_count:
                raise failure(built, f"Merged with the checkout, review {review.id}", hint)
    if landing.conflicts:
        raise conflict_refusal(landing.conflicts, hint)
    return landing


def _stage_bases(
    batch: SnapshotBatch,
    review: Review,
    landing: Landing,
    difference: Difference,
    position: GitPosition,
    decision: ReviewDecision,
) -> None:
    """What the checkout had of its own is a sync, so that the approval holds just what was approved."""
    parent = batch.workspace.snapshot(difference.base_id)
    provenance = Provenance(difference.git, checkout_generation=checkout_generation(batch.workspace, parent.id))
    if landing.pulled:
        landing.pulled.summaries.append(sync_summary(difference))
        parent = batch.add_base(SYNC, landing.pulled, *survey(landing.pulled), provenance, parent, None).snapshot
    landing.approved.summaries.insert(0, f"approve review {review.id}: {review.title}")
    provenance = structs.replace(provenance, git=position, review_id=str(review.id))
    meta = SnapshotMeta(PERSON, "history", "approve")
    consequences, receipt = survey(landing.approved)
    receipt = batch.add_base(
        meta, landing.approved, consequences, receipt, provenance, parent, landing.whole_id
    ).receipt
    decision.snapshot_id = decision.base_snapshot_id = receipt.snapshot_id
    decision.warnings, decision.warning_count = receipt.warnings, receipt.warning_count


def _carry_out(
    batch: SnapshotBatch,
    review: Review,
    choice: Choice,
    landing: Landing,
    decision: ReviewDecision,
    options: ApprovalOptions,
    plan: CommitPlan | None,
    note_new_base: Callable[[], None],
) -> Review:
    fork = batch.workspace
    reviews, followers, journal = fork.service(Reviews), fork.service(Followers), Journal(fork)
    git, decision.git = GitCommits(fork, options.environment), GitOutcome(error=NOT_YET) if plan else None

    ignored = ignored_among(fork, changes_between(landing.found, landing.written))

    def record() -> None:
        choice.record()
        reviews.decide(review, "approved", decision, _notice(review, decision))
        note_new_base()
        if plan:
            git.store(plan)
        for path in ignored:
            fork.store.withheld.decide(path, "taken")
        journal.settle()

    try:
        journal.write([(landing.found[draft.path], draft) for draft in landing.written.changes_from(landing.found)])
        if options.new_branch:
            git.switch(options.new_branch)
        batch.commit(record)
    except BaseException:
        journal.finish()
        raise
    # The approval stands. What cannot be done now is done before the next one, or by the next host.
    with contextlib.suppress(Refusal):
        followers.follow(fork)
        if decision.snapshot_id != str(fork.head):
            decision.snapshot_id = str(fork.head)
            reviews.decide(review, "approved", decision)
    with contextlib.suppress(Refusal):
        journal.finish()
    reviews.announce(approved := reviews.get(review.id), "decided")
    return approved


def _notice(review: Review, decision: ReviewDecision) -> str:
    text = f"The person approved review {review.id}, and the checkout has it now."
    if count := decision.rejected_count:
        text = (
            f"The person approved part of review {review.id}. They rejected {counted(count, 'change')} "
            f"({places_of_parts(decision.rejected or [], count)}), which stay in the head until they are reverted."
        )
    if decision.warnings:
        text += f" Merged with the checkout's own changes, it has {counted(decision.warning_count, 'warning')}"
        text += f", first at {decision.warnings[0].path}:{decision.warnings[0].line}."
    return f"{text} They said: {decision.message}" if decision.message else text
