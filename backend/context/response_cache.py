"""Long replies, kept whole while the agent gets a summary. Use `connection.state(ResponseCache)`."""

import itertools
import json
import re
import secrets
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pando.backend.context.grep.patterns import Pattern
from pando.backend.context.numbered_lines import check_offset, fitting, lines_of, numbered, with_remainder
from pando.backend.context.settings import CacheSettings
from pando.backend.model import limits
from pando.backend.model.cache import Cache
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip, counted

_SHORT_FIELD = 200
_MOST_SHORT_FIELDS = 20


_LINE_NUMBER = re.compile(r"^ *\d+\|")


@dataclass(frozen=True)
class _Cached:
    """One that `has_numbers` says itself which line of a file each of its lines is, and so gets no second number."""

    data: bytes
    has_numbers: bool

    def row(self, index: int, line: str) -> str:
        return line if self.has_numbers else numbered(index, line)


class ResponseCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._texts: Cache[int, _Cached] = Cache(limits.RESPONSE_CACHE_BYTES)
        # So that an ID from another connection, or from before a restart, never reads as some other reply.
        self._first_id = self._next_id = 10**9 + secrets.randbelow(9 * 10**9)

    def shortened(self, result: Json, settings: CacheSettings, *, has_numbers: bool = False) -> Json:
        """The result itself, or its summary. The summary keeps its short fields, its notices and its media."""
        body, kept = _divided(result)
        data = body.encode(errors="replace")
        if len(data) <= settings.max_bytes and data.count(b"\n", 0, -1) < settings.max_lines:
            return result
        if len(data) > settings.capacity_bytes:
            message = f"The reply has {len(data):,} bytes, and the response cache holds {settings.capacity_bytes:,}."
            raise Refusal("limit-exceeded", message, "The tool has run. Ask it for less.", details={"toolRan": True})
        with self._lock:
            cache_id, self._next_id = self._next_id, self._next_id + 1
        self._texts.capacity = settings.capacity_bytes
        cached = _Cached(data, has_numbers)
        self._texts.put(cache_id, cached, len(data))
        lines, room = _lines(data), min(limits.PREVIEW_BYTES, settings.max_bytes)
        rows = fitting(map(cached.row, range(min(limits.PREVIEW_LINES, settings.max_lines)), lines), room)
        preview = "\n".join(rows).encode()
        return kept | {
            "cache_id": str(cache_id),
            "totalBytes": len(data),
            "totalLines": len(lines),
            "preview": preview[:room].decode(errors="ignore"),
            "hint": f"Read on with cache_read from offset {len(rows) if len(preview) <= room else 0}.",
        }

    def page(self, cache_id: str, offset: int, limit: int) -> str:
        cached, lines = self._read(cache_id, offset)
        rows = fitting(map(cached.row, range(offset, offset + limit), lines[offset:]), limits.CACHE_PAGE_BYTES)
        return with_remainder(rows, offset + len(rows), len(lines))

    def matching(self, cache_id: str, offset: int, limit: int, pattern: Pattern, context: int) -> str:
        """`limit` counts the lines shown, those of the context too."""
        cached, lines = self._read(cache_id, offset)
        searched = [_LINE_NUMBER.sub("", line) for line in lines] if cached.has_numbers else lines
        hits = pattern.hits("\n".join(searched).encode() + b"\n")
        around = (range(max(hit.line - 1 - context, offset), min(hit.line + context, len(lines))) for hit in hits)
        wanted = list(itertools.islice(_without_repeats(around), limit + 1))
        rows = [cached.row(index, lines[index]) for index in wanted[:limit]]
        for position in range(1, len(rows)):
            if wanted[position - 1] + 1 < wanted[position]:
                rows[position] = f"--\n{rows[position]}"
        shown = fitting(rows, limits.CACHE_PAGE_BYTES)
        if len(shown) < len(wanted):
            shown += ["", f"(More remain. Continue with offset {wanted[len(shown)]}.)"]
        return "\n".join(shown) or f"No match in {counted(len(lines) - offset, 'line')}."

    def _read(self, cache_id: str, offset: int) -> tuple[_Cached, list[str]]:
        number = int(cache_id) if cache_id.isascii() and cache_id.isdigit() and len(cache_id) < 20 else 0
        if (cached := self._texts.get(number)) is not None:
            lines = _lines(cached.data)
            check_offset(offset, lines)
            return cached, lines
        if self._first_id <= number < self._next_id:
            message = f"Reply {cache_id} was evicted from the cache to make room for newer ones."
            raise Refusal("evicted", message, "Repeat the call that gave it.")
        message = f"cache_id {clip(cache_id, 40)!r} is no reply of this connection."
        raise Refusal("not-found", message, "A cache ends with its connection. Repeat the call that gave it.")


def _without_repeats(ranges: Iterator[range]) -> Iterator[int]:
    reached = 0
    for each in ranges:
        yield from range(max(each.start, reached), each.stop)
        reached = max(reached, each.stop)


def _lines(data: bytes) -> list[str]:
    """A long line counts as several, so that all of it can be paged."""
    width = limits.CACHED_LINE_CHARACTERS
    return [line[at : at + width] for line in lines_of(data.decode()) for at in range(0, len(line) or 1, width)]


def _divided(result: Json) -> tuple[str, Json]:
    """The text that would be cached, and the fields that would stay."""
    rest = dict(result)
    texts = [rest.pop("text")] if isinstance(rest.get("text"), str) else []
    kept: Json = {key: rest.pop(key) for key in ("notices", "nextRequest") if key in rest}
    if isinstance(rest.get("content"), list):
        blocks = rest.pop("content")
        texts += ["\n".join(_spelled(_text_in(block), "")) for block in blocks if not is_media(block)]
        kept |= {"content": media} if (media := list(filter(is_media, blocks))) else {}
        if _only_repeats(rest.get("structuredContent"), texts):
            del rest["structuredContent"]
    short = [
        key for key, value in rest.items() if not isinstance(value, dict | list) and len(str(value)) <= _SHORT_FIELD
    ]
    kept |= {key: rest.pop(key) for key in short[:_MOST_SHORT_FIELDS]}
    return "\n".join([*texts, *(line for key, value in rest.items() for line in _spelled(value, f"{key}: "))]), kept


def is_media(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in ("image", "audio")


def _text_in(block: Any) -> Any:
    return block.get("text", block) if isinstance(block, dict) else block


def _only_repeats(structured: Any, texts: list[str]) -> bool:
    """Many servers give their text a second time, as the one field of the structured result."""
    return isinstance(structured, dict) and list(structured.values()) == texts


def _spelled(value: Any, label: str, indent: str = "") -> Iterator[str]:
    """JSON as an outline, in which a text keeps its own lines and a small record takes one."""
    if isinstance(value, str) and (not label or "\n" in value):
        yield from (f"{indent}{label}".rstrip(), value) if label else (value,)
        return
    compact = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or len(compact) <= 2 * _SHORT_FIELD:
        yield f"{indent}{label}{compact}"
        return
    yield f"{indent}{label}".rstrip()
    labelled = ((f"{k}: ", v) for k, v in value.items()) if isinstance(value, dict) else (("- ", v) for v in value)
    for inner_label, item in labelled:
        yield from _spelled(item, inner_label, f"{indent}  ")
