"""The tools that read text: view, grep and cache_read."""

from typing import Annotated

from msgspec import Meta

from pando.backend.context.grep.patterns import compiled
from pando.backend.context.grep.results import places, report
from pando.backend.context.grep.search import Mode, Search, search_page
from pando.backend.context.response_cache import ResponseCache
from pando.backend.context.view_file import view_file
from pando.backend.context.working_files import working_view
from pando.backend.edits.check.stale_reads import ReadMarks
from pando.backend.model import limits
from pando.backend.model.ids import parse_id
from pando.backend.model.refusal import Json
from pando.backend.model.replies.code import SearchHits
from pando.backend.model.requests import Id, Request
from pando.backend.tools.tool import Call, tool

Offset = Annotated[int, Meta(ge=0, le=2**31)]
Limit = Annotated[int, Meta(ge=1, le=limits.MAX_TEXT_LINES)]
Context = Annotated[int, Meta(ge=0, le=limits.MAX_CONTEXT_LINES)]
PatternText = Annotated[str, Meta(min_length=1, max_length=limits.MAX_PATTERN_CHARACTERS)]
PathText = Annotated[str, Meta(max_length=4096)]

VIEW_GUIDE = """
Shows a text file of the workspace with line numbers: the head's, or its draft if the sibling has one (`draft: true`).
`offset` is the number of lines to skip, and `limit` is 200 unless you give it. A last line says what remains. Lines
are cut at 2,000 characters. Nothing outside the workspace can be read, nor can ignored files and dependencies.
The files under `.pando/` can: staged files, the logs of runs, and the guides.

```json
{"file_path": "src/user.ts", "offset": 5, "limit": 10}
```

For a folder, or "." for the project, it lists the paths inside. A subfolder that would make the list long is one line,
with its number of files.

```json
{"file_path": "src"}
```
"""

GREP_GUIDE = r"""
Searches the workspace's text, drafts included, with the newest files first. Binary files and what `.gitignore` or
`.pandoignore` lists are passed over. A hit in managed code ends with the ID and name of the declaration around it,
which `read-node` and the edit tools take.

```json
{"pattern": "getUser\\(", "type": "ts", "after": 1}
```

```text
src/main.ts:5:  const user = getUser(1);  [node 412 run]
src/main.ts-6-  if (user) {
```

| Field | Means |
|---|---|
| `pattern` | RE2 syntax: no look-around or back-references. Begin with `(?i)` to ignore case. |
| `literal_text` | The pattern is plain text. |
| `multiline` | A match may span lines, and `.` matches a line break. |
| `path`; `include`; `type` | A file or folder; a glob such as `*.{ts,tsx}` or `!*.test.ts`; `ts`, `js`, `py`, `md`… |
| `output_mode` | `content` (the default), `files_with_matches`, or `count` of matching lines in each file |
| `before`, `after` | Lines of context, for `content` |
| `offset`, `head_limit` | Skip so many lines or files, and give so many (100). A last line says if more remain. |
"""

CACHE_GUIDE = """
A long reply of `view`, `grep`, `change`, `pano`, `task` or an outside server comes as `{cache_id, totalBytes,
totalLines, preview}`. This tool reads the whole: `limit` lines (200, or what fits in 15,000 bytes) after skipping
`offset`. With `pattern`, a regular expression as in `grep`, it gives matching lines, and `context_lines` around each.

```json
{"cache_id": "<cached src/user.ts>", "pattern": "export", "context_lines": 1}
```

The cache belongs to your connection. When it is full, the reply that you read longest ago is `evicted`.
"""


class ViewRequest(Request, frozen=True, rename=None):
    file_path: PathText
    offset: Offset = 0
    limit: Limit = limits.TEXT_PAGE_LINES


class GrepRequest(Request, frozen=True, rename=None):
    pattern: PatternText
    path: PathText = ""
    include: Annotated[str, Meta(max_length=1000)] | None = None
    type: str | None = None
    literal_text: bool = False
    before: Context = 0
    after: Context = 0
    multiline: bool = False
    output_mode: Mode = "content"
    offset: Offset = 0
    head_limit: Limit = limits.SEARCH_PAGE_HITS

    def __post_init__(self) -> None:
        if (self.before or self.after) and self.output_mode != "content":
            raise ValueError("`before` and `after` apply only to the output_mode `content`")


class CacheReadRequest(Request, frozen=True, rename=None):
    cache_id: str
    offset: Offset = 0
    limit: Limit = limits.TEXT_PAGE_LINES
    pattern: PatternText | None = None
    context_lines: Context = 0

    def __post_init__(self) -> None:
        if self.context_lines and self.pattern is None:
            raise ValueError("`context_lines` needs `pattern`")


class PaneSearchRequest(Request, frozen=True):
    snapshot_id: Id
    pattern: PatternText


@tool(
    "view", "Read a file by path, with line numbers, or list the files in a folder.", read_only=True, guide=VIEW_GUIDE
)
def _view(call: Call, request: ViewRequest) -> Json:
    return view_file(call.workspace, request.file_path, request.offset, request.limit)


@tool("grep", "Search text by regular expression. Hits in code give node IDs.", read_only=True, guide=GREP_GUIDE)
def _grep(call: Call, request: GrepRequest) -> Json:
    pattern, view = compiled(request.pattern, request.literal_text, request.multiline), working_view(call.workspace)
    scope = (request.path, request.include, request.type)
    search = Search(pattern, request.head_limit, request.offset, request.output_mode, *scope)
    found = report(view, search, search_page(view, search, call.cancelled), request.before, request.after)
    call.connection.state(ReadMarks).note_listed(view.snapshot_id, found.node_ids)
    return {"text": found.text}


@tool("cache_read", "Page or filter a long reply by its cache_id.", read_only=True, guide=CACHE_GUIDE)
def _cache_read(call: Call, request: CacheReadRequest) -> Json:
    cache, window = call.connection.state(ResponseCache), (request.cache_id, request.offset, request.limit)
    if request.pattern is None:
        return {"text": cache.page(*window)}
    return {"text": cache.matching(*window, compiled(request.pattern), request.context_lines)}


@tool("pane-search", "Search a snapshot's text.", audience="person", read_only=True)
def _pane_search(call: Call, request: PaneSearchRequest) -> SearchHits:
    """Text between slashes is a regular expression. Lower case matches both cases."""
    text = request.pattern
    is_regex = len(text) > 2 and text[0] == text[-1] == "/"
    source = text[1:-1] if is_regex else "".join(f"\\{c}" if c.isascii() and not c.isalnum() else c for c in text)
    search = Search(compiled(f"(?i){source}" if text == text.lower() else source), limits.SEARCH_PAGE_HITS)
    page = search_page(call.workspace.view(parse_id(request.snapshot_id)), search, call.cancelled)
    return SearchHits(places(page), page.has_more)
