"""The strings by which an ORM names a model: `ForeignKey("Author")`, `"blog.Author"`, `relationship("Author")`."""

import re
from collections.abc import Iterable, Iterator

from pando.backend.languages.python.frameworks.libraries import third_party_bases
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import Mention, statement_of
from pando.backend.languages.python.syntax.nodes import callee_name, keyword_of, literal, positional
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.syntax import Node

_RELATIONS = ("ForeignKey", "OneToOneField", "ManyToManyField", "GenericRelation", "ParentalKey", "relationship")
_APP = re.compile(r"(\w+)/models(?:\.py$|/)")


def is_migration(path: str) -> bool:
    """It speaks of the models as they were, so it must stay as it is."""
    return "/migrations/" in f"/{path}"


def model_strings(analysis: Analysis, variables: list[Variable], mentions: Iterable[Mention]) -> Iterator[Mention]:
    classes = [each.node for variable in variables for each in variable.declarations if each.kind == "class"]
    if not any(third_party_bases(analysis, each) for each in classes):
        return
    app = _app_of(classes[0].source.path)
    mentions = list(mentions)
    namesakes = [
        each for each in mentions if each.token.field == "name" and each.token.owner.kind == "class_definition"
    ]
    for mention in (each for each in mentions if each.in_string and not is_migration(each.source.path)):
        label, _, name = (literal(mention.token) or "").rpartition(".")
        if name == mention.spelling and _names_a_model(mention.token):
            owner = mention.token.owner
            if callee_name(owner) == "get_model" and len(arguments := positional(owner)) == 2:
                label = literal(arguments[0]) or ""
            is_in_app = app is not None and (label or _app_of(mention.source.path)) == app
            if is_in_app or (not label and len(namesakes) == 1):
                yield mention


def _app_of(path: str) -> str | None:
    found = _APP.search(path)
    return found[1] if found else None


def _names_a_model(string: Node) -> bool:
    owner = string.owner
    if owner.kind == "keyword_argument":
        return keyword_of(owner) in ("to", "through", "sender")
    is_first = positional(owner)[:1] == [string] and callee_name(owner) in _RELATIONS
    return is_first or callee_name(owner) == "get_model" or statement_of(string).code.startswith(b"AUTH_USER_MODEL")
