"""The person's tools for agents that Pando starts."""

from typing import Annotated

from msgspec import Meta

from pando.backend.jobs.confinement.service import Confinement
from pando.backend.model.limits import CONVERSATION_PAGE_ENTRIES, MAX_LISTED_AGENTS, MAX_PROMPT_CHARACTERS, PAGE_SIZE
from pando.backend.model.replies.started import (
    ConversationHits,
    ConversationPage,
    RecipeEntry,
    RecipeList,
    StartedAgent,
    StartedAgentList,
)
from pando.backend.model.requests import Request
from pando.backend.started.attachments import Attached, quote_of
from pando.backend.started.conversations import Conversations
from pando.backend.started.recipes import all_recipes
from pando.backend.started.roster import Roster
from pando.backend.started.service import StartedAgents
from pando.backend.tools.tool import Call, tool

_Prompt = Annotated[str, Meta(max_length=MAX_PROMPT_CHARACTERS)]
_Attachments = Annotated[tuple[Attached, ...], Meta(max_length=PAGE_SIZE)]
_Number = Annotated[int, Meta(ge=1, le=2**53)]


class StartRequest(Request, frozen=True):
    """A `fork` is made if there is none. Without one the agent gets a new fork, named after it."""

    recipe: str
    prompt: _Prompt
    name: str | None = None
    fork: str | None = None
    attachments: _Attachments = ()

    def __post_init__(self) -> None:
        if not self.prompt.strip():
            raise ValueError("The prompt is empty")


class NameRequest(Request, frozen=True):
    name: str


class SayRequest(NameRequest, frozen=True):
    text: _Prompt
    attachments: _Attachments = ()

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ValueError("The message is empty")


class PageRequest(NameRequest, frozen=True):
    """The entries from `first` on, or those just `before` a number. With neither, the last ones."""

    first: _Number | None = None
    before: _Number | None = None
    limit: Annotated[int, Meta(ge=1, le=CONVERSATION_PAGE_ENTRIES)] = CONVERSATION_PAGE_ENTRIES

    def __post_init__(self) -> None:
        if self.first and self.before:
            raise ValueError("Give `first` or `before`, not both")


class SearchRequest(Request, frozen=True):
    text: Annotated[str, Meta(min_length=1, max_length=1000)]
    name: str | None = None


@tool("agent-recipes", "List the kinds of agent that can be started.", audience="person", read_only=True)
def _recipes(call: Call, _: Request) -> RecipeList:
    login, entries = call.workspace.service(Confinement).login, []
    for recipe in all_recipes().values():
        is_installed = bool(recipe.program(login))
        hint = "" if is_installed else recipe.how_to_install
        entries.append(RecipeEntry(recipe.name, recipe.title, recipe.command, is_installed, hint))
    return RecipeList(entries)


@tool("agent-list", "List the agents that were started here.", audience="person", read_only=True)
def _list(call: Call, _: Request) -> StartedAgentList:
    """Of too many, the oldest that are stopped are left out."""
    agents = call.workspace.service(Roster).all()
    excess = max(len(agents) - MAX_LISTED_AGENTS, 0)
    left_out = {agent.name for agent in sorted(agents, key=lambda agent: agent.state != "stopped")[:excess]}
    return StartedAgentList([agent for agent in agents if agent.name not in left_out])


@tool("agent-start", "Start an agent on a fork, with a prompt.", audience="person")
def _start(call: Call, request: StartRequest) -> StartedAgent:
    quotes = [quote_of(call.workspace, request.name or "", each) for each in request.attachments]
    agents = call.workspace.service(StartedAgents)
    return agents.start(request.recipe, request.prompt, request.name, request.fork, quotes)


@tool("agent-say", "Give a started agent its next prompt, resuming it if need be.", audience="person")
def _say(call: Call, request: SayRequest) -> StartedAgent:
    quotes = [quote_of(call.workspace, request.name, each) for each in request.attachments]
    return call.workspace.service(StartedAgents).say(request.name, request.text, quotes)


@tool("agent-interrupt", "End a started agent's turn.", audience="person")
def _interrupt(call: Call, request: NameRequest) -> StartedAgent:
    return call.workspace.service(StartedAgents).interrupt(request.name)


@tool("agent-stop", "End a started agent's process, and keep its drafts.", audience="person")
def _stop(call: Call, request: NameRequest) -> StartedAgent:
    return call.workspace.service(StartedAgents).stop(request.name)


@tool("agent-conversation", "Give a page of a started agent's conversation.", audience="person", read_only=True)
def _page(call: Call, request: PageRequest) -> ConversationPage:
    name = call.workspace.service(Roster).get(request.name).name
    return call.workspace.service(Conversations).page(name, request.limit, first=request.first, before=request.before)


@tool("agent-search", "Find a text in the conversations.", audience="person", read_only=True)
def _search(call: Call, request: SearchRequest) -> ConversationHits:
    if request.name is not None:
        call.workspace.service(Roster).get(request.name)
    return call.workspace.service(Conversations).search(request.text, request.name)
