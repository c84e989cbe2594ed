"""What the commands of the change loop share, whether the person runs them or a job's shell does."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click

from pando.app.invocation import Invocation
from pando.app.output import say, say_text
from pando.backend.host.wire import encode, messages
from pando.backend.model.refusal import Json, Refusal, unless_refused
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.changes import ChangeSetPage
from pando.backend.model.replies.drafts import CopiedDrafts, DraftCopies
from pando.backend.model.replies.receipts import Caveats
from pando.backend.model.replies.review import Build, OmittedFile
from pando.backend.model.text import counted, printable
from pando.backend.workspace.sibling_marks import project_shown_by

Page = TypeVar("Page", bound=ChangeSetPage | DraftCopies | CopiedDrafts)

paths_argument = click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]...")


@dataclass(frozen=True)
class ChangeLoop:
    """`root` is the folder that stands for the project here: the checkout, or the sibling."""

    require: Callable[[str, Json], Json]
    root: Path

    def call(self, action: str, paths: Sequence[str], **fields: object) -> Json:
        request = {"action": action, "paths": [in_project(self.root, path) for path in paths], **fields}
        return self.require("change", {key: value for key, value in request.items() if value or value == ""})

    def pages(self, kind: type[Page], first: Json) -> tuple[list[Page], Json]:
        """All of them, and the last as it came."""
        pages, last = [read_reply(kind, first)], first
        while request := pages[-1].next_request:
            pages.append(read_reply(kind, last := self.require("change", request)))
        return pages, last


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
    return next((folder for folder in (_here(), *_here().parents) if project_shown_by(folder) == checkout), checkout)


def in_project(root: Path, given: str) -> str:
    """A link that is named is not followed, though those on the way to it are."""
    path = Path(os.path.normpath((_here() if _here().is_relative_to(root) else root) / given))
    for candidate in (path, path.parent.resolve() / path.name):
        if given and candidate.is_relative_to(root):
            return printable(str(candidate.relative_to(root)))
    raise Refusal("invalid-request", f"{given!r} is not in the project.", f"Name a path in {root}.")


def report_build(build: Build) -> None:
    for error in build.diagnostics:
        first, *more_lines = error.message.split("\n")
        say(f"{error.path}:{error.line}:{error.column}: error {error.code}: {first}", *more_lines)
    if more := build.error_count - len(build.diagnostics):
        say(f"and {more} more")
    for note in build.notes:
        say_text(note)
    report_unjudged(build, to_errors=False)
    if build.status != "unavailable":
        say(_build_verdict(build))


def _build_verdict(build: Build) -> str:
    checked = f"{counted(build.checked_file_count or 0, 'file')} checked"
    if build.exact_compiler_versions:
        checked += f" by {' and '.join(build.exact_compiler_versions)}"
    if build.error_count:
        return f"It adds {counted(build.error_count, 'error')}: {checked}."
    if build.status == "unchecked":
        rest = f", {checked}" if build.checked_file_count else ""
        return f"It may not build: {counted(build.unjudged_count, 'file')} not judged{rest}."
    return f"It builds: {checked}." if build.checked_file_count else "There was no code to check."


def report_unjudged(result: Build | Caveats, *, to_errors: bool = True) -> None:
    for file in result.unjudged:
        say(f"not judged: {file.path}: {file.reason}", to_errors=to_errors)
    if more := result.unjudged_count - len(result.unjudged):
        say(f"not judged: {more} more", to_errors=to_errors)


def report_omitted(files: list[OmittedFile]) -> None:
    for file in files:
        say(f"omitted: {file.path}: {file.why}")


def report_warnings(caveats: Caveats) -> None:
    for warning in caveats.warnings:
        say(f"warning: {warning.path}:{warning.line}: {warning.message}", to_errors=True)


def _here() -> Path:
    try:
        return Path.cwd()
    except OSError:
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
