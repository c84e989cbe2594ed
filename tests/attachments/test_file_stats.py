"""`file-stats`: files as people save them give the result of a clean one, or a note."""

import io
import json

import pytest
from click.testing import CliRunner

from pando.app.cli import pando
from pando.backend.attachments.file_stats import describe as describing
from pando.backend.attachments.file_stats.describe import Hints, describe
from pando.backend.model.refusal import Refusal

CLEAN = """\
id,name,amount,day,paid
1,Zoë,1234.5,2024-01-15,true
2,"Lee, Bo",19.99,2024-02-03,false
3,"two
lines",,2024-02-03,true
"""
GERMAN = """\
id;name;amount;day;paid
1;Zoë;1.234,50 €;15.01.2024;WAHR
2;Lee, Bo;19,99;3.2.2024;FALSCH
3;"two
lines";;03.02.24;WAHR"""
AMERICAN = CLEAN.replace("2024-01-15", "1/15/24").replace("2024-02-03", "2/3/2024").replace("1234.5", '"$1,234.50"')
SAVED = {
    "semicolons and decimal commas": GERMAN.encode("cp1252"),
    "tabs in UTF-16": GERMAN.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "a stated separator": f"sep=;\n{GERMAN}".encode(),
    "a title": f"Orders, by day\n\n{CLEAN}".encode(),
    "a padded title and blank rows": f"Orders,,,,\nMade:,today,,,\n,,,,\n{CLEAN},,,,\n\n".replace(
        "e\n", "e\n\n"
    ).encode(),
    "month first": AMERICAN.encode(),
    "months by name": CLEAN.replace("2024-01-15", "15-Jan-24").replace("2024-02-03", '"February 3, 2024"').encode(),
    "trailing separators": CLEAN.replace("e\n", "e,\n").replace("paid", "paid,").replace(",,", ",n/a,").encode(),
    "decomposed, padded and fenced": f"```csv\n{CLEAN}```".replace("ë", "e\u0308\0").encode(),
}


def stats(content, name="a.csv", **hints):
    found = describe(io.BytesIO(content if isinstance(content, bytes) else content.encode()), name, Hints(**hints))
    return found.to_wire(), " ".join(found.notes)


def column(content, position=-1, **hints):
    result, notes = stats(content, **hints)
    return result["columns"][position] | {"notes": notes}


def test_a_clean_file_from_a_pipe():
    result, notes = stats(CLEAN, "-")
    assert not notes
    assert {key: result[key] for key in list(result)[:4]} == {"bytes": 120, "lines": 5, "separator": ",", "rows": 3}
    assert [each["type"] for each in result["columns"]] == ["integer", "text", "number", "date", "boolean"]
    assert [(each["nulls"], each["unique"]) for each in result["columns"]][:3] == [(0, True), (0, True), (1, True)]
    assert result["columns"][3] == {
        "name": "day",
        "type": "date",
        "nulls": 0,
        "distinct": 2,
        "unique": False,
        "samples": ["2024-01-15", "2024-02-03"],
        "distribution": [{"value": "2024-02-03", "count": 2}, {"value": "2024-01-15", "count": 1}],
    }


@pytest.mark.parametrize("batch", [1, 1 << 20])
def test_files_as_people_save_them(batch, monkeypatch):
    clean, _ = stats(CLEAN)
    monkeypatch.setattr(describing, "_BATCH_BYTES", batch)
    for how, content in SAVED.items():
        result, _ = stats(content)
        assert (result["rows"], result["columns"]) == (3, clean["columns"]), how


def test_what_is_ambiguous_is_named_and_can_be_settled(tmp_path):
    dates = "id,day\n1,01/01/2024\n2,01/02/2024\n"
    found = column(dates)
    assert found["samples"] == ["01/01/2024", "01/02/2024"] and found["type"] == "date"
    assert (
        "'01/02/2024' at line 3 may be 2024-02-01 or 2024-01-02" in found["ambiguity"] and "--dates" in found["notes"]
    )
    assert "--decimal" in column("id;size\n1;1.234\n")["ambiguity"]
    assert column("price;size\n1,5;1.234\n")["samples"] == ["1234"]
    assert column("id,size\n1,1.234\n")["samples"] == ["1.234"]

    (path := tmp_path / "dates.csv").write_text(dates)
    printed = CliRunner().invoke(pando, ["file-stats", str(path), "--json", "--dates", "month-first"]).output
    assert json.loads(printed)["columns"][1]["samples"] == ["2024-01-01", "2024-01-02"]


@pytest.mark.parametrize("batch", [1, 1 << 20])
def test_odd_tables_say_what_was_made_of_them(batch, monkeypatch):
    monkeypatch.setattr(describing, "_BATCH_BYTES", batch)
    late = column("id,size\n1,1.0\n2,NA\n3,1\n4,2\n5,many\n")
    assert (late["type"], late["distinct"], late["nulls"]) == ("text", 5, 0) and "'many' at line 6" in late["notes"]
    assert column("zip,n\n01067,1\n1067,2\n", 0)["distinct"] == 2
    assert column("price\n1,5\n2,25\n")["samples"] == ["1.5", "2.25"]
    assert column("1,Ann\n2,Bo\n")["name"] == "column 2" and column("land,2020,2021\nx,1,2\n")["name"] == "2021"
    assert column('a\tb\n"Big" Joe\t1\n', 0)["samples"] == ['"Big" Joe']
    assert "Line 4 may hold the totals" in column("city,n\nOslo,1\nRome,2\nTotal,3\n")["notes"]
    ragged = column("a,b\n1,2\n3,4\n5,6,7\n")
    assert (ragged["name"], ragged["nulls"]) == ("column 3", 2) and "first at line 4" in ragged["notes"]
    with pytest.raises(Refusal, match="line 3 is not closed"):
        stats('a,b\n1,2\n3,"4\n5,6\n')


def test_what_is_no_table_has_only_its_sizes():
    assert stats("f(a, b)\ng(c, d)", "a.ts")[0] == {"bytes": 15, "lines": 2}
    assert stats(b"", "a.csv")[0] == {"bytes": 0, "lines": 0}
    assert stats(b"\x89PNG\0\1\n", "a.csv") == ({"bytes": 7, "lines": 1}, "It is not text.")


def test_counts_stay_exact_past_the_memory_for_values_and_then_say_that_they_are_not(monkeypatch):
    monkeypatch.setattr(describing, "_BATCH_BYTES", 20_000)
    content = "id,pair,state\n" + "".join(f"{n},{n % 3000},{'ab'[n % 3 == 0]}\n" for n in range(6000))
    ids, pairs, states = stats(content, counted_bytes=10_000)[0]["columns"]
    assert (ids["distinct"], ids["unique"], "approximate" in ids) == (6000, True, False)
    assert (pairs["distinct"], pairs["unique"], pairs["approximate"]) == (3000, False, ["distribution"])
    assert states["distribution"] == [{"value": "a", "count": 4000}, {"value": "b", "count": 2000}]

    ids, pairs, _ = stats(content, counted_bytes=10_000, hashed_values=3000)[0]["columns"]
    assert "distinct" in ids["approximate"] and 4500 < ids["distinct"] <= 6000
    assert (ids["unique"], pairs["unique"]) == (None, False)


def test_the_whole_file_decides_its_encoding_and_dropped_nuls_are_told_of():
    late = column(("name\n" + f"{'a' * 99}\n" * 11_000 + "Zoë\n").encode("cp1252"))
    assert late["samples"][-1] == "Zoë" and "Western European" in late["notes"]
    assert "--encoding utf-16-le" in stats(CLEAN.encode("utf-16-le"))[1]
    assert stats(bytes(100))[1] == "It is not text."
