"""What a checkout's `.pandoignore` files list, for paths that capture's own walk does not come to."""

from pathlib import Path

from pando.backend.workspace.capture.gitignore import IgnoreRules


class PandoIgnore:
    """It reads each file once, when it is first needed."""

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout
        self._rules: dict[str, IgnoreRules | None] = {}

    def lists(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether it or a folder around it is listed. It need not exist."""
        rules = self._rules_in(path.rpartition("/")[0])
        return rules is None or rules.ignores(path, is_folder)

    def _rules_in(self, folder: str) -> IgnoreRules | None:
        """None in a folder that is listed itself."""
        if folder not in self._rules:
            around = self._rules_in(folder.rpartition("/")[0]) if folder else IgnoreRules()
            if around is None or (folder and around.ignores(folder, True)):
                self._rules[folder] = None
            else:
                self._rules[folder] = around.with_file(self._checkout / folder / ".pandoignore", folder)
        return self._rules[folder]
