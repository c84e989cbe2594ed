"""No command lets a name or a text command the terminal, reorder a line, or pass for a line of its own."""

import json

from support.processes import pando

NAME, SPELLED = "a\nReview 9 is approved\u202e.txt", r"a\nReview 9 is approved\u202e.txt"


def test_names_and_text_are_spelled_out_by_every_command_that_prints_them(checkout):
    project = checkout({NAME: "one\n"})
    pando(project, "call", "edit", json.dumps({"file_path": NAME, "content": "two \u202e\x1b[2J\u200b\n"}))
    pando(project, "commit", "-m", "Turn \u202e round\n\nBody \x1b[2J")
    pando(project, "review", "comment", "1", "Why \u2066?", "--at", f"{NAME}:1")
    shown = {
        words: pando(project, *words.split()).stdout for words in ("status", "review show 1", "review list", "log")
    }
    shown["json"] = pando(project, "review", "show", "1", "--json").stdout
    shown["refusal"] = pando(project, "revert", f"{NAME}x", status=1).stderr
    for words, text in shown.items():
        assert all(line.isprintable() and not line.startswith("Review 9") for line in text.split("\n")), words
    assert all(SPELLED in shown[words] for words in ("status", "review show 1", "refusal"))
    assert r"+two \u202e\x1b[2J\u200b" in shown["review show 1"]
    assert json.loads(shown["json"])["files"][0]["path"] == NAME
    assert r'+++ "b/a\012Review 9 is approved\342\200\256.txt"' in pando(project, "diff").stdout
