"""What a computed name can be, followed backwards from where it is used.

    for event in ("start", "stop"): getattr(self, f"on_{event}")       # on_start, on_stop
    def send(self, event): getattr(self, "on_" + event)                 # on_.*, unless all callers are known

Each answer is a list of regular expressions, one of which the name must match. `ANY` stands for what is not known.
"""

import posixpath
import re
from collections.abc import Iterable
from itertools import takewhile

from pando.backend.languages.python.escapes.calls import arguments_for, calls_of
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import variables_among
from pando.backend.languages.python.syntax.mentions import listing_name
from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    SEQUENCES,
    assigned_value,
    callee_name,
    class_of,
    decorators,
    defined_name,
    keyword,
    keyword_of,
    literal,
    named_expression,
    positional,
    stars_of,
    unwrapped,
)
from pando.backend.languages.python.syntax.scopes import Variable, variable_at, variable_given
from pando.backend.languages.python.syntax.signatures import signature_of
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

ANY = ".*"
_MOST = 200
_DEEPEST = 12
# They are given the name that code spells somewhere else, which is judged there.
_FORWARDERS = ("__getattr__", "__getattribute__", "__setattr__", "__delattr__")
_FORWARDED = "(?!)"
_FIELD = re.compile(r"%(?:\(\w+\))?[sdr]|\{[^{}]*\}")


def may_be(patterns: Iterable[str], *names: str) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in patterns for name in names)


def is_telling(pattern: str) -> bool:
    """One letter, or an underscore, fits too many names to mean anything by itself."""
    return ANY not in pattern or re.search(r"\w\w", pattern) is not None


class Keys:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._open: list[Variable] = []

    def texts(self, expression: Node) -> list[str]:
        """Of a string."""
        node = unwrapped(expression)
        if (text := literal(node)) is not None:
            # Those lists are renamed with what they name.
            return [] if listing_name(node) in ("__slots__", "__all__", "__match_args__") else [re.escape(text)]
        if node.code in (b"__name__", b"__package__"):
            folder = posixpath.basename(posixpath.dirname(node.source.path))
            own = folder if node.code == b"__package__" else short_name(node.source.path)
            return [rf"(?:\w+\.)*{re.escape(own)}"]
        if node.kind in ("none", "integer"):
            return []
        if node.kind in ("string", "concatenated_string"):
            return _joined(map(self._piece, node.children))
        if node.kind in ("conditional_expression", "boolean_operator"):
            return self.texts(node.children[0]) + self.texts(node.children[-1])
        if node.kind == "binary_operator" and node.children[1].code == b"+":
            return _joined([self.texts(node.children[0]), self.texts(node.children[-1])])
        is_format = node.kind == "binary_operator" or callee_name(node) == "format"
        if is_format and (text := literal(node.children[0].child("object") or node.children[0])):
            return [ANY.join(map(re.escape, _FIELD.split(text)))]
        choices = _choices_tested(node)
        return self.items(choices) if choices else self._of_variable(node, is_collection=False)

    def items(self, expression: Node) -> list[str]:
        """Of what iterating over it gives: the strings of a sequence, or the keys of a mapping."""
        node = unwrapped(expression)
        name, arguments = callee_name(node), node.listed("arguments")
        if node.kind in (*SEQUENCES, "dictionary"):
            return [each for one in (*node.listed("elements"), *node.listed("properties")) for each in self._item(one)]
        if node.kind == "none":
            return []
        if node.kind in ("conditional_expression", "boolean_operator", "binary_operator"):
            return self.items(node.children[0]) + self.items(node.children[-1])
        if name in ("dict", "sorted", "list", "tuple", "set", "frozenset"):
            named = [re.escape(each) for each in map(keyword_of, arguments) if each and name == "dict"]
            return named + [each for one in arguments if not keyword_of(one) for each in self._spread(one)]
        if name in ("keys", "copy") and node.children[0].kind == "attribute":
            return self.items(node.children[0].children[0])
        return self._of_variable(node, is_collection=True)

    def _spread(self, node: Node) -> list[str]:
        return self.items(node.children[-1] if "splat" in node.kind else node)

    def _item(self, node: Node) -> list[str]:
        if "splat" in node.kind:
            return self._spread(node)
        return self.texts(node.children[0] if node.kind == "pair" else node)

    def _piece(self, node: Node) -> list[str]:
        if node.kind in ("string_start", "string_end"):
            return [""]
        if node.kind == "string_content":
            return [re.escape(node.text)]
        return self.texts(node.child("expression") or node)

    def _of_variable(self, node: Node, *, is_collection: bool) -> list[str]:
        variables = variables_among(self._analysis.meanings.ends(node))
        if not variables or len(self._open) > _DEEPEST:
            return [ANY]
        found = []
        for variable in (each for each in variables if each not in self._open):
            self._open.append(variable)
            found += [each for one in variable.declarations for each in self._bound(one, is_collection)]
            found += self._changes(variable, is_collection) if variable.declarations else [ANY]
            self._open.pop()
        return found

    def _bound(self, declaration: Declaration, is_collection: bool) -> list[str]:
        node, read = declaration.node, self.items if is_collection else self.texts
        if value := assigned_value(node):
            return read(value)
        if declaration.kind == "parameter":
            return self._given(node, is_collection)
        token = declaration.name_node
        loop = token and (token.owner.owner if token.owner.kind == "pattern_list" else token.owner)
        iterated = loop.child("right") if loop and loop.kind in ("for_statement", "for_in_clause") else None
        if token is None or iterated is None or is_collection:
            return [ANY]
        if token.owner == loop:
            return self.items(iterated)
        position = token.owner.listed("elements").index(token)
        if callee_name(iterated) == "items":
            return self.items(iterated.children[0].children[0]) if position == 0 else [ANY]
        return self._column(iterated, position)

    def _column(self, table: Node, position: int) -> list[str]:
        """Of a sequence of tuples that is written out, or that a constant holds."""
        variables = variables_among(self._analysis.meanings.ends(table))
        if (
            len(variables) == 1
            and len(declared := variables[0].declarations) == 1
            and not self._changes(variables[0], True)
        ):
            table = assigned_value(declared[0].node) or table
        rows = [row.listed("elements") for row in table.listed("elements")]
        if not rows or any(len(row) <= position for row in rows):
            return [ANY]
        return [text for row in rows for text in self.texts(row[position])]

    def _given(self, parameter: Node, is_collection: bool) -> list[str]:
        function, read = parameter.owner, self.items if is_collection else self.texts
        own = signature_of(function).of(parameter)
        if defined_name(function) in _FORWARDERS and own == signature_of(function).positional[0]:
            return [_FORWARDED]
        if defined_name(function) == "__set_name__" and (holder := class_of(function)):
            made = (named_expression(use.token).owner for use in self._analysis.references_to(holder))
            return [variable.name for call in made if (variable := variable_given(call))]
        for mark in (each for each in decorators(function) if callee_name(each) == "parametrize"):
            names, *values = positional(mark) or [mark]
            if own and literal(names) == own.name and values and not (is_collection or keyword(mark, "indirect")):
                return self.items(values[0])
        if stars_of(parameter) == 2 and (calls := calls_of(self._analysis, function)):
            given = [each for call in calls for each in call.listed("arguments")]
            splats = [each for each in given if each.kind == "dictionary_splat"]
            return [*filter(None, map(keyword_of, given)), *(key for each in splats for key in self._spread(each))]
        arguments = arguments_for(self._analysis, parameter)
        return [ANY] if arguments is None else [each for argument in arguments for each in read(argument)]

    def _changes(self, variable: Variable, is_collection: bool) -> list[str]:
        """What is added to it later."""
        if variable.is_global or variable.is_member:
            tokens = [use.token for use in self._analysis.references([variable], variable.name)]
        else:
            tokens = variable.reads
        found = []
        for used in map(named_expression, tokens):
            owner = used.owner
            method = owner.children[-1].text if used.field == "object" and owner.field == "function" else ""
            if owner.kind == "augmented_assignment" and used.field == "left":
                found += self.items(owner.children[-1]) if is_collection else [ANY]
            elif is_collection and owner.kind == "subscript" and owner.field == "left":
                found += self.texts(owner.children[2])
            elif is_collection and method in ("append", "add", "setdefault"):
                found += [each for one in positional(owner.owner)[:1] for each in self.texts(one)]
            elif is_collection and method in ("update", "extend"):
                for argument in owner.owner.listed("arguments"):
                    found += [name] if (name := keyword_of(argument)) else self._spread(argument)
        return found


def _choices_tested(name: Node) -> Node | None:
    """The sequence of an `if name in ("a", "b"):` around it, where the name is bound only once."""
    variable = variable_at(name)
    if variable is None or variable.is_global or len(variable.declarations) != 1:
        return None
    for block in takewhile(lambda each: each.kind not in FUNCTIONS, name.ancestors()):
        test = block.owner.child("condition") if block.field == "statements" else None
        parts = test.children if test and test.kind == "comparison_operator" else []
        if [each.code for each in parts[:-1]] == [name.code, b"in"] and parts[-1].kind in SEQUENCES:
            return parts[-1]
    return None


def _joined(parts: Iterable[list[str]]) -> list[str]:
    pieces = [[ANY] if len(each) > _MOST or _FORWARDED in each else each for each in parts]
    return ["".join(f"(?:{'|'.join(each)})" for each in pieces)] if all(pieces) else []
