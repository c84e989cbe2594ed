import base64
import os

CONTENT = "aé😀\r\n".encode()


def read(p, path, **fields):
    return p.call("read-entry", documentId=str(p.entry(path).document_id), **fields)


def content_of(page):
    return page["text"].encode() if "text" in page else base64.b64decode(page["contentBase64"])


def test_ranges_and_encodings(project):
    p = project({"tsconfig.json": None, "a.txt": CONTENT, "empty": b"", "binary": b"\xff\0", "long": "x" * 20_000})
    assert read(p, "a.txt").items() >= {"text": CONTENT.decode(), "exhausted": True, "byteLength": 9}.items()
    assert read(p, "a.txt", offset=1, maxBytes=2, encoding="utf8")["text"] == "é"
    assert read(p, "a.txt", maxBytes=2, encoding="auto")["contentBase64"] == "YcM="
    assert read(p, "a.txt", maxBytes=1, encoding="base64")["contentBase64"] == "YQ=="
    for path, fields in (("a.txt", {"maxBytes": 2}), ("a.txt", {"offset": 2}), ("binary", {})):
        assert read(p, path, encoding="utf8", **fields)["refusal"]["code"] == "invalid-encoding"
    for end in (read(p, "empty"), read(p, "a.txt", offset=9)):
        assert (end["text"], end["exhausted"], end.get("nextRequest")) == ("", True, None)
    assert "9 bytes" in read(p, "a.txt", offset=10**30)["refusal"]["message"]
    assert len(read(p, "long")["text"]) == 16_384


def test_pages_stay_on_their_snapshot(project):
    names = [f"{n:02}" for n in range(45)]
    p = project({"tsconfig.json": None, "a.txt": CONTENT, "d/sub/inner": "", **{f"d/{name}": "" for name in names}})
    file_pages, folder_pages = [read(p, "a.txt", maxBytes=2)], [read(p, "d")]
    ids = {"documentId": file_pages[0]["documentId"], "expectedDocumentVersionId": file_pages[0]["documentVersionId"]}
    p.ok("write-entry", ids, action="replace", text="new")
    p.ok("write-entry", parentDirectoryId=folder_pages[0]["documentId"], name="30a", kind="file")
    for pages in (file_pages, folder_pages):
        while not pages[-1]["exhausted"]:
            pages.append(p.ok("read-entry", pages[-1]["nextRequest"]))
    assert b"".join(map(content_of, file_pages)) == CONTENT and len(file_pages) == 5
    assert [child["name"] for page in folder_pages for child in page["children"]] == [*names, "sub"]
    assert [len(page["children"]) for page in folder_pages] == [20, 20, 6]
    after = read(p, "d", limit=2, afterDocumentId=str(p.entry("d/29").document_id))
    assert [child["name"] for child in after["children"]] == ["30", "30a"]


def test_what_does_not_apply_is_refused(project):
    p = project({"tsconfig.json": None, "a.txt": "a", "d/b": ""})
    outside = str(p.entry("a.txt").document_id)
    for path, field, value in [
        *(("a.txt", "limit", 5), ("a.txt", "afterDocumentId", outside), ("d", "afterDocumentId", outside)),
        *(("d", "offset", 1), ("d", "maxBytes", 5), ("d", "encoding", "utf8"), ("d", "snapshotId", "9")),
    ]:
        assert field in read(p, path, **{field: value})["refusal"]["message"]
    assert p.refused("read-entry", documentId="9" * 30)["code"] == "not-found"


def test_source_links_and_odd_names_are_read_without_a_compiler(project, checkout, monkeypatch, tmp_path):
    monkeypatch.setenv("PANDO_TSC", str(tmp_path / "absent"))
    folder = checkout({"a.ts": "let a;\n", "old.ts": b"// \xe9\n", os.fsdecode(b"odd\xff"): ""})
    (folder / "link").symlink_to("a.ts")
    p = project(folder)
    assert read(p, "a.ts").items() >= {"text": "let a;\n", "language": "ts"}.items()
    assert read(p, "link", offset=2).items() >= {"kind": "symlink", "text": "ts"}.items()
    old = read(p, "old.ts")
    assert "UTF-8" in old["opaqueReason"] and old["language"] is None and content_of(old) == b"// \xe9\n"
    assert "odd\\xff" in [child["name"] for child in p.ok("read-entry", documentId="root")["children"]]
