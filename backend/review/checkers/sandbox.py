"""Running the project's code for a build: confined, without the network, and for a limited time."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pando.backend.jobs.confinement.agreement import ask_to_run_unconfined, require_agreement
from pando.backend.jobs.confinement.service import Access, Confinement
from pando.backend.jobs.run_to_end import run_to_end
from pando.backend.languages.checkers.interface import Output
from pando.backend.languages.interface import Surroundings
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.view import WorkspaceReader


def run_confined(
    workspace: WorkspaceReader,
    command: Sequence[str],
    folder: Path,
    surroundings: Surroundings,
    is_cancelled: Callable[[], bool],
) -> Output:
    """It can write only `folder`. Raises OSError if it does not start, or does not end."""
    if request := ask_to_run_unconfined(workspace):
        require_agreement(request)
    # Until it is copied, `root` is the checkout, of which only the dependencies come in.
    dependencies = [surroundings.root / mount for mount in surroundings.mounts]
    readable = dependencies if surroundings.root == surroundings.checkout else [surroundings.root]
    with workspace.service(Confinement).private(
        Access(folder, readable=readable, surroundings=surroundings)
    ) as sandbox:
        try:
            output = run_to_end(command, folder, sandbox.variables, sandbox, is_cancelled)
        except OSError:
            if not is_cancelled():
                raise
    if is_cancelled():
        raise cancelled()
    return output


def cancelled() -> Refusal:
    return Refusal("cancelled", "The call was cancelled during its build.", "Nothing was changed.")


def checker_failed(title: str, reason: object) -> Refusal:
    hint = "Check the project's dependencies and settings. force stages a commit that is not built."
    return Refusal("compiler-failed", f"{title} failed. {str(reason)[:1000]}", hint)
