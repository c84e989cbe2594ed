"""One move: the code that travels, and what is known of the two files."""

from functools import cached_property

from pando.backend.languages.python.edit.changes import Changes
from pando.backend.languages.python.edit.imports import Imports
from pando.backend.languages.python.edit.modules import name_for, name_like
from pando.backend.languages.python.effects.timing import postpones_annotations, statements_of
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import Target, variables_among
from pando.backend.languages.python.syntax.exports import is_exported, star_imports
from pando.backend.languages.python.syntax.mentions import Mention, listing_name, mentions_of, module_named_by
from pando.backend.languages.python.syntax.nodes import ASSIGNMENTS, DEFINITIONS, enclosing, is_annotation, is_docstring
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.refusal import EditWarning, Refusal
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

_OF_THE_MODULE = ("__all__", "__getattr__", "__dir__", "__path__", "__doc__", "pytestmark")


class Move:
    def __init__(self, analysis: Analysis, changes: Changes, variable: Variable, target: Source) -> None:
        self.analysis, self.changes, self.variable, self.target = analysis, changes, variable, target
        self.name, self.source = variable.name, variable.source
        self.old_module, self.new_module = analysis.names.module_of(self.source), analysis.names.module_of(target)
        self.imports = Imports(analysis, changes, self.source)
        self.obstacles: list[EditWarning] = []
        self.code = self._code()

    @cached_property
    def uses(self) -> list[Mention]:
        """The mentions that stand for it directly, and not by way of an import."""
        meanings = self.analysis.meanings
        return [each for each in self.analysis.mentions(self.name) if self.variable in meanings.of(each)]

    def travels(self, node: Node) -> bool:
        return any(each.contains(node) for each in self.code)

    def obstruct(self, code: str, node: Node, message: str) -> None:
        self.obstacles.append(EditWarning(code, node.place(message)))

    def risk(self, code: str, node: Node, message: str) -> None:
        self.changes.warnings.append(Risk(code, node.place(message)))

    def check_star_importers(self, name: str, meaning: list[Target]) -> None:
        """The target gains this name, and so does each file that has `import *` from it."""
        names, homes = self.analysis.names, [self.target]
        starring = self.analysis.spelling(["import *"])
        for home in homes:
            for source in starring if is_exported(home, name) else ():
                if source not in homes and names.module_of(home) in names.starred_modules(source):
                    homes.append(source)
        for source in homes[1:]:
            last = star_imports(source)[-1]
            bound = Variable(source.root, name)
            if any(each.node.row > last.row for each in bound.declarations):
                continue
            for use in (
                each for each in mentions_of(source, name) if each.role == "name" and each.token.row > last.row
            ):
                found = self.analysis.meanings.of(use)
                is_global = all(each.is_global for each in variables_among(found))
                if found and is_global and names.ends(found) != names.ends(meaning):
                    self.obstruct("name-clash", use.token, f"`import *` would bring in another `{name}`")

    def name_of(self, module: Module, importer: Source, model: str | None = None, writer: Source | None = None) -> str:
        """Like `model`, or else like the file's other imports of the project."""
        if model is None:
            writer, model = next(((e, m) for e in (importer, self.source) if (m := self._model(e))), (None, None))
        if model:
            name = name_like(self.analysis, module, importer, model, writer or importer)
        else:
            name = name_for(self.analysis, module, importer.path, roots=[importer.path.rpartition("/")[0]])
        if name is None:
            place = importer.place(0, f"No import here can reach {module.place}")
            hint = "Choose a file that can be imported: each part of its path must be an identifier."
            raise Refusal("unresolvable-specifier", f"{place}: {place.message}.", hint, places=[place])
        return name

    def _model(self, source: Source) -> str | None:
        names = (module_named_by(each) for each in source.root.descendants("import_from_statement"))
        return next((each for each in names if self.analysis.modules.find(each, source.path)), None)

    def _code(self) -> list[Node]:
        """Its declarations, the assignments to it and its attributes, and a variable's docstring."""
        first = self.variable.declarations[0].node
        if self.name in _OF_THE_MODULE:
            raise not_movable(first, f"`{self.name}` belongs to its module")
        for source in (self.source, self.target):
            if self.analysis.modules.twin(self.analysis.program.manifest.entries[source.document_id]):
                raise not_movable(source.root, "A stub describes this module, and would no longer match it")
        statements, code = statements_of(self.source).values, list[Node]()
        for index, statement in enumerate(statements):
            follows = index and code[-1:] == [statements[index - 1]] and code[-1].kind == "expression_statement"
            is_note = follows and statement.children[0].kind == "string" and is_docstring(statement.children[0])
            code += [statement] if is_note or self._is_own(statement) else []
        for each in self.variable.declarations:
            if each.node.owner.kind == "assignment" or not {each.node, each.node.owner} & set(code):
                if enclosing(each.node, "function_definition") and code:
                    continue
                raise not_movable(each.node, f"`{self.name}` is not bound here by a top-level statement of its own")
        return code

    def _is_own(self, statement: Node) -> bool:
        if statement.kind in (*DEFINITIONS, "type_alias_statement"):
            return any(each.node == statement for each in self.variable.declarations)
        assignment = statement.children[0]
        if assignment.kind not in ASSIGNMENTS or assignment.children[-1].kind == "assignment":
            return False
        left = assignment.children[0]
        is_defined = self.variable.declarations[0].node.kind in DEFINITIONS
        return (left.children[0] if left.kind == "attribute" and is_defined else left).text == self.name


def not_movable(node: Node, message: str) -> Refusal:
    hint = "Only a function, class or variable that is defined at the top level of a module can move."
    return Refusal("not-movable", f"{message}.", hint, places=[node.place(message)])


def is_only_a_type(mention: Mention, home: Source) -> bool:
    """Whether it is never evaluated, in the file that it ends up in."""
    if mention.in_string:
        return not listing_name(mention.token)
    return postpones_annotations(home) and is_annotation(mention.token)
