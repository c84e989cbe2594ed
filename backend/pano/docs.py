"""Docs: saving, editing, attaching and expiring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from sqlite3 import Row

import msgspec

from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    Color,
    Doc,
)
from pando.backend.model.text import clip
from pando.backend.pano import validation
from pando.backend.pano.checklists import following_tasks
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.files import Files
from pando.backend.pano.markdown import Chip, linked_names, parse_doc
from pando.backend.pano.members import Members, Writer


@dataclass(frozen=True, slots=True)
class DocContent:
    """What a save sends. A colour or a life of None stays as it was."""

    title: str
    markdown: str
    color: Color | None = None
    ttl_days: int | None = None
    uploads: Sequence[validation.Upload] = ()


def conflict(doc: Row) -> Refusal:
    message = f"Doc {doc['id']} has changed since you read it, and is now at version {doc['version']}."
    hint = "Read it again, redo your change, and send the new version."
    return Refusal("stale", message, hint, details={"currentVersion": doc["version"]})


def replaced_once(markdown: str, old: str, new: str, number: int) -> str:
    """`number` is the operation's, for the refusal. Occurrences that overlap count as several."""
    start = markdown.find(old)
    if start < 0 or markdown.find(old, start + 1) >= 0:
        fault = "does not occur" if start < 0 else "occurs more than once"
        message = f"The oldString of op {number}, {clip(old, 80)!r}, {fault}."
        raise Refusal("invalid-request", message, "It must occur exactly once. No op was applied.")
    return markdown[:start] + new + markdown[start + len(old) :]


class Docs:
    def __init__(self, database: BoardDatabase, members: Members, files: Files) -> None:
        self._database, self._members, self._files = database, members, files

    def find(self, doc_id: int) -> Row | None:
        query = "SELECT docs.*, markdown FROM docs JOIN texts ON doc_id = id WHERE id = ? AND expires_at > ?"
        doc: Row | None = self._database.row(query, doc_id, self._database.now())
        return doc

    def get(self, doc_id: int, version: int | None = None) -> Row:
        doc = self.find(doc_id)
        if doc is None:
            raise Refusal("not-found", f"There is no doc {doc_id}.", "It may have been deleted, or have expired.")
        if version not in (None, doc["version"]):
            raise conflict(doc)
        return doc

    def save(self, by: Writer, draft: DocContent, doc_id: int | None = None, version: int | None = None) -> Row:
        database = self._database
        self._check(draft)
        if doc_id:
            self.get(doc_id, version)
        own_id = doc_id or self._new_id()
        with self._files.uploaded(own_id, draft.uploads, linked=True) as file_ids, database.changing():
            if not doc_id:
                query = "INSERT INTO docs VALUES (?, 0, '', 'yellow', 0, ?, '', ?, ?, ?, 0, 0, NULL)"
                database.write(query, own_id, database.now(), database.now(days=1), *by.columns)
                database.write("INSERT INTO texts VALUES (?, '', '')", own_id)
            self._write(by, self.get(own_id, version), draft)
            self._files.adopt(own_id, file_ids)
            return self.get(own_id)

    def edit(self, by: Writer, doc_id: int, version: int | None, change: Callable[[Row], str]) -> Row:
        """`change` gives the doc's new markdown. Whatever else it writes stands or falls with the edit."""
        with self._database.changing():
            doc = self.get(doc_id, version)
            markdown = change(doc)
            # A chip that followed its task may have taken a full doc a few bytes past the limit.
            if len(markdown.encode()) > len(doc["markdown"].encode()):
                validation.checked_markdown(markdown)
            self._write(by, doc, DocContent(doc["title"], markdown))
            return self.get(doc_id)

    def attach(self, doc_id: int, uploads: Sequence[validation.Upload]) -> Row:
        self.get(doc_id)
        validation.check_file_count(len(self._files.of(doc_id)) + len(uploads))
        with self._files.uploaded(doc_id, uploads, linked=False) as file_ids, self._database.changing():
            doc = self.get(doc_id)
            self._files.adopt(doc_id, file_ids)
            return doc

    def delete(self, doc_id: int) -> None:
        with self._database.changing():
            self._database.write("DELETE FROM docs WHERE id = ?", self.get(doc_id)["id"])

    def delete_expired(self) -> None:
        now = self._database.now()
        if self._database.value("SELECT 1 FROM docs WHERE expires_at <= ? LIMIT 1", now):
            with self._database.changing():
                self._database.write("DELETE FROM docs WHERE expires_at <= ?", now)

    def follow(self, task_id: int) -> None:
        """Bring the chips of a task up to date. That is no save: the version and the life of their docs stay."""
        query = "SELECT doc_id, markdown FROM task_docs JOIN texts USING (doc_id) WHERE task_id = ? AND relation = ?"
        for doc_id, markdown in self._database.rows(query, task_id, "assigns"):
            self._store_text(doc_id, markdown)

    def describe(self, doc: Row) -> Doc:
        """Each of its fields but the author is a column."""
        columns = {name: doc[name] for name in Doc.__struct_fields__ if name not in ("id", "author")}
        return Doc(id=str(doc["id"]), author=self._members.author_of(doc), **columns)

    def _new_id(self) -> int:
        """Taken before the doc exists, since its files are stored under it."""
        with self._database.transaction():
            self._database.write("UPDATE account SET last_doc_id = last_doc_id + 1")
            return int(self._database.value("SELECT last_doc_id FROM account"))

    def _check(self, draft: DocContent) -> None:
        validation.checked_title(draft.title)
        validation.life_in_days(draft.ttl_days, None)
        # Parsed here, and remembered, so that other hosts do not wait for it.
        parse_doc(validation.checked_markdown(draft.markdown))
        names = [upload.filename for upload in draft.uploads]
        linked = linked_names(draft.markdown) if names else set()
        for name in names:
            if names.count(name) > 1:
                raise Refusal("invalid-request", f"Two files are named {name}.", "Give each its own name.")
            if name not in linked:
                hint = f"Link it as [text](<{name}>), or add it with attach."
                raise Refusal("invalid-request", f"The markdown does not link {name}.", hint)

    def _refuse_changing_what_waits(self, doc: Row, draft: DocContent) -> None:
        """An item that the person has handed out becomes a prompt in their name, and its box starts others."""
        waiting = self._database.column(
            """SELECT id FROM tasks JOIN task_docs ON task_id = id WHERE doc_id = ? AND relation = 'assigns'
            AND is_followed AND status != 'completed' AND id NOT IN (SELECT task_id FROM task_agents)""",
            doc["id"],
        )

        def items(markdown: str) -> list[tuple[int, str, bool]]:
            chips = ((chip.task_id, item) for item in parse_doc(markdown).items for chip in item.chips)
            return [(task_id, item.label, item.is_done) for task_id, item in chips if task_id in waiting]

        if waiting and (draft.title, items(draft.markdown)) != (doc["title"], items(doc["markdown"])):
            message = "The person has handed this doc out. Its title and the items that wait for an agent are theirs."
            raise Refusal("not-allowed", message, "Leave those as they are, or propose the change in a comment.")

    def _write(self, by: Writer, doc: Row, draft: DocContent) -> None:
        if by.workspace:
            self._refuse_changing_what_waits(doc, draft)
        database, days = self._database, validation.life_in_days(draft.ttl_days, doc["ttl_days"])
        database.write(
            """UPDATE docs SET version = version + 1, title = ?, color = ?, ttl_days = ?, updated_at = ?, expires_at = ?
            WHERE id = ?""",
            *(draft.title, draft.color or doc["color"], days, database.now(), database.now(days=days), doc["id"]),
        )
        self._store_text(doc["id"], draft.markdown)
        if linked := [file for file in self._files.of(doc["id"]) if file["is_linked"]]:
            kept = linked_names(draft.markdown) - {upload.filename for upload in draft.uploads}
            for file in linked:
                if file["filename"] not in kept:
                    self._files.drop(file)
        database.write(
            """INSERT OR IGNORE INTO task_docs SELECT id, ?1, 'written' FROM tasks
            WHERE assignee_id = ?2 AND status = 'ongoing' AND coalesce(worker, ?3) = ?3
            AND (id NOT IN (SELECT task_id FROM task_agents)
                OR (id, ?3) IN (SELECT task_id, agent FROM task_agents))""",
            *(doc["id"], *by.columns),
        )

    def _store_text(self, doc_id: int, markdown: str) -> None:
        database = self._database

        def status_of(chip: Chip) -> str | None:
            query = "SELECT status FROM tasks WHERE id = ? AND assignee_id = ?"
            if status := database.value(query, chip.task_id, chip.workspace_id):
                database.write("INSERT OR IGNORE INTO task_docs VALUES (?, ?, 'assigns')", chip.task_id, doc_id)
            return str(status) if status else None

        database.write("DELETE FROM task_docs WHERE doc_id = ? AND relation = 'assigns'", doc_id)
        markdown = following_tasks(markdown, status_of)
        parsed, encode = parse_doc(markdown), msgspec.json.encode
        query = "UPDATE texts SET markdown = ?, outline = ? WHERE doc_id = ?"
        database.write(query, markdown, encode(parsed.outline), doc_id)
        database.write(
            "UPDATE docs SET checklist_done = ?, checklist_total = ?, preview = ? WHERE id = ?",
            *(sum(item.is_done for item in parsed.items), len(parsed.items), encode(parsed.preview()), doc_id),
        )
