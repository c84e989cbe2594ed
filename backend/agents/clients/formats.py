"""Settings files as data, and the least change of their text that gives other data."""

import copy
import re
import tomllib
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from pando.backend.agents.clients.rewrite_jsonc import rewritten
from pando.backend.model import jsonc
from pando.backend.model.refusal import Json


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def data_of(path: Path, text: str) -> Json:
    """Like all of this module, it raises ValueError for a file that is not as it should be."""
    data = tomllib.loads(text) if path.suffix == ".toml" else jsonc.read(text)
    if not isinstance(data, dict):
        raise ValueError("it does not hold an object")
    return data


def table(data: Json, *keys: str) -> Json:
    """The table under these keys, which is made if it is missing."""
    for key in keys:
        if not isinstance(data := data.setdefault(key, {}), dict):
            raise ValueError(f"`{key}` does not hold names and values")
    return data


def items(data: Json, key: str) -> list[Any]:
    """The list under this key, which is made if it is missing."""
    if not isinstance(present := data.setdefault(key, []), list):
        raise ValueError(f"`{key}` is not a list")
    return present


def include(data: Json, key: str, *added: str) -> None:
    present = items(data, key)
    present.extend(item for item in dict.fromkeys(added) if item not in present)


def subtract(data: Json, part: Json) -> None:
    """Takes out what `part` holds too, and the tables and lists that this leaves empty."""
    for key in part.keys() & data.keys():
        if isinstance(data[key], dict) and isinstance(part[key], dict):
            subtract(data[key], part[key])
        elif isinstance(data[key], list) and isinstance(part[key], list):
            data[key] = [item for item in data[key] if item not in part[key]]
        if data[key] in (part[key], {}, []):
            del data[key]


def merged(path: Path, text: str, change: Callable[[Json], object]) -> str:
    """The result is read back before it is trusted."""
    wanted = copy.deepcopy(data := data_of(path, text))
    change(wanted)
    if wanted == data:
        return text
    result = (_toml_rewritten if path.suffix == ".toml" else rewritten)(text, wanted, newline_of(text))
    try:
        if data_of(path, result) == wanted:
            return result
    except ValueError:
        pass
    raise ValueError("Pando cannot change it the way that it is laid out")


def _toml_rewritten(text: str, wanted: Json, newline: str) -> str:
    try:
        document = tomlkit.parse(text)
        _reconcile(document, tomllib.loads(text), wanted)
    except TOMLKitError as error:
        raise ValueError(str(error)) from error
    # The library keeps the old lines' endings, and may end new ones with LF.
    has_only_crlf = newline == "\r\n" and text.count("\n") == text.count(newline)
    return re.sub(r"(?<!\r)\n", newline, document.as_string()) if has_only_crlf else document.as_string()


def _reconcile(written: MutableMapping[str, Any], data: Json, wanted: Json) -> None:
    for key in data.keys() - wanted.keys():
        del written[key]
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(data.get(key), dict):
            _reconcile(written[key], data[key], value)
        elif data.get(key) != value:
            written[key] = _inline(value) if isinstance(written, InlineTable) else value


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    inline = tomlkit.inline_table()
    inline.update({key: _inline(each) for key, each in value.items()})
    return inline
