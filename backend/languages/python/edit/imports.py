"""Adding imports, and removing them without losing what their modules do when they load."""

from collections.abc import Iterable
from itertools import groupby

from pando.backend.languages.python.edit.changes import Changes, draft, is_draft
from pando.backend.languages.python.edit.import_order import (
    has_gap,
    is_one_a_line,
    module_of,
    place_among_names,
    place_among_statements,
    section_of,
)
from pando.backend.languages.python.edit.modules import (
    IMPORTS,
    import_elements,
    joined_name,
    libraries_of,
    loaded_for,
    module_import,
    module_name_of,
    packages_of,
    split_name,
)
from pando.backend.languages.python.effects.expressions import Effect
from pando.backend.languages.python.effects.module_effects import Step
from pando.backend.languages.python.effects.module_order import Loading
from pando.backend.languages.python.effects.timing import is_for_typing, is_typing_guard, statements_of
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import (
    STRING_TOKENS,
    mention_at,
    mentions_in,
    mentions_of,
    module_named_by,
)
from pando.backend.languages.python.syntax.nodes import bound_by, is_docstring, spelling, taken_by
from pando.backend.languages.python.syntax.scopes import Variable, declaration_named_by, scopes_of
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

_ALL_IMPORTS = (*IMPORTS, "future_import_statement")


def is_free(source: Source, name: str) -> bool:
    """Whether a file neither binds nor reads a plain name of this spelling."""
    return not any(
        each.role == "name" or (each.role in ("module", "imported") and _binds(each.token))
        for each in mentions_of(source, name)
    )


def _binds(token: Node) -> bool:
    return token.owner.role == "element" and bound_by(token.owner) == token


class Imports:
    def __init__(self, analysis: Analysis, changes: Changes, model: Source | None = None) -> None:
        """The `model` gives the style where a file's own imports do not show one."""
        self._analysis = analysis
        self._changes = changes
        self._model = self.head(model) if model else []
        self.loading = Loading(analysis)
        # Imports that nothing old may use any more, but new code does.
        self.wanted: set[Variable] = set()
        # The imports that are respelled, each with a draft of how it will read.
        self.readings: dict[Node, Node] = {}
        self._sorted: set[Node] = set()
        self._added: set[tuple[int, str]] = set()

    def add(self, source: Source, statement: str, *, before: Node | None = None) -> None:
        """By default it goes among the file's first imports, or into one of them that is from the same module."""
        [new] = draft(statement, "statements")
        sequence, head = (before and before.parent) or statements_of(source), self.head(source)
        if not self._is_new(sequence, statement):
            return
        if before is None and self._merge(new, head):
            return
        self._changes.add(sequence, [new], before=before or self._after_head(source))
        if before is None and new.kind in IMPORTS:
            self.sort_in(source, sequence, new)

    def add_after(self, anchor: Node, statement: str) -> None:
        if anchor.parent and self._is_new(anchor.parent, statement):
            self._changes.add_after(anchor, draft(statement, "statements"))

    def add_beside(self, anchor: Node, statement: str) -> None:
        """Into the same run of imports as another, or into one of them that is from the same module."""
        [new] = draft(statement, "statements")
        if anchor.parent and self._is_new(anchor.parent, statement) and not self._merge(new, _run_of(anchor)):
            self._changes.add_after(anchor, [new])
            self.sort_in(anchor.source, anchor.parent, new)

    def sort_in(self, source: Source, sequence: Node, statement: Node) -> None:
        """Move an import to its place in its run, unless its turn may matter."""
        changes = self._changes
        runs = groupby(changes.values(sequence), lambda each: each.kind in _ALL_IMPORTS)
        run = next((run for _, group in runs if statement in (run := list(group))), [])
        others = [each for each in run if each != statement]
        self._number_groups(sequence)
        place = self._place(source, others, statement) if others else None
        if place is None:
            return
        index, group = place
        now = run.index(statement)
        if index == now or not self._is_order_bound(source, others[: min(index, now)], statement):
            changes.groups[statement] = group
            self._sorted.add(statement)
            changes.reorder(sequence, run, [*others[:index], statement, *others[index:]])

    def _place(self, source: Source, others: list[Node], statement: Node) -> tuple[int, int] | None:
        """Its index and its group. None if the imports of its kind are in no order."""
        known, readings = self._changes.groups, {each: self.readings.get(each, each) for each in (*others, statement)}
        sections = {each: section_of(self._analysis, reading, source.path) for each, reading in readings.items()}
        own, groups = sections[statement], [list(group) for _, group in groupby(others, known.get)]
        if peers := next(filter(None, ([each for each in group if sections[each] == own] for group in groups)), None):
            # Those that are yet to take their own place say nothing of the order.
            peers = [each for each in peers if each not in self.readings or each in self._sorted] or peers
            place = place_among_statements([readings[each] for each in peers], readings[statement])
            if place is None:
                return None
            return others.index(peers[place - 1]) + 1 if place else others.index(peers[0]), known.get(peers[0], own)
        index = max((at + 1 for at, each in enumerate(others) if sections[each] < own), default=0)
        is_parted = all(len({sections[each] for each in group}) == 1 for group in groups)
        return index, own if is_parted else known.get(others[max(index - 1, 0)], own)

    def _is_order_bound(self, source: Source, earlier: list[Node], statement: Node) -> bool:
        """Whether it is the first to load a module that acts, or that imports this one."""
        analysis, homes = self._analysis, []
        for each in (*earlier, statement):
            module = analysis.modules.find(module_of(self.readings.get(each, each)), source.path)
            homes.append(analysis.names.source_of(module) if module else None)
        return homes[-1] is not None and self.loading.is_order_bound(source, filter(None, homes[:-1]), homes[-1])

    def _number_groups(self, sequence: Node) -> None:
        """A group goes by the row of its first import, negated. A new one goes by its section."""
        groups, statements = self._changes.groups, [each for each in sequence.values if each.kind in _ALL_IMPORTS]
        for index, each in enumerate(statements):
            is_joined = index > 0 and not has_gap(statements[index - 1], each)
            groups.setdefault(each, groups[statements[index - 1]] if is_joined else -each.row)

    def joins(self, anchor: Node, module_name: str) -> bool:
        run = _run_of(anchor)
        return not is_one_a_line(run, self._model) and any(_takes_from(each, module_name) for each in run)

    def of_module(self, source: Source, module: Module) -> list[Declaration]:
        """The top-level imports that bind a name to this module."""
        statements = (each for each in statements_of(source).values if each.kind in IMPORTS)
        tokens = (bound_by(each) for statement in statements for each in statement.listed("elements"))
        found = filter(None, map(declaration_named_by, tokens))
        return [each for each in found if self._analysis.names.imported(each) == [module]]

    def add_for_typing(self, source: Source, statements: list[str]) -> None:
        guard = next((each for each in statements_of(source).values if is_typing_guard(each)), None)
        if guard and (block := guard.child("statements")):
            for new in draft("\n".join(statements), "statements"):
                if not self._merge(new, block.values):
                    self._changes.add(block, [new])
                    self.sort_in(source, block, new)
            return
        if not Variable(source.root, "TYPE_CHECKING").declarations:
            self.add(source, "from typing import TYPE_CHECKING")
        self.add(source, "\n    ".join(["if TYPE_CHECKING:", *statements]))

    def head(self, source: Source) -> list[Node]:
        """The docstring and the imports with which a file begins."""
        statements = statements_of(source).values
        for index, each in enumerate(statements):
            if each.kind not in (*IMPORTS, "future_import_statement") and (index or not is_docstring(each.children[0])):
                return statements[:index]
        return statements

    def remove(self, element: Node, *, for_libraries: bool = True) -> None:
        self.keep_loading(element, for_libraries=for_libraries)
        self.drop(element)

    def keep_loading(self, element: Node, *, for_libraries: bool = True) -> None:
        """If this is the last import of a module that acts when it loads, put one of the module itself before it."""
        name, source = module_name_of(element), element.source
        if element.owner.kind != "import_statement" and _is_submodule(self._analysis, element):
            name = joined_name(name, taken_by(element))
        if self.must_load(element, for_libraries=for_libraries) and (last := split_name(name)[1]):
            alias = last if is_free(source, last) else f"_{last}"
            self.add(source, module_import(name, alias), before=element.owner)

    def drop(self, element: Node) -> None:
        changes, statement = self._changes, element.owner
        changes.drop(element)
        if element.parent and not changes.values(element.parent):
            changes.drop(statement)
            guard = statement.owner
            is_bare = is_typing_guard(guard) and not guard.child("alternative")
            if is_bare and statement.parent and not changes.values(statement.parent):
                changes.drop(guard)

    def must_load(self, element: Node, *, for_libraries: bool = True) -> bool:
        """Whether something would be lost, or happen later, without this element. That includes loading a library."""
        analysis, source, statement = self._analysis, element.source, element.owner
        if is_for_typing(element):
            return False
        if self._is_relied_on(element):
            return True
        earlier = [e for e in statements_of(source).values if e.kind in IMPORTS and e.row < statement.row]
        elements = (each for one in (*earlier, statement) for each in one.listed("elements"))
        others = [other for other in elements if other != element and not self._changes.has_left(other)]
        given = [module for other in others for module in loaded_for(analysis, other)] + packages_of(analysis, source)
        done, added = self.loading.further_steps(given, loaded_for(analysis, element))
        lost = self._libraries([element], added) - self._libraries(others, done)
        return any(step.effect is Effect.CERTAIN for step in added) or (for_libraries and bool(lost))

    def _is_relied_on(self, element: Node) -> bool:
        """Importing `pkg.sub` makes `sub` an attribute of `pkg`, also for a file that imports only `pkg`."""
        analysis, name = self._analysis, module_name_of(element)
        is_inner = element.owner.kind != "import_statement" and _is_submodule(analysis, element)
        for dotted_name in [name, joined_name(name, taken_by(element))] if is_inner else [name]:
            package, last = split_name(dotted_name)
            for use in analysis.spelled(last) if package and last else ():
                if use.role != "attribute" or use.in_string or self._changes.has_left(use.token):
                    continue
                module = analysis.names.module(dotted_name, element.source)
                is_used = analysis.values.targets(use) == [module]
                others = (e for e in import_elements(use.source) if e != element and not self._changes.has_left(e))
                if is_used and not any(last in f"{module_name_of(e)}.{taken_by(e)}".split(".") for e in others):
                    return True
        return False

    def _libraries(self, elements: list[Node], steps: list[Step]) -> set[str]:
        direct = {name for element in elements for name in libraries_of(self._analysis, element)}
        return direct.union(*(step.does.libraries for step in steps))

    def prune(self, code: Iterable[Node]) -> None:
        """Remove the imports that only this code used, which is gone or has left its file."""
        changes, removed = self._changes, set(self._changes.removed)
        for variable in dict.fromkeys(each for node in code for each in _variables_in(node)):
            for element in self._unused(variable):
                if not self.must_load(element):
                    self.drop(element)
                elif element.owner.kind != "import_statement" and not _is_submodule(self._analysis, element):
                    self.remove(element)
        if guards := [each for each in changes.removed - removed if each.kind == "if_statement"]:
            self.prune(guards)

    def _unused(self, variable: Variable) -> list[Node]:
        analysis, changes, declarations = self._analysis, self._changes, variable.declarations
        if variable in self.wanted or not all(map(_is_plain_import, (each.node for each in declarations))):
            return []
        mentions = analysis.references([variable], variable.name) if declarations else []
        if any(not changes.has_left(e.token) and analysis.meanings.declared(e) != variable for e in mentions):
            return []
        return [each.node for each in declarations if not changes.has_left(each.node)]

    def _is_new(self, sequence: Node, statement: str) -> bool:
        is_new = (sequence.id, statement) not in self._added
        self._added.add((sequence.id, statement))
        return is_new

    def _after_head(self, source: Source) -> Node | None:
        """Imports also come before the code that has arrived."""
        head, sequence = self.head(source), statements_of(source)
        later = (each for each in self._changes.values(sequence) if each not in head)
        return next((each for each in later if not is_draft(each) or (each.kind == "if_statement")), None)

    def _merge(self, new: Node, statements: list[Node]) -> bool:
        if new.kind != "import_from_statement":
            return False
        if is_one_a_line(statements, self._model):
            return any(each.code == new.code and not self._changes.is_gone(each) for each in statements)
        for each in statements:
            elements, written = each.child("elements"), each.child("module_name")
            if elements and written and _takes_from(each, module_named_by(new)) and not self._changes.is_gone(written):
                for element in new.listed("elements"):
                    present = self._changes.values(elements)
                    if all(one.code != element.code for one in present):
                        following = present[place_among_names(present, element) :]
                        self._changes.add(elements, [element], before=next(iter(following), None))
                return True
        return False


def _is_submodule(analysis: Analysis, element: Node) -> bool:
    if joined_name(module_name_of(element), taken_by(element)) in libraries_of(analysis, element):
        return True
    declaration = declaration_named_by(bound_by(element))
    return declaration is not None and any(isinstance(each, Module) for each in analysis.names.imported(declaration))


def _takes_from(statement: Node, module_name: str) -> bool:
    is_open = statement.kind == "import_from_statement" and not statement.descendants("wildcard_import")
    return is_open and module_named_by(statement) == module_name


def _run_of(statement: Node) -> list[Node]:
    """The imports that stand with this one, with no other code between them."""
    runs = groupby(statement.parent.values if statement.parent else (), lambda each: each.kind in IMPORTS)
    return next((run for _, group in runs if statement in (run := list(group))), [])


def _variables_in(code: Node) -> list[Variable]:
    mentions = [mention_at(each) for each in code.descendants("identifier")]
    mentions += [e for one in code.descendants(*STRING_TOKENS) if one.size == 1 for e in mentions_in(one, text=False)]
    scopes = scopes_of(code.source)
    return [found for each in mentions if each.role == "name" and (found := scopes.find(each.name, each.token))]


def _is_plain_import(element: Node) -> bool:
    """Not one that tests whether a module is there, nor `name as name`, which is meant for others."""
    statement, alias = element.owner, element.child("alias")
    if statement.kind not in IMPORTS or (alias and spelling(alias) == element.children[0].text):
        return False
    return statement.owner.kind not in ("try_statement", "except_clause")
