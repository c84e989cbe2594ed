"""Modules that a program loads only under a condition, because loading them may fail or act.

    if sys.platform == "win32":
        from . import console        # console.py begins with `import msvcrt`

The order of loading is worked out as if every branch ran. So it does not show that a move of code into console.py, or
out of it, makes every platform import `msvcrt`. This asks what is sure to run instead.
"""

from collections.abc import Collection, Iterator

from pando.backend.languages.python.edit.modules import (
    IMPORTS,
    import_elements,
    libraries_of,
    loaded_for,
    module_name_of,
    packages_of,
)
from pando.backend.languages.python.effects.expressions import Effect
from pando.backend.languages.python.effects.module_effects import Step, Steps
from pando.backend.languages.python.effects.timing import is_for_typing, is_main_guard, running, statements_of
from pando.backend.languages.python.project.modules import library_file
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import enclosing
from pando.backend.languages.python.syntax.test_names import is_test_file
from pando.backend.languages.treesitter.description import words
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node, Source

# The parts of the standard library that some platforms lack.
_OF_ONE_PLATFORM = words(
    "_winapi curses fcntl grp msvcrt nt posix pty pwd readline resource syslog termios tty winreg winsound"
)


def sure_to_load(analysis: Analysis, steps: Steps, first: Source) -> dict[DocumentId, Source]:
    """With the first, through imports that stand in no block."""
    found, pending = dict[DocumentId, Source](), [first]
    for source in pending:
        if source.document_id not in found:
            found[source.document_id] = source
            pending += packages_of(analysis, source)
            pending += [e for step in steps.of(source) if step.statement.kind in IMPORTS for e in step.does.loads]
    return found


def no_longer_optional(
    before: Analysis,
    after: Analysis,
    then: dict[DocumentId, Source],
    now: dict[DocumentId, Source],
    changed: Collection[DocumentId],
    ran: list[Step],
) -> Iterator[tuple[Node, str]]:
    """`then` and `now` are the modules that are sure to load, and `ran` all the steps that may have run before."""
    by_module = [before.derived(_imports).get(each, []) for each in {*now, *changed} - then.keys()]
    imports = [each for some in by_module for each in some if _is_in_a_block(each)]
    if not imports:
        return
    # A module that the program never imports outright is kept out of its start on purpose, with all that it loads.
    own = [[each for each in some if not is_test_file(each.source.path)] for some in by_module]
    is_kept_out = any(some and all(map(_is_in_a_block, some)) for some in own)
    # An import within a function is often only put off. One under a test or a `try` may be expected to fail.
    may_fail = any(enclosing(each, "if_statement", "try_statement") for each in imports)
    old = [statement for source in then.values() for statement in statements_of(source).values]
    known = {each.id for each in old}
    loaded = {_package(element) for each in old if each.kind in IMPORTS for element in each.listed("elements")}
    acting = {step.statement.id for step in ran if step.effect is Effect.CERTAIN}
    sources = (source for key, source in now.items() if key in changed or key not in then)
    for statement in (each for source in sources for each in statements_of(source).values):
        if statement.id in known or is_main_guard(statement):
            continue
        elements = statement.listed("elements") if statement.kind in IMPORTS else []
        outside = [each for each in elements if _package(each) not in loaded and not loaded_for(after, each)]
        is_lacking = any(is_kept_out or _may_be_lacking(after, each, may_fail) for each in outside)
        raises = any(each.kind in ("assert_statement", "raise_statement") for each in running(statement))
        if is_lacking or raises or statement.id in acting:
            yield statement, "run also where it has been kept from running"


def _package(element: Node) -> str:
    return module_name_of(element).partition(".")[0]


def _may_be_lacking(analysis: Analysis, element: Node, may_fail: bool) -> bool:
    if libraries_of(analysis, element):
        return may_fail or not library_file(analysis.layout.settings.libraries, _package(element))
    return _package(element) in _OF_ONE_PLATFORM


def _is_in_a_block(element: Node) -> bool:
    return element.owner.owner.row > 0


def _imports(analysis: Analysis) -> dict[DocumentId, list[Node]]:
    """By module, the imports that may load it."""
    found: dict[DocumentId, list[Node]] = {}
    for element in (each for source in analysis.program.sources(analysis.entries) for each in import_elements(source)):
        if not is_for_typing(element):
            for module in loaded_for(analysis, element):
                for each in (module, *packages_of(analysis, module)):
                    found.setdefault(each.document_id, []).append(element)
    return found
