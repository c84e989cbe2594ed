"""The code within the tags of a template, and the fields of a format string."""

import re

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|<%.*?%>|\$\{.*?\}|\{\w+[.\[][^\s{}]*\}", re.DOTALL)
_SUFFIXES = (".ipynb", ".html", ".htm", ".txt", ".xml", ".jinja", ".jinja2", ".j2", ".mako", ".tmpl", ".tpl")


def is_template(path: str) -> bool:
    return path.endswith(_SUFFIXES) or ("/templates/" in f"/{path}" and not path.endswith(".py"))


def template_code(text: str) -> str:
    """Without the text around the tags. Every line keeps its number."""
    pieces, reached = [], 0
    for tag in _TAG.finditer(text):
        pieces += ["\n" * text.count("\n", reached, tag.start()), tag[0]]
        reached = tag.end()
    return " ".join(pieces)
