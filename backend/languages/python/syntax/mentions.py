"""The places where a source spells a name, in its code and in its strings, and the part that it plays there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from pando.backend.languages.python.syntax.nodes import (
    SEQUENCES,
    callee_name,
    dotted,
    is_docstring,
    last_name,
    literal_span,
    positional,
    spelling,
)
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node, Source

Role = Literal[
    "name",  # looked up in the scopes, or bound there
    "attribute",  # of `receiver`, or of what the `previous` part of a dotted name stands for
    "keyword",  # of a call or a class
    "module",  # a part of the module name of an import
    "imported",  # what `from module import` takes
    "path",  # the first part of a string such as "package.module.name"
    "slot",  # a string that names a member of the class around it
    "key",  # a string that indexes `receiver`
    "text",  # any other word in a string
]
STRING_TOKENS = ("string", "string_content")
_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_PATH = re.compile(rb"[\w\x80-\xff]+(?:[.:][\w\x80-\xff]+)+")
# What is no type within a quoted annotation.
_VALUES_IN_ANNOTATION = re.compile(rb"\bLiteral\s*\[[^\]]*\]|\\?'[^']*'|\\?\"[^\"]*\"")
_ACCESSORS = (
    "getattr",
    "hasattr",
    "setattr",
    "delattr",
    "object",
    "spy",
    "__setattr__",
    "__getattribute__",
    "getattr_static",
)
_IMPORTERS = (
    "patch",
    "object",
    "multiple",
    "dict",
    "setattr",
    "delattr",
    "resolve_name",
    "import_string",
    "locate",
    "include",
)
_DOTTED_SETTINGS = re.compile(
    rb"(?:INSTALLED_APPS|MIDDLEWARE|TEMPLATES|REST_FRAMEWORK|LOGGING|CACHES|STORAGES|AUTH_PASSWORD_VALIDATORS|TEST_RUNNER"
    rb"|[A-Z_]+_(?:URLCONF|APPLICATION|BACKENDS?|ROUTERS|HASHERS|FINDERS|STORAGE|ENGINE)|handler\d{3})\b"
)
_KEY_METHODS = ("get", "pop", "setdefault")
_SELF_NAMING = ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "TypeAliasType", "NamedTuple", "TypedDict")
_TYPE_GROUPS = (
    "type",
    "union_type",
    "binary_operator",
    "list",
    "tuple",
    "parenthesized_expression",
    "constrained_type",
)
_GENERICS = re.compile(
    r"Optional|Union|Callable|Type|Generic|ClassVar|Final|Annotated|Sequence|Iterable|Iterator|Mapping|List|Dict|Set"
    r"|Tuple|list|dict|set|frozenset|tuple|type"
)


@dataclass(frozen=True, slots=True)
class Mention:
    """`token` is an identifier, or a string that has the name from `start` to `end`."""

    token: Node
    start: int
    end: int
    spelling: str
    role: Role
    receiver: Node | None = None
    previous: "Mention | None" = None

    @property
    def source(self) -> Source:
        return self.token.source

    @property
    def in_string(self) -> bool:
        return self.token.kind != "identifier"

    @property
    def name(self) -> str:
        """As the interpreter looks it up."""
        if self.role == "keyword" or (self.in_string and self.role != "slot"):
            return self.spelling
        return scopes_of(self.source).mangled(self.spelling, self.token)

    def place(self, message: str) -> Place:
        return self.source.place(self.start, message)


def mention_at(token: Node) -> Mention:
    """That of an identifier."""
    owner = token.owner
    where = (token, token.start, token.end, spelling(token))
    if token.field == "attribute" or (owner.kind == "member_type" and token.start > owner.start):
        return Mention(*where, "attribute", owner.children[0])
    if owner.kind == "keyword_argument" and token.field == "name":
        return Mention(*where, "keyword")
    if owner.kind == "keyword_pattern" and token.start == owner.start:
        return Mention(*where, "attribute", owner.owner.owner.children[0])
    if owner.kind != "dotted_name":
        return Mention(*where, "name")
    statement = statement_of(token)
    if statement.kind.endswith(("import_statement", "import_from_statement")):
        is_module = statement.kind == "import_statement" or "module_name" in (owner.field, owner.owner.field)
        return Mention(*where, "module" if is_module else "imported")
    previous = mention_at(Node(token.source, token.row - 2)) if token.start > owner.start else None
    return Mention(*where, "attribute" if previous else "name", previous=previous)


def mentions_of(source: Source, name: str) -> list[Mention]:
    """In source order."""
    found = [mention_at(token) for token in scopes_of(source).spelled(name)]
    spelled = name.encode(errors="replace")
    for string in source.derived(_strings):
        if spelled in (code := string.code) and spelled in _WORD.findall(code):
            found += [each for each in mentions_in(string) if each.spelling == name]
    return sorted(found, key=lambda mention: mention.start)


def all_mentions(source: Source) -> list[Mention]:
    """In source order, without the words that are only text."""
    found = [mention_at(token) for token in source.root.descendants("identifier") if token.end > token.start]
    found += [each for string in source.derived(_strings) for each in mentions_in(string, text=False)]
    return sorted(found, key=lambda mention: mention.start)


def _strings(source: Source) -> list[Node]:
    return [each for each in source.root.descendants(*STRING_TOKENS) if each.size == 1]


def mentions_in(string: Node, *, text: bool = True) -> Iterator[Mention]:
    code, span = string.source.text, literal_span(string)
    if span and not is_docstring(string):
        if _is_annotation(string):
            values = [found.span() for found in _VALUES_IN_ANNOTATION.finditer(code, *span)]
            words = _WORD.finditer(code, *span)
            yield from _dotted(string, [w for w in words if not any(a <= w.start() < b for a, b in values)], "name")
            return
        if _PATH.fullmatch(code, *span) and (b":" in string.code or _is_imported(string)):
            yield from _dotted(string, list(_WORD.finditer(code, *span)), "path")
            return
        if _WORD.fullmatch(code, *span) and (played := _role_of_word(string)):
            yield Mention(string, *span, code[span[0] : span[1]].decode(), *played)
            return
    for word in _WORD.finditer(code, *(span or (string.start, string.end))) if text else ():
        yield Mention(string, *word.span(), word[0].decode(), "text")


def _is_imported(string: Node) -> bool:
    """Whether a dotted name is where a library takes one to import: in such a call, or among Django's settings."""
    if callee_name(string.owner) in _IMPORTERS:
        return True
    statement = statement_of(string)
    if callee_name(string.owner.owner) == "include" or b"DJANGO_SETTINGS_MODULE" in string.owner.code[:60]:
        return True
    return _DOTTED_SETTINGS.match(statement.source.text, statement.start, statement.end) is not None


def _dotted(string: Node, words: list[re.Match[bytes]], first: Role) -> Iterator[Mention]:
    last = None
    for word in words:
        previous = last if last and string.source.text[last.end : word.start()].strip() in (b".", b":") else None
        last = Mention(string, *word.span(), word[0].decode(), "attribute" if previous else first, previous=previous)
        yield last


def _role_of_word(string: Node) -> tuple[Role, Node | None] | None:
    owner, listed_in = string.owner, listing_name(string)
    if listed_in == "__all__" and scopes_of(string.source).scope_at(string).row == 0:
        return "name", None
    if listed_in in ("__slots__", "__match_args__"):
        return "slot", None
    if owner.kind == "subscript" and string.field == "subscript":
        return "key", owner.children[0]
    if owner.kind == "pair" and string.field == "key":
        return "key", owner.owner
    if owner.kind == "dict_pattern" and string.field == "key":
        around = takewhile(lambda each: each.kind != "case_clause", owner.ancestors())
        is_whole = all(each.kind in ("case_pattern", "as_pattern", "union_pattern") for each in around)
        return "key", statement_of(string).child("subject") if is_whole else None
    if owner.kind == "comparison_operator" and len(parts := owner.children) == 3 and parts[0] == string:
        return ("key", parts[2]) if parts[1].code.endswith(b"in") else None
    called, arguments = callee_name(owner), positional(owner)
    if called in _ACCESSORS and arguments[1:2] == [string]:
        return "attribute", arguments[0]
    if arguments[:1] != [string]:
        return None
    if called in _KEY_METHODS and owner.children[0].kind == "attribute":
        return "key", owner.children[0].children[0]
    names_itself = owner.field == "right" and owner.owner.children[0].code == string.code[1:-1]
    return ("name", None) if called in _SELF_NAMING and names_itself else None


def listing_name(string: Node) -> str:
    """The name of the list that this string is put in, as in `__all__ += ["name"]` or `__all__.append("name")`."""
    node = string.owner.owner if string.field == "key" else string
    while node.owner.kind in (*SEQUENCES, "binary_operator", "parenthesized_expression"):
        node = node.owner
    if node.owner.kind in ("assignment", "augmented_assignment") and node.field == "right":
        return node.owner.children[0].text
    if callee_name(node.owner) in ("append", "extend", "remove") and node.role == "argument":
        return node.owner.children[0].text.partition(".")[0]
    return ""


def _is_annotation(string: Node) -> bool:
    node, in_generic = string, False
    while True:
        owner = node.owner
        if node.kind == "type" and node.role != "type-argument" and owner.kind not in _TYPE_GROUPS:
            # The grammar takes `type(x).y = value` for a type alias.
            return owner.kind != "type_alias_statement" or not owner.children[1].code.startswith(b"(")
        if owner.kind == "generic_type" or (owner.kind == "subscript" and node.field == "subscript"):
            name = last_name(owner.children[0])
            first = next(iter(owner.listed("type-arguments")), owner.child("subscript"))
            if name is None or name.text == "Literal" or (name.text == "Annotated" and node != first):
                return False
            in_generic = in_generic or bool(_GENERICS.fullmatch(name.text))
        elif owner.kind not in _TYPE_GROUPS:
            return in_generic or _takes_a_type(node)
        node = owner


def _takes_a_type(node: Node) -> bool:
    owner = node.owner
    if owner.kind == "assignment":
        return node.field == "right" and bool((kind := owner.child("type")) and kind.code.endswith(b"TypeAlias"))
    if owner.kind == "class_definition":
        return node.role == "argument"
    if owner.kind == "keyword_argument":
        return callee_name(owner.owner) == "TypeVar" and owner.children[0].code in (b"bound", b"default")
    called, arguments = callee_name(owner), positional(owner)
    if called in ("cast", "ForwardRef"):
        return arguments[:1] == [node]
    return called in ("TypeVar", "NewType", "TypeAliasType", "assert_type") and node in arguments[1:]


def statement_of(node: Node) -> Node:
    return next(each for each in node.ancestors() if each.role in ("statement", "member", "root"))


def module_named_by(statement: Node) -> str:
    """That of a `from` import, with its leading dots."""
    name = statement.child("module_name")
    return dotted(name) if name else "__future__"
