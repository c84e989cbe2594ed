"""Small projects on disk, opened in-process and driven through the tool registry."""

import json
import os
import stat
from pathlib import Path

from pando.backend.model.snapshots import PERSON, Author
from pando.backend.tools.middleware.fork_choice import leave
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.index.symbols import documents_declaring, symbol_declared_by
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace

DEFAULT_CONFIG = json.dumps(
    {
        "compilerOptions": {
            "strict": True,
            "target": "es2022",
            "module": "nodenext",
            "allowJs": True,
            "jsx": "react",
            "jsxFactory": "h",
            "types": [],
            "skipLibCheck": True,
        }
    }
)


def write_files(folder, files):
    """Text, bytes, or None to write nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        if content is not None:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def tree_of(folder, skip=(".git", ".pando", "node_modules")):
    """Every path with its type, mode, content or target, and the paths that share its inode."""
    found, inodes = {}, {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in skip]
        for path in (Path(parent, name) for name in (*folders, *files)):
            status, name = path.lstat(), str(path.relative_to(folder))
            if path.is_symlink():
                found[name] = ("link", os.readlink(path))
            elif path.is_dir():
                found[name] = ("folder", stat.S_IMODE(status.st_mode))
            elif path.is_file():
                twins = inodes.setdefault(status.st_ino, set())
                twins.add(name)
                found[name] = ("file", stat.S_IMODE(status.st_mode), path.read_bytes(), twins)
    return found


class Project:
    """Calls are made as the agent `tester`, unless `by` names another agent or is None for the person.

    Agents share `main`, unless `fork` names another fork, which is made if need be. With `fork=None` an agent works
    wherever Pando puts it, as by default. With `in_session`, agents call as over MCP, where long replies are cached.
    """

    def __init__(self, checkout, in_session=False, **options):
        self._in_session = in_session
        self.checkout = checkout
        self._options = options
        self._connections = {}
        self.workspace = Workspace(Locations.of(checkout), **options)
        self.workspace.dependencies.wait()

    def close(self):
        self.workspace.close()

    def reopen(self):
        self.close()
        self.__init__(self.checkout, self._in_session, **self._options)

    def call(self, tool, arguments=None, /, *, by="tester", fork="main", **fields):
        caller = Connection(Author(by) if by else PERSON, is_session=bool(by) and self._in_session, fork=fork)
        connection = self._connections.setdefault((by, fork), caller)
        result = call_tool(Call(self.workspace, connection), tool, {**(arguments or {}), **fields})
        assert result.get("refusal", {}).get("code") != "internal-error", result
        return json.loads(json.dumps(result, ensure_ascii=False).encode())

    def disconnect(self, by):
        for key in [key for key in self._connections if key[0] == by]:
            leave(self._connections.pop(key))

    def ok(self, tool, arguments=None, /, **fields):
        result = self.call(tool, arguments, **fields)
        assert result.get("status") not in ("refused", "partial"), result
        return result

    def refused(self, tool, arguments=None, /, **fields):
        """The refusal of a call, which must have changed nothing."""
        before = (self.workspace.head, self.workspace.store.history.next_id)
        result = self.call(tool, arguments, **fields)
        assert result.get("status") == "refused", result
        assert result["refusal"]["message"] and result["refusal"]["hint"]
        assert (self.workspace.head, self.workspace.store.history.next_id) == before
        return result["refusal"]

    @property
    def view(self):
        return self.workspace.view()

    def entry(self, path):
        return self.view.manifest.by_path[path]

    def text(self, path):
        return self.view.content(self.entry(path)).decode()

    def source(self, path):
        return self.view.source(self.entry(path))

    def node(self, path, kind, starting=""):
        """The first node of this kind whose code begins so."""
        return next(node for node in self.source(path).root.descendants(kind) if node.text.startswith(starting))

    def symbol(self, name, at=None):
        """The first symbol of this name, aliases last; `at` is `path` or `path:line`."""
        view = self.view
        found = [
            declaration
            for source in view.sources(documents_declaring(view, name))
            for declaration in view.language(source).declarations(source)
            if declaration.name == name and at in (None, source.path, f"{source.path}:{declaration.line}")
        ]
        found.sort(key=lambda declaration: declaration.kind == "alias")
        return next(symbol for each in found if (symbol := symbol_declared_by(view, each.node)))

    def symbol_id(self, name, at=None):
        return str(self.symbol(name, at).id)

    def rename(self, name, to, at=None, **fields):
        return self.call("rename-symbol-and-refs", symbolId=self.symbol_id(name, at), newName=to, **fields)
