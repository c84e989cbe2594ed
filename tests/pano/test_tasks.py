"""Checklists, the tasks that come of them, and how agents hear of those."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pando.backend.pano.checklists import ticked
from pando.backend.pano.markdown import parse_doc
from support.processes import eventually

GUIDE = {"topic": "start"}


@pytest.mark.parametrize(
    "marked",
    [
        "- [§] a\n* [§] b\n+ [§] c\n\n1. [§] d\n2) [§] e",
        "\ufeff- [§] a\r\n  - [§] b\r\n\t- [§] [ ] c\r\n",
        "- [§] é😀\r- [§]\ttab\r",
        "> - [§] quoted\n> 1. - [§] deep\n\n-\n  [§] late",
        "```\n- [ ] code\n```\n- [§] a\n  ~~~\n  - [ ] code\n  ~~~\n\ntext\n\n    - [ ] indented",
        "<!--\n- [ ] hidden\n-->\n\n[ ] bare\n\n- [ ]tight\n- [y] no\n- \\[ ] escaped\n- a\n\n  [ ] second\n- [§] a",
        "form\x0cfeed\u2028and\x00nul\n- [§] a\n```\n- [ ] never closed",
    ],
)
def test_ticking_changes_that_box_alone(marked):
    markdown, boxes = marked.replace("§", " "), [at for at, character in enumerate(marked) if character == "§"]
    changed = [ticked(markdown, item, True) for item in parse_doc(markdown).items]
    assert changed == [markdown[:at] + "x" + markdown[at + 1 :] for at in boxes]
    assert [item.is_done for item in parse_doc(marked.replace("§", "X")).items] == [True] * len(boxes)


def test_a_tick_finds_its_item_in_a_doc_that_has_changed(web):
    doc = web.save("- [ ] a\n- [ ] b\n")
    seen = {"id": doc["id"], "version": 1, "index": 1, "key": parse_doc("- [ ] b").items[0].key, "done": True}
    web.save("- [ ] new\n- [ ] a\n- [ ] b\n", id=doc["id"], version=1)
    assert web.ok("pano-item", seen, by=None)["version"] == 3
    assert web.markdown(doc) == "- [ ] new\n- [ ] a\n- [x] b\n"
    web.save("- [ ] b\n- [ ] b\n", id=doc["id"], version=3)
    assert web.refused("pano-item", seen, by=None)["currentVersion"] == 4


def test_a_chip_follows_its_task(web, api):
    doc = web.save("- [ ] backend\r\n- [ ] docs\r\n")
    assigned = web.item(doc, 0, assignTo="API")
    task = api.task("get")
    assert (task["title"], task["author"]) == ("backend", "you") and '"Plan"' in task["body"]
    assert task["links"]["pano"] == [{"id": doc["id"], "title": "Plan", "relations": ["assigns"]}]

    def text(box, title):
        link = f"/workspaces/{task['workspaceId']}/tasks/{task['id']}"
        return f'- [{box}] backend → [@api]({link} "{title}")\r\n- [ ] docs\r\n'

    def after(status):
        web.task("updateStatus", id=task["id"], status=status, by=None)
        return web.markdown(doc)

    assert web.markdown(doc) == text(" ", "notstarted")
    assert [after(each) for each in ("ongoing", "blocked")] == [text(" ", "ongoing"), text(" ", "blocked")]
    assert after("completed") == text("x", "completed")
    # The version stayed, and a save from before the change does not take the tick back.
    web.save(text(" ", "blocked"), id=doc["id"], version=assigned["version"])
    assert web.markdown(doc) == text("x", "completed")

    web.item(doc, 0, done=False)
    assert after("completed") == text(" ", "completed")
    assert [after(each) for each in ("ongoing", "completed", "ongoing")] == [
        text(" ", "ongoing"),
        text("x", "completed"),
        text(" ", "ongoing"),
    ]
    web.item(doc, 0, manual=True)
    assert after("completed") == text(" ", "completed manual")
    web.item(doc, 0, done=True)
    assert after("blocked") == text("x", "blocked manual")

    web.item(doc, 0, assignTo="web")
    assert web.markdown(doc).count("→") == 1 and "@web" in web.markdown(doc)
    assert api.task("get", id=task["id"])["links"]["pano"] == []
    assert web.item(doc, 1, manual=True)["refusal"]["code"] == "invalid-request"


def test_a_chip_may_be_written_by_hand_and_a_quoted_one_is_left_alone(web):
    task = web.task("create", title="Work")
    chip = f'[@web](/workspaces/{task["workspaceId"]}/tasks/{task["id"]} "%s")'
    text = f"- [%s] two\n  lines {chip} after\n- [ ] `{chip}`\n\n```\n- [ ] {chip}\n```\n"
    doc = web.save(text % (" ", "ongoing", "ongoing", "ongoing"))
    web.task("updateStatus", id=task["id"], status="completed")
    assert web.markdown(doc) == text % ("x", "completed", "ongoing", "ongoing")


def test_a_mention_makes_one_task_for_each_workspace(web, api):
    doc = web.save()
    assert web.pano("comment", id=doc["id"], comment="me@api `@api` @api/core @apis @web")["tasks"] == []
    made = web.pano("comment", id=doc["id"], comment="@API, and @web.\nSay **why** @api", by=None)["tasks"]
    assert [(task["workspace"], task["title"]) for task in made] == [("api", "Pano: Plan"), ("web", "Pano: Plan")]
    body = api.task("get")["body"]
    assert "> @API, and @web.\n> Say **why** @api" in body and "answer with a comment" in body


def test_a_task_lists_its_docs_and_the_work_done_while_it_was_ongoing(web, seated):
    api = seated("api", {"a.ts": "export const a = 1;\n"})
    source = web.save("Do it all", by=None)
    assert web.refused("pano-to-task", id=web.save()["id"], workspace="api", by=None)["code"] == "invalid-request"
    task = web.ok("pano-to-task", id=source["id"], workspace="api", by=None)
    api.save(title="Before")
    api.rename("a", "b")
    api.task("updateStatus", id=task["id"], status="ongoing")
    api.save(title="During")
    api.save(title="By another", by="other")
    snapshot = api.rename("b", "c")["snapshotId"]
    review = api.ok("change", action="commit", message="Rename a")["reviewId"]
    api.task("updateStatus", id=task["id"], status="completed")
    api.rename("c", "d")

    whole = web.task("get", id=task["id"])
    assert whole["body"].startswith("Do it all") and web.markdown(source) == "Do it all"
    docs = [(each["title"], each["relations"]) for each in whole["links"]["pano"]]
    assert docs == [("Plan", ["source"]), ("During", ["written"])]
    assert [each["id"] for each in whole["links"]["snapshots"]] == [snapshot]
    assert whole["links"]["reviews"] == [{"id": review, "summary": "Rename a"}]


def test_each_agent_hears_once_even_if_it_connects_later(web, api):
    def heard(workspace, by):
        return [notice["kind"] for notice in workspace.ok("pando-guide", GUIDE, by=by).get("notices", ())]

    task = web.task("create", title="Work", workspace="api")
    api.reopen()
    assert [heard(api, by) for by in ("one", "one", "two")] == [["new-task"], [], ["new-task"]]
    assert "notices" not in api.task("updateStatus", id=task["id"], status="completed", by="one")
    api.task("reply", id=task["id"], text="Done", by="one")
    assert (heard(web, "tester"), heard(api, "late")) == (["task-status", "task-reply"], [])
    replies = web.task("get", id=task["id"])["replies"]
    assert [(each["author"], each["agent"], each["text"]) for each in replies] == [("api", "one", "Done")]


def test_an_idle_agent_waits_and_the_board_knows(web, api, clock):
    def listening():
        return [each["workspace"] for each in web.task("list", by=None)["workspaces"] if each["listening"]]

    assert listening() == []
    assert api.task("wait", waitMs=0) == {"timedOut": True}
    clock.advance(seconds=31)
    assert listening() == []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.task, "wait")
        assert eventually(listening) == ["api"]
        assert web.task("create", title="Work", workspace="api", by=None)["listening"]
        assert waiting.result()["task"]["title"] == "Work"


def test_a_workspace_lists_and_steers_its_own_tasks(web, api):
    own = [api.task("create", title=f"Task {number}")["id"] for number in range(3)]
    assert web.task("list")["tasks"] == []
    assert web.refusal("updateStatus", "task", id=own[0], status="completed")["code"] == "not-allowed"
    api.task("updateStatus", id=own[0], status="blocked")
    page = api.task("list", limit=1, status="notstarted")
    rest = web.task("list", workspace="api", before=own[2])
    assert [([task["id"] for task in each["tasks"]], each["exhausted"]) for each in (page, rest)] == [
        ([own[2]], False),
        ([own[1], own[0]], True),
    ]
    assert api.refusal("reply", "task", id=own[0], text="x" * 16_385)["code"] == "limit-exceeded"
    assert api.refusal("create", "task", title="t", workspace="nowhere")["code"] == "not-found"


def test_names_are_unique_and_stay_with_their_workspace(seated):
    opened = [seated(path) for path in ("one/api", "two/API", "supervisor", "you")]
    assert [each.save()["author"] for each in opened] == ["api", "API-2", "supervisor-2", "you-2"]
    opened[0].close()
    shutil.rmtree(opened[0].workspace.locations.folder)
    names = [each["workspace"] for each in opened[1].task("list")["workspaces"]]
    assert names == ["API-2", "supervisor-2", "you-2", "supervisor"]
    assert opened[1].pano("read", id="1")["author"] == "api"
