"""The variables that must keep one name between them, and the places that spell it.

    class Shape:          def area(self): ...
    class Disc(Shape):    def area(self): ...

From either `area`, the `Component` has both, and holds each `.area` that leads to one. It grows until nothing more is
tied to it: overrides, protocols, stubs, fixtures, imports without `as`, and all that one mention may stand for.

The traps: two classes that do not know each other share a name once a third derives from both; a constructor overrides
nothing; and a mention that leads nowhere is `loose`, which does not make it safe. The other modules here judge those.
"""

import itertools
from collections.abc import Iterator
from functools import cached_property

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.sources import flow_of
from pando.backend.languages.python.rename.fixtures import fixture_ties, is_filled_by_pytest
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import CONSTRUCTORS, callee_of, is_external
from pando.backend.languages.python.semantics.targets import Target, variables_among
from pando.backend.languages.python.syntax.mentions import Mention, mention_at, mentions_of
from pando.backend.languages.python.syntax.nodes import (
    DEFINITIONS,
    FUNCTIONS,
    callee_name,
    class_of,
    defined_name,
    keyword_parameters,
    spelling,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node


class Component:
    """`mentions` are all that spell `name` where it can matter, and `held` those among them that are to change."""

    def __init__(self, analysis: Analysis, variable: Variable, name: str) -> None:
        self.analysis = analysis
        self.name = name
        self.variables = [variable]
        self.is_local = not (variable.is_global or variable.is_member or takes_keyword(variable))
        self.mentions = mentions_of(variable.source, name) if self.is_local else analysis.mentions(name)
        self._targets = meaning = {mention: self._resolve(mention) for mention in self.mentions}
        declared = (analysis.meanings.declared(mention) for mention in self.mentions)
        known = variables_among([*(each for found in meaning.values() for each in found), *filter(None, declared)])
        self.namesakes = list(dict.fromkeys(known))
        for each in self.variables:
            tied = [*self._ties(each)]
            for mention in (mention for mention, found in meaning.items() if each in found):
                tied += [*variables_among(meaning[mention]), *self._passed_on(mention)]
            self.variables += [other for other in dict.fromkeys(tied) if other not in self.variables]
        self.held = [mention for mention, found in meaning.items() if self.holds(found) or self.declares(mention)]

    def holds(self, targets: list[Target]) -> bool:
        return any(each in self.variables for each in targets)

    def declares(self, mention: Mention) -> bool:
        return self.analysis.meanings.declared(mention) in self.variables

    def targets(self, mention: Mention) -> list[Target]:
        return self._targets[mention]

    def _resolve(self, mention: Mention) -> list[Target]:
        """An attribute that a known class lacks may be its heirs', as in a mixin: that class gets it undeclared."""
        if self.is_local and mention.role not in ("name", "imported"):
            return []
        found = self.analysis.meanings.of(mention)
        if found and mention.role == "keyword" and not is_external(found):
            return [*found, *self._of_other_constructors(mention)]
        if found or mention.role != "attribute" or mention.receiver is None:
            return found
        return [Variable(each, mention.name) for each in self.analysis.values.type_of(mention.receiver).classes]

    @cached_property
    def declarations(self) -> list[Declaration]:
        return [each for variable in self.variables for each in variable.declarations]

    @cached_property
    def members(self) -> list[Variable]:
        return [each for each in self.variables if each.is_member]

    @cached_property
    def globals(self) -> list[Variable]:
        return [each for each in self.variables if each.is_global]

    @cached_property
    def parameters(self) -> list[Variable]:
        """Those that a keyword can fill."""
        return [each for each in self.variables if takes_keyword(each)]

    @cached_property
    def loose(self) -> list[Mention]:
        """The mentions that stay as they are."""
        held = set(self.held)
        return [each for each in self.mentions if each not in held]

    @cached_property
    def classes(self) -> list[Node]:
        """Those whose instances may have the member, with all their bases."""
        return list(dict.fromkeys(each for member in self.members for each in self.family(member.scope)))

    @cached_property
    def flow(self) -> Flow:
        """Of the objects that have the member."""
        return flow_of(self.analysis, self.analysis.descendants(each.scope for each in self.members))

    @cached_property
    def own_flow(self) -> Flow:
        """Of the functions or classes that have the name."""
        return flow_of(self.analysis, (each.node for each in self.declarations if each.node.kind in DEFINITIONS))

    @property
    def is_unused(self) -> bool:
        """Whether the project only declares it."""
        return all(map(self.declares, self.held))

    @memoized
    def family(self, class_node: Node) -> list[Node]:
        """The classes that can share an instance with this one."""
        lineages = map(self.analysis.values.lineage, self.analysis.descendants([class_node]))
        return list(dict.fromkeys(each for found in lineages for each in found.classes))

    @memoized
    def alternatives(self, function: Node) -> list[Node]:
        """The functions that one call may reach: overloads, overrides and stubs. A constructor overrides nothing."""
        variable, holder = self.analysis.variable_of(function), class_of(function)
        variables = [variable] if variable else []
        if variable and holder and variable.name in CONSTRUCTORS:
            (other,) = set(CONSTRUCTORS) - {variable.name}
            heirs = self.analysis.descendants([holder])
            variables += [each for heir in heirs for each in self.analysis.values.members(heir, other)[:1]]
            variables += self._twins(variable)
        elif variable and (variable.is_member or variable.is_global) and not is_filled_by_pytest(variable):
            variables = Component(self.analysis, variable, defined_name(function)).variables
        return list(dict.fromkeys([function, *(other for variable in variables for other in variable.functions)]))

    def _of_other_constructors(self, keyword: Mention) -> Iterator[Variable]:
        """`cls(…)` may make any heir, and `super().__init__(…)` runs whichever comes next in the heir's order."""
        analysis, callee = self.analysis, callee_of(keyword.token.owner.owner)
        ends = variables_among(analysis.meanings.ends(callee)) if callee else []
        kinds = {each.kind for variable in ends for each in variable.declarations}
        if callee is None or (kinds & {"class", "function", "method"} and ends[0].name not in CONSTRUCTORS):
            return
        is_super = callee.kind == "attribute" and callee_name(callee.children[0]) == "super"
        if ends and ends[0].name in CONSTRUCTORS and not is_super:
            return
        classes = analysis.values.type_of(callee.children[0] if is_super else callee).classes
        for heir, name in itertools.product(analysis.descendants(classes), CONSTRUCTORS):
            order = analysis.values.lineage(heir).classes
            passed = order[: order.index(classes[0]) + 1] if is_super and classes[0] in order else ()
            for method in [each for each in analysis.values.members(heir, name) if each.scope not in passed][:1]:
                parameters = (Variable(each.node, keyword.name) for each in method.declarations)
                yield from filter(takes_keyword, parameters)

    def _ties(self, variable: Variable) -> Iterator[Variable]:
        yield from self._twins(variable)
        yield from fixture_ties(variable, self.namesakes)
        if variable.is_member:
            others = [each for each in self.namesakes if each.is_member and each.name == variable.name]
            for other in (each for each in others if each not in self.variables):
                is_related = other.scope in self.family(variable.scope)
                if is_related or self._meets(variable.scope, other.scope) or self._meets(other.scope, variable.scope):
                    yield other
        elif takes_keyword(variable):
            others = [each for each in self.namesakes if each not in self.variables and takes_keyword(each)]
            yield from (each for each in others if each.scope in self.alternatives(variable.scope))

    def _passed_on(self, mention: Mention) -> list[Variable]:
        """An import passes a name on as it is, unless it gives it another."""
        alias = mention.token.owner.owner.child("alias") if mention.role == "imported" else None
        if mention.role != "imported" or (alias and spelling(alias) != self.name):
            return []
        local = self.analysis.meanings.declared(mention_at(alias) if alias else mention)
        return [local] if local else []

    def _meets(self, class_node: Node, protocol: Node) -> bool:
        """Whether the second is a protocol, and an instance of the first can have all of its members."""
        values = self.analysis.values
        bases = (each for base in protocol.listed("arguments") for each in base.descendants("identifier"))
        if not any(each.code == b"Protocol" for each in bases):
            return False
        names = [name for name in scopes_of(protocol.source).identifiers if Variable(protocol, name).declarations]
        for heir in self.analysis.descendants([class_node]):
            lacking = [name for name in names if not values.members(heir, name) and name != "__slots__"]
            if all(values.inherited(Variable(heir, name)) for name in lacking):
                return True
        return False

    def _twins(self, variable: Variable) -> list[Variable]:
        """The same in a module's stub, or in a stub's module."""
        program, scope = self.analysis.program, variable.scope
        entry = self.analysis.modules.twin(program.manifest.entries[variable.source.document_id])
        if entry is None or entry.language is None:
            return []
        alike = (each for each in program.source(entry).root.descendants(scope.kind) if _path(each) == _path(scope))
        return [twin for each in alike if (twin := Variable(each, variable.name)).declarations]


def takes_keyword(variable: Variable) -> bool:
    """Whether it is a parameter that callers can name. A method's receiver is not."""
    if variable.scope.kind not in FUNCTIONS:
        return False
    names, scopes = keyword_parameters(variable.scope), scopes_of(variable.source)
    return any(spelling(each) == variable.name and not scopes.receiver_class(each) for each in names)


def _path(scope: Node) -> list[str]:
    return [name.text for each in (scope, *scope.ancestors()) if (name := each.child("name"))]
