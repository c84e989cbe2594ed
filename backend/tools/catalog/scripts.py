"""The person's view of the Lua scripts, and their trust in what a project wants to run."""

import hashlib

import msgspec

from pando.backend.context.lua.scripts import Scripts, describe_broken
from pando.backend.context.settings import settings_of
from pando.backend.context.trust import Trust
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.scripts import ScriptFile, ScriptsState, TrustState
from pando.backend.model.requests import Request
from pando.backend.model.text import printable
from pando.backend.tools.tool import Call, tool


class TrustRequest(Request, frozen=True):
    """An empty request only reads. `grant` is the `digest` of the reply that the person saw."""

    grant: str | None = None
    revoke: bool = False

    def __post_init__(self) -> None:
        if self.revoke and self.grant is not None:
            raise ValueError("Give `grant` or `revoke`, not both")


@tool("trust", "Show, grant or revoke trust in the project's scripts and servers.", audience="person")
def _trust(call: Call, request: TrustRequest) -> TrustState:
    trust = Trust(call.workspace.locations)
    if request.revoke:
        trust.write([])
    asked = settings_of(call.workspace).asked
    digest = hashlib.sha256(msgspec.json.encode(asked)).hexdigest()
    if request.grant is not None:
        if request.grant != digest:
            raise Refusal("stale", ".pando.toml has changed since it was shown.", "Run `pando trust` again.")
        trust.write(asked)
    untrusted = settings_of(call.workspace).untrusted
    return TrustState([item | {"trusted": item not in untrusted} for item in asked], digest)


@tool("scripts", "List the Lua scripts and their latest failures.", audience="person", read_only=True)
def _scripts(call: Call, _: Request) -> ScriptsState:
    scripts, settings = call.workspace.service(Scripts), settings_of(call.workspace)
    loaded = scripts.loaded()
    files = [
        ScriptFile(printable(str(path)), describe_broken(loaded, path) if path in loaded.broken else "")
        for path in settings.scripts
    ]
    active = sorted(
        name for name in loaded.functions if name.startswith("hook_") or name.endswith(("-input", "-output"))
    )
    return ScriptsState(files, active, list(scripts.failures), len(settings.untrusted))
