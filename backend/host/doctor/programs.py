"""The programs that Pando runs, and the languages for which the project needs them."""

import contextlib
import functools
import platform
import posixpath
import sqlite3
import subprocess
import sys
from pathlib import Path

from ty import find_ty_bin

from pando.backend.host.doctor.finding import Finding
from pando.backend.jobs.environment import ask_login_shell, job_environment
from pando.backend.languages.recognition import Recogniser
from pando.backend.languages.registry import LISTINGS, language_of, server_description
from pando.backend.languages.served.installed import SWITCHED_OFF, Missing, find_installed, is_switched_off
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.languages.typescript.compiler.paths import COMPONENTS
from pando.backend.languages.typescript.components.frameworks import installed_framework, why_not_installed
from pando.backend.languages.typescript.components.mapper.libraries import find_libraries
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.capture.git import ask_git
from pando.backend.workspace.capture.scan import scan_checkout
from pando.backend.workspace.index.trigrams import TRIGRAM_TABLE
from pando.backend.workspace.language_support import levels
from pando.backend.workspace.locations import Locations

_NOT_NEEDED = Finding("ok", "Not needed: this project has no TypeScript or JavaScript")


def check_python(locations: Locations) -> Finding:
    """The interpreter, and the SQLite that comes with it."""
    summary = f"{platform.python_version()} at {sys.executable}, with SQLite {sqlite3.sqlite_version}"
    try:
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.execute(TRIGRAM_TABLE)
            database.execute("CREATE TABLE probe (id)")
            database.execute("DELETE FROM probe RETURNING id")
    except sqlite3.Error:
        cure = "Install Pando with a Python whose SQLite is 3.35 or later and has FTS5."
        return Finding("broken", f"{summary}, which lacks what the store needs.", cure)
    return Finding("ok", summary)


def check_git(locations: Locations) -> Finding:
    if version := ask_git(Path("/"), "--version"):
        return Finding("ok", version)
    summary = "Git is missing, so capture goes by .gitignore alone and the sibling has no repository."
    return Finding("limited", summary, "Install git.")


def check_node(locations: Locations) -> Finding:
    """npm fetches the compiler, and Node runs a project's own."""
    if not uses_javascript(locations):
        return _NOT_NEEDED
    versions = {name: version_of(name) for name in ("node", "npm")}
    if missing := [name for name, version in versions.items() if not version]:
        summary = f"Missing or not running: {', '.join(missing)}."
        uses = ("npm fetches Pando's compiler once, and node runs the project's own at `build` and `commit`.",)
        return Finding("limited", summary, "Install Node.js with npm, and put them on the PATH.", uses)
    return Finding("ok", ", ".join(f"{name} {version}" for name, version in versions.items()))


def check_compiler(locations: Locations) -> Finding:
    """The pinned TypeScript compiler, which is fetched now if the project needs it."""
    if not uses_javascript(locations):
        return _NOT_NEEDED
    path = compiler_executable()
    try:
        done = subprocess.run([path, "--version"], capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError) as error:
        cure = "Delete its folder so that it is fetched again, or name a working copy in PANDO_TSC."
        return Finding("broken", f"{path} does not run: {error}", cure)
    return Finding("ok", f"TypeScript {done.stdout.strip().removeprefix('Version ')} at {path}")


def check_components(locations: Locations) -> Finding:
    """The libraries that read Vue and Svelte, which are fetched now if the project needs them."""
    used = [name for name in COMPONENTS if name in languages_in(locations)]
    if not used:
        return Finding("ok", "This project has no Vue or Svelte")
    try:
        libraries = find_libraries()
    except Refusal as refusal:
        return Finding("limited", refusal.message, refusal.hint)
    paths = [each.path for each in scan_checkout(locations).found if each.kind == "file"]
    homes = dict.fromkeys((name, posixpath.dirname(path)) for path in paths if (name := language_of(path)) in used)
    for name, folder in homes:
        if name and not installed_framework(locations.checkout, locations.checkout, name, folder):
            summary = f"{why_not_installed(name)} In {folder or 'this project'} it is not."
            return Finding("limited", summary, "Install the project's dependencies, and run `pando sync`.")
    return Finding("ok", f"The libraries for Vue and Svelte at {libraries.folder}")


def check_ty(locations: Locations) -> Finding:
    try:
        version = version_of(find_ty_bin())
    except FileNotFoundError:
        version = None
    if version:
        return Finding("ok", f"{version}, which checks Python code")
    summary, cure = "ty is missing or does not run, so Python code cannot be checked.", "Install Pando again."
    return Finding("broken" if "python" in languages_in(locations) else "limited", summary, cure)


def check_languages(locations: Locations) -> Finding:
    used = [listing.title for name, listing in LISTINGS.items() if name in languages_in(locations)]
    return Finding("ok", f"This project has {', '.join(used) or 'no managed source'}", details=tuple(levels()))


def check_servers(locations: Locations) -> Finding:
    """They are looked for as the host does: on the PATH of the person's login shell, and then on this one."""
    titles: dict[str, list[str]] = {}
    for name, listing in LISTINGS.items():
        if listing.server and name in languages_in(locations):
            titles.setdefault(listing.server, []).append(listing.title)
    variables = job_environment(ask_login_shell()) if titles else {}
    lines, cures = [], []
    for server, served in titles.items():
        description, languages = server_description(server), " and ".join(served)
        found = SWITCHED_OFF if is_switched_off() else find_installed(description.needs, description.install, variables)
        if isinstance(found, Missing):
            lines.append(f"{languages}: structure only, since {found.reason}.")
            cures.append(found.cure)
        else:
            lines.append(f"{languages}: {', '.join(found.titles)}.")
    summary = " ".join(lines) or "Not needed: no language of this project has one"
    return Finding("limited", summary, " ".join(dict.fromkeys(cures))) if cures else Finding("ok", summary)


@functools.lru_cache(1)
def languages_in(locations: Locations) -> frozenset[str]:
    """By the names of the checkout's files. A folder that cannot be captured has none."""
    try:
        found = scan_checkout(locations).found
    except Refusal:
        return frozenset()
    paths = [each.path for each in found if each.kind == "file"]
    recogniser = Recogniser(paths)
    return frozenset(name for path in paths if (name := recogniser.recognise(path, b"").language))


def uses_javascript(locations: Locations) -> bool:
    return not languages_in(locations).isdisjoint(("ts", "js", *COMPONENTS))


def version_of(program: str) -> str | None:
    """None if it is missing or does not run. It runs outside the project, whose settings could choose another."""
    try:
        done = subprocess.run([program, "--version"], cwd="/", input=b"", capture_output=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip().partition("\n")[0]
