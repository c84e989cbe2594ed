"""What `?` says about the pane that has the focus, by the title of that pane's or its screen's keys."""

HELP = {
    "History": "Every snapshot, newest first. The cursor only looks; selecting moves the head. "
    "@ head · ● another fork's head · ◆ checkout · ! unchecked · "
    "✓ ✗ its checks passed, failed · ⇄ compared with · +3 folded edits · ✎2 drafts on this head",
    "Nodes": "The files of the snapshot in view, their declarations, and the IDs that agents use. "
    "A added · M modified · R moved · ƒ function · ◆ class or enum · ◇ type · • variable",
    "Source": "The file in the snapshot in view. The margin marks the chosen node, and ✗ a problem. "
    "The keys act on the name at the cursor.",
    "Code screen": "The tabs show the snapshot in view: its change, source, references, problems and types.",
    "Life of a node": "Every snapshot that touched this node, across renames and moves, with who made it.",
    "Preview of an edit": "What the edit would change. Nothing has changed yet.",
    "Forks": "Each fork is a head with its own drafts, folder and reviews. Viewing one moves no head. "
    "@ the one that your keys act on · ≠ would conflict with another",
    "Activity": "Agents' calls and refusals, and everyone's snapshots. "
    "At the right are the size of each reply and the time that it took.",
    "Review screen": "Nothing reaches your checkout until you approve it here. "
    "✓ accepted · ✗ rejected · ± accepted in part. What you reject stays in the head.",
    "Changes screen": "What each fork holds that your checkout does not. ≠ marked conflicts · ✎ drafts, saved in its "
    "folder and in no snapshot · ○ kept in its head. On a heading, a key acts on all that is under it.",
    "Pano screen": "One board of docs and tasks for all your workspaces. "
    "Name a workspace with @ in a comment to give its agent a task.",
    "Jobs screen": "Commands run in the sibling, which shows the head. ● running · ✓ exit 0 · ✗ failed · "
    "⊘ cancelled · ? lost · @4 its snapshot · * with drafts, or the head moved · ◫ pinned",
    "Switches": "Allow changes lets an agent stage reviews and run scripts. Network lets its jobs reach out. "
    "An agent follows the workspace's switch until it has its own. ! open: it is off, but jobs are not confined.",
    "Agents screen": "The panes show the agent at the cursor. ● at work · ◌ waiting for you · ○ idle · "
    "− not connected or stopped · ✗ failed. One that Pando has started shows its conversation.",
    "Conversation": "What the agent says and does. ┃ you · ┊ news that woke it · ● its words · ∴ its thoughts · "
    "≡ its plan · ○ ◐ ✓ ✗ a call that is due, running, done, failed · ! one that waits for you",
    "Inbox screen": "All that needs you, from every agent. The keys under an item answer it. "
    "◌ not yet: its checks are running, or its agent is putting it right.",
}
