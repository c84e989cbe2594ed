"""What happens while modules are imported, and how that differs between two programs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pando.backend.languages.python.editing.effects import Effect, Effects, is_scalar
from pando.backend.languages.python.editing.modules import IMPORTS, loaded_by, packages_of
from pando.backend.languages.python.editing.timing import body_of, is_main_guard, running, statements_of
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import variables_among
from pando.backend.languages.python.syntax.mentions import mention_at
from pando.backend.languages.python.syntax.reading import FUNCTIONS, assigned_value
from pando.backend.languages.python.syntax.scopes import Variable, declaration_named_by, scopes_of
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import Caution
from pando.backend.model.syntax import Node, Source

_STORES = ("assignment", "augmented_assignment")


@dataclass
class _Step:
    """A top-level statement, with the functions that it calls: it `loads` modules, then `reads` globals."""

    statement: Node
    effect: Effect
    is_guarded: bool
    loads: list[Source] = field(default_factory=list)
    reads: dict[Variable, Node] = field(default_factory=dict)
    # By the ID of their first declaration: the variables that it reads or binds, other than functions and classes.
    values: set[int] = field(default_factory=set)
    binds: set[int] = field(default_factory=set)
    attributes: set[int] = field(default_factory=set)
    # The `values` and the `attributes` of classes that may hold an object, and whether it changes any object.
    objects: set[int] = field(default_factory=set)
    changes: bool = False


@dataclass
class _Run:
    """`early` has each name that is read before it is bound, and `reached` where each unfinished module is."""

    steps: list[_Step] = field(default_factory=list)
    early: dict[int, Node] = field(default_factory=dict)
    started: set[DocumentId] = field(default_factory=set)
    reached: dict[DocumentId, int] = field(default_factory=dict)


class Loading:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._effects = Effects(analysis, typed=False)
        self._steps: dict[DocumentId, list[_Step]] = {}
        self._readings: dict[Node, tuple[_Step, list[Node]]] = {}

    def acts(self, source: Source, *, given: Iterable[Source] = ()) -> bool:
        """Whether importing it is known to do something, once the `given` modules are there."""
        run = _Run()
        for each in given:
            self._load(each, run)
        done = len(run.steps)
        self._load(source, run)
        return any(step.effect is Effect.CERTAIN for step in run.steps[done:])

    def run(self, source: Source, *, as_script: bool = False) -> _Run:
        run = _Run()
        self._load(source, run, as_script)
        return run

    @cached_property
    def importers(self) -> dict[DocumentId, set[DocumentId]]:
        found: dict[DocumentId, set[DocumentId]] = {each.document_id: set() for each in self.analysis.entries}
        for source in self.analysis.program.sources(self.analysis.entries):
            statements = source.root.descendants(*IMPORTS)
            loaded = [each for one in statements for each in loaded_by(self.analysis, one)]
            for each in (*packages_of(self.analysis, source), *loaded):
                found[each.document_id] |= {source.document_id} - {each.document_id}
        return found

    def source(self, document_id: DocumentId) -> Source:
        return self.analysis.program.source(self.analysis.program.manifest.entries[document_id])

    def _load(self, source: Source, run: _Run, as_script: bool = False) -> None:
        if source.document_id in run.started:
            return
        for package in packages_of(self.analysis, source)[-1:]:
            self._load(package, run)
        if source.document_id in run.started:
            return
        run.started.add(source.document_id)
        for step in (each for each in self._steps_of(source) if as_script or not each.is_guarded):
            run.reached[source.document_id] = step.statement.start
            for module in step.loads:
                self._load(module, run)
            run.early |= {token.id: token for each, token in step.reads.items() if _is_early(each, step, run)}
            run.steps.append(step)
        run.reached.pop(source.document_id, None)

    def _steps_of(self, source: Source) -> list[_Step]:
        if source.document_id not in self._steps:
            steps = [] if source.path.endswith(".pyi") else map(self._step, statements_of(source).values)
            self._steps[source.document_id] = [e for e in steps if e.effect or e.loads or e.reads or e.binds]
        return self._steps[source.document_id]

    def _step(self, statement: Node) -> _Step:
        step, bodies = _Step(statement, self._effects.of(statement), is_main_guard(statement)), [statement]
        for body in bodies:
            own, called = self._reading(body)
            step.loads += own.loads
            step.reads |= own.reads
            step.values |= own.values
            step.binds |= own.binds
            step.attributes |= own.attributes
            step.objects |= own.objects
            step.changes |= own.changes
            bodies += [each for each in called if each not in bodies]
        return step

    def _reading(self, body: Node) -> tuple[_Step, list[Node]]:
        """What a statement or a function's body does by itself, and the bodies that it calls."""
        if body not in self._readings:
            own, callees = _Step(body, Effect.NONE, False), list[Node]()
            for node in running(body):
                own.changes = own.changes or self._effects.changes(node)
                if node.kind == "identifier":
                    self._name(own, node)
                elif node.kind in IMPORTS:
                    own.loads += loaded_by(self.analysis, node)
                elif node.kind in ("call", "decorator"):
                    callees += self._effects.callees(node.children[0 if node.kind == "call" else -1])
            defaults = [each.child("value") for function in callees for each in function.listed("parameters")]
            named = [each for each in defaults if each and each.kind in ("identifier", "attribute")]
            self._readings[body] = own, list(dict.fromkeys([*map(body_of, callees), *named]))
        return self._readings[body]

    def _name(self, step: _Step, token: Node) -> None:
        analysis, mention = self.analysis, mention_at(token)
        is_stored = token.field == "attribute" and token.owner.field == "left" and token.owner.owner.kind in _STORES
        if is_stored and not scopes_of(token.source).receiver_class(token.owner.children[0]):
            step.binds.update(_values(variables_among(analysis.names.ends(analysis.values.targets(mention)))))
        if mention.role == "imported":
            targets = analysis.names.named_in_import(mention)
        elif declaration_named_by(token) or (token.field == "left" and token.owner.kind == "augmented_assignment"):
            bound = analysis.values.targets(mention) if mention.role == "name" else []
            variables = [each for each in variables_among(bound) if each.is_global or _is_of_class(each)]
            step.binds.update(_values(variables))
            if token.owner.kind == "augmented_assignment":
                step.objects.update(_objects(variables_among(analysis.names.ends(variables))))
            return
        else:
            targets = analysis.values.targets(mention) if mention.role in ("name", "attribute") else []
        variables = [each for each in variables_among(targets) if each.is_global and each.declarations]
        step.reads |= dict.fromkeys(variables, token) if len(targets) == 1 else {}
        if mention.role != "imported":
            ends = variables_among(analysis.names.ends(variables))
            attributes = list(filter(_is_of_class, variables_among(targets)))
            step.values.update(_values(ends))
            step.attributes.update(_values(attributes))
            step.objects.update(_objects([*ends, *attributes]))


def _values(variables: Iterable[Variable]) -> Iterator[int]:
    return (
        first.node.id
        for each in variables
        for first in each.declarations[:1]
        if first.kind == "variable" or _is_of_class(each)
    )


def _objects(variables: Iterable[Variable]) -> Iterator[int]:
    return _values(e for e in variables if not all(is_scalar(assigned_value(d.node) or d.node) for d in e.declarations))


def _is_of_class(variable: Variable) -> bool:
    """Whether a class's own body gives it a value, which all instances then share."""
    declarations = scopes_of(variable.source).lexical_declarations(variable) if variable.is_member else []
    return any((value := assigned_value(each.node)) and value.kind not in FUNCTIONS for each in declarations)


def _is_early(variable: Variable, step: _Step, run: _Run) -> bool:
    home, first = variable.source.document_id, variable.declarations[0].node
    if home not in run.started:
        return True
    return first.start >= run.reached.get(home, len(variable.source.text)) and not step.statement.contains(first)


def compare_loading(before: Analysis, after: Analysis, changed: set[DocumentId]) -> tuple[list[Caution], list[Caution]]:
    """What would go otherwise, and what might, from each entry point that leads to a changed file.

    Any module can be the first to be imported, so a cycle is also looked for from each changed file.
    """
    old, new, concerned = Loading(before), Loading(after), sorted(changed)
    for each in concerned:
        concerned += sorted({*old.importers.get(each, ()), *new.importers.get(each, ())} - set(concerned))
    certain, possible = dict[Node, str](), dict[Node, str]()
    for key in (each for each in concerned if each in old.importers and each in new.importers):
        source = old.source(key)
        is_outermost = source.path.endswith("__init__.py") and not packages_of(before, source)
        is_entry = is_outermost or not old.importers[key] or any(map(is_main_guard, statements_of(source).values))
        if not (is_entry or key in changed):
            continue
        then, now = old.run(source, as_script=is_entry), new.run(new.source(key), as_script=is_entry)
        when = f"when {source.path} is loaded first"
        for token in (token for key, token in now.early.items() if key not in then.early):
            certain.setdefault(token, f"`{token.text}` would be read before it is there, {when}: an import cycle")
        for level, found in ((Effect.CERTAIN, certain), (Effect.UNKNOWN, possible)) if is_entry else ():
            for statement, fate in _reordered(then, now, level):
                found.setdefault(statement, f"`{statement.preview}` would {fate}, {when}")
        for statement in _misread(then, now) if is_entry else ():
            certain.setdefault(statement, f"`{statement.preview}` would read a value at another state, {when}")
    obstacles, cautions = ([Caution("load-order", e.place(text)) for e, text in d.items()] for d in (certain, possible))
    return obstacles, cautions


def _reordered(then: _Run, now: _Run, level: Effect) -> Iterator[tuple[Node, str]]:
    old, new = ({e.statement.id: e.statement for e in run.steps if e.effect >= level} for run in (then, now))
    yield from ((each, "no longer run") for key, each in old.items() if key not in new)
    yield from ((each, "begin to run") for key, each in new.items() if key not in old)
    pairs = zip((key for key in old if key in new), (key for key in new if key in old), strict=True)
    yield from [(new[other], f"run before `{old[one].preview}`") for one, other in pairs if one != other][:1]


def _misread(then: _Run, now: _Run) -> Iterator[Node]:
    old, new = _histories(then), _histories(now)
    return (e.statement for e in now.steps if old.get(e.statement.id, new[e.statement.id]) != new[e.statement.id])


def _histories(run: _Run) -> dict[int, tuple[dict[int, int], set[int]]]:
    """For each statement, how often each value that it reads has been bound or acted on before.

    With that go the statements that have changed an object which it reads, under whatever name.
    """
    counts: dict[int, int] = {}
    held, changers = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
    found: dict[int, tuple[dict[int, int], set[int]]] = {}
    for step in run.steps:
        reached = _with_held(step.objects, held)
        history = {each: counts.get(each, 0) for each in step.values | step.attributes}
        found[step.statement.id] = history, {changer for each in reached for changer in changers[each]}
        for each in step.binds | (step.values if step.effect is Effect.CERTAIN else set()):
            counts[each] = counts.get(each, 0) + 1
        for each in reached if step.changes else ():
            changers[each].add(step.statement.id)
        for each in step.binds | (reached if step.changes else set()):
            held[each] |= step.objects
    return found


def _with_held(objects: set[int], held: defaultdict[int, set[int]]) -> set[int]:
    reached, pending = set(objects), list(objects)
    for each in pending:
        pending += held[each] - reached
        reached |= held[each]
    return reached
