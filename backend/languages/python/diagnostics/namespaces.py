"""Whether a module or a class has only the names that its text gives it."""

import posixpath
import re
from functools import cached_property
from pathlib import Path

from pando.backend.languages.packages.settings_files import text_at
from pando.backend.languages.python.diagnostics.ty_settings import ignores
from pando.backend.languages.python.project.modules import Module, is_standard
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import External
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    decorator_names,
    defined_name,
    enclosing,
    is_assignment_target,
    keyword,
    named_expression,
    spelling,
)
from pando.backend.languages.python.syntax.scopes import declaration_named_by, variable_declared_by
from pando.backend.languages.python.syntax.test_names import is_test_file
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.manifest import folders_of
from pando.backend.model.syntax import Node, Source

# Writing to a module's names, as against reading one: `globals()[name]()` adds none.
WRITES_GLOBALS = re.compile(
    rb"\b(?:globals|locals|vars)\(\)(?!\s*\[[^\]\n]*\](?!\s*=[^=])|\.(?:get|items|keys|values)\b)"
    rb"|\bexec\(|\bsys\.modules\[|\bdef __getattr__\(\w+(?::[^,)]*)?\)|\bglobal_enum\b"
)
_WRITES_ATTRIBUTES = re.compile(rb"\b(?:setattr|__setattr__|__getattr__|__getattribute__|__dict__|vars|__new__)\b")
_PLAIN_DECORATORS = {"dataclass", "final", "total_ordering", "unique"}
_PLAIN_BASES = re.compile(r"builtins\.(?!type$)\w+|abc\.ABC|typing\.(?:Generic|NamedTuple)|unittest\.\w*TestCase")
_ONLY_INSPECTING = {"isinstance", "issubclass", "super", "cast", "TypeVar", "field", "print"}
_BUILT_FROM = (".pyx", ".c", ".cpp", ".rs", ".py.in", ".proto")
# What `gettext.install` can add.
_TRANSLATORS = ("_", "gettext", "ngettext", "pgettext", "npgettext")


class Namespaces:
    """Something is *closed* if no name can come into it at run time that ty does not see."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def is_closed_module(self, source: Source, seen: frozenset[str] = frozenset()) -> bool:
        if source.path.endswith(".pyi") or WRITES_GLOBALS.search(source.text):
            return False
        names = self._analysis.names
        for module in names.starred_modules(source):
            if isinstance(module, External):
                if not is_standard(module.name):
                    return False
                continue
            home = names.source_of(module)
            if home is None or not (home.path in seen or self.is_closed_module(home, seen | {source.path})):
                return False
        return True

    def is_own_package(self, folder: Module) -> bool:
        """A folder without `__init__.py` may share its name with a library, or be a portion of a library's."""
        top = folder.name.partition(".")[0]
        if not top:
            return True
        if any(Path(each, top).exists() for each in self._analysis.layout.settings.libraries):
            return False
        imports = re.compile(rb"\b%b(?:\.| import \(?\s*)(\w+)" % re.escape(folder.name.encode()))
        program, modules = self._analysis.program, self._analysis.modules
        names = {name for entry in self._analysis.entries for name in imports.findall(program.content(entry))}
        return any(modules.submodule(folder, name.decode(), "") for name in names)

    def is_plain_class(self, class_node: Node) -> bool:
        """Whether no library's base class, metaclass or decorator takes part in making it."""
        lineage = self._analysis.values.lineage(class_node)
        if lineage.unknown or not all(_PLAIN_BASES.fullmatch(each.name) for each in lineage.externals):
            return False
        metaclasses = filter(None, (keyword(each, "metaclass") for each in lineage.classes))
        decorators = {name for each in lineage.classes for name in decorator_names(each)}
        return decorators <= _PLAIN_DECORATORS and all(each.code.endswith(b"ABCMeta") for each in metaclasses)

    def lacks_member(self, class_node: Node, name: str) -> bool:
        """Whether no instance can have it, of this class or of one that derives from it."""
        if not self._is_closed_class(class_node):
            return False
        family = self._analysis.descendants([class_node])
        return all(self._is_closed_class(each) and not self._analysis.values.members(each, name) for each in family)

    @memoized
    def is_assigned_from_outside(self, name: str) -> bool:
        """Whether anything does `thing.name = value` or `setattr(thing, "name", value)`, other than to its `self`."""
        return any(_assigns_from_outside(mention.token) for mention in self._analysis.spelled(name))

    def may_be_builtin(self, name: str) -> bool:
        """Whether the project may add it to `builtins`."""
        if name in _TRANSLATORS and any(b"install(" in each.text for each in self._analysis.spelling(["gettext"])):
            return True
        added = re.compile(rb"builtins?(?:__)?(?:\.|(?:\.__dict__)?\[[\"']|,\s*[\"'])%b\b" % re.escape(name.encode()))
        return any(added.search(each.text) for each in self._using_builtins)

    def may_be_generated(self, package: Module, name: str) -> bool:
        """Whether a submodule that is not there may be built, or be one that each developer writes and git ignores."""
        if package.folder is None:
            return False
        program = self._analysis.program
        stem = posixpath.join(package.entry.folder if package.entry else package.folder, name)
        if name.endswith(("_pb2", "_pb2_grpc")) or any(stem + each in program.manifest.by_path for each in _BUILT_FROM):
            return True
        if any((program.surroundings.checkout / stem).parent.glob(f"{name}.*so")):
            return True
        return self._is_ignored(f"{stem}.py") or self._is_ignored(f"{stem}/__init__.py")

    @cached_property
    def _using_builtins(self) -> list[Source]:
        return self._analysis.spelling(["builtin"])

    def _is_ignored(self, path: str) -> bool:
        for folder in ["", *folders_of(path)]:
            for name in (".gitignore", ".pandoignore"):
                text = text_at(self._analysis.program, posixpath.join(folder, name))
                if ignores(text.splitlines(), path.removeprefix(f"{folder}/")):
                    return True
        return False

    @memoized
    def _is_closed_class(self, class_node: Node) -> bool:
        classes = self._analysis.values.lineage(class_node).classes
        return (
            self.is_plain_class(class_node)
            and not any(_WRITES_ATTRIBUTES.search(each.code) for each in classes)
            and not self._is_mixin(class_node)
            and not self._is_handed_over(class_node)
        )

    def _is_mixin(self, class_node: Node) -> bool:
        """A mixin uses what its future siblings have. It says so by its name, or by calling a base that it lacks."""
        if "mixin" in defined_name(class_node).lower():
            return True
        values = self._analysis.values
        if values.lineage(class_node).externals:
            return False
        calls = (each for each in class_node.descendants("call") if callee_name(each) == "super")
        names = {spelling(member) for each in calls if (member := each.owner.child("attribute"))} - {"__init__"}
        return not all(values.members(class_node, name, past=True) for name in names)

    def _is_handed_over(self, class_node: Node) -> bool:
        """A function that gets the class may add to it, as a decorator may: `map_imperatively(User, table)`."""
        for mention in self._analysis.references_to(class_node):
            holder = named_expression(mention.token)
            is_argument = holder.owner.kind == "call" and holder.field != "function"
            is_inspected = callee_name(holder.owner) in _ONLY_INSPECTING or is_test_file(mention.source.path)
            if is_argument and not is_inspected:
                return True
        return False


def _assigns_from_outside(token: Node) -> bool:
    if token.kind != "identifier":
        call = enclosing(token, "call")
        return call is not None and callee_name(call) in ("setattr", "__setattr__", "object")
    if token.field != "attribute" or not is_assignment_target(token.owner):
        return False
    declaration = declaration_named_by(token)
    return declaration is None or variable_declared_by(declaration) is None
