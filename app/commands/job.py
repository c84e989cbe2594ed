"""pando job"""

import sys

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.host.client import HostClient
from pando.backend.model.limits import MAX_JOB_SECONDS, RUN_SECONDS
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.jobs import JobRecord

_WAIT_MS = 200


@click.command("job")
@click.argument("text", metavar="COMMAND")
@click.option("--snapshot", metavar="ID", help="Run it on this snapshot, in a folder of its own. No head moves.")
@click.option("--timeout", type=click.IntRange(1, MAX_JOB_SECONDS), default=RUN_SECONDS, metavar="SECONDS")
@pass_invocation
def command(invocation: Invocation, text: str, snapshot: str | None, timeout: int) -> None:
    """Run a bash command as a job, print its output and end with its exit code."""
    with invocation.client() as client:
        request = {"command": text, "timeoutMs": timeout * 1000, "snapshotId": snapshot}
        job = client.ask("shell", JobRecord, action="start", **request)
        try:
            job = _follow(client, job.job_id)
        except (KeyboardInterrupt, BrokenPipeError):
            client.call("shell", {"action": "cancel", "jobId": job.job_id})
            raise
    for warning in job.warnings:
        say(f"warning: {warning.message}", to_errors=True)
    if job.exit_code is None:
        say(f"The job's state is {job.state}.", to_errors=True)
    sys.exit(1 if job.exit_code is None else job.exit_code)


def _follow(client: HostClient, job_id: str) -> JobRecord:
    offset, told = 0, set[str]()
    while True:
        page = client.require("job-output", {"jobId": job_id, "offset": offset})
        click.echo(page["text"], nl=False)
        job, offset = read_reply(JobRecord, page), page["nextOffset"]
        for link in (f"Port {each.port} is at {each.url}" for each in job.ports):
            if link not in told:
                told.add(link)
                say(link, to_errors=True)
        if not page["text"]:
            if job.state != "running":
                return job
            client.require("shell", {"action": "status", "jobId": job_id, "waitMs": _WAIT_MS})
