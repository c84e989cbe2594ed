"""What a file's bytes are: binary or text, in which encoding, and in which lines. Nothing else decides that."""

import codecs
from collections.abc import Iterator

# Those of UTF-32 come first, since one of them begins with one of UTF-16.
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_UNMARKED_ENCODINGS = ["utf-8", "cp1252", "latin-1"]
_BINARY_WINDOW = 8000


def is_binary(content: bytes) -> bool:
    """Git's rule, a NUL in the first 8,000 bytes, but with UTF-16 and UTF-32 taken as the text that they hold."""
    return b"\0" in ascii_compatible(content)[:_BINARY_WINDOW]


def is_wide_or_full_of_nuls(content: bytes) -> bool:
    """Then it cannot be managed source, though that may hold a stray NUL in a string."""
    head = content[:_BINARY_WINDOW]
    return bool(wide_encoding(content)) or head.count(0) * 3 > len(head)


def decode_text(content: bytes, *, is_source: bool = False) -> str:
    """In the encoding of its byte order mark, which is dropped; else in UTF-8 if it is valid, or Windows-1252.

    Managed source is UTF-8 by definition, and keeps its mark so that offsets hold.
    """
    # These need no detector, whose import takes a tenth of a second.
    if is_source or content.isascii():
        return content.decode()
    # The library takes a mark with nothing after it for text, or logs it as damage.
    if content in (*_WIDE_MARKS, codecs.BOM_UTF8):
        return ""
    from bs4 import UnicodeDammit

    return UnicodeDammit(content, user_encodings=_UNMARKED_ENCODINGS).unicode_markup or ""


def encoding_of(content: bytes, *, is_source: bool = False) -> tuple[bytes, str]:
    """The byte order mark that it begins with, if any, and the encoding in which `decode_text` reads the rest."""
    for mark, name in (*_WIDE_MARKS.items(), (codecs.BOM_UTF8, "utf-8")):
        if content.startswith(mark):
            return mark, name
    if is_source or content.isascii():
        return b"", "utf-8"
    from bs4 import UnicodeDammit

    return b"", UnicodeDammit(content, user_encodings=_UNMARKED_ENCODINGS).original_encoding or "utf-8"


def possible_encodings(beginning: bytes) -> Iterator[str]:
    """What `decode_text` would try, in order, for a file that is too large to hold."""
    from bs4.dammit import EncodingDetector

    return EncodingDetector(beginning, user_encodings=_UNMARKED_ENCODINGS).encodings


def wide_encoding(content: bytes) -> str | None:
    """UTF-16 or UTF-32 with its byte order, if the content begins with that mark."""
    return next((name for mark, name in _WIDE_MARKS.items() if content.startswith(mark)), None)


def ascii_compatible(content: bytes) -> bytes:
    """For searching and splicing as bytes: UTF-16 and UTF-32 become UTF-8, and all else stays as it is."""
    return decode_text(content).encode() if wide_encoding(content) else content


def comparable(*contents: bytes) -> list[bytes]:
    """Versions of one file in which equal lines have equal bytes. They become UTF-8 only if one of them is wide."""
    if any(map(wide_encoding, contents)):
        return [decode_text(content).encode() for content in contents]
    return list(contents)


def encoded_like(text: bytes, original: bytes) -> bytes:
    """The way back from `ascii_compatible` and `comparable`, to the encoding of `original`."""
    encoding = wide_encoding(original)
    return f"\ufeff{text.decode()}".encode(encoding) if encoding else text


def split_lines(text: bytes) -> list[bytes]:
    """With their ends. LF, CRLF and a lone CR each end a line, as in `syntax.line_starts`."""
    return text.splitlines(keepends=True)
