"""The compiler's complaints, at Pando's offsets and nodes."""

from collections.abc import Iterator, Sequence

import numpy as np

from pando.backend.languages.shared.padding import PLACEHOLDER_NAME
from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.paths import is_code, is_component, is_json
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.compiler.snapshot import CompilerSnapshot
from pando.backend.languages.typescript.components.diagnostics import COMPILE, SYNTAX, is_the_mappers, placed
from pando.backend.languages.typescript.semantics.components import is_unseen_component
from pando.backend.languages.typescript.semantics.settings_errors import option_errors, strict_json_errors
from pando.backend.languages.typescript.syntax.padding import Padded
from pando.backend.languages.typescript.syntax.raw_tree import byte_offsets
from pando.backend.model.content import decode_text
from pando.backend.model.facts import Diagnostic
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import line_starts

_SEVERITIES = ("warning", "error", "suggestion", "message")
# The complaints of `noImplicitAny` and its like.
_IMPLICIT_CODES = range(7005, 7058)


def diagnostics_of(session: Session, entries: Sequence[Entry]) -> list[Diagnostic]:
    session.judged.update(filter(is_code, entries))
    found: dict[Entry, list[Json]] = {entry: [] for entry in entries}
    for entry, raw in _raw_diagnostics(session, entries):
        if entry in found:
            found[entry].append(raw)
    return [each for entry, raws in found.items() if raws for each in locate(session, entry, raws)]


def _raw_diagnostics(session: Session, entries: Sequence[Entry]) -> Iterator[tuple[Entry | None, Json]]:
    layout = session.layout
    data = [entry for entry in entries if is_json(entry)]
    strict = {entry for entry in data if entry.name == "package.json"}
    for checker in session.checkers:
        own = [layout.path_of(e) for e in entries if is_code(e) and e.document_id in checker.project.owns]
        if own:
            session.only_indexed.pop(checker.project, None)
        loaded = set(checker.call("getSourceFileNames")) if data else set()
        imported = [path for entry in data if (path := layout.path_of(entry)) in loaded]
        for method, files in (("getSemanticDiagnostics", own), ("getSyntacticDiagnostics", own + imported)):
            for raw in (checker.call(method, files=files) if files else None) or ():
                entry = session.entry_at(raw.get("fileName", ""))
                raws = _in_component(session, checker, entry, raw) if entry and is_component(entry) else [raw]
                yield from ((entry, each) for each in raws)
        strict |= {entry for entry in data if layout.path_of(entry) in loaded and not layout.is_shaped_by(entry)}
        config = checker.project.config
        if config and (current := session.program.manifest.entries[config.entry.document_id]) in data:
            yield from ((current, raw) for raw in option_errors(checker, config, loaded))
    yield from ((entry, raw) for entry in strict for raw in strict_json_errors(session.program.content(entry)))
    for config in layout.configs:
        for raw in config.errors or ():
            entry = session.entry_at(raw.get("fileName", ""))
            at_start = raw if entry else raw | {"pos": 0, "end": 0}
            yield entry or session.program.manifest.entries[config.entry.document_id], at_start


def _in_component(session: Session, checker: Checker, entry: Entry, raw: Json) -> list[Json]:
    """Those in the generated code come with their `stretch` of the component's bytes."""
    if is_the_mappers(raw):
        return [raw | {"code": "syntax"}] if raw["code"] in (SYNTAX, COMPILE) else []
    if entry.document_id in session.unread:
        return []
    source = session.program.source(entry)
    return list(placed(checker.generated_code(source), source, raw))


def locate(
    session: CompilerSnapshot, entry: Entry, raws: list[Json], *, sees_components: bool = True
) -> list[Diagnostic]:
    program = session.program
    source = program.source(entry) if entry.language else None
    text = source.text if source else decode_text(program.content(entry)).encode()
    offsets, lines = byte_offsets(text), line_starts(text)
    missing = {node.start: node for node in source.missing} if source else {}
    if source and missing:
        padded = Padded.of(source)
        offsets = padded.stored(byte_offsets(padded.text))
    located = set()
    for raw in raws:
        start, end = raw.get("stretch") or (
            int(offsets[min(max(raw[key], 0), len(offsets) - 1)]) for key in ("pos", "end")
        )
        line = int(np.searchsorted(lines, start, "right"))
        column = len(text[lines[line - 1] : start].decode("utf-8-sig", "replace")) + 1
        message = _message(raw).replace(f"{session.layout.root}/", "").replace(PLACEHOLDER_NAME, "(missing)")
        if is_unseen_component(session, entry, raw["code"], message, sees_components):
            continue
        node_id = source.token_at(start).id if source else None
        if start == end and start in missing:
            node_id, message = missing[start].id, f"The {missing[start].role} here is missing since a deletion."
        severity = _SEVERITIES[raw["category"]]
        # The project's compiler never sees a file that no config lists, so nobody has held it to the config's style.
        is_style = raw["code"] in _IMPLICIT_CODES or raw.get("reportsUnnecessary")
        if is_style and session.layout.path_of(entry) in session.layout.unlisted:
            severity = "warning"
        located.add(Diagnostic(entry.path, start, end, line, column, raw["code"], severity, message, node_id))
    return sorted(located, key=lambda diagnostic: (diagnostic.start, str(diagnostic.code), diagnostic.message))


def _message(raw: Json) -> str:
    return " ".join([raw["text"], *map(_message, raw.get("messageChain", ()))])
