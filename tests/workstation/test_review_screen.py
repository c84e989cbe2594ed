"""The Review screen and the offer to sync, by keys, on a real host."""

import asyncio
import re
import subprocess

from pando.backend.host.client import HostClient
from pando.backend.model.limits import REVIEW_PAGE_LINES
from pando.backend.model.replies.jobs import JobRecord
from pando.backend.workspace.locations import Locations
from support.processes import mcp_client
from support.projects import tree_of
from support.workstation import asynchronous, workstation_on

GAP = "".join(f"// line {number}\n" for number in range(10))
SHOP = {
    "src/user.ts": f"export function getUser(id: number) {{\n  return {{ id }};\n}}\n{GAP}export const limit = 10;\n",
    "src/main.ts": 'import { getUser } from "./user.js";\n\nexport const first = getUser(1);\n',
    "notes.txt": f"one\n{GAP}two\n",
}


def git(project, *arguments):
    done = subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def repository(project):
    git(project, "init", "-q", "-b", "main")
    for name, value in (("user.name", "Test"), ("user.email", "test@example.com"), ("commit.gpgsign", "false")):
        git(project, "config", name, value)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Start")
    return project


async def commits(project, command, message, **fields):
    """An agent runs a command, and stages what it wrote."""

    def work():
        with HostClient(Locations.of(project), "helper") as agent:
            job = agent.require("shell", {"action": "start", "command": command})
            assert agent.require("shell", {"action": "status", "jobId": job["jobId"], "waitMs": 30000})["exitCode"] == 0
            agent.require("change", {"action": "commit", "message": message, **fields})

    await asyncio.to_thread(work)


@asynchronous
async def test_an_agents_work_is_commented_on_fixed_and_approved_into_the_checkout(checkout):
    project = checkout(SHOP)
    before = tree_of(project)
    async with mcp_client(project, "--name", "helper") as client, workstation_on(project) as person:

        async def call(tool, **arguments):
            reply = await client.call_tool(tool, arguments)
            assert not reply.is_error, reply.content
            return reply.structured_content

        async def sed(script):
            job = await call("shell", action="start", command=f"sed -i '{script}' src/user.ts")
            assert (await call("shell", action="status", jobId=job["jobId"], waitMs=30000))["exitCode"] == 0

        query = {
            "key": "it",
            "select": "symbols",
            "scope": {"files": ["src/user.ts"]},
            "where": {"name": {"exact": "getUser"}},
        }
        symbol = (await call("browse-code", queries=[query]))["results"][0]["items"][0]
        await call("rename-symbol-and-refs", symbolId=symbol["symbolId"], newName="loadUser")
        await sed("s/limit = 10/limit = 1000/")
        old = (await call("change", action="commit", message="Raise the limit"))["reviewId"]
        await person.sees("2 Review ●1")
        await person.press("2")
        await person.sees("+ export const limit = 1000;", "#diff")
        assert re.search(
            r"builds.*Needs thought.*changed limit.*Mechanical.*getUser → loadUser", person.text("#summary"), re.S
        )
        assert "1 mechanical file" in person.text("#files") and "main.ts" not in person.text("#files")
        assert "follows a rename" in person.text("#diff") and "function loadUser" not in person.text("#diff")

        waiting = asyncio.create_task(call("change", action="review", reviewId=old, waitMs=30000))
        await person.press("enter", "G")
        await person.answer("c", "Too high: 50 is enough")
        await person.sees("┃ Too high: 50 is enough", "#diff")
        heard = await waiting
        assert [(each["path"], each["line"], each["side"]) for each in heard["comments"]] == [
            ("src/user.ts", 14, "new")
        ]
        assert any("50 is enough" in notice["message"] for notice in heard["notices"])

        await sed("s/limit = 1000/limit = 50/")
        new = (await call("change", action="commit", message="Raise the limit to 50"))["reviewId"]
        await person.sees(f"Review {new} has replaced this one")
        await person.press("a")
        assert f"newer review {new}" in person.told

        await person.press("L")
        await person.sees("- export const limit = 1000;", "#diff")
        assert "getUser" not in person.text("#diff") and "50 is enough (changed since)" in person.text("#diff")
        await person.press("i", "x")
        shown = person.text("#diff")
        await person.press("J")
        shown += person.text("#diff")
        await person.press("a")
        assert f"Approve review {new}?" in person.text() and tree_of(project) == before
        await person.press("y")
        await person.sees("✓ approved", "#summary")

        assert [line.strip() for line in re.findall(r"\d [-+] ([^│]*)│", shown)] == [
            "export function getUser(id: number) {",
            "export function loadUser(id: number) {",
            "export const limit = 10;",
            "export const limit = 50;",
            'import { getUser } from "./user.js";',
            'import { loadUser } from "./user.js";',
            "export const first = getUser(1);",
            "export const first = loadUser(1);",
        ]
        wanted = {path: text.replace("getUser", "loadUser").replace("= 10;", "= 50;") for path, text in SHOP.items()}
        assert tree_of(project) == tree_of(checkout(wanted))
        status = await call("change", action="status")
        assert status["files"] == [] and any("approved" in notice["message"] for notice in status["notices"])
        assert "Review ●" not in person.text()


@asynchronous
async def test_a_forced_review_is_loud_shows_text_as_text_and_is_approved_in_part_at_80_by_24(checkout):
    project, odd, spelled = repository(checkout(SHOP)), "[/b][red]\x1b[2J", r"[/b][red]\x1b[2J"
    edits = (
        r"""sed -i 's/one/1/; s/two/[\/b][red]\x1b[2J/' notes.txt; echo 'export const bad: number = "";' > '[b]x.ts'"""
    )
    await commits(project, edits, f"Say {odd}\n\nBody {odd}", force=True)
    async with workstation_on(project, (80, 24)) as person:
        await person.press("2")
        await person.sees("DOES NOT BUILD")
        assert all(text in person.text("#summary") for text in (f"Say {spelled}", f"Body {spelled}", "[b]x.ts:1:14"))
        await person.press("a")
        assert "DOES NOT BUILD" in person.text() and f"Say {spelled}" in person.text()
        await person.press("enter", "enter", "space", "]", "]", "v")
        await person.press("G")
        assert re.search(rf"- two +│ +12 \+ {re.escape(spelled)}", person.text("#diff"))
        await person.answer("c", odd)
        await person.sees(f"┃ {spelled}", "#diff")
        assert "\x1b" not in person.text()
        await person.press("space")
        await person.press("escape")
        assert re.search(r"✗ A \[b\]x.ts.*± M notes.txt", person.text("#files"), re.S)

        await person.press("a")
        assert "1 file and parts of 1 file" in person.text()
        await person.answer("b", "not a name")
        assert person.app.focused.value == "not a name" and (project / "notes.txt").read_text() == SHOP["notes.txt"]
        person.app.focused.value = "topic"
        await person.press("enter")
        assert "Committed as" in person.told
        assert (project / "notes.txt").read_text() == f"1\n{GAP}two\n" and not (project / "[b]x.ts").exists()
        assert (git(project, "branch", "--show-current"), git(project, "status", "--porcelain")) == ("topic", "")
        status = await asyncio.to_thread(person.app.host.client.require, "change", {"action": "status"})
        assert [each["path"] for each in status["files"]] == ["[b]x.ts", "notes.txt"]


@asynchronous
async def test_reviews_are_turned_down_and_switches_and_conflicts_are_asked_about(checkout):
    project = repository(checkout(SHOP))
    async with workstation_on(project) as person:
        await person.press("2", "a")
        assert "no review yet" in person.told
        for number, (key, state) in enumerate([("r", "changes requested"), ("R", "rejected")], 1):
            await commits(project, f"sed -i '1s/.*/try {number}/' notes.txt", "Try")
            await person.sees(f"● {number} ", "#queue")
            await person.press("g")
            await person.answer(key, "Not so")
            await person.sees(f"{state}: Not so", "#summary")
        await person.press("R")
        assert "is closed" in person.told

        await commits(project, "true", "Again")
        await person.sees("● 3", "#queue")
        await person.press("g", "a", "y")
        await person.sees("Not approved. Everything in the review is rejected. U takes it all")
        await person.press("U")
        git(project, "checkout", "-qb", "other")
        (project / "notes.txt").write_text(f"mine\n{GAP}two\n")
        await person.sees("1 file changed (notes.txt)")
        await person.press("ctrl+s")
        assert "Sync from another branch?" in person.text()
        await person.press("c")
        assert "Sync with conflicts?" in person.text()
        await person.press("enter", "g", "a", "y")
        assert "Approve on another branch?" in person.text()
        await person.press("y", "w")
        assert "The checkout conflicts" in person.text() and "notes.txt:1" in person.text()
        await person.press("m")
        await person.sees("brought in as conflicts", "#summary")
        assert (project / "notes.txt").read_text() == f"mine\n{GAP}two\n"
        assert "<<<<<<< pando\ntry 2\n" in (project.with_name("project0-pando") / "notes.txt").read_text()

        (project / "pulled.txt").write_text("new\n")
        await person.sees("pulled.txt")
        await person.press("ctrl+s")
        assert "Synced" in person.told
        await person.press("1")
        await person.sees("sync pulled", "#history")


@asynchronous
async def test_a_long_review_is_paged_and_leads_to_its_jobs(checkout):
    project, lines = repository(checkout(SHOP)), 2 * REVIEW_PAGE_LINES + 5
    write = f"seq {lines} > a.txt; sed -i 's/one/1/; s/two/2/' notes.txt"
    await commits(project, write, "Long")
    async with workstation_on(project) as person:
        await person.sees("Review ●1")
        for command in ("echo check''ed; false", "true"):
            job = await person.app.host.ask("shell", JobRecord, action="start", command=command)
            await person.app.host.call("shell", action="status", jobId=job.job_id, waitMs=30000)
        await person.press("2")
        await person.sees("1 + 1", "#diff")
        screen = person.app.screen
        assert screen.diff.count <= REVIEW_PAGE_LINES + 1
        await person.press("enter")
        await person.answer("/", str(lines))
        assert screen.diff.place == {"path": "a.txt", "side": "new", "line": lines}
        await person.press("]", "]", "j", "j", "j", "j")
        assert screen.diff.place == {"path": "notes.txt", "side": "old", "line": 12}
        await person.press("[", "[", "[")
        assert "hunk 1 of 1" in person.text("#diff") and screen.diff.place == {"path": "a.txt"}

        await person.press("escape", "escape", "escape")
        await person.click("exit 1")
        await person.press("enter")
        await person.sees("checked", "#outputs")
        await person.press("2", "a", "c")
        assert git(project, "log", "-1", "--format=%s %D") == "Long HEAD -> main"


@asynchronous
async def test_what_nothing_judged_is_named_wherever_a_verdict_is_shown(checkout):
    component = "<script>import { getUser } from './user'</script>\n"
    project = checkout(SHOP | {"src/App.vue": component, "main.rb": "puts 1\n"})
    await commits(project, "echo '}{' >> main.rb", "Garbage")
    async with workstation_on(project) as person:
        await person.sees("main.rb", "#detail")
        await person.sees("Not judged", "#detail")
        await person.answer("o", "getUser")
        await person.press("r")
        await person.sees("1 uncertain")
        assert re.search(r"src/App.vue.*\? +1 <script>import", person.text("#detail"), re.S)
        await person.press("2")
        await person.sees("may not build: 1 file not judged", "#summary")
        assert "main.rb: Pando does not check Ruby." in person.text("#summary")
        await person.press("a")
        await person.sees("nothing judged 1 file (main.rb)")


@asynchronous
async def test_the_diff_wraps_widens_and_leads_to_the_code_and_to_the_editor(checkout, monkeypatch):
    long = f'export const words = "{"word " * 40}end";\n'
    project = checkout(SHOP | {"src/main.ts": SHOP["src/main.ts"] + GAP + long})
    await commits(project, "sed -i 's/getUser/loadUser/; s/(1)/(2)/; s/end/END/' src/*.ts; echo 3 >> notes.txt", "Work")
    async with workstation_on(project, (120, 35)) as person:
        await person.press("2")
        await person.sees("1 mechanical file", "#files")
        await person.press("tab", "G", "space", "j", "space")
        assert "✗ renamed getUser → loadUser" in person.text("#summary")
        await person.press("tab", "g")
        await person.click("1 mechanical file")
        await person.press("tab", "]")
        diff = person.text("#diff")
        assert 'END";' in diff and "writes: export const first = getUser(2);" in diff and "// line 4" not in diff
        await person.press("}")
        assert "// line 4" in person.text("#diff")

        await person.answer("/", "loadUser(2)")
        await person.press("d")
        assert person.reading == "src/user.ts:1" and "loadUser" in person.text("#detail")
        await person.press("escape", "o")
        assert person.reading == "src/main.ts:3"
        await person.press("escape", "H")
        await person.sees("The life of")
        await person.press("escape", "escape")

        monkeypatch.setenv("VISUAL", "sed -i 's/(2)/(two)/'")
        await person.press("e")
        await person.sees("Cannot find name 'two'")
        monkeypatch.setenv("VISUAL", "sed -i 's/(two)/(3)/'")
        await person.press("e")
        await person.sees("✓ Checked")
        await person.press("a")
        await person.sees("writes: export const first = getUser(3);", "#diff")
        assert "since review 1" in person.text("#diff")
        await person.press("a", "y")
        await person.sees("✓ approved", "#summary")
        assert "first = getUser(3)" in (project / "src/main.ts").read_text()
