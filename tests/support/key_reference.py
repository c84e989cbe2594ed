"""docs/keys.md, from the bindings. `PYTHONPATH=tests python -m support.key_reference` writes it."""

from pando.app.workstation.actions import all_actions
from pando.widgets.keys import spelled
from support.paths import REPOSITORY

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
    (REPOSITORY / "docs/keys.md").write_text(key_reference(), "utf-8")
