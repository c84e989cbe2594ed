"""How a server is found, confined, shared, stopped and started again. clangd stands for all, being quickest."""

import shlex
from dataclasses import replace

import pytest

from pando.backend.host.doctor import programs
from pando.backend.jobs.confinement.service import Confinement
from pando.backend.jobs.language_servers import LanguageServers
from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.languages.served.installed import Installed, Need, find_installed
from pando.backend.languages.served.servers.clangd import Clangd
from pando.backend.model import limits
from support import forks
from support.browsing import column, refusal_of
from support.processes import eventually
from support.projects import tree_of
from support.served import with_servers
from support.siblings import skip_without

FILES = {
    "tsconfig.json": None,
    "lib.h": "int twice(int n);\n",
    "lib.c": '#include "lib.h"\nint twice(int n) { return n * 2; }\n',
    "main.c": '#include "lib.h"\nint main(void) { return twice(1); }\n',
}


def edit(project, new, old="twice(1)", **fields):
    return project.call("edit", file_path="main.c", old_string=old, new_string=new, **fields)


def server_of(project):
    return project.workspace.languages["c"].engine.server


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def wrapped(project, tmp_path):
    """Opens a project whose clangd runs some commands first."""

    def open_project(commands):
        real = with_servers(project(FILES), "c").workspace.languages.server_of("c").paths["clangd"]
        opened = project(FILES)
        script(tmp_path / "bin/clangd", f'[ "$1" = --version ] || {{ {commands(opened)}; }}\nexec {real} "$@"')
        login = opened.workspace.service(Confinement).login
        login["PATH"] = f"{tmp_path}/bin:{login['PATH']}"
        return with_servers(opened, "c")

    return open_project


def test_a_program_counts_if_it_runs_and_is_new_enough(tmp_path):
    def found():
        return find_installed([Need("server", oldest=(17, 0))], "get server", {"PATH": f".:{tmp_path}"})

    assert (found().reason, "`get server`" in found().cure) == ("there is no server on the PATH", True)
    script(tmp_path / "server", "exit 1")
    assert found().reason.endswith("server does not run")
    script(tmp_path / "server-14", "echo version 14.0.6")
    assert found().reason == "server 14.0.6 is older than 17.0"
    script(tmp_path / "server-19", "echo version 19.1.7")
    assert found() == Installed({"server": f"{tmp_path}/server-19"}, ["server@19.1.7"])


def test_without_its_server_a_language_has_structure_and_gains_references_with_it(project, monkeypatch):
    opened = project(FILES)
    with monkeypatch.context() as patch:
        patch.delenv("PANDO_SERVERS")
        patch.setattr(Clangd, "needs", (Need("absent-server"),))
        opened.workspace.service(LanguageServers)
        programs.languages_in.cache_clear()
        finding = programs.check_servers(opened.workspace.locations)
    where = {"references": {"symbolId": opened.symbol_id("twice", "lib.h")}}
    column("name", opened, "symbols")

    assert (finding.state, finding.summary) == (
        "limited",
        "C: structure only, since there is no absent-server on the PATH.",
    )
    assert f"`{Clangd.install}`" in finding.cure
    assert "pando doctor" in refusal_of(opened, "relationships", where=where)["hint"]
    assert "pando doctor" in opened.rename("twice", "double_of")["refusal"]["hint"]
    assert edit(opened, "absent(1)", dryRun=True)["semanticStatus"] == "unchecked"

    opened.reopen()
    with_servers(opened, "c")
    assert column("path", opened, "relationships", where={"references": {"symbolId": opened.symbol_id("twice")}}) == [
        "main.c"
    ]


def test_a_server_starts_when_needed_serves_all_forks_and_stops_when_idle(project, monkeypatch):
    opened = with_servers(project(FILES), "c")
    before = tree_of(opened.checkout)
    opened.workspace.indexer.index_head()
    assert opened.workspace.languages["c"].is_served and server_of(opened).session is None

    assert edit(opened, "twice(2)", by="ash", fork="ash")["semanticStatus"] == "checked"
    session = server_of(opened).session
    forks.change(opened, "elm", {"lib.h": "int twice(int n);\nenum { THREE = 3 };\n"})
    assert edit(opened, "twice(THREE)", by="elm", fork="elm")["semanticStatus"] == "checked"
    assert edit(opened, "twice(THREE)", "twice(2)", by="ash", fork="ash")["refusal"]["code"] == "new-diagnostics"
    assert server_of(opened).session is session

    with monkeypatch.context() as patch:
        patch.setattr(limits, "SERVER_IDLE_SECONDS", 0.2)
        server_of(opened).stop()
        assert edit(opened, "twice(4)")["semanticStatus"] == "checked"
        eventually(lambda: server_of(opened).session is None and not session.mirror.root.exists())
    assert edit(opened, "absent(4)", "twice(4)")["refusal"]["code"] == "new-diagnostics"
    assert tree_of(opened.checkout) == before


@pytest.mark.parametrize("fault", ["dies", "hangs"])
def test_a_server_that_fails_is_started_again(project, fault):
    opened = with_servers(project(FILES), "c")
    assert edit(opened, "twice(2)")["semanticStatus"] == "checked"
    connection = server_of(opened).session.client.connection
    if fault == "dies":
        connection._process.kill()
    else:
        # It is told nothing more, and so stays silent.
        connection._queue, connection._launch = lambda _: None, replace(connection._launch, patience=0.2)

    assert edit(opened, "absent(2)", "twice(2)")["refusal"]["code"] == "new-diagnostics"
    assert not connection.alive


@pytest.mark.parametrize("commands", ["exit 1", "exec sleep 600"])
def test_a_server_that_always_fails_checks_nothing(wrapped, monkeypatch, commands):
    opened = wrapped(lambda _: commands)
    monkeypatch.setattr(limits, "SERVER_CALL_SECONDS", 0.3)

    assert edit(opened, "twice(2)")["refusal"]["code"] == "compiler-failed"
    (forks.folder_of(opened, "main") / "main.c").write_text("int main(void) { return 0; }\n")
    assert opened.ok("change", action="keep")["semanticStatus"] == "unavailable"
    assert edit(opened, "1", "0", compilerCheck=False)["semanticStatus"] == "unchecked"


def test_a_server_is_confined(wrapped, tmp_path):
    skip_without(why_bubblewrap_fails())
    (decoy := tmp_path / "decoy").write_text("made by this test")

    def commands(opened):
        checkout = shlex.quote(str(opened.checkout))
        return f"cat {decoy} {checkout}/lib.h >seen; touch {checkout}/written; ln -sf {checkout}/main.c main.c"

    opened = wrapped(commands)
    before = tree_of(opened.checkout)
    opened.symbol("twice", "lib.h")

    assert edit(opened, "twice(2)")["semanticStatus"] == "checked"
    assert (server_of(opened).session.mirror.root / "seen").read_text() == ""
    assert tree_of(opened.checkout) == before
