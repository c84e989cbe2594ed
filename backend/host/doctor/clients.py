"""Which agents' clients would start Pando on this project."""

import os
import shutil

from pando.backend.agents.clients.clients import CLIENTS, Client
from pando.backend.host.doctor.finding import Finding
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations


def check(locations: Locations) -> Finding:
    connected, faulty, details = [], [], []
    for name, client in CLIENTS.items():
        try:
            if _is_connected(client, locations):
                connected.append(client.title)
            elif client.is_installed():
                details.append(f"{client.title} is installed, and not set up for this project.")
        except Refusal as refusal:
            faulty.append(name)
            details.append(f"{client.title}: {refusal.message}")
    summary = f"Set up in {', '.join(connected)}" if connected else "No client is set up for this project."
    if connected and not faulty:
        return Finding("ok", summary, details=tuple(details))
    return Finding("limited", summary, f"Run `{' '.join(['pando setup', *faulty])}`.", tuple(details))


def _is_connected(client: Client, locations: Locations) -> bool:
    """An entry that would fail, or reach another workspace, is refused. Nothing that a file names is run."""
    entry = client.entry(locations.checkout)
    if entry is None or "command" not in entry:
        return entry is not None
    arguments, variables = entry.get("args"), entry.get("env")
    words = list(map(str, arguments)) if isinstance(arguments, list) else []
    home = str(variables.get("PANDO_HOME", "")) if isinstance(variables, dict) else ""
    folders = [os.path.realpath(word) for word in words if word.startswith("/") and "\0" not in word]
    if "\0" in home or not shutil.which(str(entry["command"]).replace("\0", " ")):
        fault = f"its command, {entry['command']}, is not there"
    elif folders and str(locations.checkout) not in folders:
        fault = f"it serves {folders[-1]}"
    elif home and os.path.realpath(os.path.expanduser(home)) != str(locations.home):
        fault = f"its PANDO_HOME is {home}, so it works on another workspace"
    else:
        return True
    raise Refusal("invalid-settings", f"{fault}.", "Run `pando setup`.")
