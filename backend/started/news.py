"""What wakes a started agent, and the words of its prompts.

Every notice starts a turn, unless its kind is one that only says how things stand. Those come with the replies of
Pando's tools, as for any agent. The others wait for a prompt, since some clients ignore directions in a tool's result.
"""

from collections.abc import Sequence

from pando.backend.model.refusal import Json
from pando.backend.model.replies.started import ConversationEntry, StartedAgent
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip
from pando.backend.model.unread import Unread
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.workspace.workspace import Workspace

_QUIET = frozenset(
    {
        *("head-moved", "checkout-diverged", "sync-warnings", "dependencies-differ", "sibling-behind", "staged"),
        *("drafts-restored", "drafts-set-aside", "commits-set-aside", "files-rescued", "fork-dropped", "purged"),
        *("review-changed", "drafts-changed", "fork-waits"),
        *("hook", "task-status"),
    }
)
_END_YOUR_TURN = {
    "kind": "news-waits",
    "message": "News for you comes as your next prompt. Finish the step that you are on, and end your turn.",
}
_BRIEFING = """\
You are {name}. Pando has started you in the folder of its fork {fork}, which is yours. \
Prefer the tools of the `pando` MCP server, which check each edit. What your own tools write here is kept when your \
turn ends. When the work is done and tested, hand it in with Pando's change tool: {{action: "commit", message}}. \
Only the person's approval changes their checkout. Put a question to the person with the task tool: \
{{action: "ask", payload: {{question, options?}}}}. Never wait for a review, an answer or a task: end your turn, \
and news comes as your next prompt."""
_RECAP_CHARACTERS = 2000
_SPEAKERS = {"person": "The person", "news": "Pando", "agent": "You"}


def wakes(kind: str) -> bool:
    return kind not in _QUIET


def unread_news(workspace: Workspace, agent: str) -> list[Unread]:
    """All of its notices, if any of them is a reason to wake it."""
    found = [workspace.store.agents.unread(agent), *workspace.service(WorkspaceBoardSession).unread(Author(agent))]
    is_waking = any(wakes(notice["kind"]) for unread in found for notice in unread.notices)
    # A page of quiet ones may hide the next.
    is_due = is_waking or workspace.store.agents.unread(agent, wakes).notices
    return [unread for unread in found if unread.notices] if is_due else []


def notices_for_a_reply(workspace: Workspace, agent: str) -> list[Unread]:
    quiet = workspace.store.agents.unread(agent, lambda kind: not wakes(kind))
    return [quiet, Unread([_END_YOUR_TURN] if unread_news(workspace, agent) else [], lambda: None, lambda: None)]


def prompt_of(notices: Sequence[Json]) -> str:
    return "\n\n".join(notice["message"] for notice in notices)


def briefing(agent: StartedAgent, earlier: Sequence[ConversationEntry]) -> str:
    """What a new session is told first. `earlier` is from a session that could not be resumed."""
    text = _BRIEFING.format(name=agent.name, fork=agent.fork)
    said = [f"{_SPEAKERS[it.kind]}: {clip(it.text, _RECAP_CHARACTERS)}" for it in earlier if it.kind in _SPEAKERS]
    if not said:
        return text
    recap = "\n\n".join(said[-12:])
    return f"{text}\n\nYou began this work in an earlier session, with: {agent.task}\nThat ended so:\n\n{recap}\n\nNow:"
