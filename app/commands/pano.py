"""pando pano"""

import base64
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from pando.app.change_loop import ask_as_job
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say_text
from pando.app.pano_files import Folder, file_to_send, read_up_to
from pando.backend.host.client import without_nones
from pando.backend.model.limits import MAX_MARKDOWN_BYTES
from pando.backend.model.refusal import Json, Refusal, unless_refused
from pando.backend.model.replies.base import read_reply, to_wire
from pando.backend.model.replies.pano import (
    Color,
    CommentedDoc,
    Doc,
    DocFile,
    ReadDoc,
    ReadFile,
)
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import counted

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class _Pano:
    call: Callable[[str, Json], Json]

    def ask(self, action: str, **payload: object) -> Json:
        """Fields that are None are left out."""
        result = self.call("pano", {"action": action, "payload": without_nones(**payload)})
        for notice in result.pop("notices", ()):
            say_text(notice["message"], to_errors=True)
        return unless_refused(result)


class _Text(click.ParamType[str]):
    """Text as it is given, a file's with `@path`, or standard input's with `@-`. `@@` stands for `@`."""

    name = "text|@file"

    def __init__(self, *, may_mention: bool = False) -> None:
        self._may_mention = may_mention

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value.startswith("@") or value.startswith("@@"):
            return value.removeprefix("@")
        if value == "@-":
            content = sys.stdin.buffer.read(MAX_MARKDOWN_BYTES + 1)
        else:
            try:
                content = read_up_to(Path(value[1:]), MAX_MARKDOWN_BYTES)
            except Refusal as refusal:
                if self._may_mention and len(value.split()) > 1:
                    return value
                hint = "Check the path. Write @@ for text that begins with @."
                raise Refusal(refusal.code, refusal.message, hint) from refusal
        if len(content) > MAX_MARKDOWN_BYTES:
            raise Refusal("limit-exceeded", f"{value} is larger than {MAX_MARKDOWN_BYTES // 1024} KiB.", "Attach it.")
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            raise Refusal("invalid-request", f"{value} is not UTF-8 text.", "Convert it, or attach it.") from error


def _action(name: str) -> Callable[[Callable[..., tuple[Json, str]]], click.Command]:
    """Makes a command of a function that returns its result, and the text to print without --json."""

    def register(function: Callable[..., tuple[Json, str]]) -> click.Command:
        def run(as_json: bool, **options: Any) -> None:
            result, text = function(click.get_current_context().obj, **options)
            if as_json:
                print_json(result)
            else:
                say_text(text)

        made = command.command(name)(function)
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."))
        made.callback = run
        return made

    return register


@click.group("pano")
@click.option("--name", help="Act as the agent of this name in the project's workspace, not as yourself.")
@pass_invocation
def command(invocation: Invocation, name: str | None) -> None:
    """Read and write docs on the board that all your workspaces share."""
    context = click.get_current_context()
    if job := invocation.job():
        if name is not None:
            raise click.UsageError("A job acts as whoever started it, so --name does not apply.")
        context.obj = _Pano(partial(ask_as_job, job.address))
        return
    locations = invocation.locations()
    if name is not None or invocation.project or locations.store.exists():
        context.obj = _Pano(context.with_resource(invocation.client(name)).call)
        return
    # The board belongs to no project, so the current folder is not captured for its sake.
    from pando.backend.tools.pano_without_host import AccountClient

    client = AccountClient(locations.home, PERSON, serves_links=False)
    context.call_on_close(client.close)
    context.obj = _Pano(lambda tool, arguments: client.submit(tool, arguments).result())


def _files_option(purpose: str, *, required: bool = False) -> Callable[[F], F]:
    return click.option("--file", "paths", type=Path, metavar="PATH", multiple=True, required=required, help=purpose)


def _saved(raw: Json) -> tuple[Json, str]:
    doc = read_reply(Doc, raw)
    return raw, f"id: {doc.id}\nversion: {doc.version}"


@_action("save")
@click.argument("doc_id", metavar="[ID]", required=False)
@click.option("--version", type=int, help="The version that you read, with an ID.")
@click.option("--title", required=True)
@click.option("--markdown", type=_Text(), required=True)
@_files_option("A file that the markdown links. May be repeated.")
@click.option("--color", type=click.Choice(get_args(Color)))
@click.option("--ttl-days", "days", type=int, help="How long the doc lives after this save.")
def _save(
    pano: _Pano, doc_id: str | None, paths: tuple[Path, ...], days: int | None, **fields: object
) -> tuple[Json, str]:
    """Create a doc, or replace the one with this ID."""
    return _saved(pano.ask("save", id=doc_id, ttlDays=days, files=[file_to_send(path) for path in paths], **fields))


@_action("edit")
@click.argument("doc_id", metavar="ID")
@click.option("--version", type=int, required=True, help="The version that you read.")
@click.option("--replace", "old", type=_Text(), multiple=True, help="Text that occurs exactly once.")
@click.option("--with", "new", type=_Text(), multiple=True, help="What takes its place.")
@click.option("--append", "added", type=_Text(), multiple=True, help="Text for the end, after all replacements.")
def _edit(
    pano: _Pano, doc_id: str, version: int, old: tuple[str, ...], new: tuple[str, ...], added: tuple[str, ...]
) -> tuple[Json, str]:
    """Change parts of a doc, all or none."""
    if len(old) != len(new) or not (old or added):
        raise click.UsageError("Give --append, or a --with for each --replace.")
    ops = [{"op": "replace", "oldString": before, "newString": after} for before, after in zip(old, new, strict=True)]
    ops += [{"op": "append", "text": text} for text in added]
    return _saved(pano.ask("edit", id=doc_id, version=version, ops=ops))


@_action("read")
@click.argument("doc_id", metavar="ID")
@click.option("--comments", is_flag=True, help="Include the comments.")
@click.option("--attachments", is_flag=True, help="Include the attachments.")
@click.option("--out", type=Path, metavar="DIR", help="Write the doc and its files into DIR/ID.")
def _read(pano: _Pano, doc_id: str, comments: bool, attachments: bool, out: Path | None) -> tuple[Json, str]:
    """Print a doc, or write it into a folder."""
    raw = pano.ask("read", id=doc_id, includeComments=comments, includeAttachments=attachments)
    after = raw.pop("commentsAfter", None)
    while after:
        page = read_reply(ReadDoc, pano.ask("read", id=doc_id, includeComments=True, commentsAfter=after))
        raw["comments"] += map(to_wire, page.comments or ())
        after = page.comments_after
    doc = read_reply(ReadDoc, raw)
    lines = map(str, _write_out(pano, doc, out)) if out else _shown(doc)
    return raw, "\n".join([f"version: {doc.version}", *lines])


def _shown(doc: ReadDoc) -> list[str]:
    lines = [f"title: {doc.title}"]
    for noun, files in (("file", doc.files), ("attachment", doc.attachments or [])):
        lines += [f"{noun}: {file.filename} ({counted(file.size, 'byte')}) {file.url}".rstrip() for file in files]
    lines += ["", doc.markdown.removesuffix("\n")]
    for comment in doc.comments or ():
        lines += ["", f"--- {comment.author}, {comment.created_at}", comment.text]
    return [line.replace("\r\n", "\n") for line in lines]


def _write_out(pano: _Pano, doc: ReadDoc, out: Path) -> list[Path]:
    def content(file: DocFile) -> bytes:
        return base64.b64decode(read_reply(ReadFile, pano.ask("read", id=doc.id, fileId=file.id)).file.data or "")

    name = f"{doc.id}.md"
    reserved = (name, "attachments" if doc.attachments else "", "" if doc.comments is None else "comments.json")
    folder = Folder(out / doc.id, reserved)
    written = [folder.write(name, doc.markdown.encode())]
    written += [folder.add(file.filename, content(file)) for file in doc.files]
    if doc.attachments:
        attached = Folder(folder.path / "attachments")
        written += [attached.add(file.filename, content(file)) for file in doc.attachments]
    if doc.comments is not None:
        text = json.dumps(list(map(to_wire, doc.comments)), indent=2, ensure_ascii=False)
        written.append(folder.write("comments.json", text.encode()))
    return written


@_action("comment")
@click.argument("doc_id", metavar="ID")
@click.argument("text", type=_Text(may_mention=True))
def _comment(pano: _Pano, doc_id: str, text: str) -> tuple[Json, str]:
    """Comment on a doc. Each workspace named as @name gets a task."""
    raw = pano.ask("comment", id=doc_id, comment=text)
    doc = read_reply(CommentedDoc, raw)
    unheard = ", where no agent is listening"
    tasks = (f"task: {task.id} for {task.workspace}{'' if task.listening else unheard}" for task in doc.tasks)
    return raw, "\n".join([f"id: {doc.id}", *tasks])


@_action("attach")
@click.argument("doc_id", metavar="ID")
@_files_option("May be repeated.", required=True)
def _attach(pano: _Pano, doc_id: str, paths: tuple[Path, ...]) -> tuple[Json, str]:
    """Add files that need no link."""
    raw = pano.ask("attach", id=doc_id, files=[file_to_send(path) for path in paths])
    return raw, f"id: {read_reply(Doc, raw).id}"


@_action("delete")
@click.argument("doc_id", metavar="ID")
def _delete(pano: _Pano, doc_id: str) -> tuple[Json, str]:
    """Delete a doc with its comments and files."""
    return pano.ask("delete", id=doc_id), f"deleted: {doc_id}"
