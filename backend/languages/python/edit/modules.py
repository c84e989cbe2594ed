"""The modules that an import loads, and the name by which a file can import one."""

import posixpath
import sys
from collections.abc import Iterable

from pando.backend.languages.python.project.modules import Module, library_file, prefixes_of
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import Target
from pando.backend.languages.python.syntax.mentions import module_named_by
from pando.backend.languages.python.syntax.nodes import is_name, taken_by
from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.model.syntax import Node, Source

IMPORTS = ("import_statement", "import_from_statement")
# The modules outside the project that are known to do nothing when they load.
_INERT = {*sys.stdlib_module_names, "typing_extensions"} - {"this", "antigravity", "readline", "rlcompleter"}


def module_name_of(element: Node) -> str:
    return taken_by(element) if element.owner.kind == "import_statement" else module_named_by(element.owner)


def loaded_for(analysis: Analysis, element: Node) -> list[Source]:
    """The project's modules that one element of an import runs, short of the packages around them."""
    source, name = element.source, module_name_of(element)
    module = analysis.modules.find(name, source.path)
    modules: list[Target] = [module] if module else []
    if module and element.owner.kind != "import_statement" and element.kind != "wildcard_import":
        modules += analysis.names.member(module, taken_by(element), source, but=element)
    return list(filter(None, map(analysis.names.source_of, modules)))


def import_elements(source: Source) -> list[Node]:
    return [element for statement in source.root.descendants(*IMPORTS) for element in statement.listed("elements")]


def libraries_of(analysis: Analysis, element: Node) -> list[str]:
    """The library's modules that one element of an import runs, the outermost first. Any of them may act."""
    name = module_name_of(element)
    if name.startswith(".") or name.partition(".")[0] in _INERT or analysis.modules.find(name, element.source.path):
        return []
    inner = joined_name(name, taken_by(element))
    is_submodule = element.owner.kind != "import_statement" and library_file(analysis.layout.settings.libraries, inner)
    return prefixes_of(inner if is_submodule else name)


def packages_of(analysis: Analysis, source: Source) -> list[Source]:
    """The `__init__.py` files that run before it, the outermost first."""
    layout = analysis.layout
    entries = (layout.files.get(f"{folder}/__init__.py") for folder in folders_of(layout.place_of(source.path)))
    return [analysis.program.source(e) for e in entries if e and e.language and e.document_id != source.document_id]


def stem_of(module: Module) -> str:
    """Its place, without a suffix or `__init__`."""
    return module.folder if module.folder is not None else posixpath.splitext(module.place)[0]


def root_behind(module: Module, name: str) -> list[str]:
    """The folder from which this absolute name leads to the module, if there is one."""
    stem, path = f"/{stem_of(module)}", "/" + name.replace(".", "/")
    return [stem.removesuffix(path)[1:]] if stem.endswith(path) else []


def name_for(
    analysis: Analysis, module: Module, importer: str, *, relative: bool = False, roots: Iterable[str] = ()
) -> str | None:
    """`roots` are tried first, where the importer can count on them. A relative name stays within one package."""
    layout, stem = analysis.layout, stem_of(module)
    place = layout.place_of(importer)
    known = sorted(layout.roots_for(place), key=lambda root: -len(root))
    beside = [each for each in reversed(folders_of(place)) if not layout.is_package(each)][:1]
    preferred = [each for each in roots if each in known or (is_within(place, each) and not layout.is_package(each))]
    for root in (*preferred, *known, *beside):
        if not is_within(stem, root) or stem == root:
            continue
        parts = stem[len(root) :].lstrip("/").split("/")
        own = place[len(root) :].lstrip("/").split("/")[:-1] if is_within(place, root) else []
        shared = len(posixpath.commonprefix([own, parts]))
        names = [("." * (len(own) - shared + 1), parts[shared:])] if relative and shared else []
        for dots, words in (*names, ("", parts)):
            name = dots + ".".join(words)
            if all(map(is_name, words)) and analysis.modules.find(name, importer) == module:
                return name
    return None


def name_like(analysis: Analysis, module: Module, importer: Source, model: str, writer: Source) -> str | None:
    """In the style of the name `model`, which the file `writer` imports."""
    other = analysis.modules.find(model, writer.path)
    roots = root_behind(other, model) if other else []
    return name_for(analysis, module, importer.path, relative=model.startswith("."), roots=roots)


def split_name(name: str) -> tuple[str, str]:
    """The package and the last part: `..a.b` is `..a` and `b`, and `.a` is `.` and `a`."""
    bare = name.lstrip(".")
    package, _, last = bare.rpartition(".")
    return name[: len(name) - len(bare)] + package, last


def joined_name(package: str, last: str) -> str:
    return package + last if package.endswith(".") else f"{package}.{last}"


def module_import(name: str, alias: str | None = None) -> str:
    """The statement that binds a module to its last name, or to an alias."""
    package, last = split_name(name)
    taken = last if alias in (None, last) else f"{last} as {alias}"
    return f"from {package} import {taken}" if package else f"import {taken}"
