"""The stored forms of contents, syntax tables, facts and manifests: msgpack, compressed with zstd.

A column is first made of small numbers that repeat, and then split by byte, since long runs compress best:

    IDs 1000, 1002, 1004  ->  steps 1000, 2, 2  ->  zigzag 2000, 4, 4  ->  planes d0 04 04 and 07 00 00

Zigzag puts the sign in the lowest bit, so that a small step backwards is a small number too.

Values are stored by position, so any change here needs a new format in `schema.py`. Kinds are stored
by name, because their codes hold in one process only. Paths are stored as bytes, because they need not be UTF-8.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from functools import lru_cache
from itertools import starmap
from typing import Any

import msgspec
import numpy as np
import zstandard
from numpy.typing import NDArray

from pando.backend.model.facts import Facts
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.manifest import Delta, Entry, Manifest
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import VOCABULARY, Ids, Predecessor, SyntaxTable
from pando.backend.store.database import DAMAGE_HINT


def compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=3, write_checksum=True).compress(data)


def decompress(data: bytes) -> bytes:
    try:
        return zstandard.decompress(data)
    except (zstandard.ZstdError, TypeError, MemoryError) as error:
        raise Refusal("store-unavailable", f"A stored value is damaged: {error}.", DAMAGE_HINT) from error


def pack(value: object) -> bytes:
    return compress(msgspec.msgpack.encode(value))


def unpack(data: bytes) -> Any:
    return msgspec.msgpack.decode(decompress(data))


def _pack_numbers(column: NDArray[np.integer]) -> list[bytes]:
    """Zigzag numbers as planes of their first bytes, second bytes and so on. The high planes are mostly zero."""
    numbers = column.astype(np.int64)
    zigzag = ((numbers << 1) ^ (numbers >> 63)).astype("<u8")
    width = (int(zigzag.max(initial=1)).bit_length() + 7) // 8
    planes = zigzag.view(np.uint8).reshape(-1, 8)
    return [planes[:, plane].tobytes() for plane in range(width)]


def _unpack_numbers(planes: Sequence[bytes]) -> Ids:
    zigzag = np.zeros(len(planes[0]), np.int64)
    for position, plane in enumerate(planes):
        zigzag |= np.frombuffer(plane, np.uint8).astype(np.int64) << (8 * position)
    return (zigzag >> 1) ^ -(zigzag & 1)


def _steps(column: NDArray[np.integer]) -> Ids:
    return np.ediff1d(column.astype(np.int64), to_begin=column[:1].astype(np.int64)).astype(np.int64)


def pack_table(table: SyntaxTable) -> bytes:
    # Kind, role and field go together, so each row stores one index into the table's own list of their names.
    triples = (table.kinds.astype(np.int64) << 32) | (table.roles.astype(np.int64) << 16) | table.fields
    distinct, indexes = np.unique(triples, return_inverse=True)
    names = [[VOCABULARY.names[(triple >> shift) & 0xFFFF] for shift in (32, 16, 0)] for triple in distinct.tolist()]
    rows = np.arange(len(table))
    # An inner node mostly ends where its last descendant does.
    lengths = np.where(table.sizes == 1, table.ends - table.starts, table.ends - table.ends[rows + table.sizes - 1])
    columns = (indexes, _steps(table.starts), lengths, rows - table.parents, table.sizes, _steps(table.ids))
    return pack([names, [_pack_numbers(column) for column in columns], *map(astuple, table.predecessors)])


def unpack_table(data: bytes) -> SyntaxTable:
    names, columns, *predecessors = unpack(data)
    indexes, start_steps, lengths, distances, sizes, id_steps = map(_unpack_numbers, columns)
    codes = np.array([[VOCABULARY.code(name) for name in triple] for triple in names], np.uint16)
    rows = np.arange(len(indexes))
    starts = np.cumsum(start_steps)
    leaf_ends = starts + lengths
    return SyntaxTable(
        kinds=codes[indexes, 0],
        roles=codes[indexes, 1],
        fields=codes[indexes, 2],
        starts=starts.astype(np.int32),
        ends=np.where(sizes == 1, leaf_ends, leaf_ends[rows + sizes - 1] + lengths).astype(np.int32),
        parents=(rows - distances).astype(np.int32),
        sizes=sizes.astype(np.int32),
        ids=np.cumsum(id_steps),
        predecessors=tuple(Predecessor(*each) for each in predecessors),
    )


def pack_facts(facts: Facts) -> bytes:
    # Each pair of target and alias is ranked as one number, which sorts many times faster than rows do.
    targets, vias = (np.unique(column, return_inverse=True)[1] for column in (facts.targets, facts.vias))
    _, firsts, indexes = np.unique(targets << 32 | vias, return_index=True, return_inverse=True)
    columns = (facts.kinds, _steps(facts.sources), indexes, _steps(facts.targets[firsts]), facts.vias[firsts])
    return pack([_pack_numbers(column) for column in (*columns, facts.comment_lines, facts.merged.ravel())])


def unpack_facts(data: bytes) -> Facts:
    kinds, source_steps, indexes, target_steps, vias, lines, merged = map(_unpack_numbers, unpack(data))
    targets = np.cumsum(target_steps)
    return Facts(kinds, np.cumsum(source_steps), targets[indexes], vias[indexes], lines, merged.reshape(-1, 2))


def _pack_entries(entries: Iterable[Entry]) -> list[tuple[object, ...]]:
    return [
        (
            *(entry.document_id, entry.version_id, os.fsencode(entry.path)),
            *(entry.kind, entry.mode, entry.size, entry.language, entry.opaque_reason, entry.link_group),
        )
        for entry in entries
    ]


def _unpack_entries(rows: list[Any]) -> tuple[Entry, ...]:
    return tuple(starmap(_unpack_entry, rows))


# Manifests agree on nearly every entry. Sharing those saves making them, and comparing them.
@lru_cache(16_384)
def _unpack_entry(document_id: DocumentId, version_id: VersionId, path: bytes, *rest: Any) -> Entry:
    return Entry(document_id, version_id, os.fsdecode(path), *rest)


def pack_delta(delta: Delta) -> bytes:
    return pack([_pack_entries(delta.written), delta.removed, delta.reindex, delta.carried])


def unpack_delta(data: bytes) -> Delta:
    written, removed, reindex, carried = unpack(data)
    return Delta(_unpack_entries(written), tuple(removed), None if reindex is None else tuple(reindex), carried)


def pack_manifest(manifest: Manifest) -> bytes:
    return pack([_pack_entries(manifest), manifest.common_epoch, manifest.epochs, manifest.carried])


def unpack_manifest(data: bytes) -> Manifest:
    entries, *rest = unpack(data)
    return Manifest({entry.document_id: entry for entry in _unpack_entries(entries)}, *rest)
