"""Taking one declaration or use out of the code around it."""

import ast
from itertools import takewhile

from pando.backend.languages.capabilities.delete import Blocker
from pando.backend.languages.python.edit.changes import Changes
from pando.backend.languages.python.edit.imports import Imports
from pando.backend.languages.python.edit.modules import IMPORTS
from pando.backend.languages.python.effects.expressions import Effects
from pando.backend.languages.python.effects.timing import body_of, running
from pando.backend.languages.python.syntax.mentions import Mention, listing_name
from pando.backend.languages.python.syntax.nodes import (
    ASSIGNMENTS,
    DEFINITIONS,
    FUNCTIONS,
    is_annotation,
    is_docstring,
    named_expression,
)
from pando.backend.languages.treesitter.structure.indentation import line_before, newline_of
from pando.backend.model.splices import Missing
from pando.backend.model.syntax import Node

_FALLIBLE = ("call", "subscript", "attribute", "binary_operator")
_WRAPPERS = ("keyword_argument", "list_splat", "dictionary_splat")


def whole_use(token: Node) -> Node:
    """The name with all that is got from it: calls, attributes, items."""
    node = named_expression(token)
    while node.field in ("function", "object") or _is_core(node):
        node = node.owner
    return node


def _is_core(node: Node) -> bool:
    owner = node.owner
    is_first = node.start == owner.start and owner.kind in ("subscript", "generic_type", "member_type")
    return is_first or owner.kind in ("await", "parenthesized_expression")


class Pruning:
    """Sites are pruned from the outside in. `uses` are the tokens that refer to anything that goes."""

    def __init__(self, changes: Changes, imports: Imports, effects: Effects, uses: set[Node]) -> None:
        self._changes, self._imports, self._effects = changes, imports, effects
        self._doomed = {e for one in uses for e in (one, *one.ancestors()) if whole_use(one).contains(e)}
        self.blockers: list[Blocker] = []

    def declaration(self, node: Node) -> None:
        owner = node.owner
        if node.kind in (*DEFINITIONS, "type_alias_statement"):
            if self._acts(node):
                self._block("side-effect", node, "does something when it is defined, which would be lost")
            self._changes.drop(node)
        elif owner.kind in IMPORTS:
            self._imports.remove(node)
        elif node.kind == "assignment":
            self._assignment(node)
        elif owner.kind == "as_pattern_target":
            self._changes.replace(owner.owner, owner.owner.children[0])
        elif node.role == "element":
            self._block("shifts-others", node, "holds a position among the values that are unpacked")
        else:
            self._block("required-here", node, "is needed by the statement that binds it")

    def use(self, mention: Mention) -> None:
        token, changes = mention.token, self._changes
        node = token if mention.in_string else whole_use(token)
        owner = node.owner
        if mention.in_string:
            self._string(token)
        elif mention.role == "keyword":
            self._lose(token.owner)
            changes.drop(token.owner)
        elif owner.kind in ("global_statement", "nonlocal_statement"):
            self._listed_name(node)
        elif owner.kind == "delete_statement" or (
            owner.kind == "expression_list" and owner.owner.kind == "delete_statement"
        ):
            self._lose(node)
            is_last = owner.kind == "delete_statement" or changes.values(owner.children[0]) == [node]
            changes.drop(next(e for e in node.ancestors() if e.kind == "delete_statement") if is_last else node)
        elif owner.kind == "expression_statement" and len(owner.children) == 1:
            self._statement(owner, self._remains(node))
        elif owner.kind in ASSIGNMENTS and node.field == "left":
            self._assignment(owner)
        elif owner.kind == "decorator":
            self._lose(node)
            changes.drop(owner)
        elif not self._leave_union(node):
            self._vacate(node)

    def _vacate(self, node: Node) -> None:
        self._lose(node)
        if node.owner.kind in ("dotted_name", "keyword_pattern"):
            self._block("required-here", node, "is part of a pattern")
        elif node.owner.kind == "interpolation" and b"=" in node.owner.code[node.end - node.owner.start :][:2]:
            self._block("required-here", node, "is printed with its own text")
        else:
            self._changes.replace(node, Missing(node))

    def _string(self, string: Node) -> None:
        listed = string.owner if string.field == "key" else string
        if not listing_name(string):
            if not self._leave_union(string):
                self._block("required-here", string, "names it in a string")
        elif listed.role in ("element", "property") and self._keeps_a_list(listed):
            if listing_name(string) == "__match_args__" and listed.parent and listed != listed.parent.values[-1]:
                self._block("shifts-others", string, "holds a position in patterns")
            self._changes.drop(listed)
        elif listed.role == "argument":
            self._changes.drop(listed.owner.owner)
        else:
            self._changes.replace(listed.owner if listed.role == "element" else listed, b"()")

    def _keeps_a_list(self, element: Node) -> bool:
        is_bare = element.owner.kind in ("expression_list", "set")
        return not (is_bare and element.parent and self._changes.values(element.parent) == [element])

    def _leave_union(self, node: Node) -> bool:
        node = node.owner if node.owner.kind == "type" and node.owner.owner.kind == "union_type" else node
        union = node.owner
        is_union = union.kind in ("binary_operator", "union_type") and union.children[1].code == b"|"
        if not (is_union and is_annotation(union)):
            return False
        other = union.children[2 if node == union.children[0] else 0]
        if other in self._doomed:
            return False
        self._changes.replace(union, other.children[0] if other.kind == "type" else other)
        return True

    def _listed_name(self, name: Node) -> None:
        statement, changes = name.owner, self._changes
        names = [each for each in statement.children if each.kind == "identifier"]
        kept = [each for each in names if each not in self._doomed]
        if not kept:
            changes.drop(statement)
            return
        changes.removed.add(name)
        index = names.index(name)
        span = (names[index - 1].end, name.end) if kept[0].row < name.row else (name.start, names[index + 1].start)
        changes.splice(name, *span)

    def _assignment(self, node: Node) -> None:
        left, value, statement = node.children[0], node.child("right"), node.owner
        if value and (value.kind == "assignment" or statement.kind == "assignment"):
            self._lose(left)
            self._unchain(node)
            return
        self._statement(statement, [*(self._remains(value) if value else ()), *self._remains(left)])
        following = [each for each in statement.parent.values if each.row > statement.row] if statement.parent else []
        for each in following[:1]:
            # A string right below an assignment describes it.
            if each.children[0].kind == "string" and each.size == 2 and is_docstring(each.children[0]):
                self._changes.drop(each)

    def _unchain(self, node: Node) -> None:
        """One target of `a = b = value` goes, or with the last of them the statement."""
        top = next(each for each in (node, *node.ancestors()) if each.owner.kind != "assignment")
        links = [top]
        while (value := links[-1].children[-1]).kind == "assignment":
            links.append(value)
        if all(each.children[0] in self._doomed for each in links):
            self._statement(top.owner, self._remains(value))
        else:
            self._changes.replace(node, node.children[-1])

    def _statement(self, statement: Node, remains: list[Node]) -> None:
        """What others do in it stays, as statements."""
        if not remains:
            self._changes.drop(statement)
            return
        indent = line_before(statement.source.text, statement.start)
        joint = b"; " if indent.strip() else newline_of(statement.source) + indent
        parts: list[bytes | Node] = []
        for each in remains:
            parts += [joint, each] if _stands_alone(each) else [joint, b"(", each, b")"]
        self._changes.replace(statement, *parts[1:])

    def _remains(self, node: Node) -> list[Node]:
        """The outermost parts of an expression that may have an effect of their own."""
        if node.kind == "lambda" or (node.role == "argument" and node not in self._doomed):
            functions = [node] if node.kind == "lambda" else self._effects.callees(node)
            is_passed = node.role == "argument" or node.owner.kind == "keyword_argument"
            if is_passed and any(self._acts(body_of(each)) for each in functions):
                self._block("side-effect", node, "may be called back, which would be lost")
        if node in self._doomed or node.is_list or node.kind in (*_WRAPPERS, "slice", "pair"):
            parts = [each for child in node.children for each in self._remains(child)]
            if node.kind == "list_splat" and not parts and self._acts(node) and node.children[-1] not in self._doomed:
                self._block("side-effect", node, "may use up an iterator")
            return parts
        if not (self._acts(node) or self._is_a_trial(node)):
            return []
        if node.kind == "generator_expression" and node.field == "arguments":
            self._block("side-effect", node, "runs only when the deleted code reads it")
        return [node]

    def _is_a_trial(self, node: Node) -> bool:
        """Within `try` or `with`, whether a value can be worked out at all may be what the code is there to learn."""
        blocks = takewhile(lambda each: each.kind not in FUNCTIONS, node.ancestors())
        is_watched = any(each.is_list and each.owner.kind in ("try_statement", "with_statement") for each in blocks)
        tried = (each for each in running(node) if each.kind in _FALLIBLE and each not in self._doomed)
        return is_watched and any(tried)

    def _lose(self, node: Node) -> None:
        for each in self._remains(node):
            self._block("side-effect", each, "may have an effect, and cannot stay as a statement")

    def _acts(self, node: Node) -> bool:
        return bool(self._effects.of(node, self._is_excused))

    def _is_excused(self, node: Node) -> bool:
        return node in self._doomed or (node.kind == "decorator" and node.children[-1] in self._doomed)

    def _block(self, code: str, node: Node, reason: str) -> None:
        self.blockers.append(Blocker(code, node.place(f"`{node.preview}` {reason}")))


def _stands_alone(expression: Node) -> bool:
    """Out of its brackets, an expression may not break lines or assign."""
    if expression.kind == "named_expression":
        return False
    try:
        return b"\n" not in expression.code or len(ast.parse(expression.code).body) == 1
    except SyntaxError:
        return False
