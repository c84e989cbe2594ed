"""`graph`, `query`, `type` and `uid` as a job's shell runs them, and as the person does."""

import json

from pando.backend.host.job_commands import offer_commands
from support.graph_project import FILES
from support.processes import pando
from support.siblings import run


def test_every_form_in_a_job(project):
    shop = project(FILES)
    offer_commands(shop.workspace)
    operate, callers = shop.symbol_id("operate"), 'StartAt("Function", "operate").In("Function", "call")'
    use = shop.entry("src/use.ts").document_id
    expected = {
        "graph types | grep -c -e 'node.Function' -e 'edge.call'": "2",
        "graph count | grep Class": "Class\t2",
        f"graph node {operate} | grep -e name -e call": "name\toperate\nout call\t1\nin call\t3",
        "graph neighbors hub --in -e call -t Function --skip 2 -n 1 | cut -f 1,4-": (
            "<-call-\tf2\tsrc/many.ts:4\tat src/many.ts:4\n# truncated: 1 of 120 edges shown. Go on with --skip 3."
        ),
        f"graph path Square.draw {operate} | cut -f 1,4 | tail -2": "-call->\tfilter\n-call->\toperate",
        f"query '{callers}.Take(10).Emit()' | cut -f 2-": "Function\tmap\tsrc/use.ts:3\nFunction\tfilter\tsrc/use.ts:4",
        f"echo '{callers}.EmitCount(\"n\")' | query -n 1 - --json | grep count": '      "count": 2',
        "query --methods | grep -c ^Emit": "3",
        "query 'StartAt(File)' 2>&1 | sed -n 2,3p": "  StartAt(File)\n          ^",
        "query 'StartAt(\"Function\").EmitWithEdges()' | true": "",
        "type operate ls | grep -c -e ^function -e '^ls is /'": "2",
        "(set -u; type); type -t ls; type type; type -t operate || echo no": "file\ntype is a shell builtin\nno",
        "type curl 2>&1 | grep -c 'type: curl: not found'; type operate > /dev/null 2>&1; echo $?": "1\n1",
        "type absent 2>&1 | sed -n 1p; echo ${PIPESTATUS[0]}": "bash: type: absent: not found\n1",
        "type Clock --json | grep -m 1 path": '      "path": "node_modules/clock/index.d.ts",',
        "{ uid agent ash; uid agent 'elm 2'; uid agent ash; } | sort -u | grep -c '^[0-9]*$'": "2",
        "uid agent ' ' 2>/dev/null; echo $?": "1",
        "type scope: | grep -c '^scope:[a-z]'; type migration scope:script | grep ^scope": (
            "7\nscope migration\nscope script"
        ),
        "type scope:endpoint | tail -n +4 | cmp - .pando/docs/scopes/endpoint.md": "",
        "type scope:none 2>&1 | grep -c 'The scopes are endpoint'": "1",
        "{ uid; uid -n 3; } | sort -u | wc -l | tr -d ' '": "4",
        "(cd src; uid file use.ts); uid symbol operate": f"{use}\n{operate}",
        "uid script test; uid endpoint /health": "\n".join(
            shop.ok("uid", kind=kind, name=name)["id"] for kind, name in (("script", "test"), ("endpoint", "/health"))
        ),
    }
    job = run(shop, "\necho =====\n".join(expected))
    outputs = [each.removesuffix("\n") for each in job["stdout"].split("=====\n")]
    assert dict(zip(expected, outputs, strict=True)) == expected
    assert job["stderr"] == ""


def test_on_the_command_line(checkout):
    folder = checkout({**FILES, "box.c": "int area(void) { return 1; }\n"})
    result = pando(folder, "graph", "path", "area", "operate", "--directed", "--json", status=1)
    assert json.loads(result.stdout)["found"] is False and "warning: References in C are not known" in result.stderr
