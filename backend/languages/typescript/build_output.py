"""Where a project's TypeScript is compiled to: a config's output folders, a package's entry points, or in place."""

import re
from collections.abc import Collection

from pando.backend.languages.capabilities.build_output import BuildOutput
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.language import TypeScript

_DECLARATIONS = re.compile(r"\.d(\.[cm]?ts)$")


class TypeScriptBuildOutput(BuildOutput):
    language: TypeScript

    def among(self, program: Program, paths: Collection[str]) -> set[str]:
        layout = self.language.within(program, lambda session: session.layout)
        places = {built for built, _ in layout.outputs()}
        places.update(path for package in layout.packages for path in package.traced)
        return {
            path
            for path in paths
            if any(_overlap(path, place) for place in places) or _lies_beside_its_source(program, path)
        }


def _overlap(first: str, second: str) -> bool:
    return f"{first}/".startswith(f"{second}/") or f"{second}/".startswith(f"{first}/")


def _lies_beside_its_source(program: Program, path: str) -> bool:
    source = _DECLARATIONS.sub(r"\1", path)
    return source != path and any(name in program.manifest.by_path for name in (source, f"{source}x"))
