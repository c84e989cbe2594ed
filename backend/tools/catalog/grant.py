"""The person's grants."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.checkout.divergence import DivergenceNotices
from pando.backend.model.limits import MAX_LISTED_GRANTS, MAX_PATH_BYTES
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.grants import Grant, GrantList, WithheldPath
from pando.backend.model.requests import Request
from pando.backend.model.snapshots import agent_named
from pando.backend.model.text import printable
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.grants import Grants
from pando.backend.workspace.workspace import Workspace


class GrantRequest(Request, frozen=True):
    """An empty request only reads. `history` lets the next sync take a withheld file in."""

    kind: Literal["file", "variable", "network", "history"] | None = None
    name: Annotated[str, Meta(min_length=1, max_length=MAX_PATH_BYTES)] | None = None
    agent: str | None = None
    command: Annotated[str, Meta(min_length=1, max_length=65_536)] | None = None
    revoke: bool = False

    def __post_init__(self) -> None:
        if (self.name is None) != (self.kind in (None, "network")):
            raise ValueError("A file or a variable has a name, and the network has none")
        if self.kind in (None, "history") and (self.agent is not None or self.command or self.revoke):
            raise ValueError("An agent, a command and revoking apply to a file, a variable or the network")
        if self.kind == "variable" and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", self.name or ""):
            raise ValueError("Give only the variable's name. Its value is your login shell's")


@tool("grant", "Show, give or take back what jobs get beyond the project.", audience="person")
def _grant(call: Call, request: GrantRequest) -> GrantList:
    workspace, grants = call.workspace, call.workspace.service(Grants)
    # A file may be newer than the last look at the checkout.
    if request.kind in (None, "file", "history") and not request.revoke:
        workspace.service(DivergenceNotices).look()
    if request.kind == "history":
        _take(workspace, grants.require_withheld(request.name or ""))
    elif request.kind:
        agent = "" if request.agent is None else agent_named(request.agent).name
        grant = Grant(request.kind, request.name or "", agent, request.command or "")
        if request.revoke and grant not in grants.all():
            hint = "`pando grant` lists them. `pando allow network off` takes back the network."
            raise Refusal("not-found", "There is no such grant.", hint)
        if grant.kind == "file" and not request.revoke:
            grants.require_withheld(grant.name)
        (grants.remove if request.revoke else grants.add)(grant)
    given, withheld = grants.all(), workspace.store.withheld.paths()
    listed = [WithheldPath(printable(path), reason) for path, reason in withheld.items()]
    return GrantList(given[:MAX_LISTED_GRANTS], len(given), listed[:MAX_LISTED_GRANTS], len(listed))


def _take(workspace: Workspace, path: str) -> None:
    withheld = workspace.store.withheld
    is_folder = (workspace.locations.checkout / path).is_dir() and withheld.paths().get(path) != "purged"
    if is_folder or path not in withheld.paths():
        raise invalid(f"{path} is or lies in an ignored folder.", "Add the files that you want with `git add -f`.")
    withheld.decide(path, "taken")
    workspace.service(DivergenceNotices).look()
