"""The manual's page of keys. `python -m pando.app.workstation.key_reference docs/keys.md` rewrites it."""

import sys
from pathlib import Path

from pando.app.workstation.actions import all_actions
from pando.widgets.keys import spelled

_OPENING = """\
# Keys

Every action of [the workstation](workstation.md), by the place where it applies. `^` is Ctrl. To give an action other
keys, name its ID in your [settings](workstation.md#settings).
"""
_FIRST = ("Everywhere", "Every pane", "Code screen", "History", "Nodes")


def key_reference() -> str:
    groups: dict[str, dict[str, str]] = {group: {} for group in _FIRST}
    for action in sorted(all_actions(), key=lambda action: (action.group, action.name)):
        keys = " ".join(f"`{spelled([key])}`" for key in action.binding.key.split(","))
        groups.setdefault(action.group, {})[action.name] = f"| {keys} | {action.binding.tooltip} | `{action.name}` |\n"
    tables = (
        f"\n## {group}\n\n| Key | Action | ID |\n|---|---|---|\n{''.join(rows.values())}"
        for group, rows in groups.items()
    )
    return _OPENING + "".join(tables)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(key_reference(), "utf-8")
