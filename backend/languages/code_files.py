"""Whether a file that Pando does not manage is code, and whose modules it can use.

Pygments' table of file names says what is written in some language. Less its prose, data, settings and styles, that
is code. So is a script with a `#!` line, and HTML that holds a script or a template's tags:

    main.rb                      Code("Ruby")
    App.astro                    Code("Astro", "ts")
    bin/tool, `#!/bin/python3`   Code("Python", "python")
    README.md, logo.svg          None
"""

import fnmatch
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

from pando.backend.languages.registry import LISTINGS, language_of
from pando.backend.model.content import decode_text, is_binary

# Whose modules a file can import: "ts", "python", or the name of a language server. A "template" imports nothing, and
# is handed objects of either of the first two.
Family = str


@dataclass(frozen=True, slots=True)
class Code:
    title: str
    family: Family | None = None


_MANAGED_FAMILIES: dict[str, Family] = {"ts": "ts", "js": "ts", "vue": "ts", "svelte": "ts", "python": "python"}
# What Pygments lacks, and what can use TypeScript or Python.
_BY_SUFFIX = {
    suffix: code
    for suffixes, code in {
        ".astro": Code("Astro", "ts"),
        ".mdx .svx": Code("Markdown with components", "ts"),
        ".marko .riot .gjs .gts": Code("a component's language", "ts"),
        ".coffee": Code("CoffeeScript", "ts"),
        ".ipynb": Code("a notebook", "python"),
        ".pyx .pxd .pxi": Code("Cython", "python"),
        ".pyw .wsgi .tac": Code("a Python script", "python"),
        ".jinja .jinja2 .j2 .mako .njk .ejs .erb .hbs .mustache": Code("a template", "template"),
        ".cshtml .razor": Code("Razor"),
        ".prisma": Code("Prisma"),
        ".gql": Code("GraphQL"),
    }.items()
    for suffix in suffixes.split()
}
_HTML = (".html", ".htm", ".xhtml")
# Pygments' modules and lexers that are not for code, and the lexers in those modules that are.
_NOT_CODE = {
    *("asc", "bibtex", "configs", "console", "css", "data", "diff", "dns", "email", "graphviz", "installers"),
    *("json5", "ldap", "markup", "procfile", "rdf", "scdoc", "sgf", "special", "srcinfo", "textfmts", "typst"),
    *("usd", "wowtoc", "xorg", "Bash Session", "DTD", "Modula-2", "PostScript", "Rd", "TAP", "XML"),
}
_CODE_AMONG_SETTINGS = ("Docker", "Terraform")
_INLINE_SCRIPT = re.compile(r"<script\b(?![^>]*(?:json|importmap))[^>]*>\s*+(?!</script)", re.IGNORECASE)
_TEMPLATE_TAG = re.compile(r"\{\{|\{%|<%|\s(?:\*ng\w+|\(\w+\)|\[[\w.()]+\])=")
_INTERPRETERS = {
    "python|pypy|uv": Code("a Python script", "python"),
    "node|deno|bun|tsx|zx": Code("a JavaScript script", "ts"),
}


def code_in(name: str, read: Callable[[], bytes]) -> Code | None:
    """`name` is a file's, without its folder. It is read only where that does not decide."""
    if code := code_by_suffix(name):
        return code
    if name.endswith(_HTML):
        text = decode_text(read())
        if _TEMPLATE_TAG.search(text):
            return Code("a template", "template")
        return Code("HTML with a script", "ts") if _INLINE_SCRIPT.search(text) else None
    titles = _titles(name)
    if titles and not all(titles.values()):
        return None
    if not titles and "." in name[1:] and not name.endswith((".cgi", ".command", ".in")):
        return None
    content = read()
    # Compiled and packed files share suffixes with rare languages, as gettext's `.mo` does with Modelica.
    if is_binary(content):
        return None
    start = content[:2000]
    if start.startswith((b"#!/", b"#! /")):
        line = start.partition(b"\n")[0].decode(errors="replace")
        known = (code for words, code in _INTERPRETERS.items() if re.search(rf"\b(?:{words})[\d.]*\b", line))
        return next(known, Code("a script"))
    return Code(min(titles, key=len)) if titles else None


def code_by_suffix(name: str) -> Code | None:
    """Source of a managed language, or of one that is listed here."""
    if language := language_of(name):
        return Code(LISTINGS[language].title, _MANAGED_FAMILIES.get(language, LISTINGS[language].server))
    return _BY_SUFFIX.get(name[name.rfind(".") :])


def _titles(name: str) -> dict[str, bool]:
    """The languages that Pygments knows this name for, and whether each is code. A whole name beats a suffix."""
    table = _table()
    suffixes = (f"*{name[at:]}" for at, character in enumerate(name) if character == ".")
    if found := next(filter(None, map(table.get, (name, *suffixes))), None):
        return found
    return next((table[pattern] for pattern in _patterns() if fnmatch.fnmatchcase(name, pattern)), {})


@functools.cache
def _table() -> dict[str, dict[str, bool]]:
    from pygments.lexers import LEXERS  # type: ignore[import-untyped]

    table: dict[str, dict[str, bool]] = {}
    for module, title, _, patterns, _ in LEXERS.values():
        is_code = title in _CODE_AMONG_SETTINGS or _NOT_CODE.isdisjoint((title, module.rpartition(".")[2]))
        for pattern in patterns:
            table.setdefault(pattern, {})[title] = is_code
    return table


@functools.cache
def _patterns() -> list[str]:
    """Such as `Dockerfile.*`."""
    return [pattern for pattern in _table() if pattern.endswith("*") and not pattern.startswith("*")]
