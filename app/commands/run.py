"""pando run"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from pando.app.change_loop import ChangeLoop, change_loop, in_project
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say, unless_json
from pando.app.run_output import follow
from pando.backend.host.client import without_nones
from pando.backend.model.limits import MAX_BODY_BYTES, MAX_JOB_SECONDS, RUN_SECONDS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import read_reply, to_wire
from pando.backend.model.replies.jobs import EndpointCall, Reindexed, RunList, RunState
from pando.backend.model.text import counted, printable

_KINDS = ("script", "task", "migration", "endpoint", "reindex", "list", "cancel")


@click.command("run")
@click.argument("kind", type=click.Choice(_KINDS), metavar="KIND")
@click.argument("target", required=False)
@click.argument("arguments", nargs=-1, metavar="[-- ARGUMENT...]")
@click.option(
    "--body", metavar="JSON", help="A route's body, or a function's argument. With -, it is read from the input."
)
@click.option("--header", "-H", "headers", multiple=True, metavar="'NAME: VALUE'", help="A header for a route.")
@click.option("--app", metavar="FILE[#NAME]", help="The app that has the route, if Pando cannot tell.")
@click.option("--detach", "-d", is_flag=True, help="Print the run's number, and do not wait.")
@click.option(
    "--timeout", type=click.IntRange(1, MAX_JOB_SECONDS), metavar="SECONDS", help=f"By default {RUN_SECONDS}."
)
@click.option("--here", is_flag=True, hidden=True)
@json_option
@pass_invocation
def command(
    invocation: Invocation,
    kind: str,
    target: str | None,
    arguments: tuple[str, ...],
    body: str | None,
    headers: tuple[str, ...],
    app: str | None,
    detach: bool,
    timeout: int | None,
    here: bool,
    as_json: bool,
) -> None:
    """Run code that the workspace has, as a job with a live folder under .pando/proc/runs.

    \b
    script NAME           A script of the nearest package.json
    task NAME             A command under [run.tasks] in the settings
    migration NAME        A command under [run.migrations]
    endpoint ROUTE        /PATH or 'METHOD /PATH', sent to the project's web app. The response is printed as JSON.
    endpoint FILE#EXPORT  An exported function, called with --body. Its result is printed as JSON.
    reindex [PATH|KIND]   Work the graph out afresh
    list                  The runs so far
    cancel NUMBER         End a run

    It prints the run's output and ends with its exit code. Interrupting it cancels the run.
    """
    if kind != "reindex" and (target is None) != (kind == "list"):
        raise click.UsageError(f"`run {kind}` {'needs a' if target is None else 'takes no'} target.")
    starts = kind not in ("list", "cancel")
    if (not starts or here) and (arguments or body is not None or detach or timeout):
        raise click.UsageError("Arguments, --body, --detach and --timeout apply only to a run that is being started.")
    if (headers or app) and kind != "endpoint":
        raise click.UsageError("--header and --app apply only to an endpoint.")
    if here and (as_json or not starts or not invocation.job()):
        raise click.UsageError("--here is for a run's own job.")
    with change_loop(invocation) as loop:
        if not starts:
            _list(loop.require("runs", {"action": kind} | ({"runId": target} if target else {})), kind, as_json)
            return
        request = _request(loop, kind, target or "") | ({"headers": headers} if headers else {})
        if app:
            request["app"] = printable(os.path.relpath(app) if os.path.isabs(app) else app)
        if here:
            sys.exit(_work(loop, request))
        request |= without_nones(arguments=arguments or None, body=_body(body), timeoutSeconds=timeout)
        run = read_reply(RunState, loop.require("run-start", request))
        if not detach:
            run = follow(loop, run, quietly=as_json)
    _report(run, as_json, detach)


def _request(loop: ChangeLoop, kind: str, target: str) -> Json:
    is_path = kind == "reindex" or (kind == "endpoint" and "#" in target)
    if is_path and target.startswith(f"{loop.root}/"):
        return {"kind": kind, "target": in_project(loop.root, target)}
    return {"kind": kind, "target": printable(target), "folder": in_project(loop.root, ".")}


def _body(given: str | None) -> str | None:
    try:
        return sys.stdin.buffer.read(MAX_BODY_BYTES + 1).decode("utf-8-sig") if given == "-" else given
    except UnicodeDecodeError as error:
        raise Refusal("invalid-request", "The body is not UTF-8, or too large.", "Give JSON in UTF-8.") from error


def _report(run: RunState, as_json: bool, detached: bool) -> None:
    if as_json:
        print_json(to_wire(run))
    elif detached:
        say(run.run_id)
    else:
        for warning in run.warnings:
            say(warning.message, to_errors=True)
        say(f"Run {run.run_id} {run.run_status}: .pando/proc/runs/{run.run_id}", to_errors=True)
    if not detached:
        otherwise = 124 if run.run_status == "timed-out" else 1
        sys.exit(otherwise if run.exit_code is None else run.exit_code)


def _list(answer: Json, action: str, as_json: bool) -> None:
    runs = unless_json(answer, RunList, as_json).runs if action == "list" else [unless_json(answer, RunState, as_json)]
    for run in runs:
        what = " ".join(f"{run.kind} {run.target}".split())
        say(f"{run.run_id:<4} {run.run_status:<10} {run.started_at[:19]}Z  {what}  ({run.author})")
    if not runs:
        say("No runs.", to_errors=True)


def _work(loop: ChangeLoop, request: Json) -> int:
    answer = loop.require("run-work", request)
    if request["kind"] == "reindex":
        done = read_reply(Reindexed, answer)
        files, found = counted(done.file_count, "file"), counted(done.relationship_count, "relationship")
        say(f"Reindexed {files} of snapshot {done.snapshot_id}, with {found}.")
        return 0
    call = read_reply(EndpointCall, answer)
    with tempfile.TemporaryDirectory(prefix="pando-call-") as folder:
        for name, text in call.files.items():
            Path(folder, name).write_text(text, "utf-8")
        # What the code prints is its log, so that the output is the result alone.
        result = os.dup(1)
        words = [*call.command, str(Path(folder, call.script)), str(result)]
        try:
            return subprocess.run(words, cwd=loop.root, stdout=sys.stderr, pass_fds=[result]).returncode
        except FileNotFoundError as error:
            raise Refusal("not-found", f"There is no {words[0]} command.", "Install it.") from error
