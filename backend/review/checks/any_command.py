"""Bisecting a command of the person's."""

import secrets
from collections.abc import Callable
from functools import partial

from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.checks import Bisected
from pando.backend.model.snapshots import PERSON
from pando.backend.review.checks.bisection import Bisection, Finding, Symptom, line_to, moves_between
from pando.backend.review.checks.runs import Digests, Run, Runner, Runs, Tree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_CAPTURE = 1


def bisect(
    workspace: Workspace,
    command: str,
    good_id: int | None,
    bad_id: int | None,
    seconds: int,
    is_cancelled: Callable[[], bool],
) -> Bisected:
    """From the base to the head by default, or from the capture if the base fails alike."""
    bad = workspace.snapshot(bad_id or workspace.head, "bad")
    starts = [workspace.snapshot(good_id, "good").id] if good_id else dict.fromkeys([bad.base_id, _CAPTURE])
    if not (lines := {start: line for start in starts if (line := line_to(workspace, bad.id, start))}):
        raise invalid(f"Snapshot {bad.id} has no edits to search.", "Name a good snapshot that is older than the bad.")
    # The command may depend on anything, so no earlier result is taken.
    runner = Runner(PERSON, secrets.token_hex(8), is_cancelled, reuses=False, seconds=seconds)

    def run_on(view: View, attempt: int) -> Run:
        tree = Tree(view, workspace.service(Digests).of(view))
        run = workspace.service(Runs).run(runner, tree, command, attempt, lambda _: None)
        if run.interruption:
            raise Refusal("cancelled", f"A job of the bisection did not end. {run.interruption}", "Start it again.")
        return run

    def probe(symptom: Symptom, view: View) -> Finding:
        return symptom.look(partial(run_on, view))

    last = workspace.view(bad.id)
    failed = run_on(last, 0)
    if failed.passed:
        return Bisected(command, reason=f"It passes on snapshot {bad.id}. Drafts count once they are kept.")
    result = Bisected(command, job_id=failed.job_id, output=failed.output)
    if failed.exit_code is not None and run_on(last, 1).passed:
        result.reason = f"It is flaky: on snapshot {bad.id} it failed, and then passed."
        return result
    for start, line in lines.items():
        first = workspace.view(start)
        old, moves = run_on(first, 0), moves_between(first, last)
        new = failed.failures.beyond(old.failures, moves)
        if new and not old.passed and failed.exit_code is not None:
            new = [item for item in new if item in run_on(last, 1).failures.beyond(old.failures, moves)]
        if not new:
            result.reason = f"It fails alike on snapshot {start}. {failed.obstacle}".strip()
            continue
        look = partial(probe, Symptom(failed, new, old.failures, moves))
        if culprit := Bisection(last, lambda snapshot: workspace.view(snapshot.id), look).culprit(line):
            return Bisected(command, culprit.snapshot_id, culprit, "", failed.job_id, failed.output)
        result.reason = f"It does not fail alike twice on snapshot {bad.id}."
    return result
