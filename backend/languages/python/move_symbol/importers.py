"""Pointing the users of a symbol at its new module."""

from pando.backend.languages.python.edit.changes import draft
from pando.backend.languages.python.edit.imports import is_free
from pando.backend.languages.python.edit.modules import joined_name, module_import, module_name_of, split_name
from pando.backend.languages.python.effects.timing import is_for_typing
from pando.backend.languages.python.move_symbol.move import Move
from pando.backend.languages.python.syntax.exports import is_exported, star_imports
from pando.backend.languages.python.syntax.mentions import Mention, listing_name, module_named_by
from pando.backend.languages.python.syntax.nodes import spelling, taken_by
from pando.backend.languages.python.syntax.scopes import scopes_of, variable_at
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node, Source


class Users:
    """`remaining` are the uses in the old file, `listings` its `__all__` entries, and `stuck` what cannot follow."""

    def __init__(self, move: Move) -> None:
        self._move, self._analysis, self._changes = move, move.analysis, move.changes
        self.remaining: list[Mention] = []
        self.listings: list[Node] = []
        self.stuck: list[Place] = []
        self._starred: list[Source] = []
        for use in move.uses:
            self._follow(use)

    def _follow(self, use: Mention) -> None:
        move, names = self._move, self._analysis.names
        if use.role == "imported":
            element = use.token.owner if use.token.owner.role == "element" else use.token.owner.owner
            module = names.module(module_name_of(element), use.source)
            if module == move.old_module:
                self._import(element)
            elif home := names.source_of(module):
                self._starred.append(home)
        elif use.role == "attribute":
            receivers = self._analysis.values.receivers(use)
            if receivers == [move.old_module] and use.token.field == "attribute":
                self._attribute(use.token)
            elif not receivers or move.old_module in receivers:
                self.stuck.append(use.place(f"`{use.token.owner.preview}` reaches it through its old module"))
            else:
                self._starred += filter(None, map(names.source_of, receivers))
        elif use.source.document_id != move.source.document_id:
            self._starred.append(use.source)
        elif use.in_string and listing_name(use.token) == "__all__":
            self.listings.append(use.token)
        elif not move.travels(use.token):
            self.remaining.append(use)

    def _import(self, element: Node) -> None:
        """Nearly every module loads some library, so that keeps no import of the old one."""
        move, imports, statement, source = self._move, self._move.imports, element.owner, element.source
        is_target = source.document_id == move.target.document_id
        if is_target and (alias := element.child("alias")) and spelling(alias) != move.name:
            self._unalias(alias)
        if is_target or (move.travels(element) and not element.child("alias")):
            imports.remove(element, for_libraries=False)
            return
        model, written = module_named_by(statement), statement.child("module_name")
        name = move.name_of(move.new_module, source, model)
        if written and statement.listed("elements") == [element] and not imports.joins(statement, name):
            imports.keep_loading(element, for_libraries=False)
            self._changes.replace(written, name.encode())
            [imports.readings[statement]] = draft(f"from {name} import {element.text}", "statements")
            if statement.parent:
                imports.sort_in(source, statement.parent, statement)
        else:
            imports.remove(element, for_libraries=False)
            imports.add_beside(statement, f"from {name} import {element.text}")

    def _unalias(self, alias: Node) -> None:
        """In its new file it goes by its own name."""
        move, variable = self._move, variable_at(alias)
        for use in self._analysis.references([variable], spelling(alias)) if variable else ():
            if use.in_string or use.source.document_id != alias.source.document_id:
                move.obstruct("name-clash", use.token, f"`{alias.text}` is passed on from {move.target.path}")
            elif use.token != alias:
                self._changes.respell(use.token, move.name.encode())

    def _attribute(self, token: Node) -> None:
        move, receiver, source = self._move, token.owner.children[0], token.source
        if source.document_id == move.target.document_id or move.travels(token):
            self._changes.replace(token.owner, token)
            return
        root = receiver.descendants("identifier")[0]
        variable = variable_at(root)
        elements = [each.node for each in variable.declarations if each.kind == "alias"] if variable else []
        spelled = self._module_in(source, token, elements[-1]) if elements else None
        if spelled is None or receiver.descendants("call"):
            self.stuck.append(token.place(f"`{token.owner.preview}` reaches it through its old module"))
        else:
            self._changes.replace(receiver, spelled.encode())

    def _module_in(self, source: Source, at: Node, model: Node) -> str | None:
        """A name for the new module there, imported like the old one if need be."""
        move, scopes, statement = self._move, scopes_of(source), model.owner
        for declaration in move.imports.of_module(source, move.new_module):
            variable = scopes.find(declaration.name, at)
            is_ready = declaration.node.row < at.row and not is_for_typing(declaration.node)
            if variable and is_ready and [each.node for each in variable.declarations] == [declaration.node]:
                move.imports.wanted.add(variable)
                return declaration.name
        is_plain = statement.kind == "import_statement"
        written = taken_by(model) if is_plain else joined_name(module_name_of(model), taken_by(model))
        name = move.name_of(move.new_module, source, written)
        first, last = name.partition(".")[0], split_name(name)[1]
        if is_plain and not model.child("alias") and (is_free(source, first) or written.partition(".")[0] == first):
            move.imports.add_after(statement, f"import {name}")
            return name
        for alias in (each for each in (last, f"{last}_module") if last and is_free(source, each)):
            move.imports.add_beside(statement, module_import(name, alias))
            return alias
        return None

    def replace_stars(self) -> None:
        """Where `import *` from the old module was a way to it, and no longer is."""
        move, names = self._move, self._analysis.names
        if not is_exported(move.source, move.name):
            return
        packages = [each for each in self._analysis.entries if each.name == "__init__.py"]
        sources = list({e.document_id: e for e in (*self._starred, *self._analysis.program.sources(packages))}.values())
        for source in sources:
            for statement in star_imports(source):
                written = module_named_by(statement)
                module = names.module(written, source)
                if module == move.old_module and source.document_id != move.target.document_id:
                    if scopes_of(source).find(move.name, source.root) is None:
                        name = move.name_of(move.new_module, source, written)
                        move.imports.add_after(statement, f"from {name} import {move.name}")
                elif (home := names.source_of(module)) and all(e.document_id != home.document_id for e in sources):
                    sources.append(home)
