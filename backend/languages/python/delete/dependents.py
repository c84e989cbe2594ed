"""What goes with a symbol, and what would take its place."""

from collections.abc import Iterator

from pando.backend.languages.capabilities.delete import Blocker
from pando.backend.languages.python.delete.remove_code import whole_use
from pando.backend.languages.python.frameworks.autodoc import imports_in_docs
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.library_uses import is_field, library_uses
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.name_conflicts import outside_ties
from pando.backend.languages.python.rename.records import as_outside_data, is_printed_by_field
from pando.backend.languages.python.rename.reflection import member_reflections
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue, variables_among
from pando.backend.languages.python.syntax.mentions import Mention, mention_at, statement_of
from pando.backend.languages.python.syntax.nodes import (
    assigned_value,
    callee_name,
    decorator_names,
    enclosing,
    is_dunder,
    named_expression,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.languages.python.syntax.test_names import fixture_option, is_collected, is_fixture
from pando.backend.languages.python.uncertainty import unseen_uses
from pando.backend.model.facts import Declaration
from pando.backend.model.refusal import EditWarning
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

# The interpreter only stores these.
_PLAIN_DUNDERS = ("__version__", "__author__", "__license__", "__copyright__")
_COMPARE = ("sorted", "min", "max", "set", "hash", "astuple", "assertEqual", "assertNotEqual")
_COUNT = ("len", "list", "tuple", "sum", "zip", "dumps", "writerow", "execute")


class Dependents:
    """`variables` are the symbol's own, those that override or implement it, and the imports that pass it on."""

    def __init__(self, analysis: Analysis, variable: Variable, name: str) -> None:
        self._analysis = analysis
        self.variable = variable
        self.is_parameter = variable.declarations[0].kind == "parameter"
        self._component = component = Component(analysis, variable, name)
        self.variables = [variable, *(each for each in component.variables if each != variable and self._follows(each))]
        mentions = [each for each in component.held if self._is_meant(each)]
        if not (component.is_local or self.is_parameter):
            mentions += analysis.references(self.variables, name)
        for mention in mentions:
            element = mention.token.owner.owner
            alias = element.child("alias") if mention.role == "imported" else None
            passed = analysis.meanings.declared(mention) or (alias and analysis.meanings.declared(mention_at(alias)))
            self.variables += [passed] if passed and passed not in self.variables else []
        named = (each for each in dict.fromkeys(mentions) if each.role not in ("imported", "module"))
        self.uses = [each for each in named if not analysis.meanings.declared(each)]

    @property
    def declarations(self) -> list[Declaration]:
        return [each for variable in self.variables for each in variable.declarations]

    def _follows(self, other: Variable) -> bool:
        """Imports are found by where they lead. A member does not take along what it overrides."""
        paths = {other.source.path, self.variable.source.path}
        is_twin = len(paths) == 2 and len({each.removesuffix("i") for each in paths}) == 1
        if self.is_parameter or not (other.is_member and self.variable.is_member):
            return is_twin and not self.is_parameter
        lineage = self._analysis.values.lineage
        is_protocol = any(b"Protocol" in each.code for each in positional(self.variable.scope))
        return is_protocol or is_twin or self.variable.scope in lineage(other.scope).classes

    def _is_meant(self, mention: Mention) -> bool:
        targets = self._component.targets(mention)
        return any(each in self.variables or not each.declarations for each in variables_among(targets))

    def blockers(self, doomed: set[Variable]) -> Iterator[Blocker]:
        analysis, variable = self._analysis, self.variable
        node, name = variable.declarations[0].node, variable.name
        if self.is_parameter:
            return
        for member in (each for each in self.variables if each.is_member):
            if any(each not in doomed for each in analysis.values.inherited(member)):
                place = member.declarations[0].node.place(f"An inherited `{name}` would take its place")
                yield Blocker("uncovers-declaration", place)
        if is_dunder(name) and name not in _PLAIN_DUNDERS and node.owner.kind != "import_from_statement":
            yield Blocker("uncovers-declaration", node.place(f"Python would do without `{name}`, in its own way"))
        for each in (each for each in self.variables if each.is_global):
            if any(one not in doomed for one in analysis.names.starred(each.name, each.source)):
                place = each.declarations[0].node.place(f"`import *` would bring in another `{each.name}`")
                yield Blocker("uncovers-declaration", place)
        if is_fixture(node) and any(not each.is_global for each in self._component.variables):
            yield Blocker("required-here", node.place(f"Tests ask for the fixture `{name}`"))
        yield from self._shared(doomed)
        yield from self._shifted()
        ties = outside_ties(self._component)
        yield from (Blocker(each.code, each.place) for each in ties if each.code == "external-symbol")

    def _shared(self, doomed: set[Variable]) -> Iterator[Blocker]:
        for use in self.uses:
            targets = variables_among(self._analysis.meanings.of(use))
            if any(each.declarations and each not in doomed for each in targets):
                yield Blocker("shared-reference", use.place(f"`{use.spelling}` here may also be another symbol"))
        for alias in (each for each in self.variables[1:] if any(one.kind == "alias" for one in each.declarations)):
            for each in alias.declarations:
                if doomed.isdisjoint(self._analysis.names.chain(self._analysis.names.imported(each))):
                    yield Blocker("shared-reference", each.node.place(f"`{each.name}` is also given another value"))

    def _shifted(self) -> Iterator[Blocker]:
        """The fields of a record are its parameters, and `auto()` counts the members before it."""
        analysis, variable = self._analysis, self.variable
        if not (variable.is_member and is_field(self._component, variable)):
            return
        node = variable.declarations[0].node
        siblings = [e for one in variable.scope.listed("members") for e in one.children[:1] if e.kind == "assignment"]
        for later in (each for each in siblings if each.row > node.row):
            if (value := assigned_value(later)) and callee_name(value) == "auto":
                yield Blocker("shifts-others", later.place(f"`{later.preview}` would get another value"))
        if not node.child("type") or b"ClassVar" in node.code:
            return
        position = sum(each.row < node.row and each.child("type") is not None for each in siblings)
        for heir in analysis.descendants([variable.scope]):
            for use in analysis.references_to(heir):
                used = named_expression(use.token)
                given = positional(used.owner) if used.field == "function" else []
                is_filled = len(given) > position or any(each.kind == "list_splat" for each in given)
                if is_filled and ClassValue(heir) in analysis.values.of(used):
                    yield Blocker("shifts-others", use.place(f"`{used.owner.preview}` fills the fields by position"))

    def unseen(self) -> list[EditWarning]:
        """What may use it and would stay."""
        component, first = self._component, self.variable.declarations[0].node
        if self.is_parameter:
            return []
        found = [*unseen_uses(component), *library_uses(component), *as_outside_data(component)]
        found += [*member_reflections(component), *self._seen_in_the_whole(), *self._lost_turns()]
        if is_collected(first, component.name):
            found.append(hazard("found-by-name", first, f"The test runner finds `{component.name}`"))
        if is_fixture(first) and fixture_option(first, "autouse"):
            found.append(hazard("found-by-name", first, "pytest runs it for every test"))
        for held in component.flow.held if self.variable.is_member and component.flow.is_enum else ():
            use = held.node.owner
            is_asked = held.node.field in ("function", "right") or callee_name(use) in ("list", "len", "sorted")
            if is_asked and not (held.is_instance or held.depth):
                found.append(hazard("computed-key", held.node, f"`{use.preview}` may give `{component.name}`"))
        for each in imports_in_docs(self._analysis, component.name) if not component.is_local else ():
            if any(target in self.variables for target in each.targets[-1]):
                found.append(Risk("unmanaged-mention", each.place(f"The documentation imports `{each.path}`")))
        return found

    def _seen_in_the_whole(self) -> Iterator[EditWarning]:
        """What goes by all members at once: a protocol's test, a record's comparison, a tuple's length."""
        analysis, component, name = self._analysis, self._component, self._component.name
        for protocol in (
            each.scope for each in component.members if "runtime_checkable" in decorator_names(each.scope)
        ):
            for token in (each.token for each in analysis.references_to(protocol)):
                if (call := enclosing(token, "call")) and callee_name(call) in ("isinstance", "issubclass"):
                    yield hazard("reflected-name", call, f"`{call.preview}` asks for `{name}`")
        holder, first = self.variable.scope, self.variable.declarations[0].node
        if not (self.variable.is_member and first.child("type") and is_printed_by_field(analysis, holder)):
            return
        is_tuple = analysis.meanings.is_kind_of(holder, "NamedTuple")
        # A field that always has its default tells no two apart.
        may_differ = any(each.role == "keyword" or each.token.owner.field == "left" for each in self.uses)
        may_differ = may_differ or b"default_factory" in first.code
        for held in (each for each in component.flow.held if each.is_instance):
            use = held.node.owner
            is_compared = use.kind == "comparison_operator" and not use.children[1].code.startswith(b"is")
            is_compared = is_compared or callee_name(use) in _COMPARE
            is_counted = callee_name(use) in _COUNT or use.kind in ("list_splat", "subscript", "for_statement")
            is_counted = is_counted or (use.kind == "assignment" and "pattern" in use.children[0].kind)
            if (is_compared and (may_differ or is_tuple)) or (is_counted and is_tuple and not held.depth):
                yield hazard("reflected-name", use, f"`{use.preview}` goes by all the fields, and so by `{name}`")

    def _lost_turns(self) -> Iterator[EditWarning]:
        """Other tasks run while one awaits. A coroutine that awaits nothing gives them no turn."""
        if not any(b"await " in each.code for each in self.variable.functions):
            return
        for use in (whole_use(each.token) for each in self.uses if not each.in_string):
            function, statement = enclosing(use, "function_definition"), statement_of(use)
            if use.kind != "await" or function is None or function in self.variable.functions:
                continue
            if statement != function.listed("statements")[-1]:
                yield hazard("load-order", use, f"Without `{use.preview}`, other tasks get no turn before what follows")

    @property
    def sites(self) -> list[Node]:
        return [*(each.node for each in self.declarations), *(each.token for each in self.uses)]
