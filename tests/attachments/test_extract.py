"""Staging, and `extract`."""

import io
import json
import struct
import sys
import zipfile

import pytest
from click.testing import CliRunner

from pando.app.cli import pando
from pando.backend.attachments.extract import child, readers
from pando.backend.host.job_commands import offer_commands
from pando.backend.model.limits import MAX_DOCUMENT_BYTES
from pando.backend.model.refusal import Refusal
from support import documents
from support.siblings import output_of, sibling_of
from support.workstation import asynchronous, workstation_on


def test_each_kind_as_markdown_and_as_text():
    def read(reader, content):
        return ["".join(reader(content, as_text)).strip() for as_text in (False, True)]

    assert read(readers.pdf, documents.pdf()) == ["## Page 1\n\nGröße", "Größe"]
    assert read(readers.docx, documents.docx()) == ["# Größe\n\n**Bold**", "Größe\n\nBold"]
    assert read(readers.pptx, documents.pptx())[0] == "## Slide 1: Größe\n\n- one\n- two\n\nNotes: Smile"
    assert read(readers.xlsx, documents.xlsx()) == [
        "## Sheet\n\n| Größe | Day |\n| --- | --- |\n| 0.3 | 2024-01-02 |\n| =A3*2 |  |",
        "Sheet\n\nGröße\tDay\n0.3\t2024-01-02\n=A3*2",
    ]
    assert read(readers.html, documents.HTML) == [
        "# Größe\n\nA **bold** snake\\_case word.\n\n- one\n- two\n\n| a | b |\n| --- | --- |\n| 1\\|2 | 3 |",
        "Größe\n\nA bold snake_case word.\n\none\ntwo\n\na\tb\n1|2\t3",
    ]


def test_bad_documents_are_refused_within_limits(monkeypatch):
    small = documents.docx()
    size_at = small.index(b"PK\1\2") + 24
    cases = [
        ("a.pdf", documents.pdf("secret"), "is encrypted"),
        ("a.docx", small[:-30], "is damaged"),
        ("a.xlsx", b"", "is damaged"),
        ("a.docx", small[:size_at] + struct.pack("<I", 2**31) + small[size_at + 4 :], "unpacks to more than"),
        ("a.doc", b"\xd0\xcf\x11\xe0 and so on", "old Office format"),
        ("a.txt", b"x" * (9 << 20), "MiB of text"),
        ("a.pdf", bytes(MAX_DOCUMENT_BYTES + 1), "is larger than"),
    ]
    for name, content, reason in cases:
        with pytest.raises(Refusal, match=f"{name} .*{reason}"):
            child.extract(name, content, as_text=False)
    monkeypatch.setattr(child, "EXTRACT_SECONDS", 0)
    with pytest.raises(Refusal, match="takes more than"):
        child.extract("a.docx", small, as_text=False)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits the memory.")
def test_a_small_document_that_fills_the_memory_is_refused_for_that(monkeypatch):
    swollen = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(documents.pptx())) as deck, zipfile.ZipFile(swollen, "w") as copy:
        for name in deck.namelist():
            copy.writestr(name, b"<r>%s</r>" % (b"<a/>x" * 10**6) if name.endswith("/slide1.xml") else deck.read(name))
    monkeypatch.setattr(child, "EXTRACT_MEMORY_MIB", 160)
    with pytest.raises(Refusal, match="takes more than 160 MiB of memory"):
        child.extract("a.pptx", swollen.getvalue(), as_text=False)


def test_a_page_is_read_in_the_encoding_that_it_was_saved_in():
    pages = ["<p>Größe €".encode(each) for each in ("cp1252", "utf-8", "utf-8-sig", "utf-16")]
    assert {"".join(readers.html(page, False)).strip() for page in pages} == {"Größe €"}
    assert "".join(readers.html('<meta charset="windows-1251"><p>Да'.encode("cp1251"), False)).strip() == "Да"


def test_a_staged_file_is_read_in_a_job_and_remembered(project, tmp_path):
    opened = project({"page.html": documents.HTML, "a.csv": "a;b\n1;x\n"})
    offer_commands(opened.workspace)
    opened.ok("shell-help")
    (source := tmp_path / "the report.docx").write_bytes(documents.docx())
    assert opened.refused("stage", path=str(source))["code"] == "not-found"
    assert opened.refused("stage", path=str(source), name="../up", by=None)["code"] == "invalid-name"
    assert opened.refused("stage", path=str(tmp_path), by=None)["code"] == "invalid-request"
    staged = opened.ok("stage", path=str(source), by=None)
    assert "the report.docx" in opened.ok("shell-help")["notices"][0]["message"]

    script = (
        f"extract .pando/stage/*.docx | head -1; extract {staged['id']} -o out.md; tail -1 out.md;"
        " cat page.html | extract - --text | head -1; cat a.csv | file-stats - --json | tr -d ' \\n'"
    )
    *lines, stats = output_of(opened, script).splitlines()
    assert lines == ["# Größe", "**Bold**", "Größe"] and json.loads(stats)["separator"] == ";"
    kept = sibling_of(opened) / f"{staged['path']}.extracted.md"
    assert kept.read_text() == "# Größe\n\n**Bold**\n"
    assert "**Bold**" in opened.ok("view", file_path=str(kept), offset=2)["text"]
    assert "file-stats" in opened.ok("view", file_path=".pando/docs/commands.md")["text"]
    assert "extract" in opened.refused("view", file_path=staged["path"])["hint"]
    (link := kept.parent.parent / "link").symlink_to(source.parent)
    for path in (".pando", ".pando/stage", ".pando/../a.csv", ".pando/a\0", link, link / source.name):
        assert opened.refused("view", file_path=str(path))["code"] == "not-found"
    by_id = opened.ok("extract", name=str(opened.entry("a.csv").document_id))
    assert (sibling_of(opened) / by_id["path"]).read_text() == "a;b\n1;x\n"
    assert opened.refused("extract", name=str(source))["code"] == "not-found"

    opened.reopen()
    assert opened.ok("extract", name=source.name)["remembered"]
    assert opened.workspace.store.documents.allocate_one() > int(staged["id"])
    source.write_bytes(documents.xlsx())
    assert opened.ok("stage", path=str(source), by=None)["replaced"]
    assert "| Größe | Day |" in (sibling_of(opened) / opened.ok("extract", name=staged["id"])["path"]).read_text()
    opened.ok("stage", remove=source.name, by=None)
    assert not list(kept.parent.iterdir())


@asynchronous
async def test_the_person_stages_from_the_workstation_and_the_command_line(checkout, tmp_path):
    folder = checkout({"notes.txt": "x"})
    for name in ("a b.csv", "c.csv"):
        (tmp_path / name).write_text("a")
    async with workstation_on(folder) as person:
        await person.answer("ctrl+o", f"'{tmp_path}/a b.csv'")
        assert "Staged .pando/stage/a b.csv" in person.told
        CliRunner().invoke(pando, ["-C", str(folder), "stage", str(tmp_path / "c.csv"), "--as", "d.csv"])
        listed = json.loads(CliRunner().invoke(pando, ["-C", str(folder), "stage", "--json"]).output)
    assert [each["name"] for each in listed["files"]] == ["a b.csv", "d.csv"]
