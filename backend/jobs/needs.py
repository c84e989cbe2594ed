"""What a job needs beyond the project: asking the person for it, and carrying their answer out."""

import json
from collections.abc import Collection

from pando.backend.model.replies.grants import Grant
from pando.backend.model.replies.requests import Choice, PersonRequest
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.model.text import clip, printable
from pando.backend.workspace.grants import Grants, Need
from pando.backend.workspace.person_requests import NO, Requests
from pando.backend.workspace.workspace import Workspace

JOB_NEEDS = "job-needs"

_ONCE = Choice("once", "o", "Grant it for one run of this command")


def ask_before_job(workspace: Workspace, author: Author, command: str, needs: Collection[Need]) -> PersonRequest:
    text = f"{author.name} asks for {spelled(needs)}, to run `{_brief(command)}`."
    return _ask(workspace, author, _subject(command, needs), text, ends_with_host=True)


def ask_after_failure(workspace: Workspace, author: Author, command: str, needs: Collection[Need]) -> str | None:
    """The request's ID. The person is not asked what they have turned down, nor a second time while they consider."""
    subject, earlier_requests = _subject(command, needs) | {"after": "failure"}, workspace.service(Requests).all()
    for earlier in reversed(earlier_requests):
        if (earlier.kind, earlier.asker, earlier.subject.get("needs")) == (JOB_NEEDS, author.name, subject["needs"]):
            if earlier.state == "open":
                return earlier.request_id
            if earlier.answer == NO.name:
                return None
            break
    whose = "Your job" if author.is_person else f"A job of {author.name}"
    text = f"{whose} failed, and may lack {spelled(needs)}: `{_brief(command)}`."
    return _ask(workspace, author, subject, text, ends_with_host=False).request_id


def grant_needs(workspace: Workspace, request: PersonRequest) -> None:
    needs, command = [Need(*need) for need in json.loads(request.subject["needs"])], request.subject["command"]
    is_once = request.answer == _ONCE.name
    # The person's jobs have the workspace's network.
    agent = "" if request.asker == PERSON.name and not is_once else request.asker
    with workspace.store.database.transaction():
        for need in needs if request.answer != NO.name else ():
            workspace.service(Grants).add(Grant(need.kind, need.name, agent, command if is_once else ""))
        if "after" in request.subject and request.asker != PERSON.name:
            verb, how_long = ("declined", "") if request.answer == NO.name else ("granted", " from now on")
            how_long = f" for one run of exactly `{clip(command, 500)}`" if is_once else how_long
            workspace.store.agents.send(request.asker, "grant", f"The person {verb} {spelled(needs)}{how_long}.")


def spelled(needs: Collection[Need]) -> str:
    *first, last = map(str, sorted(needs))
    return f"{', '.join(first)} and {last}" if first else last


def _subject(command: str, needs: Collection[Need]) -> dict[str, str]:
    return {"command": printable(command), "needs": json.dumps(sorted(needs))}


def _ask(
    workspace: Workspace, author: Author, subject: dict[str, str], text: str, ends_with_host: bool
) -> PersonRequest:
    whom = "to all jobs" if author.is_person else f"to {author.name}"
    choices = (NO, _ONCE, Choice("always", "a", f"Grant it {whom} from now on"))
    # The text is cut to a line or two, and the person must see all that they grant.
    needs = [Need(*need) for need in json.loads(subject["needs"])]
    lines = [f"grants {need}" for need in needs] if len(needs) > 1 else []
    detail = "\n".join([*lines, f"$ {subject['command']}"])
    asked = (author.name, workspace.fork, JOB_NEEDS, text, choices)
    return workspace.service(Requests).ask(*asked, subject=subject, detail=detail, ends_with_host=ends_with_host)


def _brief(command: str) -> str:
    return clip(" ".join(command.split()), 80)
