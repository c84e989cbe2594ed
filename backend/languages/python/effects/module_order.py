"""What happens while modules are imported, and how that differs between two programs.

Nothing is run. The top-level statements are walked in the interpreter's order, from each entry point, before and after
an edit. If main.py's only import of `log` is replaced, and log.py has `print("ready")` at its top, the result is:

    load-order: `print("ready")` would no longer run, when main.py is loaded first

The traps: a package's `__init__.py` runs before its submodules; a module in a cycle is only half there; and a statement
may keep its place but find a value in another state. A library is taken to act on loading only if its top level
shows that, or if it is imported for nothing else.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

from pando.backend.languages.python.edit.modules import IMPORTS, import_elements, libraries_of, loaded_for, packages_of
from pando.backend.languages.python.effects.expressions import Effect
from pando.backend.languages.python.effects.library_effects import library_acts
from pando.backend.languages.python.effects.module_effects import Step, Steps
from pando.backend.languages.python.effects.module_state import Histories, History
from pando.backend.languages.python.effects.optional_modules import no_longer_optional, sure_to_load
from pando.backend.languages.python.effects.timing import is_main_guard, statements_of
from pando.backend.languages.python.project.modules import is_standard
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import EditWarning
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source


@dataclass
class _Run:
    """`early` has each name that is read before it is bound, with the statement that runs then and the variable.

    `reached` says where each unfinished module is.
    """

    steps: list[Step] = field(default_factory=list)
    early: list[tuple[Node, Node, Variable]] = field(default_factory=list)
    started: set[DocumentId] = field(default_factory=set)
    reached: dict[DocumentId, int] = field(default_factory=dict)


class Loading:
    def __init__(self, analysis: Analysis, steps: Steps | None = None) -> None:
        self.analysis = analysis
        self.steps = steps or analysis.derived(Steps)

    def acts(self, source: Source) -> bool:
        """Whether importing it is known to do something."""
        return any(step.effect is Effect.CERTAIN for step in self.run(source).steps)

    def is_order_bound(self, importer: Source, earlier: Iterable[Source], source: Source) -> bool:
        """Whether importing it there, after the `earlier` ones, does something or leads back to the importer."""
        run = _Run(started={each.document_id for each in (*packages_of(self.analysis, importer), importer)})
        for each in earlier:
            self._load(each, run)
        run.steps.clear()
        self._load(source, run)
        loaded = (each.document_id for step in run.steps for each in step.does.loads)
        return importer.document_id in loaded or any(step.effect is Effect.CERTAIN for step in run.steps)

    def further_steps(self, given: Iterable[Source], sources: Iterable[Source]) -> tuple[list[Step], list[Step]]:
        """What runs when the `given` modules are imported, and what these then add."""
        run = _Run()
        for source in given:
            self._load(source, run)
        done = len(run.steps)
        for source in sources:
            self._load(source, run)
        return run.steps[:done], run.steps[done:]

    def run(self, source: Source, *, as_script: bool = False) -> _Run:
        run = _Run()
        self._load(source, run, as_script)
        return run

    @property
    def importers(self) -> dict[DocumentId, set[DocumentId]]:
        return self.analysis.derived(_importers)

    def is_entry(self, source: Source) -> bool:
        is_outermost = source.path.endswith("__init__.py") and not packages_of(self.analysis, source)
        is_script = any(map(is_main_guard, statements_of(source).values))
        return is_outermost or is_script or not self.importers[source.document_id]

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
        for step in (each for each in self.steps.of(source) if as_script or not each.is_guarded):
            run.reached[source.document_id] = step.statement.start
            for module in step.does.loads:
                self._load(module, run)
            reads = step.does.reads.items()
            run.early += [(token, step.statement, each) for each, token in reads if _is_early(each, step, run)]
            run.steps.append(step)
        run.reached.pop(source.document_id, None)


def _importers(analysis: Analysis) -> dict[DocumentId, set[DocumentId]]:
    found: dict[DocumentId, set[DocumentId]] = {each.document_id: set() for each in analysis.entries}
    for source in analysis.program.sources(analysis.entries):
        loaded = [module for element in import_elements(source) for module in loaded_for(analysis, element)]
        for each in (*packages_of(analysis, source), *loaded):
            found[each.document_id] |= {source.document_id} - {each.document_id}
    return found


def _is_early(variable: Variable, step: Step, run: _Run) -> bool:
    home = variable.source.document_id
    if home not in run.reached:
        return home not in run.started
    first = variable.declarations[0].node
    return first.start >= run.reached[home] and not step.statement.contains(first)


def loading_outline(analysis: Analysis, source: Source) -> list[object]:
    """All that a file's place and its imports decide about loading. Two programs that agree in it load alike."""
    is_special = source.path.endswith(("__init__.py", ".pyi"))
    outline: list[object] = [is_special and source.path, [each.document_id for each in packages_of(analysis, source)]]
    outline += [each.id for each in statements_of(source).values]
    for statement in source.root.descendants(*IMPORTS):
        for element in statement.listed("elements"):
            loaded = [each.document_id for each in loaded_for(analysis, element)]
            outline.append((statement.id, loaded, libraries_of(analysis, element)))
    return outline


def compare_loading(
    before: Analysis, after: Analysis, changed: set[DocumentId], moved: Collection[int] = ()
) -> tuple[list[EditWarning], list[EditWarning]]:
    """The import cycles, and the risks, from each entry point that leads to a changed file.

    Any module can be the first to be imported, so a cycle is also looked for from each changed file.
    """
    old, later_importers, concerned = Loading(before), after.derived(_importers), sorted(changed)
    for each in concerned:
        concerned += sorted({*old.importers.get(each, ()), *later_importers.get(each, ())} - set(concerned))
    sources = [old.source(each) for each in concerned if each in old.importers and each in later_importers]
    firsts = [(each, old.is_entry(each)) for each in sources]
    firsts = [(source, is_entry) for source, is_entry in firsts if is_entry or source.document_id in changed]
    runs = [old.run(source, as_script=is_entry) for source, is_entry in firsts]
    new = Loading(after, old.steps.after_move(after, changed))
    old_histories, new_histories = Histories(old.steps), Histories(new.steps)
    cycles, risks = dict[Node, str](), dict[Node, str]()
    compared = set[tuple[tuple[int, ...], ...]]()
    for (source, is_entry), then in zip(firsts, runs, strict=True):
        now = new.run(new.source(source.document_id), as_script=is_entry)
        when = f"when {source.path} is loaded first"
        known = {token.id for token, _, _ in then.early}
        for token in (token for token, _, _ in now.early if token.id not in known):
            cycles.setdefault(token, f"`{token.text}` would be read before it is there, {when}: an import cycle")
        if is_entry:
            was_sure = sure_to_load(before, old.steps, source)
            is_sure = sure_to_load(after, new.steps, new.source(source.document_id))
            fates = [*_reordered(then, now), *_crossed(then, now, moved)]
            fates += no_longer_optional(before, after, was_sure, is_sure, changed, then.steps)
            fates += _moved_libraries(before, then, now)
            # The same statements in the same order find the same state, and most edits keep it.
            orders = (_stateful(then), _stateful(now))
            is_news = orders[0] != orders[1] and orders not in compared
            compared.add(orders)
            misread = _misread(old_histories.of(then.steps), new_histories.of(now.steps), now) if is_news else ()
            for statement, fate in (*fates, *((each, "read a value at another state") for each in misread)):
                risks.setdefault(statement, f"`{statement.preview}` would {fate}, {when}")
    return (
        [EditWarning("load-order", node.place(message)) for node, message in cycles.items()],
        [Risk("load-order", node.place(message)) for node, message in risks.items()],
    )


def _stateful(run: _Run) -> tuple[int, ...]:
    return tuple(step.statement.id for step in run.steps if step.is_stateful)


def _moved_libraries(analysis: Analysis, then: _Run, now: _Run) -> Iterator[tuple[Node, str]]:
    """Those that act, and load between other effects than before. Their order among themselves is not compared."""
    old, new = _library_loads(then), _library_loads(now)
    for name, (statement, effects) in (old | new).items():
        is_same = name in old and name in new and old[name][1] == effects
        is_unseen = name not in old and not any(step.effect is Effect.CERTAIN for step in then.steps)
        if not (is_same or is_unseen) and library_acts(analysis, name):
            when = (
                "no longer load"
                if name not in new
                else "begin to load"
                if name not in old
                else "load at another moment"
            )
            yield statement, f"{when}, and `{name}` acts when it does"


def _library_loads(run: _Run) -> dict[str, tuple[Node, int]]:
    """The statement that first loads each, and how many statements have acted before it."""
    found, effects = dict[str, tuple[Node, int]](), 0
    for step in run.steps:
        for name in step.does.libraries:
            found.setdefault(name, (step.statement, effects))
        effects += step.effect is Effect.CERTAIN
    return found


def _reordered(then: _Run, now: _Run) -> Iterator[tuple[Node, str]]:
    old, new = ({e.statement.id: e.statement for e in run.steps if e.effect is Effect.CERTAIN} for run in (then, now))
    yield from ((each, "no longer run") for key, each in old.items() if key not in new)
    # An import that lost its last use stays so that its library loads as before.
    yield from (
        (each, "begin to run") for key, each in new.items() if key not in old and each.kind != "import_statement"
    )
    pairs = zip((key for key in old if key in new), (key for key in new if key in old), strict=True)
    yield from [(new[other], f"run before `{old[one].preview}`") for one, other in pairs if one != other][:1]


def _crossed(then: _Run, now: _Run, moved: Collection[int]) -> Iterator[tuple[Node, str]]:
    """A library's call whose result is used may read or change what that library keeps: `os.getenv`, `random.random`.

    So it must keep its side of each statement that is known to act on the same library, and of any that calls that
    library if one of the two is the code that moves.
    In a class's body, though, a call of an installed library only declares a field.
    """
    later = {step.statement.id: index for index, step in enumerate(now.steps)}
    steps = [step for step in then.steps if step.effect and step.does.asks and step.statement.id in later]
    for one, other in combinations(steps, 2):
        shared = one.does.asks & other.does.asks
        if not shared or later[one.statement.id] < later[other.statement.id]:
            continue
        moving = [each.statement for each in (one, other) if each.statement.id in moved]
        only_declares = all(each.kind == "class_definition" for each in moving) and not any(map(is_standard, shared))
        if Effect.CERTAIN in (one.effect, other.effect) or (moving and not only_declares):
            yield other.statement, f"run before `{one.statement.preview}`"


def _misread(then: dict[int, History], now: dict[int, History], run: _Run) -> Iterator[Node]:
    for each in (step.statement for step in run.steps):
        if each.id in then and each.id in now and then[each.id].differs_from(now[each.id]):
            yield each
