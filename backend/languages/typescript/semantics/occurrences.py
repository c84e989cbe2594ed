"""What each name in a source stands for, and which other members it is tied to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pando.backend.languages.typescript.compiler.checker import Checker, Meaning
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.components.generated_code import declared_in_script
from pando.backend.languages.typescript.components.markup.names import is_shorthand, names_a_variable, opening_name
from pando.backend.languages.typescript.components.ties import (
    events_heard,
    mounted_with,
    props_named,
    props_with_default,
    variable_shown,
)
from pando.backend.languages.typescript.syntax.declarations import has_modifier, is_member
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.model.syntax import Node

# "declares": the property that a shorthand makes. "source": what an import, export or pattern takes.
# "reference": the member that a key fills or a string names. The other two are relationship kinds.
TieKind = Literal["declares", "source", "reference", "overrides", "implements-member"]

LITERALS = ("ObjectLiteralExpression", "JsxAttributes", "Tag")
_HEIRS = ("ClassDeclaration", "ClassExpression", "InterfaceDeclaration")
_SPECIFIERS = ("ImportSpecifier", "ExportSpecifier")
_MEMBERS = (
    *("PropertyDeclaration", "PropertySignature", "PropertyAssignment", "ShorthandPropertyAssignment"),
    *("MethodDeclaration", "MethodSignature", "GetAccessor", "SetAccessor", "JsxAttribute"),
)
_KEYED_TYPES = (b"Pick", b"Omit")
_REFLECTION = (b"hasOwn", b"getOwnPropertyDescriptor", b"defineProperty", b"has", b"get", b"set", b"deleteProperty")


@dataclass(slots=True)
class Occurrence:
    """A name token. `holder` is the node whose key it is, if it is one.

    A `split` token is shorthand, and says two things at once: `meaning` is its value or local side, and `ties` its key
    or source side. Otherwise its meaning and its ties must all be spelled alike.
    """

    token: Node
    meaning: Meaning | None
    holder: Node | None = None
    split: bool = False
    ties: list[tuple[TieKind, Meaning]] = field(default_factory=list)

    @property
    def own_keys(self) -> frozenset[int | str]:
        return self.meaning.keys if self.meaning else frozenset()

    @property
    def outer_keys(self) -> frozenset[int | str]:
        """All that decides the spelling of the key or source side."""
        own: frozenset[int | str] = frozenset() if self.split else self.own_keys
        return own.union(*(meaning.keys for _, meaning in self.ties)) if self.ties else own


def resolve(checker: Checker, tokens: Sequence[Node]) -> list[Occurrence]:
    """An occurrence for each of these tokens, which are all of one source."""
    if not tokens or not is_component(tokens[0].source):
        return _resolve(checker, tokens)
    code = checker.generated_code(tokens[0].source)
    twins = {token: code.twins(opening_name(token)) for token in tokens}
    made = {each.token: each for each in _resolve(checker, list({each for some in twins.values() for each in some}))}
    found = [_joined(token, [made[each] for each in twins[token]]) for token in tokens]
    for each in found:
        keys = [meaning for _, meaning in each.ties] + ([each.meaning] if each.meaning and not each.split else [])
        each.ties += [("reference", prop) for prop in props_with_default(checker, keys)]
        if each.token.field == "event":
            each.ties += [("reference", event) for event in events_heard(checker, each.token, twins[each.token])]
        elif each.token.field == "tagName":
            if (shown := variable_shown(checker, each.token, each.meaning)) is not each.meaning:
                each.meaning, each.holder, each.ties = shown, None, []
        elif names_a_variable(each.token) and (declared := declared_in_script(each.token.source, each.token.text)):
            each.meaning, each.holder, each.split = checker.declared_by([declared])[0], None, False
    return found


def _joined(token: Node, twins: list[Occurrence]) -> Occurrence:
    """A component's token stands for all that its generated twins do. Shorthand may have one for each side."""
    keys, values = [each for each in twins if each.holder], [each for each in twins if not each.holder or each.split]
    is_split = is_shorthand(token) or any(each.split for each in twins)
    holder = token.owner if keys or is_split else None
    own = next((each.meaning for each in reversed(values if is_split else twins) if each.meaning), None)
    ties = [tie for each in twins for tie in each.ties]
    if is_split:
        ties += [("declares", each.meaning) for each in keys if each.meaning and not each.split]
    else:
        others = (each.meaning for each in twins if each.meaning and own and each.meaning.keys != own.keys)
        ties += [("reference", meaning) for meaning in others]
    return Occurrence(token, own, holder, is_split, list(dict.fromkeys(ties)))


def _resolve(checker: Checker, tokens: Sequence[Node]) -> list[Occurrence]:
    meanings = checker.meanings_of_names(tokens)
    occurrences = [Occurrence(token, meaning) for token, meaning in zip(tokens, meanings, strict=True)]
    questions = _Questions(checker)
    for occurrence in occurrences:
        questions.sort(occurrence)
    questions.answer()
    for each in occurrences if checker.snapshot.layout.frameworks.used else ():
        if each.holder and (component := mounted_with(each.token)):
            props = props_named(checker, component, spelling(each.token))
            each.ties += [("reference", prop) for prop in props if not prop.keys <= each.outer_keys]
    return occurrences


def is_assignment_target(node: Node) -> bool:
    """Whether an object or array literal is a destructuring pattern."""
    while True:
        parent = node.owner
        if parent.kind == "BinaryExpression":
            operator = parent.child("operatorToken")
            return node.field == "left" and operator is not None and operator.kind == "EqualsToken"
        if parent.kind in ("ForOfStatement", "ForInStatement"):
            return node.field == "initializer"
        if parent.kind in ("PropertyAssignment", "SpreadAssignment", "SpreadElement"):
            node = parent.owner
        elif parent.kind == "ArrayLiteralExpression":
            node = parent
        else:
            return False


class _Questions:
    """Collects what must be asked about each occurrence, to ask it in a few batches."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._shorthands: list[Occurrence] = []
        self._specifiers: list[Occurrence] = []
        # By the method that gives a node's type: the occurrences that name a property of that type.
        self._members: defaultdict[str, list[tuple[Node, Occurrence, TieKind]]] = defaultdict(list)

    def sort(self, occurrence: Occurrence) -> None:
        token = occurrence.token
        slot = token.field
        if token.kind in STRINGS:
            if subject := subject_of_string(token):
                self._members["getTypeAtLocation"].append((subject, occurrence, "reference"))
                return
            if token.owner.kind == "ComputedPropertyName":
                token = token.owner
                slot = token.field
        if slot == "propertyName":
            occurrence.holder = token.owner
            if token.owner.kind == "BindingElement":
                self._members["getTypeAtLocation"].append((token.owner.owner, occurrence, "source"))
        elif slot == "name":
            self._sort_name(occurrence, token.owner)

    def _sort_name(self, occurrence: Occurrence, owner: Node) -> None:
        kind = owner.kind
        if kind in _MEMBERS:
            occurrence.holder, container = owner, owner.owner
            if kind == "ShorthandPropertyAssignment":
                occurrence.split = True
                self._shorthands.append(occurrence)
            if container.kind in LITERALS:
                method = "getTypeOfAssignmentPattern" if is_assignment_target(container) else "getContextualType"
                self._members[method].append((container, occurrence, "reference"))
            elif container.kind in _HEIRS:
                self._sort_member(occurrence, owner, container)
            elif subject := _filtered_by(container):
                self._members["getTypeAtLocation"].append((subject, occurrence, "reference"))
        elif kind == "Parameter" and is_member(owner):
            occurrence.holder = owner
            self._sort_member(occurrence, owner, owner.owner.owner)
        elif kind in _SPECIFIERS and owner.child("propertyName") is None:
            occurrence.holder, occurrence.split = owner, True
            self._specifiers.append(occurrence)
        elif owner.owner.kind == "ObjectBindingPattern" and owner.children[0] == occurrence.token:
            occurrence.holder, occurrence.split = owner, True
            self._members["getTypeAtLocation"].append((owner.owner, occurrence, "source"))

    def _sort_member(self, occurrence: Occurrence, member: Node, heir: Node) -> None:
        is_static = has_modifier(member, "StaticKeyword")
        for clause in heir.listed("heritageClauses"):
            extends = clause.code.startswith(b"extends")
            for base in clause.listed("types"):
                subject = (base.child("expression") if extends else None) if is_static else base
                if subject and occurrence.token.kind != "PrivateIdentifier":
                    tie: TieKind = "overrides" if extends else "implements-member"
                    self._members["getTypeAtLocation"].append((subject, occurrence, tie))

    def answer(self) -> None:
        checker = self._checker
        holders = [occurrence.token.owner for occurrence in self._shorthands]
        values = checker.meanings_of("getShorthandAssignmentValueSymbol", holders)
        for occurrence, value in zip(self._shorthands, values, strict=True):
            if occurrence.meaning:
                occurrence.ties.append(("declares", occurrence.meaning))
            occurrence.meaning = value

        aliases = [(found, found.meaning) for found in self._specifiers if found.meaning and found.meaning.is_alias]
        sources = checker.alias_sources([alias for _, alias in aliases])
        for (occurrence, _), source in zip(aliases, sources, strict=True):
            if source:
                occurrence.ties.append(("source", source))

        for method, asked in self._members.items():
            subjects = list({subject: None for subject, _, _ in asked})
            types = dict(zip(subjects, checker.types_of(method, subjects), strict=True))
            found = checker.properties([(types[subject], spelling(named.token)) for subject, named, _ in asked])
            for (_, occurrence, tie), meanings in zip(asked, found, strict=True):
                # A literal passed for a bare type parameter is its own context.
                occurrence.ties += [(tie, m) for m in meanings if not m.keys <= occurrence.outer_keys]


def _filtered_by(pattern: Node) -> Node | None:
    """The type whose alternatives a type literal picks among, as in `Extract<Shape, { kind: "a" }>`."""
    while pattern.owner.kind in ("UnionType", "ParenthesizedType"):
        pattern = pattern.owner
    user = pattern.owner
    if pattern.field == "extendsType":
        return user.child("checkType")
    name, arguments = user.child("typeName"), user.listed("typeArguments")
    return arguments[0] if name and name.code in (b"Extract", b"Exclude") and arguments[1:] == [pattern] else None


def subject_of_string(token: Node) -> Node | None:
    """The value or type whose property a string names, where the language or its library says that it names one."""
    owner = token.owner
    if owner.kind == "BinaryExpression" and token.field == "left":
        operator = owner.child("operatorToken")
        return owner.child("right") if operator and operator.kind == "InKeyword" else None
    if owner.kind == "LiteralType":
        while owner.owner.kind in ("UnionType", "ParenthesizedType"):
            owner = owner.owner
        user = owner.owner
        if user.kind == "IndexedAccessType" and owner.field == "indexType":
            return user.child("objectType")
        name, arguments = user.child("typeName") or user.child("expression"), user.listed("typeArguments")
        return arguments[0] if name and name.code in _KEYED_TYPES and arguments[1:] == [owner] else None
    callee = owner.child("expression") if owner.kind == "CallExpression" else None
    if callee is None or callee.kind != "PropertyAccessExpression" or token == callee:
        return None
    receiver, arguments = callee.children[0], owner.listed("arguments")
    method = callee.children[-1].code
    if method in (b"hasOwnProperty", b"propertyIsEnumerable") and arguments == [token]:
        return receiver
    reflects = receiver.code in (b"Object", b"Reflect") and method in _REFLECTION
    borrowed = method == b"call" and receiver.code.endswith(b".hasOwnProperty")
    return arguments[0] if (reflects or borrowed) and arguments[1:2] == [token] else None
