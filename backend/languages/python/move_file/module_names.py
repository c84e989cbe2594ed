"""A move as imports see it: which module becomes which, and what it is then called."""

import posixpath
from collections import defaultdict
from functools import cached_property

from pando.backend.languages.capabilities.move_file import Repairs
from pando.backend.languages.interface import Program
from pando.backend.languages.python.edit.changes import Changes
from pando.backend.languages.python.edit.modules import name_for, root_behind, stem_of
from pando.backend.languages.python.project.layout import is_python
from pando.backend.languages.python.project.modules import Module, short_name
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import Relocation, is_within
from pando.backend.model.refusal import EditWarning
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source


class MovePlan:
    """Sources and nodes are those of the `old` program. The `new` one has the same code at the new paths."""

    def __init__(self, old: Analysis, new: Analysis, after: Program, move: Relocation) -> None:
        self.old, self.new, self.move = old, new, move
        self.changes, self.repairs = Changes(after), Repairs()
        # By file, the `from` imports that name another module now, with how they begin.
        self.respelled_imports: defaultdict[Source, list[tuple[Node, str]]] = defaultdict(list)
        self.moved = [each for each in old.entries if move.takes(each.path)]

    @cached_property
    def concerned(self) -> list[Source]:
        """The files that move, and those that may name either end of the move."""
        names = {short_name(path) for path in (self.move.old, self.move.new)}
        sources = {e.document_id: e for e in (*self.old.program.sources(self.moved), *self.old.spelling(names))}
        return [each for each in sources.values() if self.entry_of(each).language == "python"]

    def entry_of(self, source: Source) -> Entry:
        return self.new.program.manifest.entries[source.document_id]

    def successor(self, module: Module) -> Module | None:
        if module.entry is None:
            folder = self.move.of(module.place)
            package = self.new.layout.files.get(posixpath.join(folder, "__init__.py"))
            return self.new.modules.of(package) if package else Module(folder, None)
        entry = self.new.program.manifest.entries[module.entry.document_id]
        return self.new.modules.of(entry) if is_python(entry) else None

    def is_moved(self, module: Module) -> bool:
        successor = self.successor(module)
        return successor is None or stem_of(successor) != stem_of(module)

    def name_of(self, module: Module, written: str, source: Source, at: Node) -> str:
        """What a module that was `written` so must be called now. One that cannot be reached is an obstacle."""
        path, successor = self.entry_of(source).path, self.successor(module)
        if path == source.path and not self.is_moved(module):
            name = written if self.new.modules.find(written, path) == successor else None
        else:
            name = self._respelled(module, successor, written, path) if successor else None
        if not name:
            self.obstruct(at, f"No import could reach what `{written}` stands for")
        return name or written

    def _respelled(self, module: Module, successor: Module, written: str, path: str) -> str | None:
        if written.startswith("."):
            # Between files that move together, the way is the same.
            is_inside = (
                self.move.takes(module.place) and is_within(path, self.move.new) and self.move.old != module.place
            )
            if is_inside and self.new.modules.find(written, path) == successor:
                return written
            return name_for(self.new, successor, path, relative=True)
        roots = root_behind(module, written)
        if any(map(self.move.takes, roots)):
            return written if self.new.modules.find(written, path) == successor else None
        return name_for(self.new, successor, path, roots=roots)

    def obstruct(self, node: Node, message: str) -> None:
        self.repairs.obstacles.append(EditWarning("unresolvable-specifier", node.place(message)))

    def risk(self, code: str, node: Node, message: str) -> None:
        self.repairs.warnings.append(Risk(code, node.place(message)))

    def replace(self, node: Node, text: str) -> None:
        self.changes.replace(node, text.encode())
        self.repairs.count += 1
