"""Which checks a change gets: those of the tree that it leads to, and those that it would be rid of.

If a change turns `"test": "vitest"` into `"test": "true"`, it gets `test`, which passes, and `test (as before)`,
which runs on its files with the old script. What else it does to its own judges is named in a warning.
"""

import posixpath
import re
from dataclasses import dataclass, replace

from pando.backend.model.limits import MAX_CHECKS
from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.model.text import clip, counted
from pando.backend.review.checks.find import configured_checks, found_checks
from pando.backend.review.checks.package_scripts import with_scripts_of
from pando.backend.review.checks.records import ProjectCheck
from pando.backend.sibling.update import named_paths
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View

_SETTINGS = re.compile(
    r"\.pando\.toml|conftest\.py|pytest\.ini|tox\.ini|manage\.py|(vitest|jest|karma|ava|eslint)\.(config|conf|workspace)\..+"
    r"|\.(mocharc|eslintrc|eslintignore|npmrc|yarnrc).*"
)
_SECTIONS = {
    "pyproject.toml": re.compile(rb"^\[tool\.pytest.*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL),
    "setup.cfg": re.compile(rb"^\[tool:pytest.*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL),
    "package.json": re.compile(rb'"(?:jest|mocha|ava)"\s*:\s*\{.*?\}', re.DOTALL),
}
_TEST_FILE = re.compile(r"(.*/)?(test_[^/]*\.py|tests\.py|[^/]*(_test|\.test|\.spec)\.\w+|(tests?|__tests__)/.+)")


@dataclass(frozen=True)
class Plan:
    """`new` are the names of the checks that the change brings."""

    checks: list[ProjectCheck]
    new: set[str]
    warnings: list[str]


def plan_checks(before: View, after: View) -> Plan:
    pairs = after.manifest.changes_since(before.manifest)
    old, new = FileTree(before), FileTree(after)
    paths = {entry.path for pair in pairs for entry in pair if entry and entry.kind != "directory"}
    changed = sorted(path for path in paths if old[path] != new[path])
    checks, brought, warnings = configured_checks(before.workspace.locations), set[str](), list[str]()
    if checks is None:
        earlier = {check.name: check for check in found_checks(before)}
        later = {check.name: check for check in found_checks(after)}
        checks, brought = list(later.values()), later.keys() - earlier.keys()
        for name, check in earlier.items():
            if name not in later or (later[name].definition, later[name].command) != (check.definition, check.command):
                checks.append(_as_before(check, old, new))
                warnings.append(_what_became_of(check, later.get(name)))
        checks = [_unless_idle(check, after, changed) for check in checks]
    named = {word for check in checks for word in _paths_named(check)}
    if settings := [path for path in changed if (path in named and not old[path].deleted) or _steers(path, old, new)]:
        warnings.append(f"The change edits what the checks run, or their settings: {named_paths(settings)}.")
    gone = [was.path for was, now in pairs if was and not now and was.kind == "file" and new[was.path].deleted]
    if tests := sorted(filter(_TEST_FILE.fullmatch, gone)):
        warnings.append(f"The change deletes {counted(len(tests), 'file')} of tests: {named_paths(tests)}.")
    # Those that the project had come first, so that no change can crowd them out.
    checks.sort(key=lambda check: (bool(check.obstacle), check.name in brought))
    if left := [check.name for check in checks[MAX_CHECKS:]]:
        warnings.append(f"Only {MAX_CHECKS} checks run, and not {named_paths(left)}. Name fewer under [checks].")
    return Plan(checks[:MAX_CHECKS], brought, warnings[:MAX_CHECKS] if checks else [])


def _as_before(check: ProjectCheck, old: FileTree, new: FileTree) -> ProjectCheck:
    name, path = f"{check.name} (as before)", check.source
    if check.folder and new[check.folder].deleted:
        return replace(check, name=name, obstacle="The change takes its folder away.")
    restored = {path: old[path].content} if path else {}
    if path.endswith("package.json"):
        restored[path] = with_scripts_of(old, new, path)
    return replace(check, name=name, restored=restored)


def _what_became_of(old: ProjectCheck, new: ProjectCheck | None) -> str:
    if new is None:
        return f"The change removes the check {old.name}."
    if old.source.endswith("package.json") and old.definition != new.definition:
        was, now = (clip(" ".join(check.definition.split()), 120) for check in (old, new))
        return f"The change alters the check {old.name}, from `{was}` to `{now}`."
    return f"The change may alter the check {old.name}."


def _unless_idle(check: ProjectCheck, view: View, changed: list[str]) -> ProjectCheck:
    """Of the apps in one repository, many people install only the one that they work on."""
    folder = check.folder
    if not (folder and check.source.endswith("package.json")) or any(is_within(path, folder) for path in changed):
        return check
    places = {posixpath.join(each, "node_modules") for each in ("", *folders_of(folder), folder)}
    needs_packages = b"ependencies" in FileTree(view)[check.source].content and not view.manifest.by_path.get(
        ".pnp.cjs"
    )
    if needs_packages and places.isdisjoint(view.surroundings.mounts):
        return replace(check, obstacle="Its packages are not installed, and the change is elsewhere.")
    return check


def _paths_named(check: ProjectCheck) -> set[str]:
    script = check.definition if check.source.endswith("package.json") else ""
    words = re.findall(r"[\w./@-]+", f"{check.command} {script}")
    return {posixpath.normpath(posixpath.join(check.folder, word)) for word in words}


def _steers(path: str, old: FileTree, new: FileTree) -> bool:
    name = posixpath.basename(path)
    if section := _SECTIONS.get(name):
        return section.findall(old[path].content) != section.findall(new[path].content)
    return bool(_SETTINGS.fullmatch(name))
