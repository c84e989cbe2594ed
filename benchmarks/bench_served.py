"""Pando beside Serena in each served language, warm, both on the machine's own server. They take turns.

`PANDO_BENCH_LANGUAGES="go c"` chooses among them.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from benchmarks.corpora import debian_files
from benchmarks.harness import Agent, Report, agent_on, fresh_home, median_seconds, medians_by_turns
from benchmarks.serena import Serena, serena_home, serena_on
from benchmarks.served_projects import PROJECTS, ServedProject, shell
from pando.backend.languages.registry import LISTINGS, server_description
from pando.backend.languages.served.installed import Missing, find_installed

_RUNS = 3
_LOOK_UPS = 9


async def run(report: Report) -> None:
    for language in os.environ.get("PANDO_BENCH_LANGUAGES", "").split() or PROJECTS:
        project, description = PROJECTS[language], server_description(LISTINGS[language].server or "")
        found = find_installed(description.needs, description.install, os.environ)
        if isinstance(found, Missing):
            raise RuntimeError(f"{language}: {found.reason}. {found.cure}")
        with project.copy() as ours, project.copy() as theirs, fresh_home(ours), serena_home() as home:
            _build(project, theirs)
            # Serena's clangd finds other files only through a database.
            if (theirs / "CMakeLists.txt").exists():
                if not (database := theirs.parent / "built/compile_commands.json").exists():
                    shell("cmake -B ../built -DCMAKE_EXPORT_COMPILE_COMMANDS=On .", theirs).check_returncode()
                shutil.copy(database, theirs)
            _set_up_serena(home, theirs, "cpp" if language == "c" else language, found.paths[description.needs[0].name])
            async with agent_on(ours) as agent, serena_on(theirs, home) as serena:
                await _measure(report, LISTINGS[language].title, project, agent, serena, theirs)


async def _measure(
    report: Report, title: str, project: ServedProject, agent: Agent, serena: Serena, theirs: Path
) -> None:
    path, name = project.symbol
    symbol_id = (await agent.symbol(name, path))["symbolId"]
    # Serena tells a prototype from its definition, which comes last.
    listed = await serena.ask("find_symbol", name_path_pattern=name, relative_path=path)
    their_name = listed[-1]["name_path"]

    async def find(_: int) -> None:
        _require(await agent.browse("symbols", where={"name": {"exact": name}}))

    async def they_find(_: int) -> None:
        _require(await serena.ask("find_symbol", name_path_pattern=name))

    async def refer(_: int) -> None:
        query = {"key": "found", "select": "relationships", "where": {"references": {"symbolId": symbol_id}}}
        request = {"queries": [query]}
        while request:
            reply = await agent.call("browse-code", **request)
            _require(reply["results"][0]["items"])
            request = reply.get("nextRequest", {})

    async def they_refer(_: int) -> None:
        _require(await serena.ask("find_referencing_symbols", name_path=their_name, relative_path=path))

    for work, rivals in {"symbol look-up": (find, they_find), "all references": (refer, they_refer)}.items():
        own, peer = await medians_by_turns(rivals, _LOOK_UPS)
        report.add(f"{title}, Serena: {work}", 1000 * peer, "ms")
        report.add(f"{title}, Pando: {work}", 1000 * own, "ms", 200 * peer, "1/5 of Serena's")

    changed: list[str] = []

    async def rename(run: int) -> None:
        receipt = await agent.call("rename-symbol-and-refs", symbolId=symbol_id, newName=f"{name}Take{run}")
        _require(receipt["semanticStatus"] == "checked")
        changed[:] = receipt["changedPaths"]

    async def build(_: int) -> None:
        _build(project, theirs)

    async def they_rename(_: int) -> None:
        await serena.call("rename_symbol", name_path=their_name, relative_path=path, new_name=f"{name}Take")

    # Serena gets one rename, since with clangd its second misses files.
    own = await median_seconds(rename, _RUNS)
    peer = await median_seconds(they_rename, 1, warm_ups=0)
    # The build is of the whole rename, whatever Serena has made of it.
    for each in changed:
        original = (project.fetch() / each).read_bytes()
        (theirs / each).write_bytes(re.sub(rb"\b%b\b" % name.encode(), rb"\g<0>Take", original))
    built = await median_seconds(build, 1, warm_ups=0)
    report.add(f"{title}, Serena: rename, unchecked", peer, "s")
    report.add(f"{title}: an incremental build of the rename", built, "s")
    report.add(f"{title}, Pando: rename, checked", own, "s", peer + built, "Serena's and the build")


def _set_up_serena(home: Path, project: Path, language: str, server: str) -> None:
    """JSON is YAML."""
    settings = {"projects": [], "ls_specific_settings": {language: _server_settings(language, server)}}
    (home / ".serena/serena_config.yml").write_text(json.dumps(settings))
    (project / ".serena").mkdir()
    (project / ".serena/project.yml").write_text(
        json.dumps({"project_name": "measured", "language_servers": [language]})
    )


def _server_settings(language: str, server: str) -> dict[str, str]:
    """Without them Serena would download a server of its own. It starts jdtls only with Lombok."""
    if language != "java":
        return {"ls_path": server}
    prefix = Path(server).resolve().parents[1]
    homes = [each for each in (prefix, prefix / "libexec", prefix / "libexec/jdtls") if (each / "plugins").is_dir()]
    if not homes:
        sys.exit(f"Serena cannot run on the same server: the plugins of {server} were not found.")
    version = re.search(r'version "(\d+)[.\d]*"', shell('"${JAVA_HOME:+$JAVA_HOME/bin/}java" -version', prefix).stdout)
    if not version or int(version[1]) < 21:
        sys.exit("Serena cannot run on the same server: it needs a JDK 21 or later, not conda's, in JAVA_HOME.")
    lombok = debian_files("liblombok-java") / "usr/share/java/lombok.jar"
    return {"jdtls_path": str(homes[0]), "lombok_path": str(lombok)}


def _build(project: ServedProject, folder: Path) -> None:
    if (built := shell(project.build, folder)).returncode:
        raise RuntimeError(f"It does not build: {built.stdout[-2000:]}")


def _require(answer: object) -> None:
    if not answer:
        raise RuntimeError("A wrong answer")
