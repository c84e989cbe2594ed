"""What C's preprocessor and linker make of a name or a change, which a compiler that reads one file does not say."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.changes import Change
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.risks import strings_naming
from pando.backend.languages.served.servers.c_linker import exported, is_prototype, lost_definitions
from pando.backend.languages.served.servers.c_macros import DEFINITIONS, is_made_text
from pando.backend.languages.treesitter.description import Flaw
from pando.backend.languages.treesitter.language import SYNTAX_ERROR_CODE, diagnostic_at
from pando.backend.model.facts import Declaration, Diagnostic
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Source

_TAKE_NAME_AS_TEXT = ("dlsym", "GetProcAddress", "alias", "ifunc", "weakref")
_NOT_FOUND = re.compile(r"'([^']+)' file not found")
_TESTS = re.compile(r"(?:^|[/_-])tests?[/_.-]")
_OWN_NAME = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


def judged(before: Analysis, after: Analysis, added: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Where the compiler could not read a file before either, its errors are guesses, and the grammar judges."""

    def is_blind(path: str) -> bool:
        new = after.files.sources[path]
        old = before.program.manifest.entries.get(new.document_id)
        if not after.why_unjudged(new):
            return False
        lost = [name for each in after.problems([new])[0] for name in _NOT_FOUND.findall(each.message)]
        was_blind = old and old.path in before.files.sources and before.why_unjudged(old)
        return bool(was_blind or (lost and all(_is_librarys(before, name) for name in lost)))

    # Clang does not know all of GCC's options.
    added = [each for each in added if not str(each.code).startswith("drv_")]
    found = [replace(each, severity="warning") if is_blind(each.path) else each for each in added]
    change = Change(after.engine, before.program, after.program)
    for old, new in change.pairs():
        if old and new and (flaws := _new_flaws(after, old, new)):
            inactive = after.inactive(after.files.sources[new.path])
            unread = [f for f in flaws if is_blind(new.path) or any(a <= f.start <= b for a, b in inactive)]
            found += [diagnostic_at(new, flaw, SYNTAX_ERROR_CODE, "error") for flaw in unread]
    return [*found, *lost_definitions(before, after)]


def c_risks(linked: LinkedNames, new_name: str) -> Iterator[Risk]:
    analysis, name, first = linked.analysis, linked.name, linked.declarations[0].node
    # A test's label is meant to follow its function's name.
    is_test = linked.start.kind == "function" and all(_TESTS.search(each.source.path) for each in linked.mentions)
    for mention in () if is_test else linked.mentions:
        if is_made_text(analysis, mention, is_local=bool(linked.scope)):
            yield Risk("reflected-name", mention.place(f"A macro makes text or another name of `{name}`"))
    for definition in filter(_is_definition, linked.declarations):
        for mention in (
            each for own in _OWN_NAME for each in analysis.engine.mentions(definition.node.source, own, definition.node)
        ):
            yield Risk("reflected-name", mention.place(f"`{mention.name}` gives the function's name"))
    if not (linked.is_linked and linked.start.kind in ("function", "variable") and first.kind not in DEFINITIONS):
        return
    if "main" in (name, new_name):
        yield Risk("found-by-name", first.place("A program starts at `main`"))
    elif hasattr(ctypes.CDLL(None), new_name):
        yield Risk("found-by-name", first.place(f"The linker would take it for the system's own `{new_name}`"))
    for source in analysis.program.sources(analysis.files.spelling(new_name)):
        for other in exported(analysis, source) if source.language == "c" else ():
            if other.name == new_name and other.kind != linked.start.kind:
                yield Risk("found-by-name", other.node.place(f"The linker would take it for this {other.kind}"))
    if all(map(is_prototype, linked.declarations)):
        yield Risk("found-by-name", first.place(f"No source file defines `{name}`, so the linker finds it elsewhere"))
    if any(map(analysis.files.spelling, _TAKE_NAME_AS_TEXT)):
        yield from strings_naming(linked)


def _is_librarys(analysis: Analysis, header: str) -> bool:
    """Whether the project includes it and does not have it."""
    program, included = analysis.program, re.compile(rb'include\s*[<"]%b[>"]' % re.escape(header.encode()))
    is_own = any(entry.name == header.rpartition("/")[2] for entry in program.manifest)
    return not is_own and any(included.search(program.content(entry)) for entry in analysis.files.sources.values())


def _is_definition(declaration: Declaration) -> bool:
    return declaration.node.kind == "function_definition"


def _new_flaws(analysis: Analysis, old: Source, new: Source) -> list[Flaw]:
    known, flaws = (analysis.engine.grammar(each).flaws(each) for each in (old, new))
    added = Counter(each.message for each in flaws) - Counter(each.message for each in known)
    return [each for each in flaws if each.message in added] if len(flaws) > len(known) else []
