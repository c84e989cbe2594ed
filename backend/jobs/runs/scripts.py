"""The command that runs a script of a package.json."""

import contextlib
import json
import shlex
from collections.abc import Sequence

from pando.backend.jobs.service import Jobs
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip, printable
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.workspace import Workspace

MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def script_command(workspace: Workspace, folder: str, name: str, arguments: Sequence[str]) -> str:
    """From the nearest package at or above `folder` that has the script, drafts included."""
    tree = Tree(workspace.service(Sibling).in_step()[0].files)
    prefixes = [*(f"{each}/" for each in reversed(folders_of(f"{folder}/")) if each), ""]
    scripts = {prefix: _scripts_in(tree, f"{prefix}package.json") for prefix in prefixes}
    home = next((prefix for prefix in prefixes if name in scripts[prefix]), None)
    if home is None:
        known = clip(printable(", ".join(dict.fromkeys(each for names in scripts.values() for each in names))), 600)
        hint = f"The scripts are {known}." if known else "No package.json here has scripts."
        raise Refusal("not-found", f"There is no script {clip(name, 80)!r}.", hint)
    locked = (each for prefix in prefixes for lock, each in MANAGERS.items() if tree.status(prefix + lock))
    manager = next(filter(workspace.service(Jobs).launcher.finds, locked), "npm")
    separator = ["--"] if manager == "npm" and arguments else []
    command = shlex.join([manager, "run", "--silent", name, *separator, *arguments])
    return f"cd {shlex.quote(f'./{home}')} && {command}" if home else command


def _scripts_in(tree: Tree, path: str) -> list[str]:
    with contextlib.suppress(OSError):
        if (file := tree.read(path)).kind == "file":
            try:
                package = json.loads(file.content)
            except (ValueError, RecursionError) as error:
                raise Refusal("invalid-syntax", f"{path} is not JSON: {error}.", "Correct it.") from error
            scripts = package.get("scripts") if isinstance(package, dict) else None
            return list(scripts) if isinstance(scripts, dict) else []
    return []
