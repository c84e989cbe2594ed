"""No reply's text is one enormous line."""

import json

from pando.backend.mcp.text_form import compact, text_form


def test_a_long_list_has_one_item_to_a_line_and_is_still_json():
    result = {"results": [{"items": [{"path": f"src/file{number}.ts", "line": number} for number in range(3000)]}]}
    text = text_form("browse-code", result)
    assert json.loads(text) == result
    assert max(map(len, text.split("\n"))) < 100 and len(text) < 1.03 * len(compact(result))
    assert text_form("insert", {"status": "applied", "paths": ["a"]}) == '{"status":"applied","paths":["a"]}'


def test_a_long_text_keeps_its_own_lines():
    result = {"text": 'print("a\\n")\n' * 5000}
    text = text_form("read-entry", result)
    assert json.loads(text, strict=False) == result and text.count("\n") == 5000
    assert max(map(len, text_form("read-entry", {"text": "a" * 100_000}).split("\n"))) < 21_000
