"""Whether one of ty's findings is sure to fail at run time.

ty judges by declared types, and much of Python is made while it runs. It says the same of both of these:

    class Cart:                                class Post(models.Model):
        def total(self):                           def latest(cls):
            return self.subtotl()   # certain          return cls.objects.last()   # works

So a finding counts only where the text shows all that there is to know: every name of the module or the class, or
the very function that a call runs. Whatever is in doubt is not certain, including each rule that is not named here.

The traps are names that come from elsewhere (`namespaces.py`), code that expects to fail or is for another system
(`guards.py`), and annotations that are never evaluated.
"""

import re
from functools import cached_property
from itertools import pairwise

from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.python.diagnostics import libraries
from pando.backend.languages.python.diagnostics.finding_nodes import WRONG_ARGUMENTS, call_of, module_at, node_at
from pando.backend.languages.python.diagnostics.guards import is_guarded, is_silenced
from pando.backend.languages.python.diagnostics.namespaces import Namespaces
from pando.backend.languages.python.effects.timing import postpones_annotations
from pando.backend.languages.python.project.modules import Module, prefixes_of
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue, External, variables_among
from pando.backend.languages.python.syntax.mentions import mention_at, module_named_by, statement_of
from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    assigned_value,
    decorator_names,
    enclosing,
    has_splat,
    is_assignment_target,
    is_dunder,
    keyword,
    last_name,
    spelling,
    unwrapped,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node, Source

_BAD_CLASS = ("duplicate-base", "inconsistent-mro", "invalid-dataclass-field-order", "instance-layout-conflict")
_KEEPING_SIGNATURES = {"staticmethod", "classmethod", "abstractmethod", "override", "final"}
_LITERALS = (
    *("string", "concatenated_string", "integer", "float", "list", "tuple", "set", "dictionary"),
    *("list_comprehension", "set_comprehension", "dictionary_comprehension"),
)
_CLASS_NAME = re.compile(rb"\bclass[ \t]+([\w\x80-\xff]+)")


class Certainty:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._namespaces = Namespaces(analysis)

    def is_certain(self, source: Source, problem: Problem) -> bool:
        if problem.code == "invalid-syntax":
            return self._analysis.layout.is_version_known or "(syntax was " not in problem.message
        if source.path.endswith(".pyi"):
            return False
        node = node_at(source, problem.start, problem.end)
        exception = self._raised_by(node, problem)
        if exception is None or is_silenced(node, as_name=exception == "NameError"):
            return False
        return not is_guarded(self._analysis, node, exception) and self._is_evaluated(node)

    def _raised_by(self, node: Node, problem: Problem) -> str | None:
        """The exception that running this code is sure to raise."""
        code = problem.code
        if code == "unresolved-reference" and self._is_undefined(node):
            return "NameError"
        if code == "import-not-found" and self._is_missing_module(node):
            return "ImportError"
        if code == "missing-module-member" and self._is_missing_import(node):
            return "ImportError"
        if code == "missing-attribute" and self._is_missing_attribute(node, problem.message):
            return "AttributeError"
        if code in WRONG_ARGUMENTS and self._has_known_signature(call_of(node, code)):
            return "TypeError"
        if code == "abstract-class-instantiation" and self._makes_abstract_class(call_of(node, code)):
            return "TypeError"
        if code in _BAD_CLASS and self._is_in_plain_class(node):
            return "TypeError"
        return None

    def _is_evaluated(self, node: Node) -> bool:
        """Not an annotation that is postponed, or a local's. SQLAlchemy looks such names up in its own registry."""
        annotation = next((e for e in (node, *node.ancestors()) if e.field in ("type", "return_type")), None)
        if annotation is None:
            return True
        if postpones_annotations(node.source) or int(self._analysis.layout.settings.version.split(".")[1]) >= 14:
            return False
        scope = enclosing(annotation, *FUNCTIONS, "class_definition")
        return not (annotation.owner.kind == "assignment" and scope and scope.kind in FUNCTIONS)

    def _is_undefined(self, node: Node) -> bool:
        if node.kind != "identifier":
            return False
        bound = variables_among(self._analysis.names.lookup(mention_at(node)))
        if any(not each.is_global and not each.is_member for each in bound):
            return True
        # A function may have set the global by the time that this runs.
        if bound and re.search(rb"\bglobal\b[^\n]*\b%b\b" % re.escape(node.code), node.source.text):
            return False
        namespaces, name = self._namespaces, spelling(node)
        if is_dunder(name) or not namespaces.is_closed_module(node.source):
            return False
        return not namespaces.may_be_builtin(name)

    def _is_missing_module(self, node: Node) -> bool:
        """A library that is not installed may be optional, or be one that only the docs or the deployment need."""
        name, modules, path = module_at(node), self._analysis.modules, node.source.path
        # Pando also looks beside a script, as the interpreter does and ty does not.
        if modules.find(name, path):
            return False
        for outer, inner in reversed(list(pairwise(prefixes_of(name)))):
            if package := modules.find(outer, path):
                return self._lacks(package, inner.rpartition(".")[2])
        return name.startswith(".")

    def _is_missing_import(self, node: Node) -> bool:
        statement, names = statement_of(node), self._analysis.names
        token = next(iter(node.descendants("identifier")), None)
        written = statement.child("module_name")
        if token is None or written is None:
            return False
        module = names.module(module_named_by(statement), node.source)
        if isinstance(module, External):
            last = written.descendants("identifier")[-1:]
            return any(libraries.lacks_name(self._analysis, module, each, spelling(token)) for each in last)
        return not names.named_in_import(mention_at(token)) and self._lacks(module, spelling(token))

    def _lacks(self, module: Module, name: str) -> bool:
        namespaces, source = self._namespaces, self._analysis.names.source_of(module)
        if module.entry is None and not namespaces.is_own_package(module):
            return False
        if module.entry and not (source and namespaces.is_closed_module(source) and b"__path__" not in source.text):
            return False
        return not namespaces.may_be_generated(module, name) and not namespaces.is_assigned_from_outside(name)

    def _is_missing_attribute(self, node: Node, message: str) -> bool:
        token = last_name(node)
        if token is None or token == node or is_assignment_target(node) or is_dunder(token.text):
            return False
        receiver, name, values = node.children[0], mention_at(token).name, self._analysis.values
        if self._is_literal(receiver):
            return True
        held = values.of(receiver)
        if len(held) == 1 and isinstance(held[0], Module):
            return not values.attribute(held[0], name, token) and self._lacks(held[0], name)
        if len(held) == 1 and isinstance(held[0], External):
            # Other libraries add to each other's modules, as Django's test runner adds `mail.outbox`.
            is_lacking = message.startswith("Module ") and libraries.standard_module_lacks(held[0], name)
            return is_lacking and not self._namespaces.is_assigned_from_outside(name)
        # Asking ty for a type takes time, and a Django project has thousands of findings about a library's.
        if not held and not any(map(self._names_plain_class, re.findall(r"\w+", message.partition(" has no ")[0]))):
            return False
        if any(isinstance(each, ClassValue) and each.past for each in held):
            return False
        # A global may be declared as what it stands in for, as Flask's `current_app` is.
        if not held and any(each.is_global for each in variables_among(self._analysis.meanings.ends(receiver))):
            return False
        found = values.type_of(receiver)
        if found.vague or not found.classes or not all(self._namespaces.lacks_member(e, name) for e in found.classes):
            return False
        # The stubs of a base class leave its private names out.
        if name.startswith("_") and any(values.lineage(each).externals for each in found.classes):
            return False
        return not self._namespaces.is_assigned_from_outside(name)

    def _is_literal(self, expression: Node) -> bool:
        """Or a local that is given nothing else. A declared `str` or `dict` may be a subclass with more members."""
        node = unwrapped(expression)
        if node.kind != "identifier":
            return node.kind in _LITERALS
        variables = variables_among(self._analysis.names.lookup(mention_at(node)))
        values = [assigned_value(each.node) for variable in variables for each in variable.declarations]
        is_local = bool(values) and not any(each.is_global or each.is_member for each in variables)
        return is_local and all(each and each.kind in _LITERALS for each in values)

    def _names_plain_class(self, name: str) -> bool:
        sources = self._analysis.program.sources(self._files_by_class.get(name, []))
        owners = (
            token.owner for source in sources for token in scopes_of(source).spelled(name) if token.field == "name"
        )
        return any(each.kind == "class_definition" and self._namespaces.is_plain_class(each) for each in owners)

    @cached_property
    def _files_by_class(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self._analysis.entries:
            for name in set(_CLASS_NAME.findall(self._analysis.program.content(entry))):
                found.setdefault(name.decode(), []).append(entry)
        return found

    def _has_known_signature(self, call: Node | None) -> bool:
        if call is None or has_splat(call):
            return False
        callee, analysis = call.children[0], self._analysis
        held, token = analysis.values.of(callee), last_name(callee)
        if len(held) == 1 and isinstance(held[0], External):
            return token is not None and libraries.has_known_signature(analysis, held[0], token)
        if len(held) == 1 and isinstance(held[0], ClassValue) and not held[0].instance:
            # `cls(…)` in a base class may be written for the constructors of its heirs.
            family = analysis.descendants([held[0].node]) if callee.code == b"cls" else [held[0].node]
            return len(family) == 1 and self._has_known_constructor(held[0].node)
        ends = analysis.meanings.ends(callee)
        return len(ends) == 1 and isinstance(ends[0], Variable) and is_plain_function(ends[0])

    def _has_known_constructor(self, class_node: Node) -> bool:
        written = self._analysis.values.members(class_node, "__init__")[:1]
        if not all(map(is_plain_function, written)):
            return False
        # A library's base class or metaclass may make a constructor, but leaves one alone that the class itself has.
        is_own = bool(written) and written[0].scope == class_node and not decorator_names(class_node)
        return is_own or self._namespaces.is_plain_class(class_node)

    def _makes_abstract_class(self, call: Node | None) -> bool:
        """`abstractmethod` binds only a class whose metaclass is `ABCMeta`."""
        values = self._analysis.values
        held = values.of(call.children[0]) if call and call.children[0].code != b"cls" else []
        if len(held) != 1 or not isinstance(held[0], ClassValue) or not self._namespaces.is_plain_class(held[0].node):
            return False
        lineage = values.lineage(held[0].node)
        return External("abc.ABC") in lineage.externals or any(keyword(each, "metaclass") for each in lineage.classes)

    def _is_in_plain_class(self, node: Node) -> bool:
        holder = next((each for each in (node, *node.ancestors()) if each.kind == "class_definition"), None)
        return holder is not None and self._namespaces.is_plain_class(holder)


def is_plain_function(variable: Variable) -> bool:
    """One `def` that no decorator replaces."""
    nodes = [each.node for each in variable.declarations]
    is_one = len(nodes) == 1 and nodes[0].kind == "function_definition" and not variable.source.path.endswith(".pyi")
    return is_one and set(decorator_names(nodes[0])) <= _KEEPING_SIGNATURES
