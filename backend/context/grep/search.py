"""One page of a search. Workers scan files in order, and stop once the page is full."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from pando.backend.browse.globs import Glob, require_closed
from pando.backend.context.grep.candidates import Candidates
from pando.backend.context.grep.file_types import endings_of
from pando.backend.context.grep.patterns import Hit, Pattern
from pando.backend.context.settings import settings_of
from pando.backend.context.working_files import find_entry, plain_text
from pando.backend.model.limits import MAX_VALUE_BYTES, SEARCH_SECONDS
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View

Mode = Literal["content", "files_with_matches", "count"]


@dataclass(frozen=True)
class Search:
    """`offset` and `limit` count lines in the mode `content`, and files in the others."""

    pattern: Pattern
    limit: int
    offset: int = 0
    mode: Mode = "content"
    path: str = ""
    include: str | None = None
    file_type: str | None = None


@dataclass(frozen=True)
class FileHits:
    """`count` is of all the file's matching lines only in the mode `count`."""

    entry: Entry
    text: bytes
    hits: list[Hit]
    count: int


@dataclass(frozen=True)
class Page:
    files: list[FileHits]
    has_more: bool
    too_large: list[Entry]


def search_page(view: View, search: Search, cancelled: threading.Event) -> Page:
    entries = _chosen(view, search)
    too_large = [entry for entry in entries if entry.size > MAX_VALUE_BYTES]
    entries = [entry for entry in entries if entry.size <= MAX_VALUE_BYTES]
    if query := search.pattern.index_query:
        entries = view.workspace.service(Candidates).narrowed(view, entries, query)
    files, passed, end = [], 0, search.offset + search.limit
    for found in _scanned(view, search, entries, cancelled):
        if hits := found.hits[max(search.offset - passed, 0) : end - passed]:
            files.append(FileHits(found.entry, found.text, hits, found.count))
        passed += len(found.hits)
        if passed > end:
            break
    return Page(files, passed > end, too_large)


def _chosen(view: View, search: Search) -> list[Entry]:
    start = find_entry(view, search.path, "path")
    entries = view.workspace.service(Candidates).below(view, start.path if start else "")
    if search.file_type:
        endings = endings_of(search.file_type)
        entries = [entry for entry in entries if entry.path.endswith(endings)]
    if search.include:
        wanted = search.include.removeprefix("!")
        require_closed(wanted, "include")
        glob = Glob(wanted.removeprefix("./").lstrip("/") if "/" in wanted else f"**/{wanted}", "include")
        skipped = len(start.path) + 1 if start else 0
        entries = [
            entry
            for entry in entries
            if (glob.matches(entry.path) or glob.matches(entry.path[skipped:])) == (wanted == search.include)
        ]
    return entries


def _scanned(view: View, search: Search, entries: list[Entry], cancelled: threading.Event) -> Iterator[FileHits]:
    deadline, workers = time.monotonic() + SEARCH_SECONDS, settings_of(view.workspace).search.workers
    finished = threading.Event()

    def check() -> None:
        if cancelled.is_set() or finished.is_set():
            raise Refusal("cancelled", "The search was cancelled.", "Search again.")
        if time.monotonic() > deadline:
            hint = "Narrow it with path, type or include, or simplify the pattern."
            raise Refusal("limit-exceeded", f"The search took more than {SEARCH_SECONDS} s.", hint)

    batches = list(in_batches(entries))
    if len(batches) <= 1:
        yield from _scan(view, search, entries, check)
        return
    with ThreadPoolExecutor(workers, "search") as pool:
        waiting: deque[Future[list[FileHits]]] = deque()
        try:
            for batch in batches:
                waiting.append(pool.submit(_scan, view, search, batch, check))
                if len(waiting) >= workers:
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        finally:
            finished.set()


def _scan(view: View, search: Search, entries: list[Entry], check: Callable[[], None]) -> list[FileHits]:
    found, room = [], search.offset + search.limit + 1
    for entry in entries:
        text = plain_text(view, entry) or b""
        matching = search.pattern.hits(text, check)
        if hits := list(itertools.islice(matching, room if search.mode == "content" else 1)):
            count = len(hits) + (sum(1 for _ in matching) if search.mode == "count" else 0)
            found.append(FileHits(entry, text, hits, count))
            room -= len(hits)
            if not room:
                break
    return found
