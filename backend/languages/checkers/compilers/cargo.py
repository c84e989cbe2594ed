"""`cargo check`, on each workspace with its tests and examples.

The files that it judged are those in the dependency lists that rustc writes beside this run's artifacts. A file that no
`mod` leads to is in none.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterator

import msgspec

from pando.backend.languages.checkers.compilers.projects import affected, files_named, outermost
from pando.backend.languages.checkers.interface import Compiler, Finding, Invocation, Output, Report, Unusable
from pando.backend.languages.interface import Program
from pando.backend.model.manifest import Entry

# One command, since a sandbox for each would add a quarter to a small crate's check.
_CHECK = """cargo --version || exit
cargo check --workspace --all-targets --keep-going --offline --message-format=json
status=$?
find "${CARGO_TARGET_DIR:-target}" -name '*.d' -exec head -qn1 {} + 2>/dev/null
exit $status"""
_WORKSPACE = re.compile(rb"^\s*\[workspace\b", re.MULTILINE)
_HASH = re.compile(r"\b[\da-f]{16}\b")
_NEEDS_NIGHTLY = "E0554"


class _Expansion(msgspec.Struct):
    span: "_Span"


class _Span(msgspec.Struct):
    file_name: str
    line_start: int
    column_start: int
    is_primary: bool
    label: str | None = None
    expansion: _Expansion | None = None


class _Code(msgspec.Struct):
    code: str


class _Message(msgspec.Struct):
    message: str
    level: str
    spans: list[_Span]
    code: _Code | None = None


class _Target(msgspec.Struct):
    kind: list[str]
    src_path: str


class _Line(msgspec.Struct):
    reason: str
    target: _Target | None = None
    message: _Message | None = None
    filenames: list[str] = []


class Cargo(Compiler):
    name = "cargo"
    sources = (".rs",)
    suffixes = (*sources, "Cargo.toml", "Cargo.lock", ".cargo/config.toml", "rust-toolchain.toml")

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        return self.invocations_for(program, program.manifest.by_path)

    def invocations_for(self, program: Program, changed: Collection[str]) -> Iterator[Invocation | Unusable]:
        commands = (("sh", "-c", _CHECK),)
        for root in affected(program, cargo_roots(program), changed):
            yield Invocation(self.name, root.folder, commands, cache_variable="CARGO_TARGET_DIR", programs=("cargo",))

    def may_embed(self, program: Program, path: str, *, is_removed: bool) -> bool:
        texts = (program.content(each) for each in program.manifest.managed if each.language == "rust")
        macro = b"include" if is_removed else b"include!"
        return any(macro in text and os.fsencode(posixpath.basename(path)) in text for text in texts)

    def read(self, outputs: list[Output]) -> Report:
        (checked,) = outputs
        version, *printed = checked.stdout.split("\n")
        if not version:
            raise checked.unexpected()
        texts = (text for text in printed if text.startswith('{"reason"'))
        lines = [msgspec.json.decode(text, type=_Line) for text in texts]
        errors = [(line.target, line.message) for line in lines if line.target and line.message]
        errors = [(target, message) for target, message in errors if message.level.startswith("error")]
        # `cargo build` and `cargo test` leave benchmarks out, and many need the nightly compiler.
        left_out = [
            target for target, each in errors if target.kind == ["bench"] and each.code == _Code(_NEEDS_NIGHTLY)
        ]
        findings = [_finding(*pair) for pair in errors if pair[0] not in left_out and (pair[1].spans or pair[1].code)]
        if not any(line.reason == "build-finished" for line in lines) or (
            checked.exit_code and not (findings or left_out)
        ):
            raise Output(checked.exit_code, "", checked.stderr.partition("error")[2]).unexpected()
        hashes = {found for line in lines for name in line.filenames for found in _HASH.findall(name)[-1:]}
        judged = [
            path.replace("\\ ", " ")
            for artifact, _, paths in (each.partition(": ") for each in printed if not each.startswith("{"))
            if not hashes.isdisjoint(_HASH.findall(artifact)[-1:])
            for path in re.findall(r"(?:\\ |\S)+", paths)
        ]
        # One kind of error keeps rustc from looking for the next.
        title = " ".join(version.split()[:2])
        return Report(list(dict.fromkeys(findings)), judged, complete=not findings, title=title)


def cargo_roots(program: Program) -> list[Entry]:
    """The manifests of workspaces, and of the packages that are in none."""
    manifests = files_named(program, "Cargo.toml")
    workspaces = [entry for entry in manifests if _WORKSPACE.search(program.content(entry))]
    return list(dict.fromkeys([*workspaces, *outermost(manifests, workspaces.__contains__)]))


def _finding(target: _Target, message: _Message) -> Finding:
    """An error in a library's macro is at the call of that macro."""
    code, span = message.code.code if message.code else "rustc", next((x for x in message.spans if x.is_primary), None)
    if span is None:
        return Finding(target.src_path, 1, 1, code, message.message)
    text = f"{message.message}: {span.label}" if span.label else message.message
    while span.expansion and span.file_name.startswith(("/", "<")):
        span = span.expansion.span
    return Finding(span.file_name, span.line_start, span.column_start, code, " ".join(text.split()))
