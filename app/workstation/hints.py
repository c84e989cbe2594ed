"""A refusal's hint as the person can follow it here. The host words it for an agent, which calls tools.

Keep what it uses, or make the change with compilerCheck false.   ->   Keep what it uses.
List the changed files with status.                               ->   6 lists the changed files.
"""

import re
from collections.abc import Callable

# Advice that a key can follow, with that key's action and its default.
_BY_KEY = [
    (r'To read them, keep them: change, action "keep"', "{} shows them", "screen-changes", "6"),
    (r"List the (changed files|drafts) with status", r"{} lists the \1", "screen-changes", "6"),
    (r"Resolve each conflict, and remove its markers", "{} lists them, to resolve", "screen-changes", "6"),
    (r"List them with `fork`", "{} lists them", "forks", "B"),
    (r"with (?:the )?shell(?: tool)?\b", "with a command ({})", "run", "dollar_sign"),
    (r"\brun `pando sync`", "press {}", "sync", "ctrl+s"),
    (r"\bRun `pando sync`", "Press {}", "sync", "ctrl+s"),
]
_IN_WORDS = {"invocationArgument": "argument for the calls"}
# A request's field, a tool, or a value in JSON. The names of the project's own code stand between backticks.
_OF_A_REQUEST = re.compile(
    r"(?<![`\w./-])[a-z]+(?:[A-Z][a-z]+)+(?![`\w/]|\.\w)|\b(?:snapshot|node|symbol|document)Id|compilerCheck"
    r"|\b(?:browse|read|write|move|transform|replace|pando)-(?:code|nodes?|entry|symbol|opaque|guide)"
    r'|\b(?:with|use|in a|in one) (?:insert|edit|status|transaction|force)\b|\baction "|: true\b|\bforce stages',
)


def for_the_person(hint: str, key_of: Callable[[str, str], str]) -> str:
    """Of several ways on, those that only a tool offers are left out."""
    for pattern, words, action, default in _BY_KEY:
        hint = re.sub(pattern, words.format(key_of(action, default).replace("\\", r"\\")), hint)
    for field, words in _IN_WORDS.items():
        hint = hint.replace(field, words)
    if not _OF_A_REQUEST.search(hint):
        return hint
    sentences = []
    for sentence in re.split(r"(?<=\.)\s+", hint):
        ways = [way for way in sentence.removesuffix(".").split(", or ") if not _OF_A_REQUEST.search(way)]
        if text := ", or ".join(ways):
            sentences.append(f"{text[0].upper()}{text[1:]}.")
    return " ".join(sentences)
