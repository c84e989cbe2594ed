"""A checklist from the Pano to the checkout through three scripted agents, by keys in a real terminal."""

import re

from support.processes import eventually, pando
from support.started import add_recipe, rule, run_unconfined_if_need_be
from support.terminal import NEEDS_TMUX, terminal_on

PRICES = "".join(f"export function {name}(): number {{\n  return 0;\n}}\n\n" for name in ("tax", "fee", "tip"))
FILES = {"src/prices.ts": PRICES, ".pando.toml": "[checks]\nnone-negative = \"! grep -rn 'return -' src\"\n"}
ITEMS = ["Set the tax", "Set the fee", "Set the tip"]
TITLES = ["Tax of 7", "Fee of 20", "Tip of 3"]


def returns(name, old, new, message):
    old, new = (f"{name}(): number {{\n  return {value};" for value in (old, new))
    edit = {"call": "edit", "with": {"file_path": "src/prices.ts", "old_string": old, "new_string": new}}
    return edit, {"call": "change", "with": {"action": "commit", "message": message}}


@NEEDS_TMUX
def test_three_items_go_to_three_agents_and_all_their_reviews_land(checkout):
    run_unconfined_if_need_be()
    question = {"action": "ask", "payload": {"question": "How high is the fee?", "options": ["10", "20"]}}
    add_recipe(
        "scripted",
        rule(r"Task \d+: Set the tax", *returns("tax", 0, 7, "Tax of 7")),
        rule(r"Task \d+: Set the fee", {"call": "task", "with": question}),
        rule(r"The person says: (\d+)", *returns("fee", 0, "$1", "Fee of $1")),
        rule(r"Task \d+: Set the tip", *returns("tip", 0, -3, "Tip of -3")),
        rule("none-negative", {"say": "A tip cannot be negative."}, *returns("tip", -3, 3, "Tip of 3")),
    )
    project = checkout(FILES)
    with terminal_on(project, 80, 24) as person:
        person.sees("head 1")
        person.press("3")
        person.sees("Tasks")
        person.answer("n", "New doc", "Prices")
        person.press(*(key for item in ITEMS for key in (f"- [ ] {item}", "Enter")), "C-s")
        person.sees("0/3", gone=["New doc"])
        person.answer("H", "Hand the checklist out to", "scripted")
        person.sees("at most 3 at once")
        person.press("Enter")

        person.sees("scripted-b asks: How high is the fee?")
        person.press("A")
        person.sees("a  10", "b  20")
        person.press("b", "7")
        person.sees(*TITLES, "Inbox !3", gone=["not yet", "Tip of -3"])

        person.press("5")
        person.sees("scripted-a · scripted", "scripted-c Task")
        person.press("G", "Enter")
        person.sees("scripted-c · scripted", "A tip cannot be negative.")
        assert (project / "src/prices.ts").read_text() == PRICES

        landed = []
        for left in (2, 1, 0):
            person.press("A")
            person.sees("Queue", f"{left + 1} open")
            person.press("a")
            landed += re.findall(r"Approve review (\d+)", person.sees("Approve review"))
            person.press("y")
            person.sees(f"{left} open", gone=["Approve review"])
        assert len(set(landed)) == 3
        person.press("3")
        person.sees("3/3", gone=["!"])
        eventually(lambda: pando(project, "agent", "list").stdout.count("stopped") == 3, 180)
    assert re.findall(r"return (\S+);", (project / "src/prices.ts").read_text()) == ["7", "20", "3"]
