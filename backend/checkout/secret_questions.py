"""Asking the person about the files that would enter history, if they did not look like secrets."""

from pando.backend.model.replies.requests import Choice, PersonRequest
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import printable
from pando.backend.workspace.capture.scan import Scan
from pando.backend.workspace.person_requests import PANDO, Requests
from pando.backend.workspace.workspace import Workspace

SECRET_FILE = "secret-file"

_AT_ONCE = 10
_CHOICES = (Choice("no", "n", "Leave it out"), Choice("take", "t", "Take it at the next sync, for all agents to read"))


def ask_about_secrets(workspace: Workspace, scan: Scan) -> None:
    """Each is asked about once. A question about a file that is gone, or that git tracks now, is withdrawn."""
    requests = workspace.service(Requests)
    undecided = {printable(path): why for path, why in scan.secrets.items() if path not in scan.decisions}
    for request in requests.open():
        if request.kind == SECRET_FILE and request.subject["path"] not in undecided:
            requests.withdraw(request.request_id)
    for path in sorted(undecided)[:_AT_ONCE]:
        text = f"{path} looks like a secret ({undecided[path]}), so it is not taken into history."
        if path in workspace.view(workspace.store.history.base_id).manifest.by_path:
            text += " What was taken of it before stays until you run `pando purge`."
        requests.ask(PANDO, MAIN, SECRET_FILE, text, _CHOICES, subject={"path": path})


def note_answer(workspace: Workspace, request: PersonRequest) -> None:
    withheld = workspace.store.withheld
    for path in withheld.paths():
        if printable(path) == request.subject["path"]:
            withheld.decide(path, "taken" if request.answer == "take" else "left-out")
