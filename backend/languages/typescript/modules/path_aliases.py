"""The names other than relative paths under which a file can reach the project's files."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pando.backend.languages.packages.npm_packages import Package
from pando.backend.languages.typescript.compiler.layout import Layout
from pando.backend.model.paths import is_within, reached
from pando.backend.model.refusal import Json


@dataclass(frozen=True, slots=True)
class Route:
    """Specifiers like `pattern` lead to paths like `target`. Each has at most one `*`."""

    pattern: str
    target: str
    is_package: bool = False

    def path_for(self, specifier: str) -> str | None:
        return _translate(specifier, self.pattern, self.target)

    def specifier_for(self, path: str) -> str | None:
        return None if "*" in self.pattern and "*" not in self.target else _translate(path, self.target, self.pattern)


def _translate(text: str, pattern: str, other: str) -> str | None:
    before, star, after = pattern.partition("*")
    if not star:
        return other if text == pattern else None
    fits = text.startswith(before) and text.endswith(after) and len(text) > len(before) + len(after)
    return other.replace("*", text[len(before) : len(text) - len(after)]) if fits else None


def package_of(layout: Layout, path: str) -> Package | None:
    around = [package for package in layout.packages if is_within(path, package.folder)]
    return max(around, key=lambda package: len(package.folder), default=None)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def routes_from(layout: Layout, options: Json, own: Package | None) -> list[Route]:
    """`paths` and `baseUrl`, the `imports` of the file's own package, and what the workspace's packages offer."""
    base = options.get("pathsBasePath") or layout.root
    routes = [
        Route(pattern, path.removeprefix(f"{layout.root}/"))
        for pattern, targets in (options.get("paths") or {}).items()
        for target in targets or ()
        if (path := reached(base, target)).startswith(f"{layout.root}/")
    ]
    imports = own.description.get("imports") if own else None
    if own and isinstance(imports, dict):
        routes += [Route(key, reached(own.folder, each)) for key in imports for each in strings_in(imports[key])]
    return routes + [route for package in layout.packages if package.name for route in offered_by(package)]


def offered_by(package: Package) -> list[Route]:
    exports = package.description.get("exports")
    if exports is None:
        mains = [package.description.get(field) for field in ("types", "typings", "main", "module")]
        exports = {".": [main for main in mains if main] or "index", "./*": "*"}
    if not (isinstance(exports, dict) and all(key.startswith(".") for key in exports)):
        exports = {".": exports}
    return [
        Route(f"{package.name or ''}{key[1:]}", reached(package.folder, each), is_package=True)
        for key, value in exports.items()
        for each in strings_in(value)
    ]


def package_name(specifier: str) -> str:
    """`@scope/kit/sub` gives `@scope/kit`."""
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
