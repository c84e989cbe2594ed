"""The code within the tags of a template, and the fields of a format string."""

import re

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|<%.*?%>|\$\{.*?\}|\{\w+[.\[][^\s{}]*\}", re.DOTALL)


def template_code(text: str) -> str:
    """Without the text around the tags. Every line keeps its number."""
    pieces, reached = [], 0
    for tag in _TAG.finditer(text):
        pieces += ["\n" * text.count("\n", reached, tag.start()), tag[0]]
        reached = tag.end()
    return " ".join(pieces)
