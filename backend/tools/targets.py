"""How a request names code without an ID: `file_path`, with a `name`, a `line` or both."""

from typing import Annotated

from msgspec import Meta, field

from pando.backend.browse.locate import locate_symbol
from pando.backend.context.working_files import find_entry, from_the_top
from pando.backend.edits.candidate import Candidate
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_PATH_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.syntax import Source
from pando.backend.model.text import clip
from pando.backend.tools.mutation import MutationRequest
from pando.backend.workspace.view import View

PathText = Annotated[str, Meta(min_length=1, max_length=MAX_PATH_BYTES)]
NameText = Annotated[str, Meta(min_length=1, max_length=1024)]
Line = Annotated[int, Meta(ge=1)]

NAMING_GUIDE = """\
`name` is one that the file declares or uses: `total`, `Cart.add`, `add.item`. `line` is that of the declaration or of a
use. Give either or both. If several symbols fit, the refusal is `ambiguous`, and lists their lines and IDs."""


class SymbolRequest(MutationRequest, frozen=True, kw_only=True):
    """A subclass has a field for the symbol's ID, which these three replace."""

    file_path: PathText | None = field(default=None, name="file_path")
    name: NameText | None = None
    line: Line | None = None

    def require_one_target(self, id_field: str, has_id: bool) -> None:
        has_detail = self.name is not None or self.line is not None
        if (has_id and (self.file_path or has_detail)) or not (has_id or (self.file_path and has_detail)):
            raise ValueError(f"Give either `file_path` with `name` or `line`, or `{id_field}`")

    def symbol_in(self, candidate: Candidate, symbol_id: str | None, *, past_aliases: bool = False) -> int:
        if symbol_id:
            return parse_id(symbol_id)
        source = source_at(candidate.view, self.file_path or "")
        if self.line:
            candidate.named_by_line.add(source.document_id)
        return locate_symbol(candidate.view, source, self.name, self.line, past_aliases=past_aliases).id


def source_at(view: View, path: str) -> Source:
    entry = find_entry(view, path, "file_path")
    if entry is None or not entry.language:
        raise invalid(f"file_path {clip(path, 200)!r} is not a managed source file.", "Change other files with edit.")
    return view.source(entry)


def entry_at(view: View, path: str) -> Entry:
    """A link is itself, and not what it leads to."""
    entry = view.manifest.by_path.get(project_path(view, path, "file_path").removesuffix("/"))
    if entry is None:
        raise Refusal("not-found", f"file_path {clip(path, 200)!r} is not in the workspace.", "Check the path.")
    return entry


def project_path(view: View, path: str, field_name: str) -> str:
    """From the project's top, with links among its folders followed. It need not exist, and keeps a final slash."""
    relative = from_the_top(view.workspace, path)
    is_folder = path.endswith("/") or relative.name in ("", "..")
    folder = None
    if not relative.is_absolute():
        folder = view.manifest.resolve(str(relative if is_folder else relative.parent), view.content)
    if folder is None:
        message = f"{field_name} {clip(path, 200)!r} does not lead to anything inside the workspace."
        raise invalid(message, "Give a path from the project's folder, such as src/main.ts.")
    return f"{folder}/{'' if is_folder else relative.name}".removeprefix("/")
