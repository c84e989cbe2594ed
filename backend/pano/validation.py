"""What a doc, a comment and a file may be."""

import base64
import mimetypes
import re
from dataclasses import dataclass

from pando.backend.model import limits
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.pano_settings import pano_settings

SUPERVISOR = "supervisor"

_NOT_IN_NAMES = re.compile("[/\\\\\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MIME_TYPE = re.compile(r"[\w.+-]{1,100}/[\w.+-]{1,100}(;[ -~]{1,100})?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Upload:
    filename: str
    mime_type: str
    content: bytes


def checked_title(title: str) -> str:
    if len(title) > limits.MAX_TITLE_CHARACTERS:
        message = f"The title has {len(title)} characters, and may have {limits.MAX_TITLE_CHARACTERS}."
        raise Refusal("limit-exceeded", message, "Shorten it.")
    if not title.strip():
        raise Refusal("invalid-request", "The title is empty.", "Give it a title.")
    return title


def checked_markdown(markdown: str) -> str:
    return _within(markdown, limits.MAX_MARKDOWN_BYTES, "markdown")


def checked_comment(text: str, noun: str = "comment") -> str:
    if not text.strip():
        raise Refusal("invalid-request", f"The {noun} is empty.", "Write something.")
    return _within(text, limits.MAX_COMMENT_BYTES, noun)


def _within(text: str, most: int, noun: str) -> str:
    if (size := len(text.encode())) > most:
        message = f"The {noun} has {size} bytes, and may have {most // 1024} KiB."
        raise Refusal("limit-exceeded", message, "Shorten it, or put the rest in a file.")
    return text


def life_in_days(asked: int | None, earlier: int | None) -> int:
    """A save that asks for nothing keeps the life that the doc had."""
    most = pano_settings().max_ttl_days
    if asked is not None and asked > most:
        raise Refusal("limit-exceeded", f"A doc may live {most} days at most.", f"Ask for 1 to {most} days.")
    return asked or min(earlier or limits.DEFAULT_DOC_DAYS, most)


def check_filename(name: str) -> None:
    if name.strip() in ("", ".", "..") or _NOT_IN_NAMES.search(name) or len(name.encode()) > limits.MAX_NAME_BYTES:
        hint = f"Use a plain name of at most {limits.MAX_NAME_BYTES} bytes, without folders or control characters."
        raise Refusal("invalid-request", f"{clip(name, 80)!r} cannot be a file's name.", hint)


def check_file_size(name: str, size: int) -> None:
    if size > limits.MAX_DOC_FILE_BYTES:
        message = f"{name} is larger than {limits.MAX_DOC_FILE_BYTES // limits.MIB} MiB."
        raise Refusal("limit-exceeded", message, "Compress it or split it.")


def check_file_count(count: int) -> None:
    if count > limits.MAX_DOC_FILES:
        message = f"The doc would have {count} files, and may have {limits.MAX_DOC_FILES}."
        raise Refusal("limit-exceeded", message, "Put them in an archive, or in another doc.")


def upload_of(filename: str, mime_type: str | None, data: str) -> Upload:
    check_filename(filename)
    if mime_type is not None and not _MIME_TYPE.fullmatch(mime_type):
        raise Refusal("invalid-request", f"{clip(mime_type, 80)!r} is no MIME type.", "Write one such as image/png.")
    try:
        content = base64.b64decode("".join(data.split()), validate=True)
    except ValueError as error:
        raise Refusal("invalid-request", f"The data of {filename} is not base64.", "Encode its bytes.") from error
    check_file_size(filename, len(content))
    return Upload(filename, mime_type or mimetypes.guess_type(filename)[0] or "application/octet-stream", content)
