"""Grouping symbols into components, and planning the deletion of some."""

from collections import defaultdict
from collections.abc import Sequence

from pando.backend.languages.capabilities.delete import Blocker, Deleting, Deletion
from pando.backend.languages.interface import Program
from pando.backend.languages.python.delete.dependents import Dependents
from pando.backend.languages.python.delete.remove_code import Pruning, whole_use
from pando.backend.languages.python.edit.changes import Changes, draft
from pando.backend.languages.python.edit.imports import Imports
from pando.backend.languages.python.effects.expressions import Effects
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.parameters.family import Family
from pando.backend.languages.python.parameters.rewrite import Rewriting
from pando.backend.languages.python.parameters.signatures import Change
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import Mention, mentions_of
from pando.backend.languages.python.syntax.nodes import parameter_name, spelling
from pando.backend.languages.python.syntax.scopes import Variable, variable_declared_by, variable_given
from pando.backend.languages.python.syntax.signatures import Kind, Signature, signature_of
from pando.backend.languages.shared.delete_groups import coupled
from pando.backend.model.facts import Symbol
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Node


class PythonDeleting(Deleting):
    language: Python

    def components(self, program: Program, symbols: Sequence[Symbol]) -> list[list[Symbol]]:
        with self.language.analysing(program) as analysis:
            groups = [_dependents(analysis, symbol) for symbol in symbols]
        return coupled(symbols, [_claimed(each) if each else [] for each in groups])

    def plan(self, program: Program, symbols: Sequence[Symbol], *, checked: bool) -> Deletion:
        with self.language.analysing(program) as analysis:
            return _Plan(analysis, Changes(program), symbols).finish(checked)


def _dependents(analysis: Analysis, symbol: Symbol) -> Dependents | None:
    declaration = symbol.declarations[0]
    variable = variable_declared_by(declaration)
    return Dependents(analysis, variable, declaration.name) if variable else None


def _claimed(group: Dependents) -> list[Node]:
    """The parameters of one function go together, since they share its calls."""
    parameters = group.variable.scope.child("parameters") if group.is_parameter else None
    return [*group.sites, *filter(None, [parameters])]


class _Plan:
    def __init__(self, analysis: Analysis, changes: Changes, symbols: Sequence[Symbol]) -> None:
        self._analysis, self._changes = analysis, changes
        groups = {symbol: _dependents(analysis, symbol) for symbol in symbols}
        self._groups = list(filter(None, groups.values()))
        self._blockers = [
            Blocker("not-deletable", symbol.declarations[0].node.place("A module is a file. Delete it with edit"))
            for symbol, group in groups.items()
            if group is None
        ]
        self._declarations = {each.node: each for group in self._groups for each in group.declarations}
        self._uses = {each for one in self._groups for each in one.uses if not one.is_parameter}

    def finish(self, checked: bool) -> Deletion:
        changes, imports = self._changes, Imports(self._analysis, self._changes)
        self._parameters()
        self._prune(imports)
        imports.prune(sorted(changes.removed, key=_position))
        doomed = {each for group in self._groups for each in group.variables}
        for group in self._groups:
            self._blockers += group.blockers(doomed)
            for each in group.unseen():
                if each.code == "incomplete-coverage" and checked:
                    self._blockers.append(Blocker(each.code, each.place))
                else:
                    changes.warnings.append(each)
        blockers = sorted(set(self._blockers), key=lambda each: (each.place.path, each.place.line, each.place.message))
        rewrite = Rewrite() if blockers else changes.rewrite()
        return Deletion(rewrite, tuple(blockers), len(self._declarations), len(self._uses))

    def _prune(self, imports: Imports) -> None:
        names = {each.name_node for each in self._declarations.values() if each.name_node}
        tokens = names | {each.token for each in self._uses if not each.in_string and each.role != "keyword"}
        pruning = Pruning(self._changes, imports, Effects(self._analysis), tokens)
        sites: list[tuple[Node, Mention | None]] = [(e, None) for e in self._declarations if e.role != "parameter"]
        sites += [(each.token if each.in_string else whole_use(each.token), each) for each in self._uses]
        for node, use in sorted(sites, key=lambda site: _position(site[0])):
            if self._changes.is_gone(node):
                continue
            if use:
                pruning.use(use)
            else:
                pruning.declaration(node)
        self._blockers += pruning.blockers

    def _parameters(self) -> None:
        by_function = defaultdict(list)
        for group in (each for each in self._groups if each.is_parameter):
            node = group.variable.declarations[0].node
            if not any(each in self._declarations for each in node.ancestors()):
                by_function[node.owner].append(node)
        for function, nodes in by_function.items():
            old = signature_of(function)
            variable = self._analysis.variable_of(function) or variable_given(function)
            if variable is None or not set(nodes) <= set(old.nodes):
                place = nodes[0].place(f"`{nodes[0].preview}` is filled by calls that cannot be rewritten")
                self._blockers.append(Blocker("shifts-others", place))
                continue
            family = Family(self._analysis, variable, variable.declarations[0].name)
            rewriting = Rewriting(
                self._analysis, family, Change(function, old, _without(old, nodes), {}), self._changes
            )
            for each in rewriting.obstacles:
                code = "side-effect" if "an effect" in each.place.message else "shifts-others"
                self._blockers.append(Blocker(code if each.code == "unsafe-invocation" else each.code, each.place))
            for change in rewriting.followers.values():
                for lost in (each.node for each in change.old.parameters if not change.new.of(each.node)):
                    self._forget(lost)

    def _forget(self, parameter: Node) -> None:
        """The body's uses of a parameter go like any others."""
        name = spelling(parameter_name(parameter) or parameter)
        variable, meanings = Variable(parameter.owner, name), self._analysis.meanings
        self._declarations |= {each.node: each for each in variable.declarations}
        named = (each for each in mentions_of(parameter.source, name) if each.role == "name")
        self._uses |= {each for each in named if variable in meanings.of(each) and not meanings.declared(each)}


def _without(old: Signature, nodes: list[Node]) -> Signature:
    """A `/` or `*` goes with the last parameter that it sets apart."""
    kept = [each for each in old.parameters if each.node not in nodes]
    kinds = {each.kind for each in kept}
    idle = [
        None if Kind.POSITIONAL_ONLY in kinds else old.separator("/"),
        None if Kind.KEYWORD_ONLY in kinds else old.separator("*"),
    ]
    star = draft("*", "parameters") if Kind.KEYWORD_ONLY in kinds else []
    rest = old.only(Kind.REST)
    left = (star if each == rest and each in nodes else [each] for each in old.nodes)
    return Signature(tuple(each for some in left for each in some if each not in (*nodes, *idle)))


def _position(node: Node) -> tuple[str, int]:
    return node.source.path, node.row
