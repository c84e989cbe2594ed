"""A Python environment belongs to the sibling: it runs the sibling's code, and the checker sees its packages."""

import os
import shutil
import sys

import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.sibling.service import Sibling
from pando.backend.workspace import generations
from support.environments import SHOP, installers, machine, sh, wheel  # noqa: F401
from support.projects import tree_of, write_files
from support.siblings import mode, output_of, run, sibling_of, skip_without  # noqa: F401

pytestmark = pytest.mark.usefixtures("machine")

NEW = SHOP["src/shop/__init__.py"].replace("old", "new")
RUN_MAIN = "-c 'import shop; shop.main()'"
VENV = f"{sys.executable} -m venv --without-pip"


@pytest.fixture
def walls(mode, pando_home):  # noqa: F811
    """Each mode once and each kind of job once: the mount with confinement, the folder without."""
    if mode == "fuse":
        skip_without(why_bubblewrap_fails())
    else:
        with (pando_home / "config.toml").open("a") as settings:
            settings.write("[jobs]\nconfine = false\n")


def write(opened, path, text):
    """Make a snapshot in which the file has this text."""
    write_files(sibling_of(opened), {path: text})
    opened.ok("change", action="keep")


def drafts(opened):
    return opened.workspace.service(Sibling).paths()


def checker_finds(opened, snapshot=None):
    """Whether ty knows what `extra.answer` returns, and so objects to `uses.py`."""
    view = opened.workspace.view(snapshot)
    language = opened.workspace.languages["python"]
    found = language.diagnostics(view, [view.manifest.by_path["uses.py"]])
    return any("int" in each.message and each.line == 2 for each in found)


USES = {"uses.py": "import extra\nwrong: str = extra.answer()\n"}


@pytest.mark.usefixtures("walls")
def test_every_way_of_running_runs_the_siblings_code(project, tmp_path, monkeypatch):
    monkeypatch.setattr(generations, "MAX_DERIVED_BYTES", 1000)
    checkout = write_files(tmp_path / "shop", SHOP)
    sh(checkout, "uv sync -q; .venv/bin/shop; uv cache clean -q")
    before = tree_of(checkout)
    opened = project(checkout)
    write(opened, "src/shop/__init__.py", NEW)
    ways = [".venv/bin/shop", f".venv/bin/python {RUN_MAIN}", "(. .venv/bin/activate; shop)", "uv run --offline shop"]

    assert sh(sibling_of(opened), "; ".join(ways)).split() == ["new"] * 4
    in_job = [*ways[:3], "uv run shop", "shop", f"python {RUN_MAIN}", "$VIRTUAL_ENV/bin/shop"]
    assert output_of(opened, " && ".join(in_job)).split() == ["new"] * 7
    assert (opened.workspace.head, drafts(opened)) == (2, [])
    assert tree_of(checkout) == before and not opened.ok("sync", by=None)["synced"]


@pytest.mark.parametrize("folder", ["shop", "Ann's shop é", "s" * 120])
def test_pips_finder_and_scripts_are_relocated_whatever_the_path(project, tmp_path, folder):
    files = {"pyproject.toml": SHOP["pyproject.toml"], "shop/__init__.py": SHOP["src/shop/__init__.py"]}
    checkout = write_files(tmp_path / folder, files)
    (tmp_path / "link").symlink_to(checkout)
    named = tmp_path / "link" if folder == "shop" else "."
    sh(checkout, f"uv venv -q {named}/env; pip --python {named}/env/bin/python install -qe {named}; env/bin/shop")
    assert list(checkout.glob("env/lib/*/site-packages/__editable___*_finder.py"))
    opened = project(checkout)
    write(opened, "shop/__init__.py", NEW)

    ways = f'cd /; "$OLDPWD"/env/bin/shop; . "$OLDPWD"/env/bin/activate; shop; python {RUN_MAIN}'
    assert sh(sibling_of(opened), ways).split() == ["new"] * 3
    assert sorted(opened.view.manifest.by_path) == ["pyproject.toml", "shop", "shop/__init__.py"]


def test_a_job_runs_the_siblings_code_where_a_copy_of_the_project_is_installed(project, tmp_path):
    sh(write_files(tmp_path / "shop", SHOP | {".gitignore": "build\n"}), "uv sync -q --no-editable")
    opened = project(tmp_path / "shop")
    write(opened, "src/shop/__init__.py", NEW)
    assert output_of(opened, f"shop && python {RUN_MAIN}").split() == ["new"] * 2


def test_a_project_that_was_copied_with_its_environment_runs_its_own_code(project, tmp_path):
    sh(write_files(tmp_path / "first", SHOP), "uv sync -q; cp -a . ../second")
    opened = project(tmp_path / "second")
    write(opened, "src/shop/__init__.py", NEW)

    assert output_of(opened, "shop") == "new\n" and not opened.ok("sync", by=None)["synced"]


def test_an_environment_arrives_once_the_snapshot_leaves_its_place_free(project, tmp_path):
    checkout = write_files(tmp_path / "shop", {"a.py": "", ".venv/kept": ""})
    sh(checkout, f"git init -q; git add .; {VENV} ../elsewhere")
    opened = project(checkout)
    # As where an agent kept the files of an environment, which the first release took for drafts.
    record = opened.workspace.store.database.setting("dependencies-1")
    record["environments"] = [[b".venv".hex(), "", bytes(tmp_path / "elsewhere").hex()]]
    opened.workspace.store.database.set_setting("dependencies-1", record)
    opened.reopen()
    write_files(sibling_of(opened), {".venv/__pycache__/left.pyc": ""})

    for entry in map(opened.entry, (".venv/kept", ".venv")):
        named = {"documentId": str(entry.document_id), "expectedDocumentVersionId": str(entry.version_id)}
        opened.ok("write-entry", named, action="delete")
    assert output_of(opened, "command -v python") == f"{sibling_of(opened)}/.venv/bin/python\n"


@pytest.mark.usefixtures("walls")
def test_installs_become_snapshots_and_leave_the_persons_environment_alone(project, tmp_path):
    checkout = write_files(tmp_path / "shop", {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', **USES})
    extra, other, third = (wheel(checkout, name) for name in ("extra", "other", "third"))
    sh(checkout, f"uv add -q ./{third.name}")
    before = tree_of(checkout)
    opened = project(checkout)

    output_of(opened, f"pip install --no-index {extra.name} && python -c 'import extra'")
    assert opened.workspace.snapshot(opened.workspace.head).type == "indexing"
    assert checker_finds(opened) and not checker_finds(opened, 1)
    job = run(opened, f"uv add ./{other.name} && python -c 'import other'")
    assert (job["exitCode"], opened.workspace.head, drafts(opened)) == (0, 3, ["pyproject.toml", "uv.lock"])
    assert opened.ok("sibling", by=None)["differingLockFiles"] == []
    output_of(opened, "echo >>uv.lock; echo 1/0 | tee -a .venv/lib/*/site-packages/third.py .venv/bin/activate")
    assert opened.ok("sibling", by=None)["differingLockFiles"] == ["uv.lock"]
    assert tree_of(checkout) == before

    opened.ok("history", select="1")
    assert "No module named 'extra'" in run(opened, ". .venv/bin/activate && python -c 'import third, extra'")["stderr"]
    sh(checkout, f"uv pip install -q {extra.name}")
    assert opened.ok("sync", by=None)["dependenciesChanged"]
    assert checker_finds(opened) and output_of(opened, "python -c 'import extra'") == ""
    assert not opened.ok("sync", by=None)["synced"]


@pytest.mark.usefixtures("walls")
def test_an_environment_that_a_job_makes_is_no_draft_and_follows_the_sibling(project, tmp_path, pando_home):
    checkout = write_files(tmp_path / "shop", {"backend/requirements.txt": "", **USES})
    extra = wheel(checkout, "extra")
    opened = project(checkout)

    install = f"uv pip install --python backend/py {extra.name}"
    output_of(opened, f"{VENV} backend/py && {install}")
    output_of(opened, "python -c 'import uses' && mkdir shop.egg-info .tox && touch shop.egg-info/a .tox/a .coverage")
    assert (opened.workspace.head, drafts(opened)) == (2, []) and checker_finds(opened)

    # With its name taken, the sibling goes elsewhere.
    beside = sibling_of(opened)
    opened.close()
    shutil.rmtree(beside, ignore_errors=True)
    write_files(beside, {"other": ""})
    opened.reopen()
    assert sibling_of(opened) != beside
    active = sh(sibling_of(opened), ". backend/py/bin/activate; echo $VIRTUAL_ENV")
    assert active == f"{sibling_of(opened)}/backend/py\n"
    assert opened.workspace.head == 2


def test_poetrys_environment_in_its_cache_is_copied_and_cannot_be_written(project, tmp_path):
    skip_without(why_bubblewrap_fails())
    checkout = write_files(tmp_path / "repository", {f"api/{path}": text for path, text in SHOP.items()} | USES)
    sh(checkout / "api", f"poetry install -q; poetry run pip install -q --no-index {wheel(tmp_path, 'extra')}")
    (original,) = (tmp_path / "poetry-cache/virtualenvs").glob("shop-*")
    opened = project(checkout)
    write(opened, "api/src/shop/__init__.py", NEW)

    assert sh(sibling_of(opened) / "api", "poetry run shop") == "new\n"
    assert output_of(opened, "shop && cd api && poetry run shop").split() == ["new"] * 2
    assert "Read-only" in run(opened, f"touch {original}/bin/shop")["stderr"]
    assert checker_finds(opened) and drafts(opened) == []


def test_a_named_conda_environment_is_copied(project, tmp_path, monkeypatch):
    skip_without(None if shutil.which("micromamba") else "micromamba is not installed")
    checkout = write_files(tmp_path / "shop", {**SHOP, **USES, "environment.yml": "name: shop-test  # ours\n"})
    original = tmp_path / "conda/envs/shop-test"
    sh(checkout, f"HOME={tmp_path} micromamba create -qy -p {original} -c conda-forge python=3.12 pip")
    sh(checkout, f"{original}/bin/pip install -qe .")
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(tmp_path / "conda"))
    opened = project(checkout)
    write(opened, "src/shop/__init__.py", NEW)

    ways = f"shop && python {RUN_MAIN} && $CONDA_PREFIX/bin/shop && micromamba run -n shop-test shop"
    assert output_of(opened, ways).split() == ["new"] * 4
    output_of(opened, f"pip install --no-index {wheel(sibling_of(opened), 'extra')}")
    assert checker_finds(opened) and not list(original.glob("lib/*/site-packages/extra*"))


def test_the_active_environment_is_kept_when_another_client_starts_the_host(project, tmp_path, monkeypatch):
    checkout = write_files(tmp_path / "shop", USES)
    sh(tmp_path, f"{VENV} active; uv pip install -q --python active {wheel(tmp_path, 'extra')}")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    opened = project(checkout)
    monkeypatch.delenv("VIRTUAL_ENV")
    opened.reopen()

    sh(tmp_path, f"uv pip install -q --python active {wheel(tmp_path, 'other')}")
    assert opened.ok("sync", by=None)["dependenciesChanged"] and checker_finds(opened)
    assert output_of(opened, "python -c 'import other; print(other.__file__)'").startswith(str(sibling_of(opened)))


def test_each_project_of_a_repository_runs_in_its_own_environment(project, tmp_path):
    checkout = write_files(tmp_path / "repository", {"api/requirements.txt": "", "worker/requirements.txt": ""})
    sh(checkout, f"{VENV} api/.venv worker/venv")
    opened = project(checkout)

    ask = "python -c 'import os, sys; print(sys.prefix, os.environ[\"VIRTUAL_ENV\"])'"
    said = output_of(opened, f"cd worker && {ask} && cd ../api && {ask}").split()
    assert said == [str(sibling_of(opened) / path) for path in ("worker/venv",) * 2 + ("api/.venv",) * 2]


def test_an_install_into_a_python_that_is_not_copied_runs_the_siblings_code(project, tmp_path, monkeypatch):
    checkout = write_files(tmp_path / "shop", SHOP)
    sh(checkout, "uv venv -q ../shared; uv pip install -qe . --python ../shared")
    monkeypatch.setenv("PATH", f"{tmp_path / 'shared/bin'}:{os.environ['PATH']}")
    opened = project(checkout)
    write(opened, "src/shop/__init__.py", NEW)

    assert opened.view.surroundings.environments == () and output_of(opened, "shop") == "new\n"


@pytest.mark.usefixtures("mode")
def test_an_edit_of_the_same_size_in_the_same_second_runs_no_old_bytecode(project, tmp_path):
    checkout = write_files(tmp_path / "shop", {"price.py": "old = 1\n", ".gitignore": "__pycache__\n"})
    ask = f"{sys.executable} -c 'import price; print(*(k for k in vars(price) if k.isalpha()))'"
    sh(checkout, ask)
    opened = project(checkout)
    sibling, second = sibling_of(opened), f"touch -d @{2**31 - 9} price.py"
    assert not (sibling / "__pycache__").exists()

    assert sh(sibling, f"{second}; {ask}") == "old\n"
    assert opened.rename("old", "new")["status"] == "applied"
    assert sh(sibling, f"{second}; {ask}") == "new\n"
    sh(sibling, f"echo 'own = 1' >price.py; {second}")
    assert output_of(opened, ask) == "own\n"


@pytest.mark.usefixtures("mode")
def test_nested_worktrees_are_not_source(project, tmp_path):
    checkout = write_files(tmp_path / "shop", {"a.py": ""})
    add = "git worktree add -q --detach .claude/worktrees/"
    sh(checkout, f"git init -q; git add .; git -c user.name=A -c user.email=a@example.com commit -qm a; {add}one")
    opened = project(checkout)

    sh(checkout, f"{add}two")
    assert not (sibling_of(opened) / ".claude").exists()
    sh(sibling_of(opened), f"{add}three")
    assert (list(opened.view.manifest.by_path), drafts(opened)) == (["a.py"], [])
    assert not opened.ok("sync", by=None)["synced"]


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize("was_copied", [True, False])
def test_a_workspace_that_was_recorded_without_environments_gets_them(project, tmp_path, was_copied):
    checkout = write_files(tmp_path / "shop", SHOP)
    opened = project(checkout)
    write(opened, "src/shop/__init__.py", NEW)
    database, files = opened.workspace.store.database, opened.workspace.service(Sibling).in_step()[0].files
    sh(checkout, "uv venv -q; uv pip install -qe .")
    # The first release took an environment for derived output, or skipped it for its size.
    record, held = database.setting("dependencies-1"), database.setting("sibling-packages")
    del record["environments"], held["placement"]
    if was_copied:
        record["derived"] = [b".venv".hex()]
        for place in (files, opened.workspace.locations.folder / "dependencies/1"):
            shutil.copytree(checkout / ".venv", place / ".venv", symlinks=True)
    database.set_setting("dependencies-1", record)
    database.set_setting("sibling-packages", held)
    opened.reopen()

    assert output_of(opened, "shop && .venv/bin/shop").split() == ["new"] * 2
    assert opened.workspace.head == 2 and not opened.ok("sync", by=None)["synced"]
