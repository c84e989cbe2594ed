"""Where confinement does not work, nothing of an agent's runs until the person has agreed, once for the workspace."""

from pando.backend.jobs.confinement.service import Confinement
from pando.backend.jobs.sandbox import job_settings
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.requests import Choice, PersonRequest
from pando.backend.model.snapshots import MAIN
from pando.backend.workspace.person_requests import NO, PANDO, Requests
from pando.backend.workspace.view import WorkspaceReader
from pando.backend.workspace.workspace import Workspace

UNCONFINED = "unconfined"
_SETTING = "runs-unconfined"
_YES = Choice("yes", "y", "Yes, from now on")


def ask_to_run_unconfined(workspace: WorkspaceReader) -> PersonRequest | None:
    """The open request, or None if there is no need of one. Whoever has set `confine = false` has agreed."""
    reason = workspace.service(Confinement).why_off
    if not reason or not job_settings().confine or has_agreed(workspace):
        return None
    text = (
        "Let agents run commands unconfined? They could read all your files, use the network, write the checkout and "
        "act as you."
    )
    detail = f"Jobs cannot be confined: {reason}. `pando doctor` says whether that can be cured."
    return workspace.service(Requests).ask(PANDO, MAIN, UNCONFINED, text, [NO, _YES], detail=detail)


def has_agreed(workspace: WorkspaceReader) -> bool:
    return bool(workspace.store.database.setting(_SETTING))


def note_agreement(workspace: Workspace, request: PersonRequest) -> None:
    if request.answer == _YES.name:
        workspace.store.database.set_setting(_SETTING, True)


def waiting_message(request: PersonRequest) -> str:
    return (
        "Commands cannot be confined on this machine, so they wait for the person to agree: "
        f"`pando answer {request.request_id} {_YES.name}`."
    )


def require_agreement(request: PersonRequest) -> None:
    if request.state == "open":
        raise Refusal("not-allowed", waiting_message(request), "Try again once the person has answered.")
    if request.answer != _YES.name:
        message = "The person does not allow commands, which cannot be confined on this machine."
        raise Refusal("not-allowed", message, "Go on with the other tools.")
