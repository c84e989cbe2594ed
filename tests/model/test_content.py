"""The one rule for what is binary, and for encodings."""

import pytest

from pando.backend.model.content import decode_text, is_binary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "Größe €\r\n", "“a” — b", "£5", '<?xml encoding="koi8-r"?>ü', "GIF89a ñ"])
def test_text_as_people_save_it(text, encoding, caplog):
    content = text.encode(encoding)
    assert decode_text(content) == text and not is_binary(content) and not caplog.records


@pytest.mark.parametrize("text", ["Ã©", "\x1b$B日本", "a\0é\0", "# coding: latin-1\nü", "\x85\ufffd", "+/v8-é"])
def test_valid_utf8_is_utf8_whatever_it_holds(text):
    assert decode_text(text.encode()) == text


def test_bytes_that_windows_1252_lacks_are_latin_1_and_source_keeps_its_mark():
    assert decode_text(b"caf\xe9\x81") == "café\x81"
    assert decode_text("\ufeffa".encode(), is_source=True) == "\ufeffa"


def test_a_nul_counts_where_git_looks_for_one():
    assert is_binary(b"a" * 7999 + b"\0") and not is_binary(b"a" * 8000 + b"\0")
    assert is_binary("a\0".encode("utf-16")) and is_binary("ab".encode("utf-16")[:-1])
