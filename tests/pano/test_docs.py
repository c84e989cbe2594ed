"""The rules and limits of docs, their files and their comments."""

import base64
import http.client
import multiprocessing
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from pando.backend.model.snapshots import Author
from pando.backend.tools.pano_without_host import AccountClient
from pando.backend.tools.registry import tools_for
from pando.backend.workspace.workspace import system_clock
from support.pano import file

MIB = 1024 * 1024


def stored(home):
    return sorted(path.read_bytes() for path in home.glob("pano/u-*/pano-*/*"))


def download(url):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", urlsplit(url).path)
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def test_another_workspace_reads_replaces_comments_on_and_deletes_a_doc(web, api):
    doc = web.save("- [x] a\n- [ ] b\n")
    assert [doc[key] for key in ("version", "color", "checklistDone", "checklistTotal")] == [1, "yellow", 1, 2]
    for version, color in enumerate(("pink", "green", "blue", "orange", "purple", "amber"), 1):
        assert api.save(id=doc["id"], version=version, color=color)["color"] == color
    assert api.save("new", id=doc["id"], version=7)["color"] == "amber"
    api.pano("comment", id=doc["id"], comment="Done.")
    api.pano("comment", id=doc["id"], comment="Thanks.", by=None)

    read = web.pano("read", id=doc["id"], includeComments=True)
    assert (read["markdown"], read["author"], read["version"]) == ("new", "web", 8)
    assert [(each["author"], each["comment"]) for each in read["comments"]] == [("api", "Done."), ("you", "Thanks.")]
    assert [notice["kind"] for notice in read["notices"]] == ["pano-comment"] * 2
    assert not {"comments", "attachments"} & web.pano("read", id=doc["id"]).keys()

    api.pano("delete", id=doc["id"])
    assert web.refusal("read", id=doc["id"])["code"] == "not-found"
    assert web.save()["id"] != doc["id"]


def test_an_update_from_an_old_version_is_refused_with_the_current_one(web, api):
    doc = web.save("one")
    api.save("two", id=doc["id"], version=1)
    for refusal in (
        web.refusal("save", id=doc["id"], version=1, title="Plan", markdown="lost"),
        web.refusal("edit", id=doc["id"], version=1, ops=[{"op": "append", "text": "lost"}]),
    ):
        assert (refusal["code"], refusal["currentVersion"]) == ("stale", 2)
    assert web.markdown(doc) == "two"


def test_an_edit_is_all_or_none(web):
    doc, append = web.save("aaa b\r\nb"), {"op": "append", "text": "end"}
    for old in ("b", "aa", "absent", ""):
        ops = [append, {"op": "replace", "oldString": old, "newString": ""}]
        assert web.refusal("edit", id=doc["id"], version=1, ops=ops)["code"] == "invalid-request"
    ops = [append, {"op": "replace", "oldString": "end", "newString": "last"}]
    assert web.pano("edit", id=doc["id"], version=1, ops=ops)["version"] == 2
    assert web.markdown(doc) == "aaa b\r\nb\r\nlast"


def test_requests_that_make_no_sense_are_refused(web):
    good = {"title": "Plan", "markdown": "[a](a)"}
    names = ("../a", "a/b", "a\\b", "..", "", "a\nb", "é" * 128)
    for wrong in (
        *({"id": "1"}, {"version": 1}, {"color": "red"}, {"title": " "}, {"colour": "blue"}),
        *({"ttlDays": days} for days in (0, 1.5, "3")),
        *({"files": [file(name)], "markdown": f"[a](<{name}>)"} for name in names),
        *({"files": files} for files in ([file("a")] * 2, [file("a", data="!")], [file("a", mimeType="a\r\nb")])),
    ):
        assert web.refusal("save", **good | wrong)["code"] == "invalid-request", wrong
    assert web.ok("pano-cards", by=None)["total"] == 0


def test_each_limit_is_reached_and_not_passed(web):
    doc = web.save("é" * 131_072, title="é" * 200)
    web.pano("comment", id=doc["id"], comment="é" * 8192)
    web.pano("attach", id=doc["id"], files=[file("big", bytes(2 * MIB))])
    for refusal in (
        web.refusal("save", title="t" * 201, markdown=""),
        web.refusal("save", title="t", markdown="é" * 131_072 + "x"),
        web.refusal("save", title="t", markdown="", ttlDays=366),
        web.refusal("edit", id=doc["id"], version=1, ops=[{"op": "append", "text": "x"}]),
        web.refusal("comment", id=doc["id"], comment="é" * 8192 + "x"),
        web.refusal("attach", id=doc["id"], files=[file("big", bytes(2 * MIB + 1))]),
    ):
        assert refusal["code"] == "limit-exceeded"

    web.pano("attach", id=doc["id"], files=[file(f"{number}") for number in range(99)])
    assert web.refusal("attach", id=doc["id"], files=[file("a")])["code"] == "limit-exceeded"
    more = {"title": "t", "markdown": "[a](a)", "files": [file("a")]}
    assert web.refusal("save", id=doc["id"], version=1, **more)["code"] == "limit-exceeded"
    assert len(stored(web.workspace.locations.home)) == 100


def test_comments_come_in_bounded_pages(web):
    doc = web.save()
    for digit in "123456":
        web.pano("comment", id=doc["id"], comment=digit * 16_384)
    first = web.pano("read", id=doc["id"], includeComments=True)
    rest = web.pano("read", id=doc["id"], includeComments=True, commentsAfter=first["commentsAfter"])
    assert [[each["comment"][0] for each in page["comments"]] for page in (first, rest)] == [[*"1234"], [*"56"]]
    assert "commentsAfter" not in rest


def test_linked_files_follow_the_markdown_and_attachments_stay(web, pando_home):
    for text in ("a.png", "`[a](a.png)`", "```\n![a](a.png)\n```", "[a](b/a.png)"):
        assert "does not link" in web.refusal("save", title="t", markdown=text, files=[file("a.png")])["message"]
    links = '![a](./a.png) [b][ref] [c](<my é.txt>) <img src="d.svg">\n\n[ref]: b.pdf#page=2\n'
    doc = web.save(links, files=[file(name, name.encode()) for name in ("a.png", "b.pdf", "my é.txt", "d.svg")])
    assert doc["files"][0]["mimeType"] == "image/png"
    assert web.pano("attach", id=doc["id"], files=[file("a.png", b"attached")])["version"] == 1

    web.save("![a](a.png) [b](b.pdf)", id=doc["id"], version=1, files=[file("a.png", b"newer")])
    assert stored(pando_home) == [b"attached", b"b.pdf", b"newer"]
    web.pano("edit", id=doc["id"], version=2, ops=[{"op": "replace", "oldString": "![a](a.png)", "newString": ""}])
    assert stored(pando_home) == [b"attached", b"b.pdf"]
    attachment = web.pano("read", id=doc["id"], includeAttachments=True)["attachments"][0]
    assert base64.b64decode(web.pano("read", id=doc["id"], fileId=attachment["id"])["file"]["data"]) == b"attached"
    assert web.refusal("read", id=web.save()["id"], fileId=attachment["id"])["code"] == "not-found"
    web.pano("delete", id=doc["id"])
    assert stored(pando_home) == []


def test_a_link_is_a_download_that_lasts_as_long_as_its_file(web, clock):
    doc = web.save()
    assert not web.workspace.busy
    page = file('é".html', b"<script>1</script>", mimeType="text/html")
    url = web.pano("attach", id=doc["id"], files=[page])["attachments"][0]["url"]
    status, content, headers = download(url)
    assert (status, content, urlsplit(url).hostname) == (200, b"<script>1</script>", "127.0.0.1")
    assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")
    assert headers["Content-Disposition"] == "attachment; filename*=UTF-8''%C3%A9%22.html"
    assert "sandbox" in headers["Content-Security-Policy"] and web.workspace.busy
    assert len(url.rpartition("/")[2]) >= 43 and download(url[:-1])[0] == 404

    web.reopen()
    assert web.pano("read", id=doc["id"], includeAttachments=True)["attachments"][0]["url"] == url
    clock.advance(days=30)
    assert download(url)[0] == 404


def test_a_doc_lives_for_its_days_after_the_last_save(web, clock, pando_home, monkeypatch):
    usual, short = web.save("[a](a)", files=[file("a")]), web.save(ttlDays=2)
    clock.advance(days=1)
    web.pano("edit", id=short["id"], version=1, ops=[{"op": "append", "text": "more"}])
    clock.advance(days=2, seconds=-1)
    web.pano("comment", id=short["id"], comment="This is no save.")
    clock.advance(seconds=1)
    assert web.refusal("read", id=short["id"])["code"] == "not-found"
    clock.advance(days=27, seconds=-1)
    assert web.markdown(usual) and stored(pando_home)
    clock.advance(seconds=1)
    assert web.refusal("read", id=usual["id"])["code"] == "not-found" and not stored(pando_home)

    assert web.save(ttlDays=365)["ttlDays"] == 365
    (pando_home / "config.toml").write_text("[pano]\nmax_ttl_days = 7\n")
    assert web.save()["ttlDays"] == 7
    assert web.refusal("save", title="t", markdown="", ttlDays=8)["code"] == "limit-exceeded"
    monkeypatch.setenv("PANDO_PANO_MAX_TTL_DAYS", "9")
    assert web.refusal("save", title="t", markdown="")["code"] == "invalid-settings"


def test_only_the_person_lists_the_board_and_their_docs_come_first(web):
    for title, by in (("Old Straße", None), ("old 100%", "tester"), ("new", None), ("newest", "tester")):
        web.save(title=title, by=by)

    def titles(**request):
        return [card["title"] for card in web.ok("pano-cards", by=None, **request)["cards"]]

    assert titles() == ["new", "Old Straße", "newest", "old 100%"]
    assert (titles(title="STRASSE old"), titles(title="%")) == (["Old Straße"], ["old 100%"])
    assert [name for name in tools_for(Author("agent")) if "pano" in name] == ["pano"]
    assert web.refusal("list")["code"] == "invalid-request"


@pytest.mark.parametrize(
    ("tool", "actions"),
    [
        ("pano", "save edit read comment attach delete help"),
        ("task", "get list wait create updateStatus reply ask help"),
    ],
)
def test_help_explains_each_action(web, tool, actions):
    assert web.ok(tool, action="help")["actions"] == actions.split()
    for action in actions.split():
        assert web.ok(tool, action="help", payload={"topic": action})["text"].startswith("`{")
    assert web.refusal("help", tool, topic="search")["code"] == "invalid-request"


def test_a_newer_board_is_refused_untouched(web, api, pando_home):
    web.save()
    path = pando_home / "pano" / "board.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    for workspace in (web, api):
        assert workspace.refusal("save", title="t", markdown="")["code"] == "newer-store"
        assert workspace.refusal("read", id="1")["code"] == "newer-store"
        assert workspace.ok("pando-guide", topic="start")
    assert path.read_bytes() == before


def append_lines(home, name, start):
    client = AccountClient(home, Author(name))

    def pano(action, **payload):
        return client.submit("pano", {"action": action, "payload": payload}).result()

    start.wait(120)
    # All eight find no database, and one of their docs becomes doc 1.
    assert "id" in pano("save", title=name, markdown="")
    start.wait(120)
    for number in range(50):
        ops = [{"op": "append", "text": f"{name} {number}"}]
        while refusal := pano("edit", id="1", version=pano("read", id="1")["version"], ops=ops).get("refusal"):
            assert refusal["code"] == "stale", refusal


def test_eight_processes_that_append_to_one_doc_lose_nothing(pando_home, seated, clock):
    clock.now = system_clock()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    start = context.Barrier(8)
    writers = [context.Process(target=append_lines, args=(pando_home, name, start)) for name in "abcdefgh"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 8
    doc = seated("web").pano("read", id="1")
    assert sorted(doc["markdown"].splitlines()) == sorted(f"{name} {n}" for name in "abcdefgh" for n in range(50))
    assert doc["version"] == 401
