"""The manual's key reference. `python -m pando.app.workstation.key_reference docs/workstation.md` rewrites it."""

import importlib
import sys
from pathlib import Path

from pando.app.workstation.actions import all_actions
from pando.widgets.keys import spelled

HEADING = "## Keys\n"
_FIRST = ("Everywhere", "Every pane", "Code screen", "History", "Nodes")


def key_reference() -> str:
    """The manual's last section."""
    importlib.import_module("pando.app.workstation.app")
    groups: dict[str, dict[str, str]] = {group: {} for group in _FIRST}
    for action in sorted(all_actions(), key=lambda action: (action.group, action.name)):
        keys = " ".join(f"`{spelled([key])}`" for key in action.binding.key.split(","))
        groups.setdefault(action.group, {})[action.name] = f"| {keys} | {action.binding.tooltip} | `{action.name}` |\n"
    tables = (
        f"\n### {group}\n\n| Key | Action | ID |\n|---|---|---|\n{''.join(rows.values())}"
        for group, rows in groups.items()
    )
    return HEADING + "".join(tables)


if __name__ == "__main__":
    manual = Path(sys.argv[1])
    manual.write_text(manual.read_text("utf-8").partition(HEADING)[0] + key_reference(), "utf-8")
