"""The warnings that are errors after all, because the change took away what the code relied on.

`post.slug()` on a Django model is only a warning when ty does not find `slug`, since Django adds members of its own.
But if the model had `def slug` until this edit, the edit broke the call.
"""

from pando.backend.languages.python.diagnostics.before_and_after import Counterparts
from pando.backend.languages.python.diagnostics.finding_nodes import (
    MISSING_ATTRIBUTE,
    WRONG_ARGUMENTS,
    call_of,
    module_at,
    node_at,
)
from pando.backend.languages.python.diagnostics.guards import is_guarded
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue, External, Target, variables_among
from pando.backend.languages.python.syntax.mentions import mention_at, statement_of
from pando.backend.languages.python.syntax.nodes import (
    class_of,
    decorator_names,
    last_name,
)
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.languages.python.syntax.signatures import parameter_outline
from pando.backend.model.facts import Diagnostic
from pando.backend.model.syntax import Node

_BAD_CALL = (*WRONG_ARGUMENTS, "no-matching-overload", "not-callable", "invalid-argument-type")
_BINDING_DECORATORS = {"staticmethod", "classmethod", "property", "cached_property"}
# Other bases may fill fields themselves, as pydantic's settings and SQLModel's tables do.
_RECORD_BASES = ("builtins.", "abc.", "typing.", "pydantic.BaseModel", "msgspec.Struct")


class Regressions:
    def __init__(self, before: Analysis, after: Analysis) -> None:
        self._before = before
        self._after = after
        self.counterparts = Counterparts(before, after)

    def is_one(self, added: Diagnostic) -> bool:
        """Of a diagnostic that the program did not have before."""
        entry = self._after.program.manifest.by_path[added.path]
        if added.severity != "warning" or entry.language != "python":
            return False
        node = node_at(self._after.program.source(entry), added.start, added.end)
        if added.code == "redefinition":
            return True
        if added.code in ("unresolved-reference", "missing-module-member"):
            return self._lost_its_name(next(iter(node.descendants("identifier")), node))
        if added.code == "import-not-found":
            return self._lost_its_module(node)
        if added.code in MISSING_ATTRIBUTE:
            return self._lost_its_member(node, added.code)
        return added.code in _BAD_CALL and self._lost_its_signature(call_of(node, str(added.code)), added)

    def is_familiar(self, added: Diagnostic) -> bool:
        """Whether it misses a class's attribute that the project already reads, as it does with `Post.objects`."""
        if added.code != "missing-attribute" or not added.message.startswith("Class "):
            return False
        entry = self._after.program.manifest.by_path[added.path]
        node = node_at(self._after.program.source(entry), added.start, added.end)
        token = last_name(node)
        return token is not None and any(
            each.token.owner.code == node.code for each in self._before.spelled(token.text)
        )

    def _unchanged(self, node: Node) -> Node | None:
        old = self.counterparts.earlier(node)
        return old if old and old.code == node.code else None

    def _lost_its_name(self, token: Node) -> bool:
        old = self._unchanged(token)
        if old is None:
            return False
        # A quoted annotation has no name of its own to look up. That ty had no complaint must do.
        if old.kind != "identifier":
            return True
        return any(not isinstance(each, External) for each in self._before.meanings.of(mention_at(old)))

    def _lost_its_module(self, node: Node) -> bool:
        statement, name = statement_of(node), module_at(node)
        importer = (self.counterparts.earlier(statement) or statement).source.path
        was_there = self._before.modules.find(name, importer) is not None
        return was_there and self._after.modules.find(name, node.source.path) is None

    def _lost_its_member(self, node: Node, code: int | str) -> bool:
        token = last_name(node)
        if token is None or token == node:
            return False
        old, name = self._unchanged(token), mention_at(token).name
        meant = self._before.meanings.of(mention_at(old)) if old else []
        if any(map(self._is_gone, meant)):
            return True
        # The member is still there, but the receiver plainly is something else now.
        if code == "missing-attribute" and variables_among(meant) and self._after.values.of(node.children[0]):
            return True
        if old is None and is_guarded(self._after, node, "AttributeError"):
            return False
        # The member may still be there, in a base class that is one no longer.
        classes = self._after.values.type_of(node.children[0]).classes
        earlier = [self.counterparts.earlier(each) for each in classes if not self._after.values.members(each, name)]
        return any(each and self._before.values.members(each, name) for each in earlier)

    def _is_gone(self, target: Target) -> bool:
        if isinstance(target, External):
            return False
        if not isinstance(target, Variable):
            return target.place not in self._after.layout.files and target.place not in self._after.layout.folders
        scope = self.counterparts.later(target.scope)
        return scope is None or not Variable(scope, target.name).declarations

    def _lost_its_signature(self, call: Node | None, added: Diagnostic) -> bool:
        old = call and self._unchanged(call)
        if call is None or old is None:
            return False
        then, now = _signatures(self._before, old.children[0]), _signatures(self._after, call.children[0])
        if added.code == "invalid-argument-type":
            # A new annotation is an opinion. Parameters that traded places get each other's arguments.
            return any(_trades_places(first, second) for first in then for second in now)
        return bool(then) and then != now


def _signatures(analysis: Analysis, callee: Node) -> list[list[str]]:
    """The parameters of what a call runs, or the fields from which its constructor is made."""
    if functions := analysis.meanings.callees(callee):
        return [outline(each) for each in functions]
    lineages = [analysis.values.lineage(e.node) for e in analysis.values.of(callee) if isinstance(e, ClassValue)]
    records = [each for each in lineages if all(base.name.startswith(_RECORD_BASES) for base in each.externals)]
    return [[field for each in record.classes for field in _fields(each)] for record in records]


def outline(function: Node) -> list[str]:
    """What of a `def` decides whether a call fits: `def f(a: int, *, b=1)` gives `a`, `*` and `b=`."""
    binding = [f"@{name}" for name in decorator_names(function) if name in _BINDING_DECORATORS]
    return [*binding, *map(parameter_outline, function.listed("parameters"))]


def _fields(class_node: Node) -> list[str]:
    statements = (member.descendants("assignment")[:1] for member in class_node.listed("members"))
    fields = [each for some in statements for each in some if each.child("type") and class_of(each) == class_node]
    return [each.children[0].text + ("=" if each.child("right") else "") for each in fields]


def _trades_places(old: list[str], new: list[str]) -> bool:
    before, after = ([each.rstrip("=") for each in outlined] for outlined in (old, new))
    return any(name in after and after.index(name) != index for index, name in enumerate(before))
