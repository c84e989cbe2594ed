"""A change of 50 files through three rounds, by keys in a real terminal, into a git commit."""

import subprocess

from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.terminal import NEEDS_TMUX, terminal_on

pytestmark = NEEDS_TMUX

GAP = "".join(f"// Note {number}.\n" for number in range(8))
FILES = {
    "src/api.ts": f"export function getUser(id: number) {{\n  return {{ id }};\n}}\n{GAP}export const limit = 10;\n",
    "src/cart.ts": f"export function total(sum: number) {{\n  return sum;\n}}\n{GAP}export const tax = 0.1;\n",
} | {
    f"src/page{n:02}.ts": f'import {{ getUser }} from "./api.js";\n\nexport const user = getUser({n});\n'
    for n in range(48)
}
DEBUG = '  console.log("total", sum);\n'


def git(project, *arguments):
    return subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True).stdout


def test_three_rounds_with_a_rejected_line_a_thread_and_a_conflict(checkout):
    project = checkout(FILES)
    git(project, "init", "-q", "-b", "main")
    for name, value in (("user.name", "Test"), ("user.email", "test@example.com"), ("commit.gpgsign", "false")):
        git(project, "config", name, value)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Start")

    with HostClient(Locations.of(project), "helper") as agent:

        def replace(path, old, new):
            agent.require("edit", {"file_path": path, "old_string": old, "new_string": new})

        def commit():
            message = "Rename getUser\n\nIs the new limit too high?"
            return agent.require("change", {"action": "commit", "message": message})

        agent.require("rename-symbol-and-refs", {"file_path": "src/api.ts", "name": "getUser", "newName": "fetchUser"})
        replace("src/api.ts", "limit = 10", "limit = 1000")
        replace("src/cart.ts", "  return sum;\n", f"{DEBUG}  return Math.round(sum);\n")
        replace("src/cart.ts", "0.1", "0.2")
        assert commit()["fileCount"] == 50

        with terminal_on(project) as person:
            person.sees("Review ●1")
            person.press("2")
            shown = person.sees("getUser → fetchUser, 96 references", "48 mechanical files", "limit = 1000")
            assert shown.index("Is the new limit too high?") < shown.index("Needs thought")
            person.press("Enter", "G")
            person.answer("c", "Comment on src/api.ts:12", "Yes: 50 is enough")
            person.sees("┃ Yes: 50 is enough")
            person.press("m")
            person.sees("console.log")
            person.answer("/", "Find in", "console")
            person.sees("/console")
            person.press("-")
            person.sees("✗   2 +   console.log", "partly rejected")
            person.press("m")
            person.sees("Left to view: 48 mechanical files")
            person.answer("r", "Request changes", "See the comment")
            person.sees("changes requested: See the comment")

        verdict = agent.require("change", {"action": "review"})
        assert [(part["path"], part["line"]) for part in verdict["rejected"]] == [("src/cart.ts", 2)]
        replace("src/api.ts", "limit = 1000", "limit = 50")
        replace("src/page07.ts", "(7)", "(70)")
        reply = {"action": "reply", "commentId": verdict["comments"][0]["commentId"], "message": "It is 50 now."}
        agent.require("change", reply)
        assert commit()["round"] == 2

        # The workstation was closed meanwhile.
        with terminal_on(project) as person:
            person.sees("Review ●1")
            person.press("2")
            shown = person.sees("round 2", "helper: It is 50 now.", "48 unchanged files", "- export const limit = 1000")
            assert "page07.ts" in shown and not any(seen in shown for seen in ("cart.ts", "page08.ts", "fetchUser"))
            person.press("Enter", "G", "t")
            person.sees("resolved · Yes: 50 is enough")
            person.press("m")
            person.sees(
                "- export const user = fetchUser(7);", "+ export const user = fetchUser(70);", gone=["getUser("]
            )
            person.press("m")
            person.sees("Left to view: 47 unchanged files")

            (project / "src/cart.ts").write_text(FILES["src/cart.ts"].replace("0.1", "0.15"))
            git(project, "commit", "-qam", "Raise the tax")
            person.press("a")
            person.sees("Approve review 2?", "parts of 1 file")
            person.press("c")
            person.sees("Bring the conflicts in")
            person.press("n")
            person.sees("Not approved.", "src/cart.ts:12", gone=["Leave everything as it is"])
            person.press("a")
            person.sees("Approve review 2?")
            person.press("c")
            person.sees("Bring the conflicts in")
            person.press("m")
            person.sees("brought in as conflicts")

            person.sees("1 conflict to resolve, in src/cart.ts")
            person.press("6")
            person.sees("Conflict 1 of 1", "tax = 0.2;", "tax = 0.15;")
            person.press("t")
            person.sees("Resolved src/cart.ts")
            person.press("2")
            person.sees("Queue", gone=["conflict to resolve"])
            replace("src/cart.ts", "0.15", "0.25")
            assert [part["path"] for part in commit()["rejected"]] == ["src/cart.ts"]
            person.sees("round 3", "49 unchanged files", "- export const tax = 0.15;", "+ export const tax = 0.25;")
            person.press("Enter", "i")
            person.sees("✗   2 +   console.log")
            person.press("a")
            person.sees("Approve review 3?")
            person.press("c")
            person.sees("✓ approved", "git commit")
            person.sees("Committed as")
            person.press("D")
            person.sees("Discarded from main, in 1 file")
        assert agent.require("change", {"action": "status"})["files"] == []

    wanted = {path: text.replace("getUser", "fetchUser").replace("(7)", "(70)") for path, text in FILES.items()}
    wanted["src/api.ts"] = wanted["src/api.ts"].replace("= 10;", "= 50;")
    wanted["src/cart.ts"] = wanted["src/cart.ts"].replace("return sum", "return Math.round(sum)").replace("0.1", "0.25")
    assert git(project, "log", "--format=%s").splitlines() == ["Rename getUser", "Raise the tax", "Start"]
    assert git(project, "show", "--name-only", "--format=").split() == sorted(wanted)
    assert git(project, "show", *(f"HEAD:{path}" for path in wanted)) == "".join(wanted.values())
    assert git(project, "status", "--porcelain") == ""
