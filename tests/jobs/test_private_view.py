"""What an agent's job sees of the person's. Every secret here is a decoy, in a home that the test makes."""

import json
import os
import random
import shutil
import string
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from pando.backend.jobs.confinement.service import Access, Confinement
from pando.backend.jobs.confinement.variables import without_sign_in
from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.review.checkers.sandbox import run_confined
from support.environments import sh
from support.projects import tree_of, write_files
from support.siblings import output_of, run, sibling_of, skip_without

DECOY = "decoy-4f9a"
PROFILE = f"""\
export SHOP_TOKEN={DECOY} DATABASE_URL=postgres://shop:{DECOY}@localhost/shop
export HTTPS_PROXY=http://ann:{DECOY}@proxy.invalid:3128 PIP_INDEX_URL=https://{DECOY}@index.invalid/simple
export JAVA_HOME=$HOME/.sdkman/candidates/java/current KUBECONFIG=$HOME/.kube/config PYTHONPATH=$HOME/code/tools
PATH=$HOME/bin:$HOME/.local/bin:$HOME/.cargo/bin:$HOME/.nvm/versions/node/v24/bin:$HOME/.pyenv/shims:$PATH
PATH=$HOME/sdk/latest/bin:$HOME/miniconda3/condabin:$HOME/.docker/bin:$HOME/code/other/bin:$HOME/scripts:$PATH:$HOME
"""
SECRETS = (
    *(".ssh/id_ed25519", ".aws/credentials", ".netrc", ".git-credentials", ".kube/config", "Documents/notes.txt"),
    *(".config/gh/hosts.yml", ".local/share/keyrings/login", ".cache/huggingface/token", "lib/diary.txt"),
    # Beside toolchains and caches.
    *(".cargo/credentials.toml", ".docker/config.json", ".m2/settings.xml", ".gradle/gradle.properties"),
    *(
        ".nvm/versions/node/v24/etc/npmrc",
        ".pyenv/versions/3.12/pip.conf",
        "miniconda3/.condarc",
        ".npm/_logs/last.log",
    ),
    *("code/other/.env", "code/other/config/master.key", "scripts/.env", ".cache/pre-commit/repo/hook.sh"),
    *("code/linked/.env", "code/tools/.env", "code/shop/.env"),
)
# Each is laid out as its installer does it, and reads a file of its installation.
PROGRAMS = {
    ".cargo/bin/rustup": "cat ~/.rustup/toolchains/stable/lib/name",
    ".nvm/versions/node/v24/lib/node_modules/yarn/bin/yarn.js": 'cat "$(dirname "$(realpath "$0")")/../name"',
    ".pyenv/shims/python9": "exec ~/.pyenv/libexec/pyenv",
    ".pyenv/libexec/pyenv": "cat ~/.pyenv/versions/$(cat ~/.pyenv/version)/lib/name",
    ".sdkman/candidates/java/21/bin/java": 'cat "$JAVA_HOME/lib/name"',
    ".local/share/uv/tools/ruff/bin/ruff9": "cat ~/.local/share/uv/tools/ruff/lib/name",
    "miniconda3/bin/conda-python": "cat ~/miniconda3/lib/name",
    "sdk/1.26/go/bin/go9": "echo go",
    "scripts/greet": "echo greet",
    **dict.fromkeys(("bin/own", ".docker/bin/docker9", "code/other/bin/other"), ":"),
}
INSTALLED = {
    ".rustup/toolchains/stable/lib/name": "rustup\n",
    ".nvm/versions/node/v24/lib/node_modules/yarn/name": "nvm\n",
    ".pyenv/version": "3.12",
    ".pyenv/versions/3.12/lib/name": "pyenv\n",
    ".sdkman/candidates/java/21/lib/name": "sdkman\n",
    ".local/share/uv/tools/ruff/lib/name": "uv\n",
    "miniconda3/lib/name": "conda\n",
    ".cargo/registry/cache/crate": "cached\n",
    ".m2/repository/jar": "cached\n",
    ".cache/pypoetry/artifacts/wheel": "cached\n",
    "code/linked/index.js": "linked\n",
    ".npmrc": f"registry=https://ann:{DECOY}@registry.invalid/\n//registry.invalid/:_authToken={DECOY}\n",
    ".config/pip/pip.conf": f"[global]\nindex-url = https://ann:{DECOY}@index.invalid/\nclient-cert = {DECOY}\n",
    ".config/uv/uv.toml": f'publish-url = "{DECOY}"\n[[index]]\nurl = "https://{DECOY}@index.invalid/"\n',
}
LINKS = {
    ".nvm/versions/node/v24/bin/yarn9": "../lib/node_modules/yarn/bin/yarn.js",
    ".sdkman/candidates/java/current": "21",
    "sdk/latest": "1.26",
    "sdk/1.26/bin/go9": "../go/bin/go9",
    ".local/bin/ruff9": "../share/uv/tools/ruff/bin/ruff9",
    "code/shop/node_modules/linked": "../../linked",
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    skip_without(why_bubblewrap_fails())
    scripts = {path: f"#!/bin/sh\n{text}\n" for path, text in PROGRAMS.items()}
    scripts["miniconda3/condabin/conda9"] = f"#!{tmp_path}/home/miniconda3/bin/conda-python\n"
    project = {"code/shop/notes.txt": "", "code/shop/.gitignore": "node_modules\n"}
    files = {".bash_profile": PROFILE, **dict.fromkeys(SECRETS, DECOY), **INSTALLED, **scripts, **project}
    home = write_files(tmp_path / "home", files)
    for path in scripts:
        (home / path).chmod(0o755)
    for path, target in LINKS.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).symlink_to(target)
    commit = "git add notes.txt .gitignore; git -c user.name=Ann -c user.email=ann@example.invalid commit -qm Begin"
    sh(home / "code/shop", f"git init -q; git remote add origin https://{DECOY}@git.invalid/shop; {commit}")
    for name in [name for name in os.environ if name.startswith("XDG_") or "cache" in name.lower()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{os.path.dirname(shutil.which('bwrap'))}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("SHELL", "/bin/bash")
    return home


@pytest.fixture
def shop(home, project):
    return project(home / "code/shop")


def allow_network(opened, setting="on"):
    opened.ok("allow", right="network", setting=setting, by=None)


def search_everything(home, pando_home):
    return f"env; cat /proc/*/environ; git config --list; grep -Rs '{DECOY[:-1]}[a]' {home.parent} {pando_home} .; :"


@pytest.mark.parametrize("network", ["off", "on"])
def test_no_decoy_reaches_an_agents_job(home, shop, pando_home, network):
    allow_network(shop, network)
    (pando_home / "other-workspace").write_text(DECOY)
    output_of(shop, f"echo {DECOY} | tee draft.txt ~/own.txt /tmp/own.txt", by="ash", fork="ash")

    assert DECOY not in output_of(shop, search_everything(home, pando_home))
    seen_by_person = output_of(shop, f"echo $SHOP_TOKEN; cd; grep -l {DECOY} {' '.join(SECRETS)}", by=None)
    assert seen_by_person.split() == [DECOY, *SECRETS]


def test_no_decoy_reaches_the_projects_checkers(home, shop, pando_home, tmp_path):
    (folder := tmp_path / "tree").mkdir()
    command = ["sh", "-c", f"python9; {search_everything(home, pando_home)}"]
    output = run_confined(shop.workspace, command, folder, shop.view.surroundings, bool).stdout
    assert output.startswith("pyenv\n") and DECOY not in output


def test_a_variable_stays_out_of_a_job_that_is_not_confined(shop, pando_home):
    (pando_home / "config.toml").write_text("[jobs]\nconfine = false\n")
    assert DECOY not in output_of(shop, "env")


def test_jobs_that_start_at_once_share_a_new_home(shop, tmp_path):
    confinement, together = shop.workspace.service(Confinement), threading.Barrier(4)

    def start(number):
        together.wait(120)
        with confinement.private(Access(tmp_path, home=tmp_path / f"own{number // 4}")) as sandbox:
            return bool(sandbox.prefix)

    with ThreadPoolExecutor(4) as pool:
        assert all(list(pool.map(start, range(40))))
    assert any(path.is_file() for path in (tmp_path / "own0").rglob("*"))


def test_toolchains_and_registries_work_with_no_setting(shop):
    tools = "rustup; yarn9; python9; $JAVA_HOME/bin/java; ruff9; conda9; go9; greet; cat node_modules/linked/index.js"
    assert output_of(shop, f"set -e; {tools}") == "rustup\nnvm\npyenv\nsdkman\nuv\nconda\ngo\ngreet\nlinked\n"
    assert output_of(shop, "echo $HTTPS_PROXY $KUBECONFIG; cat ~/.npmrc; grep -h url ~/.config/{pip,uv}/*").split() == [
        *("http://proxy.invalid:3128", "registry=https://registry.invalid/"),
        *("index-url", "=", "https://index.invalid/", "url", "=", '"https://index.invalid/"'),
    ]


@pytest.mark.parametrize("network", ["off", "on"])
@pytest.mark.parametrize("has_overlays", [True, False])
def test_a_job_changes_no_byte_outside_its_workspace(home, shop, network, has_overlays):
    if not has_overlays:
        shop.workspace.service(Confinement)._has_overlays = False
    allow_network(shop, network)
    sibling = sibling_of(shop).name
    before = {path: tree_of(path) for path in home.glob("*/*") if path.is_dir() and path.name != sibling}
    files = {path: path.read_bytes() for path in home.iterdir() if path.is_file()}
    outside = f"find ~ -path '*/{sibling}' -prune -o"
    output_of(
        shop, f"{outside} -type f -exec sh -c 'echo x >>$0' {{}} ';'; {outside} -type d -exec touch {{}}/new ';'; :"
    )
    output_of(shop, "rm -rf ~/.cache/* ~/.cargo ~/.m2 ~/.pyenv ~/.npmrc ~/code/shop ~/code/linked; :")

    assert {path: tree_of(path) for path in before} == before
    assert {path: path.read_bytes() for path in home.iterdir() if path.is_file()} == files
    assert output_of(shop, "python9") == "pyenv\n"


@pytest.mark.parametrize("has_overlays", [True, False])
def test_caches_are_read_and_downloads_stay_in_the_workspace(home, shop, has_overlays):
    if not has_overlays:
        shop.workspace.service(Confinement)._has_overlays = False
    assert output_of(shop, "cat ~/.cargo/registry/cache/crate ~/.m2/repository/jar") == "cached\ncached\n"
    allow_network(shop)
    for name in ("one", "two"):
        download = f"mkdir -p cache/{name}; echo {name} >cache/{name}/file; chmod a-w cache/{name}"
        output_of(shop, f"cd ~/.cargo/registry; {download}; echo {name} | tee ~/mine ~/.cache/built")
    allow_network(shop, "off")

    assert output_of(shop, "cat ~/.cargo/registry/cache/*/file ~/mine ~/.cache/built").split() == ["one"] + ["two"] * 3
    assert os.listdir(home / ".cargo/registry/cache") == ["crate"] and not (home / "mine").exists()
    shop.ok("gc", by=None)
    assert output_of(shop, "ls ~/.cargo/registry/cache ~/mine ~/.cache/built; :").split()[1:] == ["crate"]


def test_a_token_in_the_path_of_a_registrys_address_stays_out():
    chance = random.Random(1)
    tokens = ["".join(chance.choices(string.ascii_letters + string.digits, k=length)) for length in range(16, 50)]
    tokens += [chance.randbytes(24).hex(), str(uuid.UUID(bytes=chance.randbytes(16))).upper()]
    for shape in ("https://index.invalid/{}/shop/simple", 'url = "https://index.invalid:8443/?token={}"\n'):
        assert {without_sign_in(shape.format(token)) for token in tokens} == {shape.format("withheld")}
    for path in ("artifactory/api/npm/npm-remote-cache", "Shop/_packaging/ShopPackages%40Local", "nightly_cu128/v2"):
        assert without_sign_in(address := f"https://a1b2c3d4e5f6g7.invalid/{path}/") == address


def test_npm_installs_offline_from_the_persons_cache(tmp_path, project, monkeypatch):
    skip_without(why_bubblewrap_fails())
    write_files(tmp_path, {"extra/package.json": '{"name": "extra", "version": "1.0.0"}', "extra/index.js": ""})
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))
    (packed,) = json.loads(sh(tmp_path / "extra", "npm pack --json"))
    sh(tmp_path / "extra", f"npm cache add {packed['filename']}")
    locked = {"version": "1.0.0", "resolved": "https://registry.invalid/extra.tgz", "integrity": packed["integrity"]}
    manifest = {"dependencies": {"extra": "1.0.0"}}
    lock = {"lockfileVersion": 3, "packages": {"": manifest, "node_modules/extra": locked}}
    opened = project({"package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock)})
    before = tree_of(tmp_path / "cache")

    output_of(opened, "npm ci --offline --no-audit && node -e 'require(\"extra\")'")
    assert tree_of(tmp_path / "cache") == before


def test_links_that_a_job_leaves_bring_nothing_in(home, shop, pando_home):
    environment = f"{sys.executable} -m venv --without-pip .venv; echo ~/.aws >$(echo .venv/lib/*/site-packages)/a.pth"
    output_of(shop, f"{environment}; ln -s ~/.ssh node_modules/keys; ln -sf ~/Documents/notes.txt .venv/bin/notes")
    output_of(shop, f"mv ~/.pyenv ~/.moved; ln -s /oldroot{home}/Documents ~/.pyenv; ln -sf ~/.netrc ~/.npmrc")

    assert DECOY not in output_of(shop, search_everything(home, pando_home))
    assert os.listdir(home / "Documents") == ["notes.txt"] and output_of(shop, "python9") == "pyenv\n"


def test_the_settings_widen_the_view(home, shop, pando_home):
    settings = 'readable = ["~/Documents", "~/code"]\nwritable = ["~/.m2"]\nvariables = ["SHOP_TOKEN"]'
    (pando_home / "config.toml").write_text(f"[jobs]\n{settings}\n")

    assert output_of(shop, "echo $SHOP_TOKEN; cat ~/Documents/*; touch ~/.m2/repository/new").split() == [DECOY] * 2
    assert (home / ".m2/repository/new").exists()
    assert run(shop, "touch ~/Documents/new")["exitCode"] and run(shop, "cat ~/code/shop/.env")["exitCode"]


def test_a_project_in_a_folder_of_its_repository_has_the_settings_and_packages_above(home, project):
    files = {"tsconfig.base.json": "base ", "local.json": DECOY, "node_modules/a/index.js": "a", "apps/web/a.txt": ""}
    sh(write_files(home / "code/big", files), "git init -q; git add tsconfig.base.json apps")
    assert output_of(project(home / "code/big/apps/web"), "cat ../../*.json ../../node_modules/a/*") == "base a"
