"""Keyword arguments that may reach a parameter or a field by a way that cannot be followed."""

from collections.abc import Iterator
from functools import cached_property

from pando.backend.languages.python.escapes.calls import reachable_functions
from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.escapes.keys import ANY, Keys, may_be
from pando.backend.languages.python.escapes.sources import flow_from, flow_of
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.library_uses import is_field, opaque_decorators
from pando.backend.languages.python.rename.linked_symbols import Component, takes_keyword
from pando.backend.languages.python.rename.unknown_receivers import is_partly_unknown
from pando.backend.languages.python.semantics.meanings import (
    CONSTRUCTORS,
    COPIERS,
    callee_of,
    copied_by,
    is_called_by_python,
    is_external,
)
from pando.backend.languages.python.semantics.targets import ClassValue, variables_among
from pando.backend.languages.python.syntax.mentions import Mention, statement_of
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    class_of,
    defined_name,
    is_annotation,
    is_docstring,
    keyword_of,
    last_name,
    literal,
    named_expression,
    stars_of,
)
from pando.backend.languages.python.syntax.scopes import Variable, variable_at
from pando.backend.languages.python.syntax.signatures import Kind, signature_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_BUILDS_MAPPINGS = ("dict", "update", "OrderedDict", "Namespace", "SimpleNamespace")
_TESTS_TYPES = ("isinstance", "issubclass", "super")


def untied_keywords(component: Component) -> Iterator[EditWarning]:
    callables = _Callables(component)
    if not (callables.functions or callables.classes):
        return
    name = component.name
    for mention in component.loose:
        if mention.role == "keyword" and not component.targets(mention) and callables.may_receive(mention):
            message = f"`{name}=` goes to `{mention.token.owner.owner.children[0].preview}`, which may pass it here"
            yield hazard("untied-mention", mention, message)
        elif mention.in_string and not component.targets(mention) and callables.may_be_keyed(mention):
            yield hazard("untied-mention", mention, f'"{name}" may become the keyword, through `**`')
    for mention in (each for each in component.mentions if each.role == "keyword" and component.targets(each)):
        if callables.is_shared(mention):
            message = f"`{mention.token.owner.owner.children[0].preview}` may be this function or another with `{name}`"
            yield hazard("untied-mention", mention, message)
    keys = Keys(component.analysis)
    for splat in callables.splats:
        held = [each for each in keys.items(splat.children[-1]) if each != ANY or not _is_passed_on(splat)]
        if may_be(held, name):
            yield hazard("computed-key", splat, f"`{splat.preview}` may hold the key `{name}`")


class _Callables:
    """What takes the keyword: functions, and classes whose constructor does."""

    def __init__(self, component: Component) -> None:
        self._component = component
        self._analysis = analysis = component.analysis
        own = [each.scope for each in component.parameters]
        self.functions = list(dict.fromkeys(each for function in own for each in component.alternatives(function)))
        made = [holder for each in own if (holder := class_of(each)) and defined_name(each) in CONSTRUCTORS]
        self._records = [each.scope for each in component.members if is_field(component, each)]
        self.classes = analysis.descendants([*made, *self._records])

    @cached_property
    def _uses(self) -> list[Mention]:
        named = (each for each in (*self.functions, *self.classes) if defined_name(each) not in CONSTRUCTORS)
        found = dict.fromkeys(use for definition in named for use in self._analysis.references_to(definition))
        return [use for use in found if not self._analysis.meanings.declared(use)]

    @cached_property
    def _escapes(self) -> list[Node]:
        """Where one is used as a value, so that it can be called under any name."""
        implicit = [each for each in self.functions if each.kind == "lambda" or opaque_decorators(each)]
        implicit += filter(is_called_by_python, self.functions)
        return [*implicit, *(each.token for each in self._uses if _is_value(each))]

    @cached_property
    def splats(self) -> list[Node]:
        """The `**mapping` arguments that one of them is called with."""
        names = {defined_name(each) for each in (*self.functions, *self.classes)} - {"", *CONSTRUCTORS}
        sources = {each.source for each in (*self.functions, *self.classes, *(use.token for use in self._uses))}
        splats = [
            each
            for source in sorted({*sources, *self._analysis.spelling(names)}, key=lambda source: source.path)
            for each in source.root.descendants("dictionary_splat")
        ]
        return [each for each in splats if each.role == "argument" and self._is_called_by(each.owner, names)]

    def _is_called_by(self, call: Node, names: set[str]) -> bool:
        callee, analysis = callee_of(call), self._analysis
        if callee is None or self._component.name in map(keyword_of, call.listed("arguments")):
            return False
        if callee_name(call) in COPIERS and self._records:
            return self._may_copy(call)
        classes = [each.node for each in analysis.values.of(callee) if isinstance(each, ClassValue)]
        if any(each in self.classes for each in classes):
            return True
        if functions := analysis.meanings.callees(callee):
            return any(each in self.functions for each in functions)
        return callee_name(call) in names and not analysis.meanings.ends(callee)

    def _may_copy(self, call: Node) -> bool:
        copied = copied_by(call)
        found = self._analysis.values.type_of(copied) if copied else None
        return found is not None and (found.vague or any(each in self.classes for each in found.classes))

    def may_receive(self, keyword: Mention) -> bool:
        call = keyword.token.owner.owner
        callee, called = callee_of(call), callee_name(call)
        if callee is None:
            return any(defined_name(each) in ("__init_subclass__", *CONSTRUCTORS) for each in self.functions)
        ends = self._analysis.meanings.ends(callee)
        if called in COPIERS and self._records:
            return self._may_copy(call)
        if called.startswith("assert_") and not variables_among(ends):
            # A mock stands in for the function, and is asked how it was called.
            return any(each.in_string for each in self._uses)
        if is_external(ends):
            is_handed_over = any(call.contains(each) for each in self._escapes)
            return is_handed_over or (called in _BUILDS_MAPPINGS and bool(self.splats))
        token = last_name(callee)
        is_namesake = token is not None and any(defined_name(each) == token.text for each in self.functions)
        return is_namesake or self._may_lead_here(callee, set())

    @cached_property
    def _flow(self) -> Flow:
        return flow_of(self._analysis, [*(e for e in self.functions if e.kind != "lambda"), *self.classes])

    def _may_lead_here(self, callee: Node, seen: set[Node]) -> bool:
        """Whether a keyword that it does not declare can get here: it is one of these, or passes `**kwargs` on."""
        analysis = self._analysis
        functions = reachable_functions(analysis, callee)
        if self._escapes and not analysis.meanings.callees(callee) and not is_external(analysis.meanings.ends(callee)):
            is_hidden = self._flow.lost or any(e.kind == "lambda" or is_called_by_python(e) for e in self.functions)
            if is_hidden or self._flow.handed or self._flow.reaches(callee):
                return True
        flow = Flow(analysis)
        for function in (each for each in functions if each not in seen):
            seen.add(function)
            for rest in (each for each in signature_of(function).parameters if each.kind is Kind.KEYWORDS):
                flow.store(Variable(function, rest.name), Held(function, depth=1))
        spread = [each.node.owner for each in flow.run().held if each.node.owner.kind == "dictionary_splat"]
        onward = [callee_of(each.owner) for each in spread if each.role == "argument"]
        return any(each in self.splats for each in spread) or any(self._may_lead_here(e, seen) for e in onward if e)

    def is_shared(self, keyword: Mention) -> bool:
        """Whether a call that is tied to some functions may also reach others, of which only one side is renamed."""
        component, analysis, callee = self._component, self._analysis, callee_of(keyword.token.owner.owner)
        if callee is None or is_external(component.targets(keyword)):
            return False
        rivals = [each.scope for each in component.namesakes if each not in component.variables and takes_keyword(each)]
        others = rivals if component.holds(component.targets(keyword)) else self.functions
        if analysis.meanings.callees(callee):
            has_namesake = callee.kind == "attribute" and callee.children[-1].text in map(defined_name, others)
            return has_namesake and is_partly_unknown(analysis, callee.children[0])
        if analysis.values.of(callee) or callee_name(keyword.token.owner.owner) in COPIERS:
            return False
        uses = (use for function in others for use in analysis.references_to(function))
        return any(_is_value(each) and not analysis.meanings.declared(each) for each in uses)

    def may_be_keyed(self, string: Mention) -> bool:
        """Whether a word in a string may become a key of the keywords."""
        if string.role == "attribute" or is_docstring(string.token):
            return False
        # As in `Thread(target=run, kwargs={"name": 1})` and `path("<int:name>", view)`.
        if any(statement_of(each).contains(string.token) for each in self._escapes if each.kind == "identifier"):
            return True
        takers = [each for each in self.functions if any(stars_of(one) == 2 for one in each.listed("parameters"))]
        is_key = literal(string.token) == string.spelling
        is_written = string.role == "key" and string.receiver is not None and string.receiver.kind == "dictionary"
        if is_key and is_written and any(map(_is_passed_on, self.splats)) and self._may_be_spread(string.token):
            return True
        return is_key and any(each.contains(string.token) for each in takers)

    def _may_be_spread(self, key: Node) -> bool:
        """Whether the dictionary that has this key gets to a `**`, or goes out of sight while a callable does too."""
        flow = flow_from(self._analysis, [key.owner.owner])
        is_spread = any(each.node.owner.kind == "dictionary_splat" and not each.depth for each in flow.held)
        return is_spread or bool(self._escapes and (flow.lost or flow.handed))


def _is_passed_on(splat: Node) -> bool:
    """A function's own `**kwargs` are judged where they are given."""
    variable = variable_at(splat.children[-1])
    return variable is not None and any(stars_of(each.node) == 2 for each in variable.declarations)


def _is_value(use: Mention) -> bool:
    if use.in_string or use.role == "imported":
        return use.role == "attribute" and use.receiver is not None
    used = named_expression(use.token)
    is_type = is_annotation(use.token) or used.owner.kind == "class_definition"
    is_type = is_type or (used.owner.kind == "subscript" and used.field == "value")
    return not (is_type or used.field in ("function", "object") or callee_name(used.owner) in _TESTS_TYPES)
