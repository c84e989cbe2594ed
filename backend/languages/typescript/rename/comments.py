"""Names in doc comments, and what they stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.typescript.compiler.checker import Checker, Meaning
from pando.backend.languages.typescript.syntax.doc_comments import DocComment, Tag, comment_at
from pando.backend.languages.typescript.syntax.grammar import KIND_NAMES
from pando.backend.model.syntax import Node, Source

_MAY_NAME_A_PARAMETER = (
    *("QualifiedName", "TypePredicate", "TypeQuery", "TypeReference", "TypeParameter"),
    *("JSDocLink", "JSDocLinkCode", "JSDocLinkPlain", "JSDocNameReference"),
)


@dataclass(frozen=True, slots=True)
class Mention:
    """A name in a comment. If the comment imports it, `follows` are the keys of its source."""

    source: Source
    start: int
    end: int
    keys: frozenset[int | str]
    follows: frozenset[int | str] = frozenset()


def mentions_in_comments(checker: Checker, source: Source, name: str) -> list[Mention]:
    """The compiler ties a tag to a parameter only above some kinds of function, so those are matched here."""
    spelled = name.encode()
    found = {}
    for each, meaning in checker.names_in_comments(source, [name]):
        if meaning:
            found[each.start] = Mention(source, each.start, each.end, meaning.keys, _imported(checker, meaning))
        elif KIND_NAMES[each.holder] in _MAY_NAME_A_PARAMETER and source.text[each.start - 1] not in b".#":
            comment = comment_at(source, each.start)
            if keys := comment and _declared(comment, spelled, "parameters", "typeParameters"):
                found[each.start] = Mention(source, each.start, each.end, keys)
    for comment in _comments_with_tags_for(source, spelled):
        for start, keys in _tag_subjects(checker, comment, spelled):
            found[start] = Mention(source, start, start + len(spelled), keys)
    return list(found.values())


def _imported(checker: Checker, meaning: Meaning) -> frozenset[int | str]:
    if not meaning.is_alias or meaning.declarations:
        return frozenset()
    origin = checker.alias_sources([meaning])[0]
    return origin.keys if origin else frozenset()


def _comments_with_tags_for(source: Source, name: bytes) -> set[DocComment]:
    tagged = re.finditer(rb"@(?:param|arg|typeParam)[^@]*?(?<![\w$])" + re.escape(name) + rb"(?![\w$])", source.text)
    return {comment for match in tagged if (comment := comment_at(source, match.start()))}


def _declared(comment: DocComment, name: bytes, *fields: str) -> frozenset[int | str]:
    lists = (node.listed(field) for node in comment.described for field in fields)
    names = (each for some in lists for node in some for each in _bound_names(node))
    return frozenset(each.owner.id for each in names if each.code == name)


def _bound_names(node: Node) -> Iterator[Node]:
    if name := node.child("name"):
        yield name
        for element in name.listed("elements"):
            yield from _bound_names(element)


def _tag_subjects(checker: Checker, comment: DocComment, name: bytes) -> Iterator[tuple[int, frozenset[int | str]]]:
    roots: list[bytes] = []
    for tag in comment.tags:
        if tag.name == b"typeParam" and tag.subject == name:
            yield tag.subject_start, _declared(comment, name, "typeParameters")
        if not tag.is_parameter:
            continue
        roots += [] if tag.path[0] in roots else tag.path[:1]
        if tag.path[0] == name:
            yield tag.subject_start, _declared(comment, name, "parameters")
        if name in tag.path[1:]:
            yield from _members(checker, comment, tag, roots.index(tag.path[0]), name)


def _members(
    checker: Checker, comment: DocComment, tag: Tag, position: int, name: bytes
) -> Iterator[tuple[int, frozenset[int | str]]]:
    """`@param options.size` names a member of the parameter's type. A pattern has no name, and is known by position."""
    parameters = next((some for node in comment.described if (some := node.listed("parameters"))), [])
    named = [each for each in parameters if (token := each.child("name")) and token.code == tag.path[0]]
    holder = checker.types_of("getTypeAtLocation", named or parameters[position : position + 1])
    steps = tag.subject.split(b".")
    start = tag.subject_start + len(steps[0]) + 1
    for step in steps[1:]:
        members = checker.properties([(holder[0], step.decode())])[0] if holder else []
        if not members:
            return
        if step == name:
            yield start, frozenset().union(*(member.keys for member in members))
        holder = checker.types_of_symbols([members[0].symbol])
        start += len(step) + 1
