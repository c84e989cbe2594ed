"""Giving the code, in its new file, every name that it had in the old one."""

import re
from collections import defaultdict

from pando.backend.languages.python.edit.changes import draft
from pando.backend.languages.python.edit.imports import is_free
from pando.backend.languages.python.edit.modules import IMPORTS, module_import, module_name_of
from pando.backend.languages.python.effects.timing import is_for_typing, postpones_annotations, statements_of
from pando.backend.languages.python.escapes.lookups import builtin_calls
from pando.backend.languages.python.move_symbol.annotations import is_evaluated, raw_readers
from pando.backend.languages.python.move_symbol.move import Move, is_only_a_type
from pando.backend.languages.python.move_symbol.rebound_names import patchings, rebindings
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.targets import External, Target, variables_among
from pando.backend.languages.python.syntax.embedded_imports import embedded_imports
from pando.backend.languages.python.syntax.exports import star_imports
from pando.backend.languages.python.syntax.mentions import Mention, all_mentions, module_named_by
from pando.backend.languages.python.syntax.nodes import is_annotation, is_docstring, named_expression, taken_by
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_OF_THE_FILE = ("__name__", "__file__", "__package__", "__spec__", "__loader__", "__path__", "__doc__", "globals")


class NeededImports:
    """`local` are the target's own variables that the code uses, and `borrows` whether it uses the old file's."""

    def __init__(self, move: Move, *, source_imports_target: bool) -> None:
        self._move, self._analysis = move, move.analysis
        self._is_cyclic = source_imports_target
        self._for_typing: list[str] = []
        self.local: list[Variable] = []
        self.borrows = False
        self._postpones = self._match_annotations()
        for name, mentions in self._free_names().items():
            self._provide(name, mentions)
        self._check_texts()
        if self._for_typing:
            move.imports.add_for_typing(move.target, self._for_typing)
        for statement in (each for one in move.code for each in one.descendants(*IMPORTS)):
            self._inner_import(statement)

    def _check_texts(self) -> None:
        """Code that is run from a text sees the names of the module that it is in."""
        move = self._move
        for call in filter(move.travels, builtin_calls(self._analysis, move.source, "eval", "exec")):
            if len(call.listed("arguments")) == 1:
                move.risk("file-mismatch", call, f"`{call.preview}` would see the names of another module")
        given = {move.name, *self._free_names()}
        for string in (each for one in move.code for each in one.descendants("string") if is_docstring(each)):
            examples = "\n".join(re.findall(r"(?m)^\s*(?:>>>|\.\.\.) (.*)", string.text))
            given |= {each.rpartition(".")[2] for each in embedded_imports(examples)}
            for name in sorted(set(re.findall(r"(?<![\w.])\w+", examples)) - given):
                if Variable(move.source.root, name).declarations and not Variable(move.target.root, name).declarations:
                    move.risk("file-mismatch", string, f"A doctest uses `{name}`, which {move.target.path} lacks")

    def _match_annotations(self) -> bool:
        """Whether the code's annotations will be left unevaluated."""
        move = self._move
        annotation = next((each for one in move.code for each in one.descendants("type")), None)
        before, after = postpones_annotations(move.source), postpones_annotations(move.target)
        if annotation is None or before == after:
            return after
        if before and not move.target.root.descendants("type"):
            statements = statements_of(move.target)
            first = next((e for e in statements.values if e.size > 2 or not is_docstring(e.children[0])), None)
            move.changes.add(statements, draft("from __future__ import annotations", "statements"), before=first)
            return True
        fate = "no longer" if after else "now"
        for reader in (each for one in move.code for each in raw_readers(self._analysis, one)):
            move.risk("file-mismatch", reader, f"`{reader.preview}` reads annotations that will {fate} be evaluated")
        return after

    def _free_names(self) -> dict[str, list[Mention]]:
        move, found = self._move, defaultdict(list)
        for mention in all_mentions(move.source):
            if mention.role == "name" and move.travels(mention.token) and not move.changes.is_gone(mention.token):
                targets = self._analysis.meanings.of(mention)
                is_global = not targets or any(not isinstance(e, Variable) or e.is_global for e in targets)
                if is_global and move.variable not in targets:
                    found[mention.name].append(mention)
        return found

    def _provide(self, name: str, mentions: list[Mention]) -> None:
        move, names, token = self._move, self._analysis.names, mentions[0].token
        variable = scopes_of(move.source).find(name, move.source.root)
        if name in _OF_THE_FILE and variable is None:
            move.risk("file-mismatch", token, f"`{name}` would stand for another module's")
            return
        if shared := next((each for each in mentions if each.token.owner.kind == "global_statement"), None):
            move.obstruct("shared-variable", shared.token, f"`global {name}` would mean a variable of another module")
            return
        ours: list[Target] = [variable] if variable else names.unbound(name, move.source)
        bound = scopes_of(move.target).find(name, move.target.root)
        theirs: list[Target] = [bound] if bound else names.unbound(name, move.target)
        for place in (each for one in filter(None, (variable, bound)) for each in rebindings(self._analysis, one)):
            move.obstacles.append(EditWarning("shared-variable", place))
        for place in patchings(self._analysis, move.old_module, name) if variable is None else ():
            move.obstacles.append(EditWarning("shared-variable", place))
        if variable and not bound:
            move.check_star_importers(name, ours)
        is_type = all(self._is_type(each) for each in mentions)
        if is_type and variable and not all(is_for_typing(each.node) for each in variable.declarations):
            is_type = not any(is_evaluated(self._analysis, each.token) for each in mentions)
        if names.ends(ours) == names.ends(theirs):
            self._share(variable, bound, is_type, token)
        elif bound or (theirs and (not ours or _is_builtin(ours) or not is_free(move.target, name))):
            move.obstruct("name-clash", token, f"`{name}` means something else in {move.target.path}")
        elif variable:
            self._carry(variable, is_type, mentions)
        elif ours:
            self._add(f"from {self._star_module(name)} import {name}", False)

    def _is_type(self, mention: Mention) -> bool:
        return (self._postpones and is_annotation(mention.token)) or is_only_a_type(mention, self._move.target)

    def _share(self, variable: Variable | None, bound: Variable | None, is_type: bool, token: Node) -> None:
        """The target has the same under this name: but perhaps only for typing, or without a submodule."""
        if bound is None:
            return
        move = self._move
        move.imports.wanted.add(bound)
        self.local.append(bound)
        if not is_type and all(is_for_typing(each.node) for each in bound.declarations):
            if variable and not all(is_for_typing(each.node) for each in variable.declarations):
                for each in bound.declarations:
                    move.imports.drop(each.node)
                self._carry(variable, False, [])
            else:
                move.obstruct("file-mismatch", token, f"`{token.text}` is imported only for typing, and would be run")
        have = {each.node.text for each in bound.declarations}
        for each in variable.declarations if variable else ():
            if each.node.owner.kind == "import_statement" and "." in each.node.text and each.node.text not in have:
                self._add(f"import {each.node.text}", is_for_typing(each.node))

    def _carry(self, variable: Variable, is_type: bool, mentions: list[Mention]) -> None:
        move, declarations = self._move, variable.declarations
        elements = [each.node for each in declarations if each.kind == "alias"]
        is_typing = all(is_for_typing(each.node) for each in declarations)
        if is_typing and not is_type:
            message = f"`{variable.name}` is there only for typing, and {move.target.path} evaluates annotations"
            move.obstruct("file-mismatch", declarations[0].node, message)
        is_plain = len(elements) == len(declarations) and all(is_typing or e.owner.owner.row == 0 for e in elements)
        if is_plain:
            for element in (each for each in elements if self._is_used(each, mentions)):
                self._add(self._imported_again(element), is_typing)
            return
        for_typing = is_typing or (is_type and self._is_cyclic)
        self.borrows = self.borrows or not for_typing
        move.imports.wanted.add(variable)
        self._add(f"from {move.name_of(move.old_module, move.target)} import {variable.name}", for_typing)

    def _is_used(self, element: Node, mentions: list[Mention]) -> bool:
        """Of `import a.b` and `import a.c`, only one may be needed."""
        if element.kind != "dotted_name" or element.size == 2 or not mentions:
            return True
        paths = [_path_from(each.token) for each in mentions]
        siblings = [each.node.text for each in Variable(element.source.root, mentions[0].name).declarations]
        meant = [{each for each in siblings if f"{path}.".startswith(f"{each}.")} for path in paths]
        return any(not some or element.text in some for some in meant)

    def _imported_again(self, element: Node) -> str:
        move, name = self._move, module_name_of(element)
        module = self._analysis.modules.find(name, move.source.path)
        is_same = module == self._analysis.modules.find(name, move.target.path)
        if module and not (is_same and not name.startswith(".")):
            name = move.name_of(module, move.target, name, move.source)
        if element.owner.kind != "import_statement":
            return f"from {name} import {element.text}"
        if name == taken_by(element):
            return f"import {element.text}"
        return module_import(name, (element.child("alias") or element.children[0]).text)

    def _star_module(self, name: str) -> str:
        move, names = self._move, self._analysis.names
        for statement in reversed(star_imports(move.source)):
            written = module_named_by(statement)
            module = names.module(written, move.source)
            if isinstance(module, External) and self._analysis.ty.has_member(module, name):
                return written
            if isinstance(module, Module) and names.member(module, name, move.source):
                return move.name_of(module, move.target, written, move.source)
        return move.name_of(move.old_module, move.target)

    def _add(self, statement: str, for_typing: bool) -> None:
        if for_typing:
            self._for_typing.append(statement)
        else:
            self._move.imports.add(self._move.target, statement)

    def _inner_import(self, statement: Node) -> None:
        """An import within the code must lead where it led."""
        move, modules, written = self._move, self._analysis.modules, statement.child("module_name")
        for node in [written] if written else statement.listed("elements"):
            name = module_named_by(statement) if written else taken_by(node)
            module = modules.find(name, move.source.path)
            if module == modules.find(name, move.target.path):
                continue
            if module and written:
                move.changes.replace(written, move.name_of(module, move.target, name, move.source).encode())
            else:
                move.obstruct("unresolvable-specifier", node, f"`{name}` leads elsewhere from {move.target.path}")


def _is_builtin(targets: list[Target]) -> bool:
    return not variables_among(targets) and any(e.name.startswith("builtins.") for e in targets)


def _path_from(token: Node) -> str:
    node = named_expression(token)
    while node.field == "object":
        node = node.owner
    return node.text
