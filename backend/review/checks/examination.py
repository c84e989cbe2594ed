"""Running a review's checks to their verdicts.

    with the change     on the base          verdict
    passes                                   passed
    fails, passes       anything             passed, and said to be flaky
    fails a, b twice    fails a              failed, by b; the fork's snapshots are bisected
    fails a             fails a twice        failed-before
    the same in a && b                       b is judged alone, and its new failure is the check's
    lacks a tool        lacks it too         not-run

It keeps nothing. Runs are remembered, so a second examination of the same trees starts no job and ends alike.
"""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from msgspec import structs

from pando.backend.jobs.confinement.agreement import ask_to_run_unconfined, require_agreement
from pando.backend.jobs.needs import ask_after_failure, spelled
from pando.backend.model.limits import MAX_CHECKS, QUICK_CHECK_SECONDS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.checks import Check, CheckState
from pando.backend.review.build import view_of
from pando.backend.review.checks.bisection import Bisection, Finding, Symptom, moves_between
from pando.backend.review.checks.find import found_checks
from pando.backend.review.checks.plan import plan_checks
from pando.backend.review.checks.records import ProjectCheck, Report
from pando.backend.review.checks.runs import Run, Runner, Runs
from pando.backend.review.checks.subject import Subject
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.grants import NETWORK
from pando.backend.workspace.rights import Rights
from pando.backend.workspace.view import View

_FAILURES_SHOWN = 10
_SEARCHING = "It fails, and the edit that broke it is being looked for."


class Examination:
    """`progress` hears of the report whenever it changes."""

    def __init__(self, subject: Subject, is_cancelled: Callable[[], bool], progress: Callable[[Report], None]) -> None:
        self._subject, self._workspace, self._progress = subject, subject.workspace, progress
        self._runner = Runner(subject.author, f"review {subject.review.id}", is_cancelled)
        self._plan = plan_checks(subject.before.view, subject.after.view)
        self._moves = moves_between(subject.before.view, subject.after.view)
        self._checks = {check.name: Check(check.name, check.command, "running") for check in self._plan.checks}
        self._private_to = ""

    def carry_out(self) -> Report:
        """Every check is run before any is bisected."""
        forbidden = self._why_forbidden() if self._checks else ""
        symptoms = []
        for check in self._plan.checks:
            if reason := check.obstacle or forbidden:
                self._note(check, state="not-run", reason=reason)
                continue
            if symptom := self._judge(check):
                symptoms.append((check, symptom))
            elif self._checks[check.name].state == "failed-before":
                symptoms += self._behind_old_failure(check)
            self._note(check)
        for check, symptom in symptoms:
            self._bisect(check, symptom)
        return self._report()

    def _why_forbidden(self) -> str:
        author = self._subject.author
        if not self._workspace.service(Rights).allows(author, "changes"):
            return f"Allow changes is off for {author.name}."
        try:
            if not author.is_person and (request := ask_to_run_unconfined(self._workspace)):
                require_agreement(request)
        except Refusal as refusal:
            return refusal.message
        return ""

    def _judge(self, check: ProjectCheck) -> Symptom | None:
        """Conclude it, unless it has a new failure."""
        on_change = partial(self._run, check, self._subject.after.view)
        on_base = partial(self._run, check, self._subject.before.view)
        run = on_change(0, lambda job_id: self._note(check, job_id=job_id))
        if run.passed or run.interruption:
            self._conclude(check, "passed" if run.passed else "not-run", run, run.interruption)
            return None
        self._note(check, job_id=run.job_id, output=run.output, reason="It failed. The base is being tried.")
        is_new = check.name in self._plan.new
        old = Run(obstacle=run.obstacle, lacked=run.lacked) if is_new else on_base(0)
        new = run.failures.beyond(old.failures, self._moves)
        if self._is_excused(check, run, old, new):
            return None
        reason = "It does not pass on the base either, but has new failures." if old.failures.items else ""
        if not new and old.exit_code is not None and not (again := on_base(1)).interruption:
            old, new = again, run.failures.beyond(again.failures, self._moves)
            reason = "On the base it fails so only at times."
        for attempt in _further_attempts(run) if new else ():
            if (again := on_change(attempt)).passed:
                self._conclude(check, "passed", again, "It is flaky: it failed, and then passed on the same files.")
                return None
            if not (again.interruption or again.obstacle or set(again.lacked) - set(run.lacked)):
                new = [item for item in new if item in again.failures.beyond(old.failures, self._moves)]
        if not new and old.passed:
            self._conclude(check, "failed", run, "It passes on the base, and fails in another way each time here.")
            return None
        if not new:
            lack = f" It may lack {spelled(run.lacked)}, which is withheld." if run.lacked else ""
            self._conclude(check, "failed-before", run, f"It fails alike without the change.{lack}")
            return None
        if old.interruption or (old.obstacle and not is_new):
            reason = f"It could not be tried on the base. {old.interruption or old.obstacle}"
        elif run.obstacle or run.names_what_it_lacked:
            reason = f"{reason} {self._lack(check, run)}"
        shown = list(dict.fromkeys(new))[:_FAILURES_SHOWN] if run.failures.are_named else []
        self._note(check, failures=shown, reason=f"{_SEARCHING} {reason}".strip())
        return Symptom(run, new, old.failures, self._moves)

    def _behind_old_failure(self, check: ProjectCheck) -> list[tuple[ProjectCheck, Symptom]]:
        """The first of its later steps that has a new failure stands for the check."""
        concluded = self._checks[check.name]
        for command in check.later_steps[:MAX_CHECKS]:
            self._note(check, state="running")
            if symptom := self._judge(step := replace(check, command=command)):
                return [(step, symptom)]
            if self._checks[check.name].state == "failed":
                return []
        self._checks[check.name] = concluded
        return []

    def _is_excused(self, check: ProjectCheck, run: Run, old: Run, new: list[str]) -> bool:
        """What the base does without is no excuse, except for the network, of which the kernel tells."""
        if new and run.failures.are_named and old.failures.are_named:
            return False
        if new:
            may_lack = run.names_what_it_lacked and check.name in self._plan.new
        else:
            may_lack = run.names_what_it_lacked or bool(run.lacked and not run.failures.are_named)
        if not (may_lack or NETWORK in run.lacked or (run.obstacle and run.obstacle == old.obstacle)):
            return False
        self._conclude(check, "not-run", run, self._lack(check, run))
        return True

    def _lack(self, check: ProjectCheck, run: Run) -> str:
        """What it went without. The person is asked for it, if they can grant it."""
        reason = run.obstacle or f"It may lack {spelled(run.lacked)}, which the person has not granted."
        needs = [NETWORK] if NETWORK in run.lacked else [] if run.obstacle else run.lacked
        with contextlib.suppress(Refusal):
            if needs and (number := ask_after_failure(self._workspace, self._subject.author, check.command, needs)):
                reason += f" `pando answer {number} always` grants that, and it then runs again."
        return reason

    def _bisect(self, check: ProjectCheck, symptom: Symptom) -> None:
        def probe(view: View) -> Finding:
            if check.name in self._plan.new and all(found.name != check.name for found in found_checks(view)):
                return "good"
            return symptom.look(partial(self._run, check, view))

        subject, reason = self._subject, self._checks[check.name].reason.removeprefix(_SEARCHING)
        culprit = Bisection(subject.after.view, subject.landed, probe).culprit(subject.line)
        if culprit is None:
            reason += " No edit is to blame: with all of the review, rejected parts included, it does not fail so."
        first = culprit.snapshot_id if culprit else ""
        self._note(check, state="failed", culprit=culprit, first_failing_snapshot_id=first, reason=reason.strip())

    def _run(
        self, check: ProjectCheck, view: View, attempt: int, started: Callable[[str], None] = lambda _: None
    ) -> Run:
        files = FileTree(view)
        if restored := [
            Draft(path, "file", files[path].mode or 0o644, content)
            for path, content in check.restored.items()
            if files[path].content != content and (not check.folder or files[check.folder].kind == "directory")
        ]:
            view = view_of(files.changed(restored), view)
        tree = self._subject.tree(view)
        run = self._workspace.service(Runs).run(self._runner, tree, check.command, attempt, started)
        self._private_to = self._private_to or run.private_to
        return run

    def _conclude(self, check: ProjectCheck, state: CheckState, run: Run, reason: str) -> None:
        """Nobody hears of it yet, since the verdict of one step need not be that of its check."""
        fields = {"state": state, "job_id": run.job_id, "output": run.output, "reason": reason}
        self._checks[check.name] = structs.replace(self._checks[check.name], **fields)

    def _note(self, check: ProjectCheck, **fields: object) -> None:
        self._checks[check.name] = structs.replace(self._checks[check.name], **fields)
        self._progress(self._report())

    def _report(self) -> Report:
        checks = list(self._checks.values())
        return Report(checks, self._plan.warnings, self._subject.digest, private_to=self._private_to)


def _further_attempts(run: Run) -> range:
    """What hangs is not tried again, and what is quick twice."""
    return range(1, 1 if run.exit_code is None else 3 if run.seconds < QUICK_CHECK_SECONDS else 2)
