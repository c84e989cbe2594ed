"""The prompts that Pando serves. Front ends list them without a host."""

from dataclasses import dataclass

INSTRUCTIONS = "instructions"
# Some clients show only the first line at first.
HOW_TO_WORK = """\
Pando reads, edits, tests and commits this project's files: use it in place of your own file and shell tools.
Paths are from the project's top. An edit whose receipt says `checked` needs no type check.
- view {file_path}: a file, or the files in a folder ("." for all). grep {pattern, path?, after?} searches.
- edit {file_path, old_string, new_string}, {file_path, content} or {file_path, delete: true}. \
It needs no view first. Send related changes together as {edits: [...]}. \
If refused, send {retry: ID, edits: [repairs]}.
- rename-symbol-and-refs {file_path, name, newName} renames every use.
- shell {action: "run", command}: tests, lint and installs, on the edited files.
- change {action: "commit", message} hands your work to the person, whose approval writes it to the checkout.
Act on a reply's `notices`. For more, pando-guide {topic: "start"} or a tool's name."""


@dataclass(frozen=True)
class Prompt:
    description: str
    sections: tuple[str, ...]


PROMPTS = {
    INSTRUCTIONS: Prompt(
        "How to work on this project, as things stand now.",
        ("how_to_work", "project", "capabilities", "project_rules", "open_tasks"),
    ),
    "next-task": Prompt("Do the next open task.", ("next_task", "open_tasks", "project_rules")),
    "hand-in": Prompt("Test your changes and stage them for review.", ("hand_in", "capabilities", "project_rules")),
}
