"""Modules and paths that are named in strings and in settings."""

import posixpath
import re
from itertools import islice

from pando.backend.languages.capabilities.move_file import Repairs
from pando.backend.languages.interface import Program
from pando.backend.languages.python.edit.modules import name_for, root_behind, stem_of
from pando.backend.languages.python.escapes.labels import paths_in_reprs
from pando.backend.languages.python.frameworks.autodoc import Import, respelled_docs
from pando.backend.languages.python.move_file.discovery import LOADERS
from pando.backend.languages.python.move_file.imports import is_bound_by_path
from pando.backend.languages.python.move_file.module_names import MovePlan
from pando.backend.languages.python.project.layout import is_settings
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.syntax.embedded_imports import embedded_imports
from pando.backend.languages.python.syntax.mentions import listing_name, mentions_in
from pando.backend.languages.python.syntax.nodes import callee_name, is_docstring, keyword, literal, positional
from pando.backend.model.content import is_binary
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.paths import Relocation, reached, way, written_like
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

_DOTTED = re.compile(r"(?<![\w./-])[^\W\d]\w*(?:\.\w+)*")
_PATH_SETTING = re.compile(
    rb"""^\s*(?:where|pythonpath|testpaths|packages|package-dir|python-source|path|root|extra-paths|"")\s*=\s*"""
    rb"""(?:\[[^\]]*\]|\{[^}]*\}|"[^"\n]*")|\bfrom\s*=\s*"[^"\n]*\"""",
    re.M,
)
_QUOTED = re.compile(rb'"([^"\n]+)"')
_ENTRY_POINT = re.compile(rb"""(?:=\s*["']?|["'])([\w.]+)(?=:[\w.]+)""")
_SUFFIXES = (".py", ".pyi", ".txt", ".md", ".rst", ".json", ".toml", ".yaml", ".yml", ".html", ".log", ".csv", ".db")
_MOST_PER_FILE = 5


def moved_paths(before: Program, move: Relocation) -> Repairs:
    """The folders in a pyproject.toml that say where packages are."""
    repairs = Repairs()
    for entry in (each for each in before.manifest if each.name == "pyproject.toml" and each.kind == "file"):

        def respell(quoted: re.Match[bytes], folder: str = entry.folder) -> bytes:
            written = quoted[1].decode(errors="replace")
            goal = reached(folder, written)
            if not move.takes(goal) or move.takes(folder) or goal not in before.manifest.by_path:
                return quoted[0]
            repairs.count += 1
            return b'"%b"' % written_like(written, way(folder, move.of(goal))).encode(errors="replace")

        content = before.content(entry)
        if (text := _PATH_SETTING.sub(lambda setting: _QUOTED.sub(respell, setting[0]), content)) != content:
            repairs.contents[entry.document_id] = text
    return repairs


def _renamed(plan: MovePlan, name: str, importer: str) -> str | None:
    """A dotted path that begins with a module which moves, as it will be."""
    parts = name.split(".")
    for length in range(len(parts), 0, -1):
        written = ".".join(parts[:length])
        if module := plan.old.modules.find(written, importer):
            successor, roots = plan.successor(module), root_behind(module, written)
            if not (successor and plan.is_moved(module)) or any(map(plan.move.takes, roots)):
                return None
            new = name_for(plan.new, successor, plan.move.of(importer), roots=roots)
            return new and ".".join([new, *parts[length:]])
    return None


def follow_strings(plan: MovePlan, source: Source) -> None:
    for string in source.root.descendants("string"):
        if not is_docstring(string) or b">>>" in string.code:
            _imports_in_text(plan, string)
        for path in (each for each in paths_in_reprs(string) if _renamed(plan, each, source.path)):
            plan.risk("path-mention", string, f"This text may be compared with how `{path}` is printed")
    for string in (each for each in source.root.descendants("string") if not is_docstring(each)):
        call, text = string.owner, literal(string)
        is_loaded = callee_name(call) in LOADERS and positional(call)[:1] == [string]
        if is_loaded and text and text.startswith(".") and plan.move.takes(source.path):
            plan.risk("computed-specifier", string, f"`{call.preview}` starts from a module that moves")
        elif is_loaded and text and text.startswith(".") and (keyword(call, "package") or positional(call)[1:]):
            module = plan.old.modules.find(text, source.path)
            if module and plan.is_moved(module):
                plan.obstruct(string, f"`{call.preview}` names a module that moves, from its package")
        elif text and listing_name(string) == "__all__":
            _listed_submodule(plan, string, text)
        elif text:
            _dotted_string(
                plan, string, text, is_loaded or call.code.startswith(b"sys.modules") or _is_a_module(string)
            )


def _imports_in_text(plan: MovePlan, string: Node) -> None:
    for name in embedded_imports(string.text):
        if _renamed(plan, name, string.source.path):
            plan.risk("path-mention", string, f"This text has code that imports `{name}`, and was left as it is")


def _is_a_module(string: Node) -> bool:
    """Where Django, pytest or `python -m` takes even a single word for a module."""
    arguments, elements = positional(string.owner), string.owner.listed("elements")
    if string in elements[1:] and literal(elements[elements.index(string) - 1]) == "-m":
        return b"sys.executable" in elements[0].code or b"python" in elements[0].code
    if arguments[:1] == [string]:
        return callee_name(string.owner) == "include"
    is_settings_module = bool(arguments) and literal(arguments[0]) == "DJANGO_SETTINGS_MODULE"
    return is_settings_module or listing_name(string) in ("ROOT_URLCONF", "INSTALLED_APPS", "pytest_plugins")


def _dotted_string(plan: MovePlan, string: Node, text: str, is_loaded: bool) -> None:
    mentions = list(mentions_in(string, text=False))
    names_modules = is_loaded or any(each.role == "path" for each in mentions)
    roots = {each.spelling for each in mentions if each.role == "name" and is_bound_by_path(each)}

    def respell(found: re.Match[str]) -> str:
        is_meant = found[0].partition(".")[0] in roots or (names_modules and found.start() == 0)
        return (is_meant and _renamed(plan, found[0], string.source.path)) or found[0]

    if (new := _DOTTED.sub(respell, text)) != text:
        plan.changes.respell(string, string.code.replace(text.encode(), new.encode(), 1))
        plan.repairs.repointed.add(string.id)
        plan.repairs.count += 1
    elif "." in text and _is_dotted_name(text) and not mentions and _renamed(plan, text, string.source.path):
        plan.risk("path-mention", string, f"{string.preview} may be the name by which a module that moves is imported")


def _is_dotted_name(text: str) -> bool:
    return bool(_DOTTED.fullmatch(text)) and not text.endswith(_SUFFIXES)


def _listed_submodule(plan: MovePlan, string: Node, name: str) -> None:
    source = string.source
    submodule = plan.old.modules.submodule(plan.old.names.module_of(source), name, source.path)
    if submodule and plan.old.meanings.of(next(mentions_in(string))) == [submodule]:
        package = plan.new.modules.of(plan.entry_of(source))
        if plan.new.modules.submodule(package, name, source.path) != plan.successor(submodule):
            plan.obstruct(string, f"`__all__` lists the submodule `{name}`, which `import *` would no longer find")


def follow_settings(plan: MovePlan) -> None:
    """Entry points and what documentation imports are respelled. Any other name of a moved module is reported."""

    def in_docs(found: Import) -> str | None:
        return _renamed(plan, found.path, found.entry.path) if found.written == found.path else None

    plan.repairs.contents |= respelled_docs(plan.old, short_name(plan.move.old), in_docs)
    plan.repairs.count += len(plan.repairs.contents)
    after, names = plan.new.program, {posixpath.basename(stem_of(plan.old.modules.of(e))) for e in plan.moved}
    needles = [each.encode(errors="replace") for each in (*names, posixpath.basename(plan.move.old))]
    for old in plan.old.program.manifest:
        entry = after.manifest.entries[old.document_id]
        if entry.kind != "file" or entry.language or entry.size > MAX_SOURCE_BYTES:
            continue
        content = plan.repairs.contents.get(entry.document_id) or after.content(entry)
        if not any(each in content for each in needles) or is_binary(content):
            continue

        def respell(found: re.Match[bytes], importer: str = old.path) -> bytes:
            new = _renamed(plan, found[1].decode(), importer)
            plan.repairs.count += new is not None
            return found[0].removesuffix(found[1]) + new.encode() if new else found[0]

        if is_settings(entry) and (text := _ENTRY_POINT.sub(respell, content)) != content:
            plan.repairs.contents[entry.document_id] = content = text
        is_prose = entry.name.endswith((".md", ".rst", ".txt", ".po", ".pot")) or entry.name == "PKG-INFO"
        lines = enumerate(content.decode(errors="replace").splitlines(), 1)
        left = (
            (EditWarning if is_prose else Risk)(
                "path-mention", Place(entry.path, number, f"This still names `{name}`, and was left as it is")
            )
            for number, line in lines
            for name in _DOTTED.findall(line)
            if ("." in name or f"-m {name}" in line) and _is_dotted_name(name) and _renamed(plan, name, old.path)
        )
        plan.repairs.warnings += islice(left, _MOST_PER_FILE)
