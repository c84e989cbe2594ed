"""Makes a set-up into a git checkout, as its user would have it, with no help from Pando."""

import json
import os
import shlex
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import platformdirs

from fit.descriptions import Setup
from support.cached import cached
from support.projects import write_files

CACHE = platformdirs.user_cache_path("pando") / "fit"
# Scaffolders ask for ranges of versions, which npm then resolves as it did on this day.
NPM_BEFORE = "2026-12-28"
# Only the tool itself goes into `bin`, which is put on the PATH.
_FROM_PYPI = "python3 -m venv venv && venv/bin/pip install -q {0}=={1} && mkdir bin && ln -s ../venv/bin/{0} bin"
TOOLS = {
    "node": "micromamba create -y -q -p ./node -c conda-forge nodejs=24.16.0"
    " && mkdir bin && ln -s ../node/bin/{node,npm,npx} bin",
    "pnpm": "npm install --global --prefix . pnpm@10.34.10",
    "uv": _FROM_PYPI.format("uv", "0.13.15"),
    "poetry": _FROM_PYPI.format("poetry", "2.5.3"),
}
# `python3` is then the one that runs these tests, outside their environment.
_PATH = f"{Path(sys.base_prefix, 'bin')}:{os.environ['PATH']}"
_QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "NO_COLOR": "1"}


def run(folder: Path, script: str, variables: dict[str, str]) -> str:
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"`{script.strip()}` exited with {done.returncode}:\n{done.stdout[-4000:]}"
    return done.stdout


def user_variables(setup: Setup, home: Path) -> dict[str, str]:
    """The environment of a user whose profile puts the set-up's tools on the PATH, with this machine's registries."""
    path = ":".join([*(str(_tool(name) / "bin") for name in setup.tools), _PATH])
    profile = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in {"PATH": path, **_QUIET}.items())
    write_files(home, {".profile": profile, ".gitconfig": "[user]\nname = Tester\nemail = tester@example.invalid\n"})
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "VIRTUAL_ENV", "CONDA_"))}
    settings = {
        "npm_config_userconfig": str(Path.home() / ".npmrc"),
        "XDG_CONFIG_HOME": str(platformdirs.user_config_path()),
    }
    return settings | kept | _QUIET | {"HOME": str(home), "SHELL": "/bin/bash", "PATH": path}


def make_checkout(name: str, setup: Setup, folder: Path, variables: dict[str, str]) -> Path:
    # A virtual environment holds its own path, so `install` makes it in the copy.
    subprocess.run(["cp", "-a", template(name, setup, variables), folder], check=True)
    run(folder, f"git init -q -b main\n{setup.install}\ngit add -A && git commit -qm Start", variables)
    return folder


def template(name: str, setup: Setup, variables: dict[str, str]) -> Path:
    """The cached part of a project. It is shared: copy it before writing to it."""
    pinned = variables | {"npm_config_before": NPM_BEFORE, "npm_config_cache": str(CACHE / "npm"), "CI": "1"}

    def build(folder: Path) -> None:
        (project := folder / "shop").mkdir()
        run(project, setup.scaffold, pinned)
        write_files(project, setup.files)
        run(project, setup.prepare, pinned)

    recipe = repr((setup.scaffold, setup.files, setup.prepare, NPM_BEFORE, [TOOLS[tool] for tool in setup.tools]))
    return cached(CACHE / name, recipe, build) / "shop"


def versions(setup: Setup, folder: Path) -> str:
    """Of the set-up's packages, as they are installed somewhere in `folder`."""
    found = {}
    for parent, folders, _ in os.walk(folder):
        if Path(parent).name == "site-packages":
            found |= {package.name.lower(): package.version for package in distributions(path=[parent])}
            folders.clear()
        elif Path(parent).name == "node_modules":
            manifests = {name: Path(parent, name, "package.json") for name in setup.packages}
            found |= {
                name: json.loads(path.read_text())["version"] for name, path in manifests.items() if path.exists()
            }
            folders.clear()
    return ", ".join(f"{name} {found[name]}" for name in setup.packages)


def _tool(name: str) -> Path:
    variables = os.environ | {"PATH": _PATH}
    return cached(CACHE / f"tool-{name}", TOOLS[name], lambda folder: run(folder, TOOLS[name], variables))
