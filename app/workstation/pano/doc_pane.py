"""An open doc, with its files and its comments."""

import base64
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pando.app.pano_files import using
from pando.app.workstation.host_link import attempted, host_of, tell
from pando.app.workstation.pano.calls import act, pick
from pando.app.workstation.pano.doc_actions import DocActions
from pando.app.workstation.pano.links import open_outside
from pando.app.workstation.pano.reader import Reader, heading_rows
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    Block,
    Doc,
    DocFile,
    OpenDoc,
    ReadDoc,
    ReadFile,
)
from pando.backend.model.text import counted
from pando.widgets.dialogs import Prompt
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key, key_for
from pando.widgets.markdown_rows import LineTarget, block_rows, box_run, wrapped
from pando.widgets.post_its import progress_of
from pando.widgets.row_list import Row
from pando.widgets.styled_text import plain, set_titles, spread, text_of


class DocPane(Reader[OpenDoc], DocActions):
    BINDING_GROUP_TITLE = "Docs"
    BINDINGS = [key("doc-save-file", "s", "save_file", "save file", "Save one of the open doc's files")]

    def subject(self) -> tuple[Doc | None, Block | None]:
        return self.shown, self.line.item

    async def fetch(self, wanted: str) -> OpenDoc:
        doc = await host_of(self).ask("pano-doc", OpenDoc, id=wanted)
        while after := doc.comments_after:
            page = await act(self, "pano", "read", ReadDoc, id=wanted, includeComments=True, commentsAfter=after)
            doc.comments += page.comments or ()
            doc.comments_after = page.comments_after
        return doc

    def rows_of(self, shown: OpenDoc, width: int) -> Iterator[Row[LineTarget]]:
        set_titles(self, title=plain(f"Doc {shown.id}"))
        for line in wrapped([(shown.title, "", "")], max(width - 2, 8)):
            runs = spread([(" ", ""), *(span[:2] for span in line)], [], width)
            yield Row([(text, f"flap-{shown.color} strong") for text, _ in runs])
        facts = f" · version {shown.version} · until {shown.expires_at[:10]}  "
        yield from (Row([(" ", ""), author_run(shown.author), (facts, "muted"), *progress_of(shown)]), Row([]))
        for block in shown.blocks:
            yield from block_rows(block, shown.references, width, shown.author)
        if shown.files:
            yield from heading_rows("Files")
            yield from map(_file_row, shown.files)
        yield from heading_rows("Comments")
        yield from self.thread_rows(shown.comments, width)
        if not shown.comments:
            yield Row([(f" None yet. {key_for(self, 'doc-comment', 'c')} writes one.", "muted")])

    def clicked(self, column: int) -> None:
        runs, item = self.rows[self.cursor].runs, self.subject()[1]
        if item and box_run(item) in runs[1:2] and 0 <= column - len(text_of(runs[:1])) < 3:
            self.action_tick()
        else:
            super().clicked(column)

    def action_choose(self) -> None:
        if self.line.file:
            self._open(self.line.file)
        elif self.line.item and not self.line.links:
            self.action_menu()
        else:
            super().action_choose()

    def follow(self, link: str, origin: str) -> None:
        name = unquote(link.partition("#")[0]).removeprefix("./")
        named = [file for file in self.shown.files if file.filename == name] if self.shown else []
        if named:
            self._open(max(named, key=lambda file: bool(file.linked)))
        else:
            super().follow(link, origin)

    @attempted
    async def _open(self, wanted: DocFile) -> None:
        doc = await act(self, "pano", "read", ReadDoc, id=self.wanted, includeAttachments=True)
        for file in (*doc.files, *(doc.attachments or ())):
            if file.id == wanted.id:
                open_outside(self, file.url)

    @attempted
    async def action_save_file(self) -> None:
        doc = self.shown
        if not (doc and doc.files):
            raise Refusal("not-found", "The doc has no files.", "Attach one.")
        chosen = self.line if self.line.file else await pick(self, "Save", list(map(_file_row, doc.files)))
        if not (chosen and chosen.file):
            return
        name = chosen.file.filename
        if typed := await self.app.push_screen_wait(Prompt("Save", "A folder, or a new file's path.", name)):
            read = await act(self, "pano", "read", ReadFile, id=doc.id, fileId=chosen.file.id)
            path = Path(os.path.expanduser(typed)).absolute()
            path = path / name if os.path.isdir(path) else path
            with using(path), path.open("xb") as written:
                written.write(base64.b64decode(read.file.data or ""))
            tell(self, f"Saved {path}.")


def _file_row(file: DocFile) -> Row[LineTarget]:
    facts = f"  {counted(file.size, 'byte')} · {'linked' if file.linked else 'attached'}"
    return Row([(" ", ""), (file.filename, "folder underline"), (facts, "muted")], target=LineTarget(file=file))
