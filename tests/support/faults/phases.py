"""The phases of a project's life on one fork. Each takes a trial, meets its fault, and checks what is left."""

import base64

from support.faults.strikes import starting
from support.faults.trial import assert_same, files_in
from support.projects import DEFAULT_CONFIG, write_files

_IGNORED = {"node_modules/dep/index.d.ts": "export declare const dep: number;\n", "node_modules/dep/package.json": "{}"}


def use_of(name, number):
    text = f'import {{ {name} }} from "./hub";\nexport const use{number} = {name}({number});\n'
    return {f"src/use{number}.ts": text.encode()}


def hub_of(trial, on=None):
    """The symbol that all source files use."""
    query = {"key": "hub", "select": "symbols", "scope": {"files": ["src/hub.ts"]}}
    found = trial.ok("browse-code", on, queries=[query])["results"][0]["items"]
    return next(item for item in found if item["name"].startswith("hub_"))


def renamed(files, old, new):
    return files | {path: text.replace(old.encode(), new.encode()) for path, text in files.items() if ".ts" in path}


def new_text(trial):
    return trial.random.randbytes(20).hex().encode() + b"\n"


def save_draft(trial, on=None):
    write_files(trial.folder(on), draft := {"draft.txt": new_text(trial)})
    return draft


def keep(trial, draft):
    if trial.head | draft != trial.head:
        trial.ok("change", action="keep")
        trial.head = trial.head | draft


def write(trial, path, text, on=None):
    return trial.call("edit", on, file_path=path, content=text.decode())


def capture(trial):
    hub = b'import { dep } from "dep";\nexport function hub_0(n: number) {\n  return n + dep;\n}\n'
    trial.head = {"tsconfig.json": DEFAULT_CONFIG.encode(), ".gitignore": b"node_modules\n*.log\n", "src/hub.ts": hub}
    trial.head |= use_of("hub_0", "0") | {f"data/{number}.bin": trial.random.randbytes(3000) for number in range(8)}
    write_files(trial.checkout, trial.head | _IGNORED)
    trial.strike("capture", [starting(trial, "history"), trial.call("sibling")])
    assert [entry["snapshotId"] for entry in trial.ok("history")["entries"]] == ["1"]
    trial.acknowledged["1"] = trial.head
    trial.check_whole()
    assert files_in(trial.folder() / "node_modules/dep") == files_in(trial.checkout / "node_modules/dep")


def edits(trial):
    """A draft waits, so the first edit is two snapshots. Both must come, or neither."""
    draft, hub = save_draft(trial), hub_of(trial)
    first, second = (f"hub_{next(trial.numbers)}" for _ in range(2))
    note = {"parentDirectoryId": "root", "name": f"{first}.txt", "kind": "file", "text": "Note.\n"}
    steps = {"rename-symbol-and-refs": {"symbolId": hub["symbolId"], "newName": first}, "write-entry": note}
    calls = [
        trial.call("transaction", steps=[{"tool": tool, "arguments": given} for tool, given in steps.items()]),
        trial.call("rename-symbol-and-refs", symbolId=hub["symbolId"], newName=second),
    ]
    between = renamed(trial.head, hub["name"], first) | draft | {note["name"]: b"Note.\n"}
    trial.head = trial.strike_edits("edits", calls, [trial.head, between, renamed(between, first, second)])
    trial.check_whole(draft)
    keep(trial, draft)


def select(trial):
    """The draft goes aside with the head, and must come back with it."""
    head, draft = trial.ok("history")["head"], save_draft(trial)
    other = trial.random.choice([each for each in trial.acknowledged if each != head] or [head])
    results = trial.strike("select", [trial.call("history", select=other), trial.call("history", select=head)])
    trial.judge("select", results, [head, other, head], found := trial.ok("history")["head"])
    if found != head:
        assert_same(files_in(trial.folder()), trial.acknowledged[other], "The sibling")
        trial.ok("history", select=head)
    trial.check_whole(draft)
    keep(trial, draft)


def sync(trial):
    number = next(trial.numbers)
    gone = [str(path.relative_to(trial.checkout)) for path in trial.checkout.glob("pulled/*/gone.bin")]
    pulled = {path: trial.random.randbytes(3000) for path in ("data/0.bin", "data/1.bin", f"pulled/{number}/gone.bin")}
    for path in gone:
        (trial.checkout / path).unlink()
        (trial.checkout / path).parent.rmdir()
    before = files_in(write_files(trial.checkout, pulled))
    synced = {path: content for path, content in (trial.head | pulled).items() if path not in gone}
    trial.head = trial.strike_edits("sync", [trial.call("sync")], [trial.head, synced])
    assert trial.ok("divergence")["diverged"] == (trial.head != synced)
    assert files_in(trial.checkout) == before
    trial.check_whole()
    trial.ok("sync")
    trial.head = synced


def review(trial):
    """Drafts are committed, commented on and approved."""
    folder, number = trial.folder(), next(trial.numbers)
    gone = [path for path in trial.head if path.startswith("new/")][:1]
    written = {path: trial.random.randbytes(3000) for path in ("data/2.bin", "data/3.bin", f"new/{number}.bin")}
    write_files(folder, written)
    for path in gone:
        (folder / path).unlink()
    saved = {path: content for path, content in (trial.head | written).items() if path not in gone}
    review_id = str(len(trial.ok("review-list")["reviews"]) + 1)
    calls = [trial.call("change", action="commit", message="Work")]
    calls += [trial.call("review-comment", reviewId=review_id, text=text) for text in ("Why?", "I see.")]
    results = trial.strike("commit", calls)
    is_open = bool(trial.ok("review-list", state="open")["reviews"])
    comments = [each["text"] for each in trial.ok("review-show", reviewId=review_id)["comments"]] if is_open else None
    trial.judge("commit", results, [None, [], ["Why?"], ["Why?", "I see."]], comments)
    assert_same(files_in(trial.folder()), saved, "The sibling")
    trial.verify()
    if not is_open:
        trial.ok("change", action="commit", message="Work")
    trial.head = saved
    approve(trial, review_id)
    assert trial.ok("change", action="status")["files"] == []


def approve(trial, review_id):
    """The review holds all that the head does."""
    before = files_in(trial.checkout)
    results = trial.strike("approval", [trial.call("review-approve", reviewId=review_id)])
    is_approved = trial.ok("review-show", reviewId=review_id)["state"] == "approved"
    trial.judge("approval", results, [False, True], is_approved)
    assert_same(files_in(trial.checkout), trial.head if is_approved else before, "The checkout")
    assert not list(trial.checkout.glob(".pando-approval*"))
    trial.check_whole()
    if not is_approved:
        trial.ok("review-approve", reviewId=review_id)
    assert_same(files_in(trial.checkout), trial.head, "The checkout")


def attachments(trial):
    """A staged file is replaced, and the Pano gets its first doc with a file."""
    old, new = b"Old.\n", new_text(trial)
    source = write_files(trial.scratch, {"handed.txt": old}) / "handed.txt"
    trial.ok("stage", path=str(source))
    source.write_bytes(new)
    upload = {"filename": "notes.txt", "data": base64.b64encode(new).decode()}
    doc = {"title": "Plan", "markdown": "[Notes](notes.txt)\n", "files": [upload]}
    calls = [trial.call("stage", path=str(source)), trial.call("pano", action="save", payload=doc)]
    results = trial.strike("attachments", calls)
    has_doc = "refusal" not in trial.call("pano", action="read", payload={"id": "1"})()
    staged = (trial.folder() / ".pando/stage/handed.txt").read_bytes()
    trial.judge("attachments", results, [(old, False), (new, False), (new, True)], (staged, has_doc))
    assert not has_doc or new in files_in(trial.locations.home / "pano").values()
    trial.verify()


def purge(trial):
    """The secret is a decoy. A purge that is cut short takes nothing else, and can be made again."""
    path, word = f"keys{next(trial.numbers)}.txt", b"decoy" + new_text(trial).strip()
    trial.ok("edit", file_path=path, content=f"word = {word.decode()}\n")
    trial.ok("history", annotate=trial.ok("history")["head"], title=f"Adds {word.decode()}")
    draft = save_draft(trial)
    trial.stop()
    results = trial.strike("purge", [lambda: trial.command("purge", path, "--yes")])
    held = trial.exported()
    if "History is rewritten" in str(results):
        results = [{}]
    trial.judge("purge", results, [trial.head | {path: b"word = %s\n" % word}, trial.head], held)
    assert_same(files_in(trial.folder()), held | draft, "The sibling")
    trial.verify()
    if path in held:
        trial.stop()
        assert trial.command("purge", path, "--yes") == {}
        trial.start()
    trial.check_whole(draft)
    left = [each for each in trial.locations.home.rglob("*") if each.is_file() and word in each.read_bytes()]
    assert not left, left
    keep(trial, draft)
