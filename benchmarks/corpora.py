"""Real projects to test and measure on: the `src/` folders of npm packages, fetched by name and cached."""

import fcntl
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import platformdirs

PACKAGES = {"rxjs": "rxjs@7.8.2", "effect": "effect@3.22.6", "zod": "zod@4.6.7"}
# The package, its folder of components, and what it leaves its users to install.
COMPONENT_LIBRARIES = {
    "vue": ("reka-ui@2.12.0", "src", ()),
    "svelte": ("bits-ui@2.22.0", "dist", ("@internationalized/date@3",)),
}
_NODE_TYPES = "@types/node@22"
_OPTIONS = {
    "strict": True,
    "target": "es2022",
    "module": "esnext",
    "moduleResolution": "bundler",
    "types": ["node"],
    "skipLibCheck": True,
    "noEmit": True,
}


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """A folder of the user's cache, filled by `build` the first time."""
    cache = platformdirs.user_cache_path("pando") / "corpora"
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (cache / name).exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                (folder := Path(scratch, name)).mkdir()
                build(folder)
                folder.rename(cache / name)
    return cache / name


def source_distribution(package: str) -> Path:
    """That of a Python package such as `click==8.5.1`, which has its tests."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            options = ["--quiet", "--no-deps", "--no-binary", package.partition("==")[0], "--dest", scratch]
            command = [sys.executable, "-m", "pip", "download", *options, package]
            done = subprocess.run(command, capture_output=True, text=True)
            # pip 23 saves the archive, and may then fail on a requirement that it cannot read.
            if (archive := next(Path(scratch).glob("*.tar.gz"), None)) is None:
                raise RuntimeError(f"pip did not fetch {package}: {done.stderr}")
            subprocess.run(["tar", "xzf", archive, "--strip-components=1", "--no-same-owner"], cwd=folder, check=True)

    return cached(package.replace("==", "-"), build)


def debian_source(package: str) -> Path:
    """A source package of this machine's Debian, as its makers released it. apt's own lists stay as they are."""

    def build_lists(folder: Path) -> None:
        asked = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", "Component: main"]
        lines = subprocess.run(asked, check=True, capture_output=True, text=True).stdout.splitlines()
        (folder / "sources.list").write_text(lines[0] + "\n")
        (folder / "lists/partial").mkdir(parents=True)
        apt(folder, folder, "update")

    def apt(state: Path, folder: Path, *arguments: str) -> None:
        places = {"Etc::SourceList": state / "sources.list", "Etc::SourceParts": "-", "State::Lists": state / "lists"}
        options = [f"-oDir::{name}={place}" for name, place in (places | {"Cache": state}).items()]
        subprocess.run(["apt-get", "-qq", *options, *arguments], cwd=folder, check=True)

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            apt(cached("debian-lists", build_lists), Path(scratch), "source", "--download-only", "--tar-only", package)
            archive = next(each for each in Path(scratch).glob("*.orig.tar.*") if each.suffix != ".asc")
            subprocess.run(["tar", "xf", archive, "--strip-components=1", "--no-same-owner"], cwd=folder, check=True)

    return cached(f"debian-{package}", build)


def debian_files(package: str) -> Path:
    """What a binary package of this machine's Debian would install."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            subprocess.run(["apt-get", "-qq", "download", package], cwd=scratch, check=True)
            subprocess.run(["dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), folder], check=True)

    return cached(f"debian-{package}", build)


def npm(folder: Path, *arguments: str) -> None:
    subprocess.run(
        ["npm", *arguments, "--silent", "--no-audit", "--no-fund"], cwd=folder, check=True, stdout=subprocess.PIPE
    )


def npm_packages(name: str, *packages: str) -> Path:
    """A folder whose node_modules holds these packages."""

    def build(folder: Path) -> None:
        (folder / "package.json").write_text("{}")
        npm(folder, "install", *packages)

    return cached(name, build)


def component_library(framework: str, tools: Sequence[str]) -> Path:
    """A real library's components in `src`, with its dependencies, these tools and a tsconfig. It is shared."""
    package, sources, peers = COMPONENT_LIBRARIES[framework]

    def build(folder: Path) -> None:
        described = _unpack(folder, package, sources)
        # They would hide the components' own types.
        for path in folder.glob("src/**/*.svelte"):
            path.with_suffix(".svelte.d.ts").unlink(missing_ok=True)
        kept = {"name": "library", "type": "module", "dependencies": described["dependencies"]}
        (folder / "package.json").write_text(json.dumps(kept, indent=2))
        npm(folder, "install", "--no-package-lock", "--legacy-peer-deps", _NODE_TYPES, *tools, *peers)
        options = _OPTIONS | {"target": "esnext", "verbatimModuleSyntax": True, "paths": {"@/*": ["./src/*"]}}
        (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options, "include": ["src"]}, indent=2))
        (folder / ".gitignore").write_text("node_modules\n.vite\n")

    return cached(package, build)


def _unpack(folder: Path, package: str, sources: str) -> dict[str, Any]:
    """Put one folder of a package here as `src`, and return the package's description."""
    npm(folder, "pack", package)
    archive = next(folder.glob("*.tgz"))
    subprocess.run(["tar", "xzf", archive], cwd=folder, check=True)
    described: dict[str, Any] = json.loads((folder / "package/package.json").read_text())
    (folder / "package" / sources).rename(folder / "src")
    shutil.rmtree(folder / "package")
    archive.unlink()
    return described


def corpus(name: str) -> Path:
    """The project, with its dependencies and one strict tsconfig. It is shared: copy it before writing to it."""

    def build(folder: Path) -> None:
        described = _unpack(folder, PACKAGES[name], "src")
        kept = {key: described[key] for key in ("name", "version", "type", "dependencies") if key in described}
        # zod's tests import it by name, which its exports lead to `src` under a condition of its own.
        exports = {"exports": described["exports"]} if name == "zod" else {}
        (folder / "package.json").write_text(json.dumps(kept | exports, indent=2))
        npm(folder, "install", "--no-package-lock", _NODE_TYPES, *(["vitest@3"] if name == "zod" else []))
        options = _OPTIONS | ({"customConditions": ["@zod/source"]} if name == "zod" else {})
        (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options, "include": ["src"]}, indent=2))

    return cached(name, build)
