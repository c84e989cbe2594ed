"""The person's switches."""

from typing import Literal

from msgspec.structs import asdict

from pando.backend.jobs.confinement.service import Confinement
from pando.backend.model.limits import MAX_LISTED_AGENTS
from pando.backend.model.replies.jobs import AgentAllowed, Right, SwitchSettings
from pando.backend.model.requests import Request
from pando.backend.model.snapshots import agent_named
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.rights import Rights


class AllowRequest(Request, frozen=True):
    """An empty request only reads. `default` takes a setting back, so that an agent follows the workspace again."""

    right: Right | None = None
    setting: Literal["on", "off", "default"] | None = None
    agent: str | None = None

    def __post_init__(self) -> None:
        if (self.right is None) != (self.setting is None) or (self.agent is not None and self.right is None):
            raise ValueError("Give `right` and `setting` together, or no field at all")


@tool("allow", "Show or set what agents and jobs may do.", audience="person")
def _allow(call: Call, request: AllowRequest) -> SwitchSettings:
    rights = call.workspace.service(Rights)
    if request.right:
        agent = None if request.agent is None else agent_named(request.agent).name
        rights.set(agent, request.right, None if request.setting == "default" else request.setting == "on")
    agents = [
        AgentAllowed(name=name, own_settings=sorted(rights.set_for(name)), **asdict(rights.of(name)))
        for name in rights.agents(MAX_LISTED_AGENTS)
    ]
    return SwitchSettings(rights.of(None), agents, call.workspace.service(Confinement).why_off or "")
