"""Where a project's TypeScript is compiled to: a config's output folders, a package's entry points, or in place."""

import re
from collections.abc import Collection

from pando.backend.languages.capabilities.build_output import BuildOutput
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.model.paths import is_within

_DECLARATIONS = re.compile(r"\.d(\.[cm]?ts)$")


class TypeScriptBuildOutput(BuildOutput):
    language: TypeScript

    def among(self, program: Program, paths: Collection[str]) -> set[str]:
        layout = self.language.within(program, lambda session: session.layout)
        places = {built for built, _ in layout.outputs()}
        places.update(path for package in layout.packages for path in package.traced)
        built = {path for path in paths for place in places - {""} if is_within(path, place) or is_within(place, path)}
        return built | {path for path in paths if _lies_beside_its_source(program, path)}


def _lies_beside_its_source(program: Program, path: str) -> bool:
    source = _DECLARATIONS.sub(r"\1", path)
    return source != path and any(name in program.manifest.by_path for name in (source, f"{source}x"))
