"""The board, and what ties its docs to its tasks."""

from collections.abc import Callable
from pathlib import Path
from sqlite3 import Row

import msgspec
from msgspec.structs import asdict

from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    Block,
    Card,
    Cards,
    DocComment,
    Outline,
)
from pando.backend.model.text import clip
from pando.backend.pano import checklists, validation
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.docs import Docs, conflict
from pando.backend.pano.files import Files
from pando.backend.pano.item_order import without_order
from pando.backend.pano.markdown import Chip, Item, mentioned_names, parse_doc
from pando.backend.pano.members import Member, Members, Writer
from pando.backend.pano.notices import Notices
from pando.backend.pano.tasks import Tasks
from pando.backend.pano.threads import Thread
from pando.backend.workspace.workspace import Clock


class Board:
    """Any number of processes may have one open on the same data folder, and any thread may use it."""

    def __init__(self, home: Path, clock: Clock) -> None:
        self.database = database = BoardDatabase(home, clock)
        self.members = Members(database)
        self.files = Files(database)
        self.notices = Notices(database)
        self.docs = Docs(database, self.members, self.files)
        self.tasks = Tasks(database, self.members, self.docs, self.notices)
        self.comments = Thread(database, self.members, "comments", "doc_id", DocComment)

    def tidy(self) -> None:
        self.docs.delete_expired()
        self.files.remove_discarded()

    def cards(self, wanted: str, offset: int, limit: int) -> Cards:
        """The person's docs first, and in each group the newest. A title must hold every word that is wanted."""
        database, words = self.database, wanted.casefold().split()
        with database.reading():
            query = "SELECT id, title FROM docs WHERE expires_at > ? ORDER BY workspace_id IS NOT NULL, id DESC"
            titles = database.rows(query, database.now())
            found = [doc_id for doc_id, title in titles if all(word in title.casefold() for word in words)]
            cards = [self._card(doc_id) for doc_id in found[offset : offset + limit]]
        return Cards(cards, len(found), len(titles))

    def outline(self, doc_id: int) -> Outline:
        stored = self.database.value("SELECT outline FROM texts WHERE doc_id = ?", doc_id)
        outline = msgspec.json.decode(stored, type=Outline)
        self._fill_chips(outline.blocks)
        return outline

    def comment(self, by: Writer, doc_id: int, text: str) -> tuple[int, list[int]]:
        """The comment's ID, and those of the tasks that its mentions made."""
        names = mentioned_names(validation.checked_comment(text))
        mentioned = [each for each in self.members.present() if each.name.lower() in names and each != by.workspace]
        with self.database.changing():
            doc = self.docs.get(doc_id)
            quote = "\n".join(f"> {line}" for line in text.splitlines())
            body = (
                f"{by} mentioned you in a comment on {_named(doc)}:\n\n{quote}\n\n"
                f"Read the doc with the pano tool, and answer with a comment on it (id {doc_id})."
            )
            task_ids = [self.tasks.create(by, member, f"Pano: {doc['title']}", body) for member in mentioned]
            for task_id in task_ids:
                self.tasks.link_doc(task_id, doc_id, "mentions")
            if doc["workspace_id"] not in (None, *(member.id for member in mentioned)):
                message = f"{by} commented on doc {doc_id} ({doc['title']}): {clip(text, 300)}"
                self.notices.tell(doc["workspace_id"], by, "pano-comment", message, doc_id=doc_id)
            return self.comments.add(by, doc_id, text), task_ids

    def turn_into_task(self, doc_id: int, member: Member) -> int:
        with self.database.changing():
            doc = self.docs.get(doc_id)
            if doc["workspace_id"] is not None:
                hint = "Assign one of its items, or mention a workspace in a comment."
                raise Refusal("invalid-request", "Only a doc that you wrote can become a task.", hint)
            task_id = self.tasks.create(Writer(), member, doc["title"], f"{doc['markdown']}\n\nFrom {_named(doc)}.")
            self.tasks.link_doc(task_id, doc_id, "source")
            return task_id

    def change_item(self, doc_id: int, version: int, index: int, key: int, change: Callable[[Row, Item], str]) -> Row:
        """The person's change to the item that they saw."""
        return self.docs.edit(Writer(), doc_id, None, lambda doc: change(doc, seen_item(doc, version, index, key)))

    def is_open(self, chip: Chip) -> bool:
        task = self.tasks.find(chip.task_id)
        return task is not None and task["assignee_id"] == chip.workspace_id and task["status"] != "completed"

    def assigned(self, doc: Row, item: Item, member: Member) -> str:
        """Makes the item's task, and returns the markdown with its chip."""
        return checklists.with_chips(doc["markdown"], [(item, self.new_chip(doc, item, member))])

    def new_chip(self, doc: Row, item: Item, member: Member) -> Chip:
        """Makes the item's task."""
        task_id = self.tasks.create(Writer(), member, *task_words(doc, item))
        return Chip(0, 0, member.name, member.id, task_id, "notstarted")

    def _fill_chips(self, blocks: list[Block]) -> None:
        """With what the markdown does not hold."""
        for chip in (chip for block in blocks for chip in block.chips):
            if task := self.tasks.find(int(chip.task_id)):
                chip.given_to, chip.note = self.tasks.agents_of(task["id"]), task["note"]

    def _card(self, doc_id: int) -> Card:
        doc = self.database.row("SELECT * FROM docs WHERE id = ?", doc_id)
        preview = msgspec.json.decode(doc["preview"], type=list[Block])
        self._fill_chips(preview)
        return Card(
            **asdict(self.docs.describe(doc)),
            comment_count=self.comments.count(doc_id),
            file_count=self.database.value("SELECT count(*) FROM files WHERE doc_id = ?", doc_id),
            preview=preview,
        )


def seen_item(doc: Row, version: int, index: int, key: int) -> Item:
    """The item that the person saw in that version. In a newer one it is found again by its text."""
    items = parse_doc(doc["markdown"]).items
    candidates = items[index : index + 1] if version == doc["version"] else items
    found = [item for item in candidates if item.key == key]
    if len(found) != 1:
        raise conflict(doc)
    return found[0]


def task_words(doc: Row, item: Item) -> tuple[str, str]:
    """The title and the body of an item's task."""
    body = (
        f"Do this item of {_named(doc)}:\n\n> {' '.join(item.label.split())}\n\n"
        f"Read the doc with the pano tool (id {doc['id']}). Its chip follows this task's status."
    )
    return without_order(item.label) or doc["title"], body


def _named(doc: Row) -> str:
    return f'the Pano doc "{doc["title"]}" (pando://doc/{doc["id"]})'
