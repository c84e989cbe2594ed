"""An edit that the person is making. Each holds what they have entered, so that a refusal loses none of it."""

import base64
from dataclasses import dataclass
from typing import ClassVar

from textual.dom import DOMNode

from pando.app.workstation.code.messages import MergeWanted
from pando.app.workstation.editor import EditorFile
from pando.app.workstation.host_link import HostLink, host_of, tell
from pando.backend.model.refusal import Json, Place, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.code import CodeSpot, EditableText, MoveTargets, Subject, TouchRow
from pando.backend.model.replies.receipts import Receipt
from pando.widgets.dialogs import Picker, Prompt
from pando.widgets.parameter_dialog import Parameter, ParameterDialog
from pando.widgets.row_list import Row


@dataclass(eq=False)
class Proposal:
    """One that `has_input` can be revised, and is kept."""

    node: DOMNode
    has_input = True
    kept_in = ""
    fork = ""
    reply: ClassVar[type[Receipt]] = Receipt

    @property
    def host(self) -> HostLink:
        """On its `fork`, if that is not the person's."""
        return host_of(self.node).on(self.fork) if self.fork else host_of(self.node)

    @property
    def title(self) -> str:
        raise NotImplementedError

    def request(self) -> tuple[str, Json]:
        """The tool, and its arguments."""
        raise NotImplementedError

    async def ask(self, refused_at: Place | None = None) -> bool:
        """Ask for the input, starting from what it was. False if the person gives up, or changes nothing."""
        return True

    def discard(self) -> None:
        pass


@dataclass(eq=False)
class Merge(Proposal):
    """Of a fork, or of one snapshot's change, forwards or backwards."""

    wanted: MergeWanted
    marks_conflicts = False
    has_input = False
    reply = Merged

    @property
    def title(self) -> str:
        wanted, own = self.wanted, host_of(self.node).fork
        if wanted.action == "merge":
            return f"Merge {wanted.source} into {own}"
        return f"{wanted.action.capitalize()} snapshot {wanted.source} on {own}: {wanted.summary}"

    def request(self) -> tuple[str, Json]:
        field = "name" if self.wanted.action == "merge" else "snapshotId"
        return "fork", {"action": self.wanted.action, field: self.wanted.source, "conflicts": self.marks_conflicts}


@dataclass(eq=False)
class CodeProposal(Proposal):
    """`line` is where the cursor was."""

    subject: Subject
    line = 1


class Rename(CodeProposal):
    _name = ""

    @property
    def title(self) -> str:
        return f"Rename {self.subject.name} → {self._name}"

    def request(self) -> tuple[str, Json]:
        return "rename-symbol-and-refs", {"symbolId": self.subject.symbol_id, "newName": self._name}

    async def ask(self, refused_at: Place | None = None) -> bool:
        old = self.subject.name
        prompt = Prompt(f"Rename {old}", "Every reference follows. You will see a preview.", self._name or old)
        if (name := (await self.node.app.push_screen_wait(prompt) or "").strip()) in ("", old):
            return False
        self._name = name
        return True


class MoveEntry(CodeProposal):
    _path = ""

    @property
    def title(self) -> str:
        return f"Move {self.subject.path} → {self._path}"

    def request(self) -> tuple[str, Json]:
        return "move-to", {"documentId": self.subject.document_id, "path": self._path}

    async def ask(self, refused_at: Place | None = None) -> bool:
        old, advice = self.subject.path, "A new path, or a folder. Imports follow. You will see a preview."
        prompt = Prompt(f"Move or rename {self.subject.name}", advice, self._path or old, amended=True)
        if (path := (await self.node.app.push_screen_wait(prompt) or "").strip()) in ("", old):
            return False
        self._path = path
        return True


class MoveSymbol(CodeProposal):
    _path = ""

    @property
    def title(self) -> str:
        return f"Move {self.subject.name} → {self._path}"

    def request(self) -> tuple[str, Json]:
        return "move-to", {"symbolId": self.subject.symbol_id, "path": self._path}

    async def ask(self, refused_at: Place | None = None) -> bool:
        title = f"Move {self.subject.name} from {self.subject.path} to"
        picker = Picker(title, "Some letters of a file, or the path of a new one", self._files)
        if chosen := await self.node.app.push_screen_wait(picker):
            self._path = chosen
        return bool(chosen)

    async def _files(self, text: str) -> tuple[list[Row[str]], str]:
        host, typed = host_of(self.node), text.strip()
        found = await host.ask("pane-files", MoveTargets, text=typed, besideDocumentId=self.subject.document_id)
        rows = [Row([(f" {path}", "")], target=path) for path in found.paths]
        new = [Row([(" + ", "added"), (typed, ""), ("  a new file", "muted")], target=typed)]
        return [*new, *rows] if found.is_new else rows, ""


class ChangeParameters(CodeProposal):
    _final: list[Parameter] | None = None

    @property
    def title(self) -> str:
        return f"Change the parameters of {self.subject.name}"

    def request(self) -> tuple[str, Json]:
        final = [
            {"parameterNodeId": each.node_id}
            if each.node_id
            else {"newParameter": each.code, **({"invocationArgument": each.argument} if each.argument else {})}
            for each in self._final or ()
            if not each.is_removed
        ]
        named = {"callableSymbolId": self.subject.symbol_id, "signatureAnchorNodeId": self.subject.node_id}
        return "change-callable-parameters-and-invocations", named | {"finalParameters": final}

    async def ask(self, refused_at: Place | None = None) -> bool:
        own = [Parameter(given.code, given.node_id) for given in self.subject.parameters or ()]
        dialog = ParameterDialog(f"The parameters of {self.subject.name}", self._final or own)
        if (final := await self.node.app.push_screen_wait(dialog)) in (None, own):
            return False
        self._final = final
        return True


class Delete(CodeProposal):
    has_input = False

    @property
    def title(self) -> str:
        return f"Delete {self.subject.name}"

    def request(self) -> tuple[str, Json]:
        subject = self.subject
        if subject.symbol_id:
            return "delete-symbol-and-refs", {"symbolIds": [subject.symbol_id]}
        if subject.node_id:
            return "edit-text", {"documentId": subject.document_id, "nodeId": subject.node_id, "contentBase64": ""}
        entry = {"documentId": subject.document_id, "expectedDocumentVersionId": subject.version_id}
        return "write-entry", {"action": "delete", **entry}


@dataclass(eq=False)
class Restore(CodeProposal):
    touch: TouchRow
    keep_names: bool
    has_input = False

    @property
    def title(self) -> str:
        when = "before" if self.touch.deeds == ["deleted"] else "in"
        return f"Restore {self.touch.name} as it was {when} snapshot {self.touch.snapshot_id}"

    def request(self) -> tuple[str, Json]:
        of = identity_of(self.subject)
        return "restore", {"of": of, "snapshotId": self.touch.snapshot_id, "keepNames": self.keep_names}


class EditText(CodeProposal):
    """The text stays in its file until it is applied or discarded, so it outlasts even the workstation."""

    _file: EditorFile | None = None
    _text = b""
    _first_line = 1
    _digest: str | None = None

    @property
    def title(self) -> str:
        return f"Edit {self.subject.name}"

    def request(self) -> tuple[str, Json]:
        content = base64.b64encode(self._text).decode()
        return "edit-text", identity_of(self.subject) | {"contentBase64": content, "readDigest": self._digest}

    async def _read(self) -> EditableText:
        read = await self.host.ask("pane-text", EditableText, **identity_of(self.subject))
        self._digest = read.digest
        return read

    async def overwrite(self) -> None:
        """From now on the text replaces what is there at this moment."""
        await self._read()

    async def ask(self, refused_at: Place | None = None) -> bool:
        if not (file := self._file):
            read = await self._read()
            self._first_line = read.first_line
            name = self.subject.path.rpartition("/")[2][-100:]
            file = self._file = EditorFile(name, base64.b64decode(read.content_base64))
        at = refused_at or Place(self.subject.path, self.line, "")
        line = at.line - self._first_line + 1 if at.path == self.subject.path else 1
        try:
            self._text = file.edit(self.node.app, line)
        except Refusal:
            self._keep_if_changed(file)
            raise
        if not self._keep_if_changed(file):
            tell(self.node, "Nothing was changed.")
        return bool(self._file)

    def _keep_if_changed(self, file: EditorFile) -> bool:
        if file.is_changed:
            self._text, self.kept_in = file.read(), str(file.path)
        else:
            self.discard()
        return bool(self._file)

    def discard(self) -> None:
        if self._file:
            self._file.discard()
        self._file, self.kept_in = None, ""


def identity_of(subject: Subject) -> Json:
    return to_wire(CodeSpot(subject.document_id, subject.node_id))
