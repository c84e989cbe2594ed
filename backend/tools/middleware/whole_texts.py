"""Showing the output filter the whole texts that a reply is cut from, so that it hides of a piece what it would of all.

Those are the files that a call or its reply names, in each state that it may be about, and a job's output.
"""

import base64
import contextlib
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from pando.backend.context.lua.hidden_text import Fragments, Span, hidden_spans, page_without
from pando.backend.context.lua.scripts import Scripts
from pando.backend.context.settings import OWN_SERVER
from pando.backend.context.working_files import working_view
from pando.backend.jobs.output import opened_output
from pando.backend.jobs.service import Jobs
from pando.backend.model.cache import Cache
from pando.backend.model.content import decode_text, is_binary
from pando.backend.model.limits import MAX_HIDDEN_BYTES, MAX_VALUE_BYTES, WHOLE_TEXT_BYTES
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import ESCAPE, printable
from pando.backend.tools.tool import Call
from pando.backend.workspace.view import View

# The `tool_name` under which a filter gets a whole text, as the result `{text}`.
WHOLE_TEXT = "whole-text"

_SNAPSHOT = re.compile(r'napshotId": "(\d{1,15})"')
_NAME_PART = re.compile(r"[A-Za-z0-9_]+")
_STRUCTURE = re.compile(r"nextRequest|continuation|contentBase64|cursor|status|state|.*(Id|Ids|[pP]ath|Paths|_id)")


class _Learned:
    """Of one connection, whose name a filter may go by, for as long as the scripts stay the same."""

    def __init__(self) -> None:
        self.scripts: object = None
        self.spans: Cache[bytes, list[Span]] = Cache(50_000)
        self.fragments = Fragments()


class WholeTexts:
    """For one call. Any method may raise the filter's refusal."""

    def __init__(self, call: Call, server: str, tool: str, parameters: Any, function: str) -> None:
        self._call, self._workspace, self._server = call, call.workspace, server
        self._tool, self._parameters, self._function = tool, parameters, function
        self._scripts = call.workspace.service(Scripts)
        self._learned = call.connection.state(_Learned)
        if self._learned.scripts is not (loaded := self._scripts.loaded()):
            self._learned.scripts, self._learned.spans, self._learned.fragments = loaded, Cache(50_000), Fragments()

    def before_filter(self, result: Json) -> Json:
        """With a page of bytes, and coloured text, filtered in their places."""
        if self._server == OWN_SERVER:
            for content in self._files(result):
                self._spans(content)
            result = self._with_entry_page(result) if self._tool == "read-entry" else self._with_job_page(result)
        changed: Json = _each_text(result, self._uncut_by_colours)
        return changed

    def after_filter(self, result: Json) -> Json:
        fragments = self._learned.fragments
        return _each_text(result, fragments.removed_from) if fragments else result

    def _spans(self, content: bytes) -> list[Span]:
        key = hashlib.sha256(content).digest()
        if (spans := self._learned.spans.get(key)) is None:
            spans = hidden_spans(content, self._filtered)
            if spans:
                self._learned.fragments.learn(content, spans)
            self._learned.spans.put(key, spans, len(spans) + 1)
        return spans

    def _filtered(self, text: str) -> str:
        fields = {"server_name": self._server, "tool_name": WHOLE_TEXT, "parameters": {}, "duration": 0}
        fields |= {"result": {"text": text}, **self._call.connection.identity}
        shown = (self._scripts.run(self._function, fields, "result") or {}).get("text")
        return shown if isinstance(shown, str) else text

    def _uncut_by_colours(self, text: str) -> str:
        if not ESCAPE.search(content := text.encode(errors="replace")):
            return text
        return page_without(content, 0, len(content), self._spans(content)).decode(errors="replace")

    def _files(self, result: Json) -> Iterator[bytes]:
        said = json.dumps([self._parameters, result], ensure_ascii=False)
        words, views = set(_NAME_PART.findall(said)), self._views(said)
        entries = {entry: view for view in views for entry in view.manifest if _is_named(entry.path, words, said)}
        # A later page of a diff names no file, and a snapshot's summary quotes code.
        compared = [(views[0], views[1])] if self._tool == "change" else []
        for each in result.get("entries", ()) if self._tool == "history" else ():
            if "…" in each.get("summary", "") and each.get("parentId"):
                compared.append(
                    (self._workspace.view(int(each["snapshotId"])), self._workspace.view(int(each["parentId"])))
                )
        for after, before in compared:
            for old, new in after.manifest.changes_since(before.manifest):
                entries |= {entry: view for entry, view in ((old, before), (new, after)) if entry}
        for entry, view in entries.items():
            if entry.kind == "file" and entry.size <= MAX_VALUE_BYTES and not is_binary(content := view.content(entry)):
                yield content if content.isascii() else decode_text(content).encode(errors="replace")

    def _views(self, said: str) -> list[View]:
        """The working files and their base come first."""
        workspace = self._workspace
        views = [working_view(workspace), workspace.view(workspace.snapshot(workspace.head).base_id), workspace.view()]
        for snapshot_id in set(_SNAPSHOT.findall(said)) if self._tool != "history" else ():
            with contextlib.suppress(Refusal):
                views.append(workspace.view(int(snapshot_id)))
        return views

    def _with_entry_page(self, result: Json) -> Json:
        if "offset" not in result:
            return result
        view = self._workspace.view(int(result["snapshotId"]))
        content, offset = view.content(view.entry(int(result["documentId"]))), result["offset"]
        if "text" in result:
            page = self._page(content, offset, offset + len(result["text"].encode()))
            return result | {"text": page.decode(errors="replace")}
        page = self._page(content, offset, offset + len(base64.b64decode(result["contentBase64"])))
        return result | {"contentBase64": base64.b64encode(page).decode()}

    def _page(self, content: bytes, start: int, end: int) -> bytes:
        first = max(start - MAX_HIDDEN_BYTES, 0)
        around = content[first : end + MAX_HIDDEN_BYTES]
        return page_without(around, start - first, end - first, self._spans(around))

    def _with_job_page(self, result: Json) -> Json:
        if self._tool != "shell" or "text" not in result:
            return result
        jobs = self._workspace.main.service(Jobs)
        is_page = "nextOffset" in result
        stream = self._parameters.get("stream", "stdout") if is_page else "both"
        with jobs.with_screen(jobs.get(result["jobId"]), stream) as path, opened_output(path) as output:
            if not is_page:
                # An excerpt is taken from the two ends.
                size, most = os.fstat(output.fileno()).st_size, WHOLE_TEXT_BYTES + MAX_HIDDEN_BYTES
                for start in {0, max(size - most, 0)}:
                    self._spans(os.pread(output.fileno(), most, start))
                return result
            start, end = int(self._parameters.get("offset", 0)), result["nextOffset"]
            first = max(start - MAX_HIDDEN_BYTES, 0)
            around = os.pread(output.fileno(), end - first + MAX_HIDDEN_BYTES, first)
        return result | {"text": self._page(around, start - first, end - first).decode(errors="replace")}


def _is_named(path: str, words: set[str], said: str) -> bool:
    return words.issuperset(_NAME_PART.findall(path)) and json.dumps(printable(path), ensure_ascii=False)[1:-1] in said


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: item if _STRUCTURE.fullmatch(key) else _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
