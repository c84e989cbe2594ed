"""The judges of Vue and Svelte projects: the frameworks' own checkers, and rendering on a server."""

import json
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.corpora import component_library, npm_packages

_SHARED = ("typescript@6.0.3", "vite@8.4.3")
TOOLS = {
    "vue": ("vue@3.5.48", "vue-tsc@3.4.5", "@vitejs/plugin-vue@6.0.11", *_SHARED),
    "svelte": ("svelte@5.63.0", "svelte-check@4.8.2", "@sveltejs/vite-plugin-svelte@7.3.3", *_SHARED),
}
CHECKERS = {
    "vue": ("vue-tsc", "--noEmit", "--pretty", "false"),
    "svelte": ("svelte-check", "--tsconfig", "tsconfig.json", "--output", "machine-verbose"),
}

# The path, line, column and code. An error of the framework's own compiler has the code "syntax".
Error = tuple[str, int, int, int | str]


def tools(framework: str) -> Path:
    """A `node_modules` with the framework and its judges."""
    return npm_packages(f"{framework}-tools", *TOOLS[framework]) / "node_modules"


def copy_of_library(framework: str, folder: Path) -> Path:
    """A real library with its judges, to write to."""
    subprocess.run(["cp", "-a", component_library(framework, TOOLS[framework]), folder / "library"], check=True)
    return folder / "library"


def own_errors(framework: str, project: Path, options: Sequence[str] = ()) -> list[Error]:
    """What vue-tsc or svelte-check finds."""
    program, *arguments = CHECKERS[framework]
    installed = (each / "node_modules/.bin" / program for each in (project, *project.parents))
    command = [str(next(each for each in installed if each.exists())), *arguments, *options]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=1200)
    if framework == "vue":
        found = re.findall(r"^(.+?)\((\d+),(\d+)\): error TS(\d+)", done.stdout, re.MULTILINE)
        errors: list[Error] = [(path, int(line), int(column), int(code)) for path, line, column, code in found]
    else:
        errors = [
            (each["filename"], each["start"]["line"] + 1, each["start"]["character"] + 1, _code(each.get("code")))
            for each in map(json.loads, re.findall(r'^\d+ (\{"type":"ERROR".*)', done.stdout, re.MULTILINE))
        ]
    if bool(errors) != bool(done.returncode):
        raise RuntimeError(f"{program} failed: {done.stdout[-2000:]} {done.stderr[-2000:]}")
    return sorted({(path, line, _column(project / path, line, at), code) for path, line, at, code in errors}, key=str)


def _column(path: Path, line: int, column: int) -> int:
    """In characters, as Pando counts. The checkers count an emoji as two."""
    text = path.read_text("utf-8").split("\n")[line - 1]
    return len(text.encode("utf-16-le")[: 2 * (column - 1)].decode("utf-16-le")) + 1


def _code(code: object) -> int | str:
    return code if isinstance(code, int) and code > 0 else "syntax"


def rendered(framework: str, project: Path, paths: Iterable[str]) -> dict[str, str]:
    """By path, each component's HTML, or "Error: " and what it throws."""
    command = ["node", str(Path(__file__).with_name("render_components.mjs")), framework, *paths]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=1200)
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    found: dict[str, str] = json.loads(done.stdout)
    return found
