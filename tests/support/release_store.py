"""A small workspace and Pano as a release writes them, with what they held. Every later release must open them whole.

`PYTHONPATH=tests python -m support.release_store` writes this version's pair of files in tests/releases/. Write
those of a version in development again whenever its format grows.
"""

import base64
import contextlib
import gzip
import hashlib
import io
import json
import os
import re
import sqlite3
import subprocess
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import zstandard

from pando.backend.model.snapshots import MAIN
from pando.backend.model.version import VERSION
from pando.backend.pano.database import board_file
from pando.backend.sibling.placement import Placement
from pando.backend.started.service import StartedAgents
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.settings import user_settings_file
from pando.backend.workspace.sibling_marks import DOT_PANDO, MARKER, mark_of
from support.forks import change, folder_of
from support.processes import eventually
from support.projects import DEFAULT_CONFIG, Project, tree_of, write_files
from support.reviews import commit, edit, person
from support.siblings import run, sibling_of
from support.started import add_recipe, rule

RELEASES = Path(__file__).parent.parent / "releases"
_FILES = {
    "tsconfig.json": DEFAULT_CONFIG,
    ".gitignore": "node_modules\n",
    "node_modules/dep/index.d.ts": "export declare const dep: number;\n",
    "src/a.ts": '\ufeffimport { dep } from "dep";\r\nexport function one() {\r\n\treturn dep;\r\n}',
    "src/b.ts": 'import { one } from "./a";\nexport const spare = 2;\nconsole.log(one() + spare);\n',
    "tool.py": "def greet(name):\n    return name\n",
    "naïve name.bin": bytes(range(256)),
    "run.sh": "echo run\n",
}
_STORED = ("pano", "workspaces/*/store.sqlite", "workspaces/*/dependencies", "workspaces/*/jobs/output")
_STORED += ("workspaces/*/annex/stage", "workspaces/*/**/sibling/owner", "workspaces/*/**/sibling/files")
# What the data says, as opposed to how a release words and lays out its replies.
_FACTS = {"id", "head", "name", "path", "line", "title", "label", "tags", "summary", "author", "createdAt", "state"}
_FACTS |= {"text", "markdown", "comment", "body", "status", "version", "filename", "size", "change", "exitCode"}
_FACTS |= {"fork", "kind", "resolved", "bytes", "command"}
_SETTINGS = '[sibling]\nmode = "folder"\n'


def clock():
    return datetime(2026, 1, 1, tzinfo=UTC)


def facts_of(reply, key=""):
    if isinstance(reply, dict):
        found = {name: facts_of(item, name) for name, item in reply.items() if name not in ("notices", "nextRequest")}
        return {name: item for name, item in found.items() if item not in (None, [], {})}
    if isinstance(reply, list):
        found = [facts_of(item, key) for item in reply]
        return found if any(found) else []
    return reply if key in _FACTS or key.endswith(("Id", "Ids")) else None


def within(found, wanted):
    """What was found, less the fields that a later release has added."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return {key: within(found.get(key), item) for key, item in wanted.items()}
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        return list(map(within, found, wanted))
    return found


def unpack(version, locations):
    """Put a version's files where they belong for this checkout, in their own format. The result is what they held."""
    subprocess.run(["tar", "-xpzf", RELEASES / f"{version}.tar.gz", "-C", locations.home], check=True)
    (stored,) = locations.home.glob("workspaces/*")
    stored.rename(locations.folder)
    with contextlib.closing(sqlite3.connect(board_file(locations.home), isolation_level=None)) as board:
        names = (f"workspaces/{folder.name}" for folder in (locations.folder, stored))
        assert board.execute("UPDATE workspaces SET folder = ? WHERE folder = ?", [*names]).rowcount == 1
    return json.loads((RELEASES / f"{version}.json").read_text())


def digest(value):
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def described(folder):
    held = {path: each for path, each in tree_of(folder).items() if path not in (DOT_PANDO, MARKER)}
    return {path: digest(each[:3]) for path, each in held.items() if each[0] != "folder"}


def contents(project, scratch):
    """Of each snapshot: its export, the IDs of its nodes, and the sibling with the drafts that come with it."""
    found, head = {}, project.workspace.head
    for number in [head, *range(1, project.workspace.store.history.next_id)]:
        project.ok("history", select=str(number), by=None)
        project.ok("export", folder=str(folder := Path(tempfile.mkdtemp(dir=scratch), "export")), by=None)
        nodes = {
            each.path: digest(each.table.ids.tolist()) for each in project.view.sources(project.view.manifest.managed)
        }
        found.setdefault(
            str(number), {"files": described(folder), "nodes": nodes, "sibling": described(sibling_of(project))}
        )
    project.ok("history", select=str(head), by=None)
    for name in set(project.workspace.store.forks.names()) - {MAIN}:
        found[f"fork {name}"] = described(folder_of(project, name))
    home = project.workspace.locations.home
    files = [*home.glob("pano/**/pano-*/*"), *home.glob("workspaces/*/annex/stage/*")]
    return found | {"attachments": sorted(digest(each.read_bytes()) for each in files)}


def _live(project):
    """Fill it, and return the requests that read it all back."""
    sibling, upload = sibling_of(project), {"filename": "notes.txt", "data": base64.b64encode(b"Attached.").decode()}
    task = project.ok("task", action="create", payload={"title": "Tidy up", "body": "All of it."})["id"]
    project.ok("task", action="reply", payload={"id": task, "text": "Begun."})
    doc = project.ok(
        "pano",
        action="save",
        payload={"title": "Plan", "markdown": "- [x] a\n- [ ] [b](notes.txt)\n", "files": [upload]},
    )
    project.ok("pano", action="comment", payload={"id": doc["id"], "comment": "Agreed."}, by=None)
    project.ok("rename-symbol-and-refs", symbolId=project.symbol_id("one"), newName="first")
    project.ok("history", annotate="2", title="Renamed", label="start", addTags=["kept"])
    (sibling / "aside.txt").write_text("Set aside with snapshot 2.\n")
    project.ok("history", select="1")
    project.ok("delete-symbol-and-refs", symbolIds=[project.symbol_id("spare")])
    project.ok("history", select="1")
    edit(project, {"run.sh": None, "added.txt": "Added.\n"})
    user_settings_file().write_text(f'{_SETTINGS}[checks]\ntest = "test -e added.txt"\n')
    person(project, "approve", commit(project, "Replace the script"))
    user_settings_file().write_text(_SETTINGS)
    assert [check["state"] for check in person(project, "show", "1")["checks"]] == ["passed"]
    write_files(project.checkout, {"pulled.txt": "Pulled.\n"})
    project.ok("sync", by=None)
    project.ok("rename-symbol-and-refs", symbolId=project.symbol_id("one"), newName="single")
    person(project, "comment", commit(project, "Rename one"), text="Why?", path="src/b.ts", line=1)
    job = run(project, "echo done; echo Waiting. > waiting.txt")["jobId"]
    of_forks = _live_on_forks(project)
    symbols = {"queries": [{"key": "all", "select": "symbols", "scope": {"files": ["src/**"]}}]}
    return [
        *(("browse-code", symbols | {"snapshot": str(number)}) for number in range(1, project.workspace.head + 1)),
        ("history", {}),
        ("pane-history", {}),
        ("change", {"action": "status"}),
        *(("review-show", {"reviewId": review}) for review in ("1", "2")),
        ("shell", {"action": "read", "jobId": job}),
        ("pano", {"action": "read", "payload": {"id": doc["id"], "includeComments": True, "includeAttachments": True}}),
        ("task", {"action": "get", "payload": {"id": task}}),
        *of_forks,
    ]


def _live_on_forks(project):
    """A started agent writes on one fork. Another merges that, has a review with threads, and is left with a draft."""
    add_recipe("scripted", rule("Write", {"write": "elm.md", "text": "Elm.\n"}, {"say": "It is written."}))
    (agents := project.workspace.service(StartedAgents)).open(lambda _, notices: notices)
    project.ok("agent-start", recipe="scripted", prompt="Write a page.", name="elm", by=None)
    eventually(lambda: project.ok("agent-list", by=None)["agents"][0]["state"] == "idle")
    agents.close()
    change(project, "ash", {"ash.md": "Ash.\n"})
    project.ok("fork", action="merge", name="elm", by="ash", fork="ash")
    review = commit(project, "Add two pages", by=None, fork="ash")
    for path in ("ash.md", "elm.md"):
        thread = person(project, "comment", review, text="Is that all?", path=path, line=1)["commentId"]
        project.ok("review-reply", commentId=thread, text="It is.", by=None)
    person(project, "resolve", review, commentId=thread)
    write_files(folder_of(project, "ash"), {"ash.md": "Ash, and more.\n"})
    project.ok("stage", path="tool.py", by=None)
    return [
        ("review-show", {"reviewId": review}),
        ("review-list", {}),
        ("agent-list", {}),
        ("agent-conversation", {"name": "elm"}),
        ("stage", {}),
    ]


def _readable(archive):
    """With all that the store has compressed."""
    frames = (archive[frame.start() :] for frame in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), archive))
    pieces = [archive]
    for frame in frames:
        with contextlib.suppress(zstandard.ZstdError):
            pieces.append(zstandard.ZstdDecompressor().decompressobj().decompress(frame))
    return b"".join(pieces)


def _archive(home):
    def impersonal(member):
        member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
        return None if member.name.endswith(f"/{DOT_PANDO}") else member

    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for path in (path for pattern in _STORED for path in home.glob(pattern)):
            archive.add(path, path.relative_to(home), filter=impersonal)
    return packed.getvalue()


def main(scratch):
    os.environ["PANDO_HOME"] = str(home := write_files(scratch / "home", {"config.toml": _SETTINGS}))
    checkout = write_files(scratch / "shop", _FILES)
    (checkout / "run.sh").chmod(0o755)
    (checkout / "link").symlink_to("src/a.ts")
    with contextlib.closing(Project(checkout, clock=clock)) as project:
        replies = [[tool, asked, facts_of(project.ok(tool, asked, by=None))] for tool, asked in _live(project)]
        held = json.dumps({"replies": replies, "contents": contents(project, scratch)}, separators=(",", ":"))
    for placement in map(Placement, project.workspace.locations.of_all_forks()):
        placement.move_files(placement.files(), placement.backing)
        # An archive does not carry the mark as an attribute.
        (placement.backing / MARKER).write_bytes(mark_of(placement.backing))
    # The store notes where each folder was made, and where each job ran.
    with contextlib.closing(StoreDatabase(project.workspace.locations.store)) as store:
        for table, column in (("settings", "value"), ("jobs", "record")):
            store.write(f"UPDATE {table} SET {column} = CAST(replace({column}, ?, '/gone') AS BLOB)", str(scratch))
        store.rebuild()
    archive = _archive(home)
    readable = _readable(archive) + held.encode()
    for path in (scratch, Path.home() / "x", Path(__file__).parents[2]):
        place = readable.find(bytes(path).removesuffix(b"x"))
        assert place < 0, f"It holds {path}: {readable[max(place - 200, 0) : place + 200]}"
    (RELEASES / f"{VERSION}.tar.gz").write_bytes(gzip.compress(archive, mtime=0))
    (RELEASES / f"{VERSION}.json").write_text(held + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
