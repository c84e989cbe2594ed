"""A library of Vue components and one of Svelte's: Pando's errors beside their own checkers', and checked edits."""

import json
import re
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.components import CHECKERS, Error, copy_of_library, own_errors
from benchmarks.corpora import COMPONENT_LIBRARIES
from benchmarks.harness import Agent, Report, agent_on, cpu_seconds, fresh_home, wait_until_indexed
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.workspace.locations import Locations

_EDITED = 9
# The first name in an attribute's value, and the attribute's own name.
_BINDING = {
    "vue": re.compile(r'(?<=\s:)(?P<key>[a-z-]+)="(?P<value>[a-z]\w+)'),
    "svelte": re.compile(r"(?<=\s)(?P<key>[a-zA-Z]+)=\{(?P<value>[a-z]\w+)"),
}


async def run(report: Report) -> None:
    for framework in CHECKERS:
        with tempfile.TemporaryDirectory() as folder:
            await _measure(report, framework, copy_of_library(framework, Path(folder)))


async def _measure(report: Report, framework: str, project: Path) -> None:
    library, checker = COMPONENT_LIBRARIES[framework][0], CHECKERS[framework][0]
    components = sorted(project.glob(f"src/**/*.{framework}"))
    _seed_faults(framework, components)
    started, used = time.perf_counter(), _cpu_of_children()
    expected = own_errors(framework, project)
    wall, cpu = time.perf_counter() - started, _cpu_of_children() - used
    report.add(f"{checker} on {library} ({len(components)} components, {len(expected)} errors)", wall, "s")
    report.add(f"{checker} on {library}, CPU", cpu, "s")
    with fresh_home(project) as locations:
        async with agent_on(project) as agent:
            wait_until_indexed(locations)
            found = set(await _errors(agent))
            chosen = components[1 :: len(components) // _EDITED][:_EDITED]
            times = [await _edit(agent, locations, project, path) for path in chosen]
    for kind, measured, whole in (("", [each[0] for each in times], wall), (", CPU", [each[1] for each in times], cpu)):
        work = f"Checked `edit` within one component of {library}{kind}"
        report.add(f"{work}: median", statistics.median(measured), "s", whole / 10, f"0.1 × {checker}")
        report.add(f"{work}: slowest", max(measured), "s", whole / 10, f"0.1 × {checker}")
    _compare(report, framework, project, found, set(expected))


def _compare(report: Report, framework: str, project: Path, found: set[Error], expected: set[Error]) -> None:
    """vue-tsc runs TypeScript 6, and Pando 7. That explains a difference only if the plain compilers have it too."""
    checker, differing = CHECKERS[framework][0], found ^ expected
    by_version: set[Error] = set()
    if differing and framework == "vue":
        six, seven = _by_plain_compilers(project, {path for path, *_ in differing})
        by_version = ((found - expected) & (seven - six)) | ((expected - found) & (six - seven))
    report.add(f"Errors that both Pando and {checker} find", len(found & expected), "errors")
    report.add("Errors on which they differ as plain TypeScript 7 and 6 do", len(by_version), "errors")
    report.add(f"Other errors that only one of Pando and {checker} finds", len(differing - by_version), "errors", 0)
    for error in sorted(differing, key=str):
        cause = ", by the compiler's version" if error in by_version else ""
        print(f"Only {checker if error in expected else 'Pando'}{cause}: {error}")


def _by_plain_compilers(project: Path, paths: set[str]) -> tuple[set[Error], set[Error]]:
    """It leaves generated files in the project."""
    script = Path(__file__).with_name("vue_by_compiler.cjs")
    printed = subprocess.check_output(["node", script, compiler_executable(), *paths], cwd=project)
    errors = json.loads(printed)
    return set(map(tuple, errors["six"])), set(map(tuple, errors["seven"]))


def _seed_faults(framework: str, components: list[Path]) -> None:
    """A library has few errors of its own. Some components get an unknown name, member or key."""
    faults = (r"\g<0>Gone", r"\g<0>.gone.more", "gone\\g<0>")
    for number, path in enumerate(components[::2]):
        script, end, markup = path.read_text().rpartition("</script>")
        path.write_text(script + end + _BINDING[framework].sub(faults[number % 3], markup, count=1))


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def _errors(agent: Agent) -> list[Error]:
    items, request = [], {"queries": [{"key": "all", "select": "diagnostics"}]}
    while request:
        page = await agent.call("browse-code", **request)
        items += page["results"][0]["items"]
        request = page.get("nextRequest", {})
    return [(each["path"], each["line"], each["column"], each["code"]) for each in items if each["severity"] == "error"]


async def _edit(agent: Agent, locations: Locations, project: Path, path: Path) -> tuple[float, float]:
    """The seconds, and the CPU seconds, to add a variable to the script and a use of it to the markup."""
    text = path.read_text()
    script, end, markup = text.rpartition("</script>")
    shown = "{{ probe + 1 }}</template>" if path.suffix == ".vue" else "{probe + 1}"
    markup = shown.join(markup.rsplit("</template>", 1)) if path.suffix == ".vue" else markup + shown
    content = f"{script}const probe = 1\n{end}{markup}"
    wait_until_indexed(locations)
    started, used = time.perf_counter(), cpu_seconds(locations)
    receipt = await agent.call("edit", file_path=str(path.relative_to(project)), content=content)
    assert receipt["semanticStatus"] == "checked", receipt
    return time.perf_counter() - started, cpu_seconds(locations) - used
