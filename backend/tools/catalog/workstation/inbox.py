"""The tools behind the inbox. It stores nothing: an item is there for as long as its cause is."""

import contextlib
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from pando.backend.agents.questions import QUESTION
from pando.backend.checkout.followers import conflict_with_base
from pando.backend.jobs.needs import JOB_NEEDS
from pando.backend.model.limits import MAX_INBOX_ITEMS, MAX_REQUEST_TEXT_CHARACTERS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.inbox import Inbox, InboxItem, ItemKind
from pando.backend.model.replies.pano import Post, Task
from pando.backend.model.replies.requests import PersonRequest
from pando.backend.model.replies.started import BUSY_STATES
from pando.backend.model.requests import Id, Request
from pando.backend.model.snapshots import MAIN, PERSON
from pando.backend.model.text import clip
from pando.backend.pano.database import board_file
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.review.checks.service import Checks
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews
from pando.backend.started.conversations import Conversations
from pando.backend.started.news import unread_news
from pando.backend.started.roster import Roster
from pando.backend.started.runner import FAILED
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

# `started.permissions` has the first name, and takes long to import.
_KINDS: dict[str, ItemKind] = {"permission": "permission", JOB_NEEDS: "grant", QUESTION: "question", FAILED: "crash"}
_LAST_ENTRIES = 5


class InboxRequest(Request, frozen=True):
    is_idle = True


class OneRequest(Request, frozen=True):
    request_id: Id


class SeenRequest(Request, frozen=True):
    key: Annotated[str, Meta(max_length=200)]


class _SeenReplies:
    """By agent, the key of its reply. It need not outlast the host, since no agent is then `idle`."""

    def __init__(self, _: Workspace) -> None:
        self.keys: dict[str, str] = {}


@tool("pane-inbox", "List all that needs the person.", audience="person", read_only=True)
def _inbox(call: Call, _: InboxRequest) -> Inbox:
    workspace = call.workspace.main
    # An agent that is found at rest has already asked and staged all that it is going to.
    replies = list(_replies(workspace))
    items = [*_requests(workspace), *_blocked_tasks(workspace), *_forks_in_conflict(workspace), *_reviews(workspace)]
    heard_from = {item.agent for item in items}
    items += [item for item in replies if item.agent not in heard_from]
    return Inbox(items[:MAX_INBOX_ITEMS], max(len(items) - MAX_INBOX_ITEMS, 0))


def _requests(workspace: Workspace) -> Iterator[InboxItem]:
    for request in workspace.service(Requests).open():
        key, kind = f"request {request.request_id}", _KINDS.get(request.kind, "request")
        yield InboxItem(
            key, kind, request.text, request.asker, request.fork, request.asked_at, request_id=request.request_id
        )


def _blocked_tasks(workspace: Workspace) -> Iterator[InboxItem]:
    """This workspace's. Trouble with the board is told on the board."""
    if board_file(workspace.locations.home).exists():
        session = workspace.service(WorkspaceBoardSession)
        with contextlib.suppress(Refusal):
            tasks = session.board.tasks
            for row in reversed(tasks.newest(session.member, "blocked", None, MAX_INBOX_ITEMS)):
                if item := _blocked(workspace, tasks.describe(row), row["worker"], tasks.last_reply(row["id"])):
                    yield item


def _blocked(workspace: Workspace, task: Task, worker: str | None, last: Post | None) -> InboxItem | None:
    """An agent's last word on it is a question. A started agent that has none speaks for itself, or was stopped."""
    agent = (last and last.agent) or worker or next(iter(task.given_to), "")
    started = [each for each in map(workspace.service(Roster).find, task.given_to) if each]
    item = InboxItem(f"task {task.id}", "request", f"Task {task.id} is blocked: {task.title}", agent, MAIN)
    item.at, item.note, item.task_id = task.updated_at, task.note, task.id
    item.fork = workspace.store.forks.of_agent(agent) if agent else MAIN
    if task.note and not any(each.state in ("idle", "asleep") for each in started):
        return None if started else item
    if last and last.author != PERSON.name:
        text = clip(f"{last.agent or last.author} asks: {last.text}", MAX_REQUEST_TEXT_CHARACTERS)
        return replace(item, key=f"{item.key} {last.id}", kind="question", text=text, note=item.text)
    return None if last or task.note else item


def _forks_in_conflict(workspace: Workspace) -> Iterator[InboxItem]:
    agents = {agent.fork: agent.name for agent in workspace.service(Roster).all()}
    for fork in workspace.store.forks.names():
        if reason := conflict_with_base(workspace, fork):
            agent = agents.get(fork, "")
            item = InboxItem(f"behind {fork}", "conflict", f"Fork {fork} is behind the checkout. {reason}", agent, fork)
            if _is_at_work(workspace, agent):
                item.waits_for = "agent"
            yield item


def _reviews(workspace: Workspace) -> Iterator[InboxItem]:
    for review in reversed(workspace.service(Reviews).newest(MAX_INBOX_ITEMS, state="open")):
        facts, report = review.to_reply(), workspace.service(Checks).last_known(review)
        text = f"Review {review.id} by {facts.author}: {facts.title}"
        item = InboxItem(f"review {review.id}", "review", text, facts.author, facts.fork, facts.created_at)
        item.review_id = facts.review_id
        if report.failed:
            item.note = f"✗ {report.failed[0].name} fails"
            item.waits_for = "agent" if _is_at_work(workspace, facts.author) else None
        elif not report.is_complete:
            item.note, item.waits_for = "checks are running", "checks"
        elif report.checks and all(check.state == "passed" for check in report.checks):
            item.note = "✓ checks pass"
        yield item


def _replies(workspace: Workspace) -> Iterator[InboxItem]:
    conversations, seen = workspace.service(Conversations), workspace.service(_SeenReplies).keys
    for agent in workspace.service(Roster).all():
        key = f"reply {conversations.total(agent.name)} {agent.name}"
        if agent.state != "idle" or seen.get(agent.name) == key or _is_at_work(workspace, agent.name):
            continue
        reviews = workspace.service(Reviews).newest(1, author=agent.name)
        if agent.automatic_turns > 0 and reviews and _is_final(reviews[0]):
            # It has only heard that its work is over.
            continue
        entries = conversations.page(agent.name, _LAST_ENTRIES).entries
        said = [entry.text.strip() for entry in entries if entry.kind == "agent"]
        text = f"{agent.name} says: {said[-1]}" if said else f"{agent.name} has ended its turn."
        at = entries[-1].at if entries else ""
        yield InboxItem(key, "reply", clip(text, MAX_REQUEST_TEXT_CHARACTERS), agent.name, agent.fork, at)


def _is_final(review: Review) -> bool:
    is_whole = not (review.decision and review.decision.rejected_count)
    return review.state == "rejected" or (review.state == "approved" and is_whole)


def _is_at_work(workspace: Workspace, name: str) -> bool:
    """Whether it is a started agent that is in a turn, or is about to be woken. News is read after its turn begins."""
    if not (agent := workspace.service(Roster).find(name)) or agent.state in ("stopped", "failed"):
        return False
    return bool(unread_news(workspace, name)) or workspace.service(Roster).get(name).state in BUSY_STATES


@tool("pane-seen", "Take an agent's reply out of the inbox, by its key.", audience="person")
def _seen(call: Call, request: SeenRequest) -> Reply:
    agent = call.workspace.service(Roster).get(request.key.split(" ", 2)[-1])
    call.workspace.service(_SeenReplies).keys[agent.name] = request.key
    return Reply()


@tool("pane-request", "Give one request, with its detail.", audience="person", read_only=True)
def _request(call: Call, request: OneRequest) -> PersonRequest:
    return call.workspace.service(Requests).get(request.request_id)
