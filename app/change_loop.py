"""What the commands of the change loop share, whether the person runs them or a job's shell does."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from pando.app.invocation import Invocation
from pando.app.output import say
from pando.backend.host.wire import encode, messages
from pando.backend.model.refusal import Json, Refusal, unless_refused
from pando.backend.model.text import counted, printable
from pando.backend.workspace.sibling_marks import project_shown_by

paths_argument = click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]...")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@dataclass(frozen=True)
class ChangeLoop:
    """`root` is the folder that stands for the project here: the checkout, or the sibling."""

    require: Callable[[str, Json], Json]
    root: Path

    def call(self, action: str, paths: Sequence[str], **fields: object) -> Json:
        request = {"action": action, "paths": [in_project(self.root, path) for path in paths], **fields}
        return self.require("change", {key: value for key, value in request.items() if value or value == ""})

    def pages(self, first: Json) -> Iterator[Json]:
        yield (page := first)
        while "nextRequest" in page:
            yield (page := self.require("change", page["nextRequest"]))


@contextlib.contextmanager
def change_loop(invocation: Invocation, agent: str | None = None) -> Iterator[ChangeLoop]:
    if job := invocation.job():
        if agent is not None:
            raise click.UsageError("A job acts as whoever started it, so --name does not apply.")
        yield ChangeLoop(lambda tool, arguments: ask_as_job(job.address, tool, arguments), job.root)
    else:
        with invocation.client(agent) as client:
            yield ChangeLoop(client.require, root_here(client.locations.checkout))


def root_here(checkout: Path) -> Path:
    return next((each for each in (_here(), *_here().parents) if project_shown_by(each) == checkout), checkout)


def in_project(root: Path, given: str) -> str:
    """A link that is named is not followed, though those on the way to it are."""
    path = Path(os.path.normpath((_here() if _here().is_relative_to(root) else root) / given))
    for candidate in (path, path.parent.resolve() / path.name):
        if given and candidate.is_relative_to(root):
            return printable(str(candidate.relative_to(root)))
    raise Refusal("invalid-request", f"{given!r} is not in the project.", f"Name a path in {root}.")


def report_build(build: Json) -> None:
    for each in build["diagnostics"]:
        say(f"{each['path']}:{each['line']}:{each['column']}: error {each['code']}: {each['message']}")
    if more := build["errorCount"] - len(build["diagnostics"]):
        say(f"and {more} more")
    for note in build.get("notes", ()):
        say(note)
    for line in _unjudged_lines(build):
        say(line)
    if build["status"] != "unavailable":
        say(_build_verdict(build))


def _build_verdict(build: Json) -> str:
    checked = f"{counted(build['checkedFileCount'], 'file')} checked"
    if build["exactCompilerVersions"]:
        checked += f" by {' and '.join(build['exactCompilerVersions'])}"
    if build["errorCount"]:
        return f"It adds {counted(build['errorCount'], 'error')}: {checked}."
    if build["status"] == "unchecked":
        rest = f", {checked}" if build["checkedFileCount"] else ""
        return f"It may not build: {counted(build['unjudgedCount'], 'file')} not judged{rest}."
    return f"It builds: {checked}." if build["checkedFileCount"] else "There was no code to check."


def _unjudged_lines(result: Json) -> list[str]:
    lines = [f"not judged: {each['path']}: {each['reason']}" for each in result.get("unjudged", ())]
    more = result.get("unjudgedCount", 0) - len(lines)
    return [*lines, f"not judged: {more} more"] if more else lines


def report_unjudged(receipt: Json) -> None:
    for line in _unjudged_lines(receipt):
        say(line, to_errors=True)


def report_warnings(receipt: Json) -> None:
    for each in receipt.get("warnings", ()):
        say(f"warning: {each['path']}:{each['line']}: {each['message']}", to_errors=True)


def _here() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path("/")


def ask_as_job(address: str, tool: str, arguments: Json) -> Json:
    result = None
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as link:
        link.connect(address)
        link.sendall(encode({"tool": tool, "arguments": arguments}))
        with link.makefile("rb") as stream:
            result = next(messages(stream), None)
    if result is None:
        raise Refusal("host-lost", "The workspace's host did not answer this job.", "Start another job.")
    return unless_refused(result)
