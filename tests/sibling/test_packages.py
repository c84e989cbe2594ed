"""What is generated or patched in node_modules stays with its install."""

import contextlib

import pytest

from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import PERSON
from pando.backend.sibling.old_dependencies import OldDependencies, old_dependencies_except
from pando.backend.sibling.service import Sibling
from support.projects import write_files
from support.siblings import mode, sibling_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")

PATCHES = {"node_modules/.generated/client.js": "generated", "node_modules/old/index.js": "patched"}


def install(opened, name):
    write_files(sibling_of(opened), {f"node_modules/{name}/package.json": "{}"})
    opened.workspace.service(Sibling).extras.after_job(PERSON, installed=True)


@pytest.fixture
def patched(project):
    opened = project({".gitignore": "node_modules\n", "package.json": "{}", "node_modules/old/index.js": "original"})
    install(opened, "new")
    write_files(sibling_of(opened), PATCHES)
    return opened


def shown(opened, snapshot):
    opened.ok("history", select=snapshot)
    sibling = sibling_of(opened)
    return {path: (sibling / path).read_text() for path in PATCHES if (sibling / path).exists()}


def test_patches_return_with_their_install_even_in_another_mode(patched, pando_home):
    assert shown(patched, "1") == {"node_modules/old/index.js": "original"}
    files = patched.workspace.service(Sibling).in_step()[0].files
    assert old_dependencies_except(files, [1]) and not old_dependencies_except(files, [2])
    (pando_home / "config.toml").write_text('[sibling]\nmode = "folder"\n')
    patched.reopen()
    assert shown(patched, "2") == PATCHES
    assert (sibling_of(patched) / "node_modules/new/package.json").stat().st_nlink == 1
    patched.workspace.service(Sibling).extras.after_job(PERSON, installed=False)
    assert patched.workspace.head == 2 and not old_dependencies_except(sibling_of(patched), [1])


@pytest.mark.parametrize("step", ["put_away", "restore"])
def test_a_change_of_packages_that_is_cut_short_loses_no_patch(patched, monkeypatch, step):
    whole = getattr(OldDependencies, step)

    def failing_afterwards(*arguments, **options):
        whole(*arguments, **options)
        raise OSError(28, "No space left on device")

    if step == "restore":
        shown(patched, "1")
    # The failure may strike the copy in the background instead of this call.
    with monkeypatch.context() as broken, contextlib.suppress(Refusal):
        broken.setattr(OldDependencies, step, failing_afterwards)
        shown(patched, "1" if step == "put_away" else "2")
    assert shown(patched, "1") == {"node_modules/old/index.js": "original"}
    assert shown(patched, "2") == PATCHES
