"""The pando-guide tool."""

from importlib.resources import files

from pando.backend.model.refusal import Json, invalid
from pando.backend.model.requests import Request
from pando.backend.model.snapshots import Author
from pando.backend.tools.registry import tools_for
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.language_support import levels


class GuideRequest(Request, frozen=True):
    topic: str


def guides() -> dict[str, str]:
    """By topic: the start guide, and the contract of each tool that agents have."""
    contracts = {name: tool.guide.strip() for name, tool in tools_for(Author("agent")).items() if tool.guide}
    start = files(__package__).joinpath("start.md").read_text("utf-8").strip()
    return {"start": start.replace("{levels}", "\n".join(f"- {line}" for line in levels())), **contracts}


@tool(
    "pando-guide",
    'More than the instructions say. Topic "start" is an overview, and a tool\'s name gives its whole contract.',
    read_only=True,
)
def _guide(_: Call, request: GuideRequest) -> Json:
    topics = guides()
    if request.topic not in topics:
        hint = f"The topics are {', '.join(topics)}."
        raise invalid(f"There is no topic {request.topic[:80]!r}.", hint)
    return {"topic": request.topic, "text": topics[request.topic]}
