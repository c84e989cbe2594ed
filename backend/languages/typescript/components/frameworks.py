"""Which components the compiler reads, and the config that has it read them.

The compiler takes a content mapper only from a config that it opens itself. So where there are components, each of
Pando's programs is written out as one, beside the project's own. Nothing of the project's gets into `contentMappers`,
which names a command to run.

A component is read if its project has Vue 3 or Svelte 5 installed, since the generated code takes its types
from there. Any other is a file that nothing imports, and `why_unmapped` says why.
"""

import json
import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pando.backend.languages.checkers.node_projects import read_installed
from pando.backend.languages.interface import Program
from pando.backend.languages.registry import LISTINGS
from pando.backend.languages.typescript.compiler.configs import as_written
from pando.backend.languages.typescript.compiler.paths import is_component, speakable
from pando.backend.languages.typescript.components.mapper.libraries import SCRIPT, Libraries
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import COMPILER_CALL_SECONDS
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Json, Refusal

_OLDEST = {"vue": 3, "svelte": 5}
# The declarations that the generated code relies on, from the libraries' `node_modules`.
_TYPES = {
    "vue": [
        f"@vue/language-core/types/{name}.d.ts" for name in ("template-helpers", "props-fallback", "vue-3.4-shims")
    ],
    "svelte": [f"svelte2tsx/{name}.d.ts" for name in ("svelte-shims-v4", "svelte-native-jsx", "svelte-jsx-v4")],
}


@dataclass(frozen=True)
class Framework:
    """One installed copy, at `package`. It serves `folder`. Both are absolute."""

    name: str
    version: str
    folder: str
    package: Path

    @property
    def types(self) -> str:
        """Where the compiler is shown those declarations, so that they import this copy."""
        return f"{speakable(self.folder)}/.pando-{self.name}"

    def roots(self) -> list[str]:
        """Vue's generated code names its declarations, and Svelte's does not."""
        if self.name == "vue":
            return []
        *shims, elements = (f"{self.types}/{posixpath.basename(path)}" for path in _TYPES[self.name])
        own = self.package / "svelte-html.d.ts"
        return [*shims, speakable(os.path.realpath(own)) if own.exists() else elements]


class Frameworks:
    """`find_libraries` is asked only if some component could be read."""

    def __init__(self, program: Program, find_libraries: Callable[[], Libraries | Refusal]) -> None:
        self.why_unmapped: dict[DocumentId, str] = {}
        self.used: list[Framework] = []
        self._libraries: Libraries | None = None
        around = program.surroundings
        installed: dict[tuple[str, str], Framework | None] = {}
        for entry in filter(is_component, program.manifest.managed):
            name = entry.language or ""
            if (name, entry.folder) not in installed:
                installed[name, entry.folder] = installed_framework(around.root, around.checkout, name, entry.folder)
            if (framework := installed[name, entry.folder]) is None:
                self.why_unmapped[entry.document_id] = why_not_installed(name)
            elif isinstance(libraries := find_libraries(), Refusal):
                self.why_unmapped[entry.document_id] = libraries.message
            elif framework not in self.used:
                self._libraries = libraries
                self.used.append(framework)

    def files(self) -> dict[str, str]:
        """What the compiler must see besides the configs: the mapper as a package, and the declarations."""
        if self._libraries is None:
            return {}
        folder, command = self._libraries.folder, [self._libraries.node, str(SCRIPT), str(COMPILER_CALL_SECONDS // 2)]
        package = {"name": "pando-components", "version": "1.0.0", "typescript": {"contentMapper": {"exec": command}}}
        return {f"{folder}/package.json": json.dumps(package)} | {
            f"{framework.types}/{posixpath.basename(path)}": (folder / "node_modules" / path).read_text("utf-8")
            for framework in self.used
            for path in _TYPES[framework.name]
        }

    def config(self, folder: str, request: Json, vue_options: Json) -> str:
        """The text of a config in `folder` for the program that `request` would make."""
        assert self._libraries
        ranked = sorted(self.used, key=lambda each: (is_within(folder, speakable(each.folder)), len(each.folder)))
        nearest = {each.name: each for each in ranked}
        options = as_written(request["compilerOptions"])
        if "svelte" in nearest and options.get("resolvePackageJsonExports") is not False:
            # As svelte-check does.
            options["customConditions"] = [*options.get("customConditions", ()), "svelte"]
        settings: Json = {name: {"version": each.version, "types": each.types} for name, each in nearest.items()}
        mapper = {
            "package": str(self._libraries.folder),
            "extensions": [f".{name}" for name in nearest],
            "options": settings | {"vueCompilerOptions": vue_options},
        }
        roots = [*request["rootFiles"], *(root for each in nearest.values() for root in each.roots())]
        return json.dumps({"compilerOptions": options, "files": roots, "contentMappers": [mapper]})


def why_not_installed(name: str) -> str:
    return f"Components are checked only where {LISTINGS[name].title} {_OLDEST[name]} or later is installed."


def installed_framework(root: Path, checkout: Path, name: str, folder: str) -> Framework | None:
    """The one that Node would find from a folder of the project, whose dependencies are under `root`."""
    places = [(root / each, root / each) for each in (Path(folder), *Path(folder).parents)]
    for served, around in (*places, *((root, each) for each in checkout.parents)):
        if package := read_installed(around / "node_modules" / name):
            is_usable = package.major >= _OLDEST[name]
            return Framework(name, package.version, str(served), Path(package.path)) if is_usable else None
    return None
