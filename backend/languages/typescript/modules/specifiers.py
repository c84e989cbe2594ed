"""Spelling a specifier for a file in the manner of an existing one."""

from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.typescript.compiler.paths import is_code, is_component
from pando.backend.languages.typescript.modules.endings import ENDINGS, Ending, ending_of, spelled
from pando.backend.languages.typescript.modules.mentions import Kind
from pando.backend.languages.typescript.modules.path_aliases import Route, package_of
from pando.backend.languages.typescript.modules.resolve import Resolver, Target, split_query
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import dotted, is_dotted, way


@dataclass(frozen=True, slots=True)
class Manner:
    """`model` is the specifier to resemble. With `may_cross`, a relative path may lead into another package."""

    model: str
    ending: Ending
    may_cross: bool = True

    @staticmethod
    def of(specifier: str, target: Target, *, may_cross: bool = True) -> "Manner":
        return Manner(specifier, ending_of(split_query(specifier)[0], target.path), may_cross)


def spell(resolver: Resolver, importer: Entry, kind: Kind, target: Target, manner: Manner) -> str | None:
    """The specifier nearest to this manner that is found to lead from the importer to the target."""
    query = split_query(manner.model)[1]
    candidates = [each + query for each in dict.fromkeys(_candidates(resolver, importer, target, manner))]
    answers = resolver.resolve([(importer, kind, candidate) for candidate in candidates])
    return next((each for each, found in zip(candidates, answers, strict=True) if is_same(target, found)), None)


def is_same(wanted: Target, found: Target | None) -> bool:
    """Code that the compiler could find must stay within its reach."""
    if found is None or found.identity != wanted.identity:
        return False
    return found.by_compiler or not (wanted.by_compiler and wanted.entry and is_code(wanted.entry))


def crosses_packages(resolver: Resolver, importer: Entry, path: str) -> bool:
    own, other = (package_of(resolver.layout, each) for each in (importer.path, path))
    return own is not other and bool(own and other and own.name and other.name)


def _candidates(resolver: Resolver, importer: Entry, target: Target, manner: Manner) -> Iterator[str]:
    routes = resolver.routes(importer)
    is_relative = is_dotted(manner.model)
    usual = [route for route in routes if not is_relative and route.path_for(manner.model) is not None]
    is_asset = target.entry is not None and (is_component(target.entry) or not is_code(target.entry))
    endings: tuple[Ending, ...] = (manner.ending, "source") if is_asset else (manner.ending, *ENDINGS)
    for path in dict.fromkeys([target.path, target.entry.path if target.entry else target.path]):
        forms = [spelled(path, ending) for ending in endings]
        crosses = crosses_packages(resolver, importer, path)
        others = [route for route in routes if route.is_package == crosses or (crosses and not is_relative)]
        relative = [_relative(importer.folder, form, path) for form in forms]
        if is_relative and not (crosses and not manner.may_cross):
            yield from relative
        yield from _routed([route for route in usual if route.pattern != "*"], forms)
        yield from _routed(usual if not any(route.pattern != "*" for route in usual) else [], forms)
        yield from _routed([route for route in others if route.pattern != "*"], forms)
        if manner.may_cross or not crosses:
            yield from relative


def _relative(folder: str, form: str, path: str) -> str:
    """`./` and `../` alone are easy to misread, so an index above the importer is named."""
    found = dotted(way(folder, form))
    return dotted(way(folder, spelled(path, "bare"))) if found.endswith(".") else found


def _routed(routes: list[Route], forms: list[str]) -> Iterator[str]:
    """Within each form, the route that says the most comes first."""
    for form in forms:
        yield from sorted(filter(None, (route.specifier_for(form) for route in routes)), key=len)
