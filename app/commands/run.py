"""pando run"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from pando.app.change_loop import ChangeLoop, change_loop, in_project, json_option
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say
from pando.app.run_output import follow
from pando.backend.model.limits import MAX_BODY_BYTES, MAX_JOB_SECONDS, RUN_SECONDS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import counted, printable

_KINDS = ("script", "task", "migration", "endpoint", "reindex", "list", "cancel")


@click.command("run")
@click.argument("kind", type=click.Choice(_KINDS), metavar="KIND")
@click.argument("target", required=False)
@click.argument("arguments", nargs=-1, metavar="[-- ARGUMENT...]")
@click.option("--body", metavar="JSON", help="The argument of an endpoint. With -, it is read from the input.")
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
    if here and (as_json or not starts or not invocation.job()):
        raise click.UsageError("--here is for a run's own job.")
    with change_loop(invocation) as loop:
        if not starts:
            _list(loop.require("runs", {"action": kind} | ({"runId": target} if target else {})), as_json)
            return
        request = _request(loop, kind, target or "")
        if here:
            sys.exit(_work(loop, request))
        options = {"arguments": arguments or None, "body": _body(body), "timeoutSeconds": timeout}
        run = loop.require("run-start", request | {key: each for key, each in options.items() if each is not None})
        if not detach:
            run = follow(loop, run, quietly=as_json)
    _report(run, as_json, detach)


def _request(loop: ChangeLoop, kind: str, target: str) -> Json:
    if kind in ("endpoint", "reindex") and target.startswith(f"{loop.root}/"):
        return {"kind": kind, "target": in_project(loop.root, target)}
    return {"kind": kind, "target": printable(target), "folder": in_project(loop.root, ".")}


def _body(given: str | None) -> str | None:
    try:
        return sys.stdin.buffer.read(MAX_BODY_BYTES + 1).decode("utf-8-sig") if given == "-" else given
    except UnicodeDecodeError as error:
        raise Refusal("invalid-request", "The body is not UTF-8, or too large.", "Give JSON in UTF-8.") from error


def _report(run: Json, as_json: bool, detached: bool) -> None:
    if as_json:
        print_json(run)
    elif detached:
        say(run["runId"])
    else:
        for warning in run.get("warnings", ()):
            say(warning["message"], to_errors=True)
        say(f"Run {run['runId']} {run['runStatus']}: .pando/proc/runs/{run['runId']}", to_errors=True)
    if not detached:
        sys.exit(run.get("exitCode", 124 if run["runStatus"] == "timed-out" else 1))


def _list(answer: Json, as_json: bool) -> None:
    if as_json:
        print_json(answer)
        return
    for run in (runs := answer.get("runs", [answer])):
        what = " ".join(f"{run['kind']} {run['target']}".split())
        say(f"{run['runId']:<4} {run['runStatus']:<10} {run['startedAt'][:19]}Z  {what}  ({run['author']})")
    if not runs:
        say("No runs.", to_errors=True)


def _work(loop: ChangeLoop, request: Json) -> int:
    answer = loop.require("run-work", request)
    if request["kind"] == "reindex":
        files, found = counted(answer["fileCount"], "file"), counted(answer["relationshipCount"], "relationship")
        say(f"Reindexed {files} of snapshot {answer['snapshotId']}, with {found}.")
        return 0
    with tempfile.TemporaryDirectory(prefix="pando-call-") as folder:
        for name, text in answer["files"].items():
            Path(folder, name).write_text(text, "utf-8")
        # What the code prints is its log, so that the output is the result alone.
        result = os.dup(1)
        words = [*answer["command"], str(Path(folder, answer["script"])), str(result)]
        try:
            return subprocess.run(words, cwd=loop.root, stdout=sys.stderr, pass_fds=[result]).returncode
        except FileNotFoundError as error:
            raise Refusal("not-found", f"There is no {words[0]} command.", "Install it.") from error
