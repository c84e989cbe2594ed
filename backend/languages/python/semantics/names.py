"""What plain names and imports stand for. None of it needs a type."""

import builtins
from collections.abc import Iterable

from pando.backend.languages.interface import Program
from pando.backend.languages.python.project.modules import Module, Modules
from pando.backend.languages.python.semantics.targets import External, Target, Value
from pando.backend.languages.python.semantics.ty_queries import TyQueries
from pando.backend.languages.python.syntax.exports import is_exported, star_imports
from pando.backend.languages.python.syntax.mentions import Mention, module_named_by, statement_of
from pando.backend.languages.python.syntax.nodes import FUNCTIONS, dotted, taken_by
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

_BUILTINS = frozenset(dir(builtins)) - {"_"} | {"exit", "quit", "help", "WindowsError", "PythonFinalizationError"}


class Names:
    def __init__(self, program: Program, modules: Modules, ty: TyQueries) -> None:
        self._program = program
        self._modules = modules
        self._ty = ty

    def lookup(self, mention: Mention) -> list[Target]:
        """In a class or a module, a name that is not bound yet is looked for further out; then it may be either."""
        name, token, scopes = mention.name, mention.token, scopes_of(mention.source)
        variable = scopes.find(name, token)
        if variable is None:
            return self.unbound(name, mention.source)
        if not (variable.is_member or variable.is_global) or (mention.in_string and variable.is_global):
            return [variable]
        declarations = scopes.lexical_declarations(variable)
        runs_later = variable.is_global and any(each.kind in FUNCTIONS for each in scopes.chain(token))
        if any(each.name_node == token for each in declarations):
            return [variable]
        earlier = [each for each in declarations if _binds(each) and (runs_later or _bound_at(each) <= token.start)]
        if any(_is_certain(each, variable.scope, token) for each in earlier):
            return [variable]
        # A class that binds a name passes over the functions around it.
        outer = scopes.find(name, mention.source.root) if variable.is_member else None
        further: list[Target] = [outer] if outer else self.unbound(name, mention.source)
        return [variable, *further] if earlier or not further else further

    def unbound(self, name: str, source: Source) -> list[Target]:
        """What a name stands for where its module does not bind it."""
        if provided := self.starred(name, source):
            return provided
        if name in _BUILTINS:
            return [External(f"builtins.{name}")]
        submodule = self._modules.submodule(self.module_of(source), name, source.path)
        return [submodule] if submodule else []

    def starred(self, name: str, source: Source, seen: frozenset[int] = frozenset()) -> list[Target]:
        """What a source's `import *` statements bring in under this name."""
        found: list[Target] = []
        seen |= {source.document_id}
        for module in self.starred_modules(source):
            if isinstance(module, External):
                is_there = not name.startswith("_") and self._ty.has_member(module, name)
                found += [External(f"{module.name}.{name}")] if is_there else []
            elif (home := self.source_of(module)) and home.document_id not in seen and is_exported(home, name):
                variable = scopes_of(home).find(name, home.root)
                found += [variable] if variable else self.starred(name, home, seen)
        return found

    def module(self, name: str, importer: Source) -> Module | External:
        return self._modules.find(name, importer.path) or External(name if name[:1] != "." else f"{name}#")

    def module_of(self, source: Source) -> Module:
        return self._modules.of(self._program.manifest.entries[source.document_id])

    def source_of(self, target: Target | Value) -> Source | None:
        """None for anything but a managed module of the project."""
        entry = target.entry if isinstance(target, Module) else None
        return self._program.source(entry) if entry and entry.language == "python" else None

    def starred_modules(self, source: Source) -> list[Module | External]:
        return [self.module(module_named_by(statement), source) for statement in source.derived(star_imports)]

    def member(
        self, module: Module | External, name: str, importer: Source, *, but: Node | None = None
    ) -> list[Target]:
        """`but` is an import that cannot be its own target, as that of a submodule by its package."""
        if isinstance(module, External):
            return [External(f"{module.name}.{name}")]
        source = self.source_of(module)
        variable = source and scopes_of(source).find(name, source.root)
        if variable and any(each.node != but for each in variable.declarations):
            return [variable]
        if source and (provided := self.starred(name, source)):
            return provided
        submodule = self._modules.submodule(module, name, importer.path)
        return [submodule] if submodule else []

    def named_in_import(self, mention: Mention) -> list[Target]:
        """For a part of a module's name, or a name that is taken from one."""
        token, source = mention.token, mention.source
        statement = statement_of(token)
        if mention.role == "imported":
            element = token.owner if token.owner.role == "element" else token.owner.owner
            return self.member(self.module(module_named_by(statement), source), mention.name, source, but=element)
        written = token.owner.owner if token.owner.owner.kind == "relative_import" else token.owner
        later = sum(each.row > token.row for each in written.descendants("identifier"))
        return [self.module(dotted(written).rsplit(".", later)[0], source)]

    def imported(self, declaration: Declaration) -> list[Target]:
        """What an import binds its name to, which may be another import. Nothing for any other declaration."""
        if declaration.kind != "alias":
            return []
        node, source = declaration.node, declaration.node.source
        taken = taken_by(node)
        if node.owner.kind != "import_statement":
            return self.member(self.module(module_named_by(node.owner), source), taken, source, but=node)
        return [self.module(taken if node.kind == "aliased_import" else taken.partition(".")[0], source)]

    def chain(self, targets: Iterable[Target]) -> list[Target]:
        """These, and all that imports lead to from them."""
        found = list(dict.fromkeys(targets))
        for target in found:
            if isinstance(target, Variable):
                found += [each for each in self._imported_into(target) if each not in found]
        return found

    @memoized
    def _imported_into(self, variable: Variable) -> list[Target]:
        return list(dict.fromkeys(each for one in variable.declarations for each in self.imported(one)))

    def ends(self, targets: Iterable[Target]) -> list[Target]:
        """The chain without the variables that only imports bind."""
        return [each for each in self.chain(targets) if not is_alias(each)]


def is_alias(target: Target) -> bool:
    declarations = target.declarations if isinstance(target, Variable) else ()
    return bool(declarations) and all(each.kind == "alias" for each in declarations)


def _binds(declaration: Declaration) -> bool:
    """An annotation alone gives no value."""
    return declaration.node.kind != "assignment" or declaration.node.child("right") is not None


def _bound_at(declaration: Declaration) -> int:
    """Where the name has got its value. A target comes before the expression that it is bound to."""
    node = declaration.node
    for each in (node, *node.ancestors()):
        if each.kind in ("assignment", "named_expression"):
            return each.end
        if each.kind == "for_statement":
            return (each.child("right") or each).end
        if each.role in ("statement", "member"):
            break
    return node.end


def _is_certain(declaration: Declaration, scope: Node, use: Node) -> bool:
    """Whether no branch can lead round the binding to the use."""
    node = declaration.node
    statement = node if node.role in ("statement", "member") else statement_of(node)
    block = statement.parent or scope
    return block.owner == scope or block.contains(use)
