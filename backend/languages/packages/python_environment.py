"""A project's Python environment, as far as reading it tells. Its interpreter is never run."""

import ast
import contextlib
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pando.backend.languages.interface import PythonEnvironment, Surroundings

# In each copy that Pando makes of an environment. It holds the copy's `Home`.
HOME_FILE = "pando-home.json"
LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
# The last two are behind the shims of pyenv, and of asdf and mise.
_PACKAGES_BESIDE_PROGRAMS = tuple(f"{each}lib/python*/*-packages" for each in ("", "versions/*/", "installs/python/*/"))


@dataclass(frozen=True)
class Environment:
    """`libraries` are absolute. `editable` are the folders of the project itself that were installed, relative."""

    version: str | None = None
    libraries: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Home:
    """Where an environment's files say that it is (`prefix`), and that the project is (`root`)."""

    prefix: Path
    root: Path

    @staticmethod
    def noted_in(folder: Path) -> "Home | None":
        with contextlib.suppress(ValueError, TypeError):
            return Home(*map(Path, json.loads(read_text(folder / HOME_FILE))))
        return None

    def note(self) -> bytes:
        return json.dumps([str(self.prefix), str(self.root)]).encode()


def is_environment(folder: str | Path) -> bool:
    return os.path.isfile(f"{folder}/pyvenv.cfg") or is_conda(folder)


def is_conda(folder: str | Path) -> bool:
    return os.path.isdir(f"{folder}/conda-meta")


def site_packages(folder: Path) -> Path | None:
    # conda links python3.1 to python3.12.
    found = [path for path in folder.glob("lib/p*3*/site-packages") if not path.parent.is_symlink()]
    return max(found, key=lambda path: (len(path.parent.name), path), default=None)


def base_interpreter(folder: Path) -> Path | None:
    """The prefix of the Python that a virtual environment was made from."""
    home = re.search(r"^home\s*=\s*(/.*)", read_text(folder / "pyvenv.cfg"), re.MULTILINE)
    return Path(home[1].strip()).parent if home else None


def declared_prefix(folder: Path) -> Path | None:
    """Where a virtual environment was made, which is not where it is if its project was copied or renamed."""
    for value in re.findall(r"^\s*(?:export )?VIRTUAL_ENV=(['\"]?/.*)$", read_text(folder / "bin/activate"), re.M):
        with contextlib.suppress(ValueError):
            return Path(shlex.split(value)[0])
    return None


def former_home(folder: Path, home: Home) -> Home:
    """After `cp -r shop shop2`, the environment in shop2 still names shop, and runs the code that is there."""
    prefix, packages = declared_prefix(folder) or home.prefix, site_packages(folder)
    if packages and prefix != home.prefix and home.prefix.is_relative_to(home.root):
        root = Path(*prefix.parts[: -len(home.prefix.relative_to(home.root).parts)])
        sources = filter(None, map(editable_source, packages.glob("*.dist-info")))
        if any(each.is_relative_to(root) and os.path.isdir(home.root / each.relative_to(root)) for each in sources):
            return Home(prefix, root)
    return Home(prefix, home.root)


def environments_in_use(surroundings: Surroundings) -> list[PythonEnvironment]:
    """One for each folder of the project that has any, the top first."""
    first: dict[str, PythonEnvironment] = {}
    for environment in surroundings.environments:
        first.setdefault(environment.project, environment)
    return [first[project] for project in sorted(first)]


def find_environment(surroundings: Surroundings, configured: str | None = None) -> Environment:
    """What the project's environments offer, taken together. `configured` names one's folder, or its interpreter."""
    checkout = surroundings.checkout
    folders = [environment.folder for environment in environments_in_use(surroundings)]
    for named in (checkout / configured, (checkout / configured).parent.parent) if configured else ():
        place = Path(os.path.realpath(named))
        copies = [each.folder for each in surroundings.environments if place in (each.origin, checkout / each.path)]
        if copies or site_packages(named):
            folders = copies[:1] or [named]
            break
    origins = {each.folder: each.origin for each in surroundings.environments}
    found = [read_environment(folder, checkout, origins.get(folder)) for folder in folders]
    return Environment(
        next((each.version for each in found if each.version), None),
        tuple(folder for each in found for folder in each.libraries),
        tuple(folder for each in found for folder in each.editable),
    )


def read_environment(folder: Path, root: Path, origin: Path | None = None) -> Environment:
    """`root` is the project that it was installed for, unless it is a copy, which says so itself.

    A job can make a copy name any folder, so of those elsewhere only the ones that its `origin` names are believed.
    """
    packages = site_packages(folder)
    if packages is None:
        return Environment()
    home = Home.noted_in(folder) or Home(Path(os.path.realpath(folder)), root)
    former = former_home(folder, home)
    libraries, editable = [str(packages)], []
    persons = site_packages(origin or folder)
    believed = set(added_folders(persons, persons)) if persons else set()
    for path in added_folders(packages, home.prefix / packages.relative_to(folder)):
        if (inside := _relative(path, home.prefix, former.prefix)) is not None:
            libraries.append(str(folder / inside))
        elif (inside := _relative(path, home.root, former.root)) is not None:
            # The project's own code must come from the snapshot instead.
            editable.append(inside)
        elif origin in (None, folder) or path in believed:
            libraries.append(str(path))
    base = base_interpreter(folder)
    if base and re.search(r"(?im)^include-system-site-packages\s*=\s*true", read_text(folder / "pyvenv.cfg")):
        shared = (f"lib/{packages.parent.name}/site-packages", f"local/lib/{packages.parent.name}/dist-packages")
        libraries += [str(base / each) for each in (*shared, "lib/python3/dist-packages")]
    version = re.search(r"3\.\d+", packages.parent.name)
    return Environment(version[0] if version else None, tuple(filter(os.path.isdir, libraries)), tuple(editable))


def installed_elsewhere(root: Path, programs: Iterable[Path]) -> list[str]:
    """The folders of the project that the Pythons behind these folders of the PATH import in place, relative."""
    found = []
    for prefix in dict.fromkeys([*(folder.parent for folder in programs), Path.home() / ".local"]):
        for packages in (path for pattern in _PACKAGES_BESIDE_PROGRAMS for path in prefix.glob(pattern)):
            added = (path for path in added_folders(packages, packages) if not path.is_relative_to(packages))
            found += [_relative(path, root) for path in added]
    return [folder for folder in dict.fromkeys(found) if folder is not None]


def installed_as_copies(folder: Path, roots: tuple[Path, ...], sibling: Path) -> list[str]:
    """The folders of the project whose modules `pip install .` has copied into this environment, relative.

    `roots` are where the project was then. Source cannot stand in for a package that has compiled parts.
    """
    found, packages = [], site_packages(folder)
    for distribution in packages.glob("*.dist-info") if packages else ():
        source = _source_of(distribution, editable=False)
        if source is None or (project := _relative(source, *roots)) is None:
            continue
        files = [line.partition(",")[0] for line in read_text(distribution / "RECORD").splitlines()]
        tops = {file.partition("/")[0] for file in files if file.endswith(".py") and not file.startswith(("..", "/"))}
        if tops and not any(file.endswith(".so") for file in files):
            places = (os.path.normpath(os.path.join(project, each)) for each in ("src", "lib", "."))
            found += [place for place in places if any((sibling / place / top).exists() for top in tops)][:1]
    return found


def _relative(path: Path, *folders: Path) -> str | None:
    """The path within the first of these folders that holds it, as it is written or through links."""
    for spelling in (path, Path(os.path.realpath(path))):
        for folder in folders:
            if spelling.is_relative_to(folder):
                return "/".join(spelling.relative_to(folder).parts)
    return None


def added_folders(packages: Path, seen_at: Path) -> Iterator[Path]:
    """The folders that editable installs and other .pth files make importable."""
    for listing in sorted(packages.glob("*.pth")):
        for line in read_text(listing).splitlines():
            if line.strip() and "\0" not in line and not line.startswith(("#", "import ", "import\t")):
                yield Path(os.path.normpath(seen_at / line.strip()))
    for finder in sorted(packages.glob("__editable___*_finder.py")):
        mapping = re.search(r"^MAPPING\b.*?= (\{.*\})$", read_text(finder), re.MULTILINE)
        with contextlib.suppress(ValueError, SyntaxError, TypeError, AttributeError):
            for name, path in ast.literal_eval(mapping[1] if mapping else "{}").items():
                if os.path.basename(path) == name:
                    yield Path(path).parent


def editable_source(distribution: Path) -> Path | None:
    """The project that a .dist-info folder says was installed in place."""
    return _source_of(distribution, editable=True)


def _source_of(distribution: Path, *, editable: bool) -> Path | None:
    with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
        record = json.loads(read_text(distribution / "direct_url.json"))
        if bool(record["dir_info"].get("editable")) == editable:
            return Path(unquote(urlsplit(record["url"]).path, errors="surrogateescape"))
    return None


def installed_packages(folder: Path, root: Path) -> dict[str, object]:
    """It is the same for an environment and its copies, and differs after an install. `root` is as for reading it."""
    found: dict[str, object] = {path.name: None for path in folder.glob("conda-meta/*.json")}
    if packages := site_packages(folder):
        found[""] = (packages.parent.name, read_environment(folder, root).editable)
        for path in packages.glob("*"):
            if path.suffix in (".egg-info", ".egg-link", ".egg"):
                found[path.name] = None
            elif path.suffix == ".dist-info" and editable_source(path):
                # `uv run` installs the project again whenever the time of its pyproject.toml has changed.
                found[path.name] = read_text(path / "entry_points.txt")
            elif path.suffix == ".dist-info":
                with contextlib.suppress(OSError):
                    status = (path / "RECORD").stat()
                    found[path.name] = (status.st_size, int(status.st_mtime))
    return found


def read_text(path: Path) -> str:
    """Empty for what is no readable file. A job may have put a pipe there, on which reading would hang."""
    with contextlib.suppress(OSError):
        if path.is_file():
            return os.fsdecode(path.read_bytes())
    return ""
