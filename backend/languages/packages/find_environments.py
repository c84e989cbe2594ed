"""Which Python environments a checkout uses, looked for where each tool keeps them.

One that is kept elsewhere gets a place in the project, so that the sibling can have a copy where tools look first:

    ~/.cache/pypoetry/virtualenvs/api-Xa81bQ2c-py3.12   for api/pyproject.toml   becomes   api/.venv
    ~/miniforge3/envs/shop                              for environment.yml      becomes   .conda
"""

import base64
import hashlib
import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import platformdirs

from pando.backend.languages.interface import PythonEnvironment
from pando.backend.languages.packages.python_environment import (
    HOME_FILE,
    is_conda,
    is_environment,
    read_environment,
    read_text,
    site_packages,
)
from pando.backend.languages.packages.settings_files import parse_toml, table

_USUAL_NAMES = (".venv", "venv", "env", ".env", ".conda")
_CONDA_FILES = ("environment.yml", "environment.yaml")
_PROJECT_FILE = re.compile(r"pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Pipfile|manage\.py|environment\.ya?ml")
_CONDA_ROOTS = ("miniforge3", "mambaforge", "miniconda3", "anaconda3", "micromamba", ".local/share/mamba", ".conda")


def project_folders(paths: Iterable[str]) -> list[str]:
    """The top, and the folders that hold a Python project."""
    parts = (path.rpartition("/") for path in paths)
    return sorted({"", *(folder for folder, _, name in parts if _PROJECT_FILE.fullmatch(name))})


def preference(path: str) -> tuple[str, int, str]:
    """Sorts the environments of one folder so that the one to use is first."""
    folder, name = posixpath.split(path)
    return folder, _USUAL_NAMES.index(name) if name in _USUAL_NAMES else len(_USUAL_NAMES), name


def discover_environments(
    checkout: Path, paths: Collection[str], inside: Collection[str], earlier: Sequence[PythonEnvironment]
) -> list[PythonEnvironment]:
    """`paths` are the project's, and `inside` the environments among its folders. The preferred ones come first.

    `earlier` were found last time. One of them that was merely active then is kept, whoever starts Pando now.
    """
    projects = project_folders(paths)
    found = []
    for path in sorted(inside, key=preference):
        origin = Path(os.path.realpath(checkout / path))
        found.append(PythonEnvironment(path, _project_around(path, projects), origin, origin))

    def add(project: str, candidates: Iterable[Path]) -> None:
        origin = next((Path(os.path.realpath(each)) for each in candidates if _can_be_copied(each, checkout)), None)
        if origin and all(each.origin != origin for each in found):
            place = _free_place(checkout, project, origin, {*paths, *(each.path for each in found)})
            found.append(PythonEnvironment(place, project, origin, origin))

    configured = [Path(os.path.realpath(each)) for each in _named_for_ty(checkout)]
    add("", configured)
    if any(path.endswith(".py") for path in paths):
        for project in projects:
            if all(each.project != project for each in found):
                add(project, _kept_by_tools(checkout / project))
        if not found:
            add("", _active(checkout, [each.origin for each in earlier]))
    return sorted(found, key=lambda each: each.origin not in configured)


def _project_around(path: str, projects: Sequence[str]) -> str:
    return max((project for project in projects if not project or path.startswith(f"{project}/")), key=len)


def _can_be_copied(folder: Path, checkout: Path) -> bool:
    """conda's base holds all other environments, and one with a home file is a sibling's."""
    if not is_environment(folder) or checkout.is_relative_to(os.path.realpath(folder)):
        return False
    return site_packages(folder) is not None and not any(
        os.path.lexists(folder / name) for name in ("condabin", "envs", "pkgs", HOME_FILE)
    )


def _free_place(checkout: Path, project: str, origin: Path, taken: Collection[str]) -> str:
    place = posixpath.join(project, ".conda" if is_conda(origin) else ".venv")
    while place in taken or (os.path.lexists(checkout / place) and Path(os.path.realpath(checkout / place)) != origin):
        place += "-copy"
    return place


def _named_for_ty(checkout: Path) -> list[Path]:
    settings = _toml(checkout / "ty.toml") or table(_toml(checkout / "pyproject.toml"), "tool", "ty")
    named = table(settings, "environment").get("python")
    return [checkout / named, (checkout / named).parent.parent] if isinstance(named, str) and "\0" not in named else []


def _kept_by_tools(project: Path) -> Iterator[Path]:
    if (named := os.environ.get("UV_PROJECT_ENVIRONMENT")) and os.path.exists(project / "uv.lock"):
        yield project / named
    # A link that git tracks, one in .pandoignore, and the places of pixi and direnv.
    yield from (project / name for name in (*_USUAL_NAMES, ".pixi/envs/default"))
    yield from sorted(project.glob(".direnv/python-*"))
    yield from _of_poetry(project)
    yield from _of_conda(project)
    pyenv = next(iter(_paths_in("PYENV_ROOT")), Path.home() / ".pyenv")
    yield from (pyenv / "versions" / name for name in read_text(project / ".python-version").split()[:1])
    # Pipenv and virtualenvwrapper note the project in the environment.
    usual = (platformdirs.user_data_path("virtualenvs"), Path.home() / ".virtualenvs")
    for home in (*_paths_in("WORKON_HOME"), *usual):
        notes = sorted(home.glob("*/.project"))
        yield from (note.parent for note in notes if read_text(note).strip() == str(project))


def _of_poetry(project: Path) -> list[Path]:
    settings = _toml(project / "pyproject.toml")
    if "poetry" not in table(settings, "tool") and not os.path.exists(project / "poetry.lock"):
        return []
    name = table(settings, "project").get("name") or table(settings, "tool", "poetry").get("name") or "non-package-mode"
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(project)).digest()).decode()
    stem = f"{re.sub(r'[-_.]+', '-', str(name)).lower()[:42]}-{digest[:8]}"
    personal = Path(os.environ.get("POETRY_CONFIG_DIR") or platformdirs.user_config_path("pypoetry"))
    files = [_toml(project / "poetry.toml"), _toml(personal / "config.toml")]

    def setting(*keys: str) -> str:
        variable = "_".join(("poetry", *keys)).upper().replace("-", "_")
        written = (table(file, *keys[:-1]).get(keys[-1]) for file in files)
        return os.environ.get(variable) or str(next(filter(None, written), ""))

    cache = setting("cache-dir") or str(platformdirs.user_cache_path("pypoetry"))
    written = setting("virtualenvs", "path") or "{cache-dir}/virtualenvs"
    home = project / os.path.expanduser(written.replace("{cache-dir}", cache))
    if chosen := table(_toml(home / "envs.toml"), stem).get("minor"):
        return [home / f"{stem}-py{chosen}"]
    # Without `poetry env use`, Poetry goes by the Python on the PATH. The last one installed into is most likely that.
    made = [folder for folder in home.glob("*-py3*") if folder.name.startswith(f"{stem}-py")]
    return sorted(made, key=lambda folder: (site_packages(folder) or folder).lstat().st_mtime, reverse=True)


def _of_conda(project: Path) -> Iterator[Path]:
    text = "\n".join(read_text(project / name) for name in _CONDA_FILES)
    written = dict(re.findall(r"""^(name|prefix):[ \t]*["']?([^"'#\r\n\0]*[^"'#\s\0])""", text, re.MULTILINE))
    if name := written.get("name"):
        listed = map(Path, read_text(Path.home() / ".conda/environments.txt").splitlines())
        yield from (each for each in (*_paths_in("CONDA_PREFIX"), *listed) if each.name == name)
        roots = [*_paths_in("MAMBA_ROOT_PREFIX"), *(program.parent.parent for program in _paths_in("CONDA_EXE"))]
        roots += [Path.home() / each for each in _CONDA_ROOTS]
        homes = [*_paths_in("CONDA_ENVS_PATH"), *_paths_in("CONDA_ENVS_DIRS"), *(root / "envs" for root in roots)]
        yield from (home / name for home in homes)
    if prefix := written.get("prefix"):
        yield project / os.path.expanduser(prefix)


def _active(checkout: Path, earlier: list[Path]) -> list[Path]:
    """One in which the project is installed is surely the project's. Otherwise Pando's own is surely not."""
    active = [*earlier, *_paths_in("VIRTUAL_ENV"), *_paths_in("CONDA_PREFIX")]
    sure = [folder for folder in active if read_environment(folder, checkout).editable]
    return [*sure, *(folder for folder in active if os.path.realpath(folder) != os.path.realpath(sys.prefix))]


def _paths_in(variable: str) -> list[Path]:
    return [Path(os.path.expanduser(each)) for each in os.environ.get(variable, "").split(os.pathsep) if each]


def _toml(path: Path) -> dict[str, Any] | None:
    return parse_toml(read_text(path))
