"""What a folder holds, as deep as stays short.

    package.json
    src/main.ts
    src/pages/ (214 files)

All of the first level is listed. Then folders are opened, the shallowest and smallest first, while the list is short.
"""

from collections import Counter, defaultdict
from heapq import heappop, heappush

from pando.backend.model.manifest import Entry, Manifest, folders_of
from pando.backend.model.text import counted, printable

_SHORT_LIST = 100


def folder_listing(manifest: Manifest, folder: str) -> list[str]:
    """Paths are from the folder, which is "" for the project's own."""
    prefix = f"{folder}/" if folder else ""
    children: defaultdict[str, list[Entry]] = defaultdict(list)
    files_below: Counter[str] = Counter()
    for entry in manifest:
        if entry.path.startswith(prefix):
            children[entry.folder].append(entry)
            files_below.update(folders_of(entry.path) if entry.kind != "directory" else ())

    listed: dict[str, Entry] = {}
    closed = [(0, 0, folder)]
    while closed:
        depth, size, path = heappop(closed)
        if depth and len(listed) - 1 + size > _SHORT_LIST:
            continue
        listed.pop(path, None)
        for entry in children[path]:
            listed[entry.path] = entry
            if inside := children.get(entry.path):
                heappush(closed, (depth + 1, len(inside), entry.path))

    rows = []
    for path, entry in sorted(listed.items()):
        ending = f"/ ({counted(files_below[path], 'file')})" if entry.kind == "directory" else ""
        rows.append(printable(path.removeprefix(prefix)) + ending)
    return rows
