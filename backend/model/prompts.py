"""The prompts that Pando serves. Front ends list them without a host."""

from dataclasses import dataclass

INSTRUCTIONS = "instructions"
HOW_TO_WORK = (
    "Pando holds this project as a versioned program. Find code with browse-code, read it with read-node and change it "
    'by ID; every change is compiler-checked and becomes a snapshot. Begin with pando-guide {"topic": "start"}.'
)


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
