"""Which paths in the checkout's git history are not for agents."""

from pando.backend.model.manifest import folders_of
from pando.backend.workspace.capture.git import GitState, ask_git
from pando.backend.workspace.capture.pandoignore import PandoIgnore
from pando.backend.workspace.capture.scan import capture_settings
from pando.backend.workspace.capture.secret_files import is_likely_secret
from pando.backend.workspace.workspace import Workspace


class PrivatePaths:
    """What `.pandoignore` lists, what is withheld or purged, and a secret that was committed once and then removed."""

    def __init__(self, workspace: Workspace, state: GitState) -> None:
        checkout, withheld = workspace.locations.checkout, workspace.store.withheld
        self._prefix = ask_git(checkout, "rev-parse", "--show-prefix") or ""
        self._listed, self._tracked = PandoIgnore(checkout), state.tracked
        self._withheld = {*withheld.paths(), *(path for path, how in withheld.decisions().items() if how == "purged")}
        self._takes_secrets = capture_settings().secrets

    def holds(self, path_in_repository: str) -> bool:
        is_secret = not self._takes_secrets and is_likely_secret(path_in_repository.rpartition("/")[2])
        if not path_in_repository.startswith(self._prefix):
            return is_secret
        path = path_in_repository.removeprefix(self._prefix)
        if self._listed.lists(path) or not self._withheld.isdisjoint([path, *folders_of(path)]):
            return True
        return is_secret and path not in self._tracked
