"""The places where a template reads a name of a module, if it is certain that it is given that module.

    render(request, "cart.html", {"options": options})        {% if options.SHOW_TAX %}

Which view renders which template is not known. So `options` counts only if all the project's code and all its
templates give that word no other value, and no framework does.
"""

import re
from collections.abc import Collection, Iterator

from pando.backend.languages.python.frameworks.templates import is_template
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import decorators, is_docstring, literal, named_expression, positional
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.languages.treesitter.description import words
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.syntax import Node

_TAG = re.compile(rb"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_QUOTED = re.compile(rb""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
_PRINTS_TAGS = re.compile(rb"\{%[-+]?\s*(?:verbatim|raw)\b")
# Flask, Jinja, Django and their extensions put these in the context by themselves.
_OF_FRAMEWORKS = words(
    "app block config current_user debug filter form forloop g loop messages object page page_obj paginator perms "
    "request self session settings site table user view"
)


def renamed_in_templates(
    analysis: Analysis, variables: Collection[Variable], old: str, new: str
) -> dict[DocumentId, bytes]:
    """The new content of each template that changes."""
    modules = [analysis.names.module_of(each.source) for each in variables if each.is_global]
    # Django's templates cannot read a name that begins with an underscore.
    if not modules or new.startswith("_"):
        return {}
    files = (e for e in analysis.program.manifest if e.kind == "file" and e.size <= MAX_SOURCE_BYTES * 4)
    entries = [each for each in files if is_template(each.path) and not each.language]
    texts = {each.document_id: analysis.program.content(each) for each in entries}
    # Elsewhere, what looks like a tag may be text: in a page of documentation, or in a notebook.
    rendered = [each.document_id for each in entries if "/templates/" in f"/{each.path}"]
    read = re.compile(rb"(?<![\w.|])(\w+)\.(%b)(?![\w\x80-\xff])" % re.escape(old.encode()))
    reads = [
        (key, found)
        for key in rendered
        if old.encode() in texts[key] and not _PRINTS_TAGS.search(texts[key])
        for found in read.finditer(_code(texts[key]))
    ]
    holders = {found[1] for _, found in reads}
    certain = {each for each in holders if _is_always(analysis, each.decode(), modules, texts.values())}
    contents: dict[DocumentId, bytes] = {}
    for key, found in (each for each in reversed(reads) if each[1][1] in certain):
        text = contents.get(key, texts[key])
        contents[key] = text[: found.start(2)] + new.encode() + text[found.end(2) :]
    return contents


def _code(template: bytes) -> bytes:
    """With blanks for the text around the tags and for the strings within them."""
    code = bytearray(b" " * len(template))
    for tag in _TAG.finditer(template):
        code[tag.start() : tag.end()] = _QUOTED.sub(lambda string: b" " * len(string[0]), tag[0])
    return bytes(code)


def _is_always(analysis: Analysis, word: str, modules: list[Module], templates: Collection[bytes]) -> bool:
    # A generic view names its object after the model.
    model = re.compile(rb"(?i)\bclass %b\b" % word.encode())
    if word in _OF_FRAMEWORKS or any(model.search(analysis.program.content(each)) for each in analysis.entries):
        return False
    mentions = [each for each in analysis.spelled(word) if not is_docstring(each.token)]
    given = [*map(_value_given, mentions), *_given_by_templates(analysis, word, templates)]
    values = [each for each in given if each is None or each.owner.kind not in ("dotted_name", "aliased_import")]
    return bool(values) and all(each and _is_among(analysis, each, modules) for each in values)


def _is_among(analysis: Analysis, expression: Node, modules: list[Module]) -> bool:
    values = analysis.values.of(expression)
    return bool(values) and all(each in modules for each in values)


def _value_given(mention: Mention) -> Node | None:
    """What the word stands for there, as a key, a keyword or a name. None if that cannot be told."""
    token, owner = mention.token, mention.token.owner
    if mention.role == "keyword" or (mention.role == "key" and owner.kind == "pair"):
        return owner.child("value")
    if mention.role == "key":
        return owner.owner.child("right") if owner.field == "left" else None
    return None if mention.in_string else named_expression(token)


def _given_by_templates(analysis: Analysis, word: str, templates: Collection[bytes]) -> Iterator[Node | None]:
    """Only `… | filter as word` is followed. Wherever else the word stands alone, it may get any value."""
    alone = re.compile(rb"(?:\|\s*(\w+)\s+as\s+)?(?<![\w.])%b(?![\w.])" % word.encode())
    for found in (each for text in templates if word.encode() in text for each in alone.finditer(_code(text))):
        yield from _results_of_filter(analysis, found[1].decode()) if found[1] else [None]


def _results_of_filter(analysis: Analysis, name: str) -> list[Node | None]:
    """Of the one function of that name among the template tags, short of the strings by which it gives up."""
    mentions = [each for each in analysis.spelled(name) if not is_docstring(each.token)]
    functions = [e.token.owner for e in mentions if analysis.meanings.declared(e) and "templatetags/" in e.source.path]
    if [each.kind for each in functions] != ["function_definition"]:
        return [None]
    is_wrapped = any(not each.code.endswith(b".filter") for each in decorators(functions[0]))
    strings = [each.token for each in mentions if each.in_string and literal(each.token) == name]
    if is_wrapped or any([each.text for each in positional(one.owner)[1:]] != [name] for one in strings):
        return [None]
    results = [each.children[-1] for each in functions[0].descendants("return_statement")]
    return [each for each in results if literal(each) != ""]
