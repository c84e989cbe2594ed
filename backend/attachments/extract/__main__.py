"""`python -m pando.backend.attachments.extract markdown|text NAME MIB < DOCUMENT`: the child that reads a document."""

import contextlib
import io
import re
import resource
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from pando.backend.attachments.extract import readers
from pando.backend.attachments.extract.child import REFUSED
from pando.backend.model.content import is_binary
from pando.backend.model.limits import EXTRACT_SECONDS, MAX_EXTRACTED_BYTES, MAX_UNPACKED_BYTES, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip

_KINDS = "Pando reads PDF, DOCX, XLSX, PPTX, HTML and text."
_OFFICE = {"word/": readers.docx, "xl/": readers.xlsx, "ppt/": readers.pptx}
_BINARY_SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx")
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b", re.IGNORECASE)


def _reader_of(name: str, content: bytes) -> readers.Reader:
    if content.startswith(b"PK"):
        return _office_reader(content)
    if content.lstrip().startswith(b"%PDF-") or (name.endswith(".pdf") and b"%PDF-" in content[:1024]):
        return readers.pdf
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise readers.ENCRYPTED
        raise Refusal("unreadable-document", "is in an old Office format.", "Save it as DOCX, XLSX or PPTX.")
    if name.endswith((".html", ".htm", ".xhtml")) or _HTML.match(content):
        return readers.html
    if name.endswith(_BINARY_SUFFIXES):
        raise ValueError(f"it does not begin as a {name.rpartition('.')[2].upper()} file does")
    if is_binary(content):
        raise Refusal("unreadable-document", "is no document that can be read.", _KINDS)
    return readers.plain


def _office_reader(content: bytes) -> readers.Reader:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
    # A part cannot yield more than it declares: zipfile stops there.
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise Refusal("limit-exceeded", f"unpacks to more than {MAX_UNPACKED_BYTES // MIB} MiB.", "Split it.")
    if any(part.flag_bits & 1 for part in parts):
        raise readers.ENCRYPTED
    for folder, reader in _OFFICE.items():
        if any(part.filename.startswith(folder) for part in parts):
            return reader
    raise Refusal("unreadable-document", "is an archive, but no Office document.", _KINDS)


def _joined(blocks: Iterator[str]) -> bytes:
    whole = bytearray()
    for block in blocks:
        whole += block.encode(errors="replace")
        if len(whole) > MAX_EXTRACTED_BYTES:
            hint = "Split it. A large sheet is better saved as CSV, for file-stats."
            raise Refusal("limit-exceeded", f"holds more than {MAX_EXTRACTED_BYTES // MIB} MiB of text.", hint)
    return bytes(whole.strip(b"\n") + b"\n")


def _read(name: str, as_text: bool, memory_mib: int) -> bytes:
    """Libraries that run out of memory may blame the file, or pass over a part of it."""
    too_much = Refusal("limit-exceeded", f"takes more than {memory_mib} MiB of memory to read.", "Split it.")
    try:
        content = sys.stdin.buffer.read()
        text = _joined(_reader_of(name.lower(), content)(content, as_text))
        if not _has_reached(memory_mib):
            return text
    except Refusal:
        raise
    except MemoryError:
        pass
    # The libraries raise all manner of errors at a damaged file.
    except Exception as error:
        with contextlib.suppress(MemoryError):
            detail = clip(" ".join(str(error).split()).rstrip(".") or type(error).__name__, 200)
            if "out of memory" not in detail.lower() and not _has_reached(memory_mib):
                hint = "Get it again, or save it anew."
                raise Refusal("unreadable-document", f"is damaged: {detail}.", hint) from error
    raise too_much


def _has_reached(memory_mib: int) -> bool:
    with contextlib.suppress(OSError):
        peak = re.search(rb"VmPeak:\s*(\d+) kB", Path("/proc/self/status").read_bytes())
        return peak is not None and int(peak[1]) * 1024 > 0.98 * memory_mib * MIB
    return False


def main() -> None:
    form, name, memory_mib = sys.argv[1], sys.argv[2], int(sys.argv[3])
    # The limit of time holds even if the parent is gone. macOS refuses the one of memory.
    for kind, most in ((resource.RLIMIT_CPU, EXTRACT_SECONDS + 5), (resource.RLIMIT_AS, memory_mib * MIB)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))
    # openpyxl would load numpy, whose threads alone can take up the limit of memory on a large machine.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    try:
        sys.stdout.buffer.write(_read(name, form == "text", memory_mib))
    except Refusal as refusal:
        sys.stdout.buffer.write(f"{refusal.code}\n{refusal.message}\n{refusal.hint}\n".encode(errors="replace"))
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
