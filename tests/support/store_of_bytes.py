"""A store in which release 0.1.0 holds Go and Rust as bytes, and a C header as C++.

Run this file with that release and its `tests/` on the path. It writes the store beside itself.
"""

import contextlib
import gzip
import os
import sqlite3
import tempfile
from pathlib import Path

from support.projects import Project, write_files
from support.reviews import commit, edit
from support.siblings import sibling_of

STORE = Path(__file__).with_suffix(".sqlite.gz")
GO = "package shop\n\nfunc Total() int { return 1 }\n"
FILES = {
    "shop.go": GO,
    "lib.rs": "pub fn total() -> u8 { 1 }\n",
    "wide.go": GO.encode("utf-16"),
    "shop.h": "int total(int new);\n",
    "shop.c": '#include "shop.h"\n',
    "odd.go": "// Odd.\n",
}
REVIEWED = GO + "\nfunc Tax() int { return 2 }\n"
DRAFTED = REVIEWED.replace("return 1", "return 3")


def main(scratch):
    """Snapshot 2 is in review 1 and has a draft set aside. The head, 3, is a branch that renames `odd.go`."""
    os.environ["PANDO_HOME"] = str(write_files(scratch / "home", {"config.toml": '[sibling]\nmode = "folder"'}))
    with contextlib.closing(Project(write_files(scratch / "shop", FILES))) as project:
        project.source("shop.h")
        edit(project, {"shop.go": REVIEWED})
        commit(project, "Add the tax")
        (sibling_of(project) / "shop.go").write_text(DRAFTED)
        project.ok("history", select="1")
        odd = str(project.entry("odd.go").document_id)
        project.ok("move-entry", documentId=odd, parentDirectoryId="root", name="odd.rs")
    with contextlib.closing(sqlite3.connect(project.workspace.locations.store)) as connection:
        connection.execute("VACUUM INTO ?", [str(scratch / "copy")])
    STORE.write_bytes(gzip.compress((scratch / "copy").read_bytes(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
