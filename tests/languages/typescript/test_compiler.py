"""Getting the compiler, losing it, and doing without."""

import os
import shutil
import signal
import subprocess

import pytest

from pando.backend.languages.typescript.compiler import install
from pando.backend.model.refusal import Refusal

FILES = {"a.ts": "export const one = 1;", "b.ts": 'import { one } from "./a"; one;'}


def test_a_crashed_compiler_restarts(project):
    opened = project(FILES)
    symbol_id = opened.symbol_id("one")
    for name in ("two", "three"):
        children = subprocess.run(["pgrep", "-P", str(os.getpid()), "-x", "tsc"], capture_output=True, text=True)
        assert children.stdout
        for child in children.stdout.split():
            os.kill(int(child), signal.SIGKILL)
        assert opened.ok("rename-symbol-and-refs", symbolId=symbol_id, newName=name)["changedFileCount"] == 2


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    executable = install.compiler_executable()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("PANDO_TSC", raising=False)
    return executable


def test_without_npm_files_and_history_still_work(empty_cache, project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    opened = project(FILES)
    files = opened.ok("browse-code", queries=[{"key": "all", "select": "files"}])["results"][0]["items"]
    assert opened.ok("read-entry", documentId=files[0]["documentId"])["text"] == FILES["a.ts"]
    assert opened.ok("history")["head"] == "1"
    query = opened.call("browse-code", queries=[{"key": "one", "select": "symbols"}])
    refusal = query.get("refusal") or query["results"][0]["refusal"]
    assert refusal["code"] == "compiler-unavailable" and "PANDO_TSC" in refusal["hint"]

    monkeypatch.setenv("PANDO_TSC", str(empty_cache.parent.parent))
    assert opened.rename("one", "two")["status"] == "applied"


def test_without_a_network_the_message_says_what_to_do(empty_cache, monkeypatch, tmp_path):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
    with pytest.raises(Refusal, match="npm could not fetch it") as refused:
        install.compiler_executable()
    assert "PANDO_TSC" in refused.value.hint


def test_a_package_with_another_hash_is_not_installed(empty_cache, monkeypatch, tmp_path):
    (tmp_path / "npm").write_text("#!/bin/sh\necho tampered > package.tgz\n")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refusal, match="pinned hash"):
        install.compiler_executable()
    assert os.listdir(tmp_path / "cache/pando") == ["fetch.lock"]


def test_a_supplied_compiler_of_another_version_is_refused(monkeypatch, tmp_path):
    shutil.copy(shutil.which("echo"), tmp_path / "tsc")
    (tmp_path / "lib.d.ts").touch()
    monkeypatch.setenv("PANDO_TSC", str(tmp_path / "tsc"))
    with pytest.raises(Refusal, match="reports"):
        install.compiler_executable()
