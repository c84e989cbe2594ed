"""An open doc, with its files and its comments."""

import base64
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pando.app.pano_files import using
from pando.app.workstation.host_link import attempt, host_of, tell
from pando.app.workstation.pano.calls import act, pick
from pando.app.workstation.pano.doc_actions import DocActions
from pando.app.workstation.pano.links import open_outside
from pando.app.workstation.pano.reader import Reader, heading_rows
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import counted
from pando.widgets.dialogs import Prompt
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key, key_for
from pando.widgets.markdown_rows import box_run, wrapped
from pando.widgets.post_its import progress_of
from pando.widgets.row_list import Row
from pando.widgets.styled_text import plain, set_titles, spread, text_of


class DocPane(Reader, DocActions):
    BINDING_GROUP_TITLE = "Docs"
    BINDINGS = [key("doc-save-file", "s", "save_file", "save file", "Save one of the open doc's files")]

    def subject(self) -> tuple[Json | None, Json | None]:
        return self.shown, (self.target or {}).get("item")

    async def fetch(self, wanted: str) -> Json:
        doc = await host_of(self).call("pano-doc", id=wanted)
        after = doc.pop("commentsAfter", None)
        while after:
            page = await act(self, "pano", "read", id=wanted, includeComments=True, commentsAfter=after)
            doc["comments"] += page["comments"]
            after = page.get("commentsAfter")
        return doc

    def rows_of(self, shown: Json, width: int) -> Iterator[Row]:
        set_titles(self, title=plain(f"Doc {shown['id']}"))
        for line in wrapped([(shown["title"], "", "")], max(width - 2, 8)):
            yield Row(
                [
                    (text, f"flap-{shown['color']} strong")
                    for text, _ in spread([(" ", ""), *(span[:2] for span in line)], [], width)
                ]
            )
        facts = f" · version {shown['version']} · until {shown['expiresAt'][:10]}  "
        yield from (Row([(" ", ""), author_run(shown["author"]), (facts, "muted"), *progress_of(shown)]), Row([]))
        yield from self.markdown_rows(shown, width, shown["author"])
        if shown["files"]:
            yield from heading_rows("Files")
            yield from map(_file_row, shown["files"])
        yield from heading_rows("Comments")
        yield from self.thread_rows(shown["comments"], "comment", width)
        if not shown["comments"]:
            yield Row([(f" None yet. {key_for(self, 'doc-comment', 'c')} writes one.", "muted")])

    def clicked(self, column: int) -> None:
        runs, item = self.rows[self.cursor].runs, self.subject()[1]
        if item and box_run(item) in runs[1:2] and 0 <= column - len(text_of(runs[:1])) < 3:
            self.action_tick()
        else:
            super().clicked(column)

    def action_choose(self) -> None:
        target = self.target or {}
        if "file" in target:
            self._open(target["file"])
        elif "item" in target and not target["links"]:
            self.action_menu()
        else:
            super().action_choose()

    def follow(self, link: str, origin: str) -> None:
        name = unquote(link.partition("#")[0]).removeprefix("./")
        named = [file for file in (self.shown or {}).get("files", ()) if file["filename"] == name]
        if named:
            self._open(max(named, key=lambda file: bool(file["linked"])))
        else:
            super().follow(link, origin)

    def _open(self, file: Json) -> None:
        async def download() -> None:
            doc = await act(self, "pano", "read", id=self.wanted, includeAttachments=True)
            for each in (*doc["files"], *doc["attachments"]):
                if each["id"] == file["id"]:
                    open_outside(self, each["url"])

        attempt(self, download)

    def action_save_file(self) -> None:
        async def save(doc: Json) -> None:
            if not doc.get("files"):
                raise Refusal("not-found", "The doc has no files.", "Attach one.")
            chosen = (
                self.target
                if "file" in (self.target or {})
                else await pick(self, "Save", list(map(_file_row, doc["files"])))
            )
            if not chosen:
                return
            file = chosen["file"]
            if typed := await self.app.push_screen_wait(
                Prompt("Save", "A folder, or a new file's path.", file["filename"])
            ):
                read = await act(self, "pano", "read", id=doc["id"], fileId=file["id"])
                path = Path(os.path.expanduser(typed)).absolute()
                path = path / file["filename"] if os.path.isdir(path) else path
                with using(path), path.open("xb") as written:
                    written.write(base64.b64decode(read["file"]["data"]))
                tell(self, f"Saved {path}.")

        attempt(self, lambda: save(self.shown or {}))


def _file_row(file: Json) -> Row:
    facts = f"  {counted(file['size'], 'byte')} · {'linked' if file['linked'] else 'attached'}"
    return Row([(" ", ""), (file["filename"], "folder underline"), (facts, "muted")], target={"file": file})
