"""Real Python environments for tests, and the tools that make them."""

import os
import subprocess
import sys
import zipfile

import pytest

from benchmarks.corpora import cached

SHOP = {
    "pyproject.toml": """\
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
scripts = { shop = "shop:main" }

[build-system]
requires = ["setuptools==80.9.0"]
build-backend = "setuptools.build_meta"
""",
    "src/shop/__init__.py": 'def main() -> None:\n    print("old")\n',
}


def sh(folder, command):
    """As in the person's own terminal."""
    done = subprocess.run(["bash", "-ec", command], cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder, name):
    """A package with one function, `answer`, that installs without an index."""
    path, info = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    files = {
        f"{name}.py": "def answer() -> int:\n    return 42\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
        archive.writestr(f"{info}/RECORD", "".join(f"{member},,\n" for member in (*files, f"{info}/RECORD")))
    return path


@pytest.fixture(scope="session")
def installers():
    """A folder with the commands `uv`, `poetry` and `pip`."""

    def build(folder):
        pinned = ["uv==0.13.15", "poetry==2.5.3", "pip==25.2"]
        install = ["-m", "pip", "install", "-q", "--no-compile", "--target", folder / "lib", *pinned]
        subprocess.run([sys.executable, *install], check=True)
        (folder / "bin").mkdir()
        (folder / "bin/uv").symlink_to("../lib/bin/uv")
        for name in ("poetry", "pip"):
            start = "import os, runpy, sys\nsys.path[0] = os.path.dirname(sys.path[0]) + '/lib'\n"
            python = os.path.realpath(sys.executable)
            (folder / "bin" / name).write_text(f"#!{python}\n{start}runpy.run_module({name!r}, None, '__main__')\n")
            (folder / "bin" / name).chmod(0o755)

    return cached("python-installers-{}.{}".format(*sys.version_info), build) / "bin"


@pytest.fixture
def machine(installers, tmp_path, monkeypatch):
    """The installers are on the PATH, with empty caches of the test's own, and no environment is active."""
    monkeypatch.setenv("PATH", f"{installers}:{os.environ['PATH']}")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
    monkeypatch.setenv("POETRY_CACHE_DIR", str(tmp_path / "poetry-cache"))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
