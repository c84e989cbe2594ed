"""A PATH on which some commands do not exist, so that `type`, `command -v` and scripts all agree about it."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

# `watch` never ends, and would use up a job's time on output that nobody sees change.
ALWAYS_WITHHELD = ("watch",)
NETWORKING = (
    *("curl", "wget", "http", "https", "aria2c", "ftp", "tftp", "lftp", "ssh", "scp", "sftp", "rsync", "telnet"),
    *("nc", "ncat", "netcat", "socat", "nmap", "ping", "ping6", "traceroute", "dig", "nslookup", "host", "whois"),
)


def path_without(names: Collection[str], search_path: str, store: Path) -> str:
    """Each folder that holds one of the commands gives way to one in `store` with links to all its others."""
    folders = []
    for folder in search_path.split(":"):
        held = [name for name in names if os.path.lexists(f"{folder}/{name}")] if folder.startswith("/") else []
        folders.append(str(_stand_in(Path(folder).resolve(), held, store)) if held else folder)
    return ":".join(dict.fromkeys(folders))


def _stand_in(folder: Path, withheld: list[str], store: Path) -> Path:
    key = hashlib.sha256(ascii((folder, withheld, folder.stat().st_mtime_ns)).encode()).hexdigest()[:12]
    if not (store / key).exists():
        partial = tempfile.mkdtemp(dir=store)
        for name in set(os.listdir(folder)).difference(withheld):
            os.symlink(f"{folder}/{name}", f"{partial}/{name}")
        # Another job may have made the same folder meanwhile.
        with contextlib.suppress(OSError):
            os.rename(partial, store / key)
        shutil.rmtree(partial, ignore_errors=True)
    return store / key
