"""Creating, replacing and deleting entries as wholes."""

import stat
from collections.abc import Mapping
from dataclasses import replace

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.entry_names import require_contained_links, require_writable
from pando.backend.languages.recognition import Recogniser
from pando.backend.languages.registry import language_of
from pando.backend.model.limits import MAX_PATH_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.syntax import Source
from pando.backend.model.text import counted, printable
from pando.backend.workspace.view import View

_LINK_MODE = 0o777


def expected_entry(view: View, document_id: int, version_id: int, prefix: str = "") -> Entry:
    """An entry that may be written and that is as the caller last saw it. `prefix` leads to the fields of a request."""
    entry = view.entry(document_id, f"{prefix}documentId")
    require_writable(entry.path)
    if entry.version_id != version_id:
        raise Refusal(
            "stale",
            f"{entry.path} is at version {entry.version_id}, not {prefix}expectedDocumentVersionId {version_id}.",
            "Read it again with read-entry, and base the change on what it holds now.",
            details={"documentId": str(entry.document_id), "currentDocumentVersionId": str(entry.version_id)},
        )
    return entry


def written_item(entry: Entry) -> Json:
    return {
        "documentId": str(entry.document_id),
        "documentVersionId": str(entry.version_id),
        "path": printable(entry.path),
    }


def refuse_source_name(path: str) -> None:
    if language_of(path):
        raise Refusal(
            "managed-source",
            f"{path} is the name of a source file, which write-entry does not write.",
            "Create and change source with edit. "
            "Source that has an opaqueReason can be replaced with replace-opaque-values.",
        )


def create_file(
    candidate: Candidate, path: str, mode: int | None, content: bytes, language: str | None = None
) -> Entry:
    if language is None:
        refuse_source_name(path)
    if mode and mode & (stat.S_ISUID | stat.S_ISGID):
        message = f"mode {mode:04o} would let the file run with its owner's rights."
        raise invalid(message, f"Use {mode & 0o777:04o}.")
    return candidate.create(path, "file", 0o644 if mode is None else mode, content, language)


def create_directory(candidate: Candidate, path: str, mode: int | None) -> Entry:
    return candidate.create(path, "directory", 0o755 if mode is None else mode, b"")


def create_symlink(candidate: Candidate, path: str, mode: int | None, target: bytes) -> Entry:
    if not 1 <= len(target) <= MAX_PATH_BYTES or b"\0" in target:
        message = f"targetBase64 must decode to 1 to {MAX_PATH_BYTES} bytes with no NUL."
        raise invalid(message, "Encode a path relative to the link's folder.")
    if mode not in (None, _LINK_MODE):
        raise invalid("The mode of a symlink is always 0777.", "Leave mode out.")
    before = candidate.view
    entry = candidate.create(path, "symlink", _LINK_MODE, target)
    view = candidate.view
    require_contained_links(before, view)
    reached = view.manifest.by_path.get(view.manifest.resolve(path, view.content) or "")
    if not (reached and (reached.language or reached.kind == "directory")):
        # It would make code of a file that is written as plain bytes.
        refuse_source_name(path)
    return entry


def create_hardlink(candidate: Candidate, path: str, mode: int | None, target_id: int) -> Entry:
    target = candidate.view.entry(target_id, "targetDocumentId")
    _require_opaque_file(target)
    require_writable(target.path)
    refuse_source_name(target.path)
    refuse_source_name(path)
    if mode not in (None, target.mode):
        message = f"A hard link shares its mode with {target.path}, which has {target.mode:04o}."
        raise invalid(message, "Leave mode out.")
    entry = candidate.create(path, "file", target.mode, candidate.view.content(target))
    # The target's own ID may still name a group that it once left.
    group = target.link_group or entry.document_id
    candidate.write({replace(each, link_group=group): None for each in (target, entry)})
    return entry


def replace_values(candidate: Candidate, replacements: Mapping[Entry, bytes]) -> list[Entry]:
    """Give files, and their hard links, new content. Returns the new entry of each file that was named."""
    view = candidate.view
    contents: dict[Entry, bytes] = {}
    for entry, content in replacements.items():
        _require_opaque_file(entry)
        for link in (entry, *_hard_links(view, entry)):
            _require_opaque_file(link)
            require_writable(link.path)
            if contents.setdefault(link, content) != content:
                message = f"{entry.path} is a hard link of another file here, and their contents differ."
                raise invalid(message, "Name one of them: both get its content.")
    candidate.write(dict(_revised(candidate, old, new) for old, new in contents.items() if view.content(old) != new))
    return [candidate.view.entry(entry.document_id) for entry in replacements]


def delete_entry(candidate: Candidate, entry: Entry) -> None:
    before = candidate.view
    if held := sum(each.folder == entry.path for each in before.manifest):
        message = f"{entry.path} is not empty: it holds {counted(held, 'item')}."
        raise Refusal("not-empty", message, "Delete what it holds first, in one transaction if need be.")
    links = _hard_links(before, entry)
    candidate.write({replace(links[0], link_group=None): None} if len(links) == 1 else {}, [entry.document_id])
    if entry.kind == "symlink":
        require_contained_links(before, candidate.view)


def _revised(candidate: Candidate, entry: Entry, content: bytes) -> tuple[Entry, Source | bytes]:
    """Source that was opaque for its encoding or size becomes managed once its bytes allow."""
    revised = candidate.revise(entry, len(content))
    language, reason = Recogniser(candidate.view.manifest.by_path).recognise(entry.path, content)
    if language is None:
        return replace(revised, opaque_reason=reason), content
    return replace(revised, language=language, opaque_reason=None), candidate.new_source(entry, language, content)


def _hard_links(view: View, entry: Entry) -> list[Entry]:
    if entry.link_group is None:
        return []
    return [each for each in view.manifest if each.link_group == entry.link_group and each != entry]


def _require_opaque_file(entry: Entry) -> None:
    if entry.language:
        message = f"{entry.path} is managed source, which is not written or linked as plain bytes."
        raise Refusal("managed-source", message, "Change it with edit.")
    if entry.kind != "file":
        hint = "Name a regular file. To change a link's target, delete the link and create it again."
        raise invalid(f"{entry.path} is a {entry.kind}, not a regular file.", hint)
