"""C's macros, whose bodies the grammar keeps as one token, and of whose names the server knows only other macros."""

import re
from collections.abc import Iterator

from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.names import Mention, words_in
from pando.backend.model.syntax import Node

BODY = "preproc_arg"
DEFINITIONS = ("preproc_def", "preproc_function_def")
_PIECE = re.compile(rb"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\d[\w.]*|([\w$\x80-\xff]+)""")


def parameters_of(definition: Node) -> list[str]:
    listed = definition.child("parameters") if definition.kind in DEFINITIONS else None
    return [each.text for each in listed.descendants("identifier")] if listed else []


def names_in_body(body: Node) -> Iterator[Mention]:
    """Less the macro's own parameters."""
    own = parameters_of(body.owner)
    for match in _PIECE.finditer(body.code):
        if match[1] and (name := match[1].decode()) not in own:
            yield Mention(body, body.start + match.start(), name)


def expanded_in(analysis: Analysis, scope: Node, name: str) -> Iterator[Mention]:
    """In the macros that a function uses, directly or through others."""
    visible = analysis.files.used_by([scope.source.path]) | {scope.source.path}
    if not any(name in words_in(body.code) for body in _bodies(analysis, name, visible)):
        return
    macros = {
        each.node: each.name
        for source in analysis.program.sources([analysis.files.sources[path] for path in sorted(visible)])
        for each in analysis.engine.public_declarations(source)
        if each.node.kind in DEFINITIONS
    }
    spelled = set(words_in(scope.code))
    while used := [node for node, macro in macros.items() if macro in spelled]:
        for node in used:
            del macros[node]
            for mention in (each for body in node.descendants(BODY) for each in names_in_body(body)):
                spelled.add(mention.name)
                if mention.name == name:
                    yield mention


def is_plain_argument(token: Node) -> bool:
    """Whether it is a name on its own within some arguments: no member, and in no other scope."""
    is_plain = token.kind == "identifier" and token.owner.kind != "qualified_identifier"
    return is_plain and any(each.role == "argument" for each in (token, *token.ancestors()))


def is_made_text(analysis: Analysis, mention: Mention, *, is_local: bool) -> bool:
    """Whether it is a whole argument of a macro of the project, which quotes it or makes another name of it.

    What is a local in this build may name a member in another's definition of the macro.
    """
    before = r"(?:#|[^.]\.|->|::)" if is_local else "#"
    call, sequence = mention.token.owner, mention.token.parent
    if not (sequence and mention.token.role == "argument"):
        return False
    position, macro = sequence.values.index(mention.token), call.children[0].text
    for source in analysis.program.sources(analysis.files.spelling(macro)):
        for definition in (each.node for each in analysis.engine.declared_in(source).get(macro, ())):
            for parameter in parameters_of(definition)[position : position + 1]:
                if any(
                    re.search(rf"{before}\s*{parameter}\b|\b{parameter}\s*##", each.text)
                    for each in definition.descendants(BODY)
                ):
                    return True
    return False


def _bodies(analysis: Analysis, name: str, paths: set[str]) -> Iterator[Node]:
    for source in analysis.program.sources(analysis.files.spelling(name, paths)):
        yield from source.nodes(source.table.of_kind(BODY))
