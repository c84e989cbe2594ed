"""The checks among the scripts of a package.json.

"test": "vitest"                                 pnpm test, which the variable CI keeps from watching
"test": "jest --watch", "test:ci": "jest"        pnpm run test:ci
"test": "jest --watch"                           jest, with node_modules/.bin on the PATH
"""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace

from pando.backend.jobs.runs.scripts import MANAGERS
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Json
from pando.backend.review.checks.records import ProjectCheck
from pando.backend.review.checks.steps import later_steps
from pando.backend.workspace.file_trees import FileTree

# Of each purpose, the first script that does not watch is taken.
_PURPOSES = {
    "test": ("test", "test:ci", "test:run", "test:unit"),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "check"),
    "lint": ("lint",),
    "build": ("build",),
}
_PLACEHOLDER = re.compile(r"echo [^&;|]*no tests? specified[^&;|]*(&& exit \d)?", re.IGNORECASE)
_CALL = re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: run)? ([\w:.-]+)(?: --(?= ))?")
_WATCH_OPTION = re.compile(r" --watch(?:All|-all)?(?:=true)?(?![\w=-]| false)|(?<=vitest) (?:watch|dev|--ui)\b")
_SHORT_WATCH_OPTION = re.compile(r"(\b(?:tsc|vitest|mocha|ava|rollup|webpack|vite build)\b[^&|;]*?) -w(?![\w-])")
_WATCHES_UNLESS_TOLD = {
    re.compile(r"\bng test\b(?![^&|;]*watch)"): "--watch=false",
    re.compile(r"\bkarma start\b(?![^&|;]*single-run)"): "--single-run",
}
_WATCHER = re.compile(r"\b(nodemon|chokidar|onchange|watchexec)\b")
_WITH_PROGRAMS = 'export PATH="$PWD/node_modules/.bin:$PATH"'
_READS_OUTPUT = re.compile(r"(?<![\w-])(dist|build|out)/")


def package_checks(tree: FileTree, folder: str, is_installed: Callable[[str], bool]) -> Iterator[ProjectCheck]:
    """A package of a monorepo has only the checks that the top lacks."""
    scripts, manager = _scripts(tree, folder), _manager(tree, folder, is_installed)
    top = next((each for each in _around(folder) if _has_workspaces(tree, each)), None)
    shared = _scripts(tree, top) if top is not None else {}
    for purpose, names in _PURPOSES.items():
        present = [name for name in names if name in scripts]
        if not present or (top != folder and not shared.keys().isdisjoint(names)):
            continue
        name = next((name for name in present if not _watches(_expanded(scripts, name))), present[0])
        body = _expanded(scripts, name)
        command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
        if _watches(body):
            command = f"{_WITH_PROGRAMS} && {_once(body)}"
        # Packages import each other's output, of which the checkout may have an old one.
        builds = purpose == "test" and "build" in scripts and "build" not in shared and _READS_OUTPUT.search(body)
        if builds:
            command = f"{manager} run build && {command}"
        in_order = ["build"] * bool(builds) + [f"pre{name}", name]
        whole = " && ".join(_expanded(scripts, each) for each in in_order if each in scripts)
        steps = [f"{_WITH_PROGRAMS}; {step}" for step in later_steps(_once(whole))]
        check = ProjectCheck.within(folder, purpose, command, "package.json", _definition(scripts, name), steps)
        if purpose == "test" and "build" in shared:
            build = f"(cd {shlex.quote(f'./{top}')} && {manager} run build)" if top else f"{manager} run build"
            steps = [f"{build} >/dev/null 2>&1; {step}" for step in (check.command, *check.later_steps)]
            check = replace(check, command=f"{build} && {check.command}", later_steps=steps)
        yield replace(check, obstacle="Its script only watches files." if _WATCHER.search(body) else "")


def with_scripts_of(old: FileTree, new: FileTree, path: str) -> bytes:
    """The new package.json with the old scripts."""
    package = _package(new, posixpath.dirname(path))
    scripts = _package(old, posixpath.dirname(path)).get("scripts")
    return json.dumps(package | {"scripts": scripts}, indent=2).encode() + b"\n" if package else old[path].content


def _package(tree: FileTree, folder: str) -> Json:
    try:
        package = json.loads(tree[posixpath.join(folder, "package.json")].content)
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def _scripts(tree: FileTree, folder: str) -> dict[str, str]:
    scripts = _package(tree, folder).get("scripts")
    listed = scripts.items() if isinstance(scripts, dict) else ()
    return {name: body for name, body in listed if isinstance(body, str) and not _PLACEHOLDER.fullmatch(body)}


def _around(folder: str) -> list[str]:
    """Nearest first."""
    return list(dict.fromkeys([folder, *reversed(folders_of(folder)), ""]))


def _has_workspaces(tree: FileTree, folder: str) -> bool:
    listed = tree[posixpath.join(folder, "pnpm-workspace.yaml")].content
    return "workspaces" in _package(tree, folder) or bool(re.search(rb"^packages:", listed, re.MULTILINE))


def _manager(tree: FileTree, folder: str, is_installed: Callable[[str], bool]) -> str:
    """npm can run the scripts of one that is not installed."""
    for each in _around(folder):
        declared = str(_package(tree, each).get("packageManager")).partition("@")[0]
        marks = {"package-lock.json": "npm", **MANAGERS, "pnpm-workspace.yaml": "pnpm"}
        named = [declared] if declared in marks.values() else []
        named += reversed([manager for mark, manager in marks.items() if tree.entry(posixpath.join(each, mark))])
        if named:
            return next(filter(is_installed, named), "npm")
    return "npm"


def _expanded(scripts: dict[str, str], name: str) -> str:
    """With the scripts that it calls in their places."""
    others = {key: body for key, body in scripts.items() if key != name}

    def body_of(call: re.Match[str]) -> str:
        return others.pop(call[1], call[0])

    body = scripts[name]
    while (longer := _CALL.sub(body_of, body)) != body:
        body = longer
    return body


def _definition(scripts: dict[str, str], name: str) -> str:
    """Its text, and that of every script that runs with it or that it may name, as in `run-s test:*`."""
    reached = [name]
    for each in reached:
        words = set(re.findall(r"[\w:.*-]+", scripts[each])) | {f"pre{each}", f"post{each}"}
        groups = tuple(word.rstrip("*") for word in words if word.endswith((":*", ":**")))
        reached += [key for key in scripts if (key in words or key.startswith(groups)) and key not in reached]
    return "; ".join(scripts[each] for each in reached)


def _watches(body: str) -> bool:
    return _once(body) != body or bool(_WATCHER.search(body))


def _once(body: str) -> str:
    for program, option in _WATCHES_UNLESS_TOLD.items():
        body = program.sub(rf"\g<0> {option}", body)
    return _SHORT_WATCH_OPTION.sub(r"\1", _WATCH_OPTION.sub("", body))
