"""Two agents that take the same steps with different tools, and count what their model would send and see."""

import json
import os
import re
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp import Client

from pando.backend.model.refusal import Json

# Claude Code's file tools take absolute paths. This stands for the project's, however long the temporary one is.
_ROOT = "/home/me/shop"
_TYPE_CHECK = "npx tsc -b"


@dataclass(frozen=True)
class Change:
    """Without `old`, `new` is a new file."""

    path: str
    old: str | None
    new: str
    everywhere: bool = False

    def fields(self) -> Json:
        if self.old is None:
            return {"content": self.new}
        return {"old_string": self.old, "new_string": self.new} | ({"replace_all": True} if self.everywhere else {})


@dataclass
class Bill:
    """Of one task. `seen` is all that the replies showed."""

    calls: int = 0
    request_bytes: int = 0
    reply_bytes: int = 0
    seen: str = ""
    read: set[str] = field(default_factory=set)

    @property
    def total_bytes(self) -> int:
        return self.request_bytes + self.reply_bytes

    def add(self, tool: str, arguments: Json, reply: str) -> None:
        self.calls += 1
        self.request_bytes += len((tool + _compact(arguments)).encode())
        self.reply_bytes += len(reply.encode())

    def require_seen(self, change: Change) -> None:
        """A script may quote only what its agent has been shown."""
        for line in (change.old or "").split("\n"):
            assert line in self.seen, f"{line!r} of {change.path} was never shown"


class ScriptedAgent(ABC):
    def __init__(self) -> None:
        self.bill = Bill()

    @abstractmethod
    async def list_files(self, folder: str) -> None: ...

    @abstractmethod
    async def read(self, path: str) -> None: ...

    @abstractmethod
    async def find(self, pattern: str, before: int = 0, after: int = 0) -> None:
        """Get to see each match in `src`, with so many lines around it."""

    @abstractmethod
    async def change(self, *changes: Change, then: str = "") -> None:
        """Make the changes, know that the types hold, and `then` run a command."""

    @abstractmethod
    async def rename_prop(self, path: str, name: str, new_name: str) -> None:
        """A member of the file's `Props`, and the local that takes it."""

    @abstractmethod
    async def run(self, command: str) -> None: ...


class PandoAgent(ScriptedAgent):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client

    async def list_files(self, folder: str) -> None:
        await self._call("view", file_path=folder)

    async def read(self, path: str) -> None:
        await self._call("view", file_path=path)

    async def find(self, pattern: str, before: int = 0, after: int = 0) -> None:
        await self._call("grep", pattern=pattern, path="src", **_given(before=before, after=after))

    async def change(self, *changes: Change, then: str = "") -> None:
        for change in changes:
            self.bill.require_seen(change)
        edits = [{"file_path": change.path, **change.fields()} for change in changes]
        receipt = await self._call("edit", **({"edits": edits} if len(edits) > 1 else edits[0]))
        assert receipt["semanticStatus"] == "checked", receipt
        if then:
            await self.run(then)

    async def rename_prop(self, path: str, name: str, new_name: str) -> None:
        steps = [
            {"tool": "rename-symbol-and-refs", "arguments": {"file_path": path, "name": each, "newName": new_name}}
            for each in (f"Props.{name}", name)
        ]
        receipt = await self._call("transaction", steps=steps)
        assert receipt["semanticStatus"] == "checked", receipt

    async def run(self, command: str) -> None:
        job = await self._call("shell", action="run", command=command)
        assert job.get("exitCode") == 0, job

    async def _call(self, tool: str, **arguments: Any) -> Json:
        reply = await self._client.call_tool(tool, arguments)
        result: Json = reply.structured_content
        assert not reply.is_error, result
        # Clients show the model either the text or the structured result. The longer one counts.
        text = "".join(block.text for block in reply.content if block.type == "text")
        self.bill.add(f"mcp__pando__{tool}", arguments, max(text, _compact(result), key=len))
        self.bill.seen += result.get("text", "")
        return result


class PlainAgent(ScriptedAgent):
    """Claude Code's Glob, Read, Grep, Edit, Write and Bash. Its Edit refuses a file that has not been read.

    After a search it reads only the lines that it needs, unless it reads `whole_files`, as Read does by default.
    """

    def __init__(self, folder: Path, *, whole_files: bool) -> None:
        super().__init__()
        self.folder = folder
        self._whole_files = whole_files

    async def list_files(self, folder: str) -> None:
        self._note("Glob", {"pattern": f"{folder}/**"}, self._output(["rg", "--files", folder]))

    async def read(self, path: str) -> None:
        self._read(path)

    async def find(self, pattern: str, before: int = 0, after: int = 0) -> None:
        """The lines around the matches come from the Read that Edit needs anyway, so Grep does not repeat them."""
        found = self._output(["rg", "--no-config", "-n", "--sort=path", pattern, "src"])
        self._note("Grep", {"pattern": pattern, "path": "src", "output_mode": "content"}, found)
        hits: dict[str, list[int]] = {}
        for path, number in re.findall(r"^(.*?):(\d+):", found, re.MULTILINE):
            hits.setdefault(path, []).append(int(number))
        for path, numbers in hits.items():
            if path in self.bill.read:
                continue
            if self._whole_files:
                self._read(path)
            # Where only the matching lines are needed, reading one of them satisfies Edit.
            elif before or after:
                self._read(path, max(numbers[0] - before, 1), numbers[-1] + after)
            else:
                self._read(path, numbers[0], numbers[0])

    async def change(self, *changes: Change, then: str = "") -> None:
        for change in changes:
            self._apply(change)
        is_typed = any(change.path.endswith((".ts", ".tsx", ".json")) for change in changes)
        if command := " && ".join(filter(None, [_TYPE_CHECK if is_typed else "", then])):
            await self.run(command)

    async def rename_prop(self, path: str, name: str, new_name: str) -> None:
        await self.find(name)
        await self.change(*(Change(each, name, new_name, everywhere=True) for each in sorted(self.bill.read)))

    async def run(self, command: str) -> None:
        output = self._output(["bash", "-c", command])
        self._note("Bash", {"command": command}, output or "(Bash completed with no output)")

    def _read(self, path: str, first: int = 0, last: int = 0) -> None:
        rows = [f"{number}\t{line}" for number, line in enumerate((self.folder / path).read_text().splitlines(), 1)]
        window = {"offset": first, "limit": last - first + 1} if first else {}
        shown = rows[first - 1 : last] if first else rows
        self._note("Read", {"file_path": f"{_ROOT}/{path}", **window}, "\n".join(shown))
        self.bill.read.add(path)

    def _apply(self, change: Change) -> None:
        file, named = self.folder / change.path, f"{_ROOT}/{change.path}"
        request = {"file_path": named, **change.fields()}
        if change.old is None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(change.new)
            self._note("Write", request, f"File created successfully at: {named}")
            return
        text = file.read_text()
        self.bill.require_seen(change)
        assert change.path in self.bill.read and (change.everywhere or text.count(change.old) == 1), change
        file.write_text(text.replace(change.old, change.new))
        ending = ". All occurrences were successfully replaced." if change.everywhere else " successfully."
        self._note("Edit", request, f"The file {named} has been updated{ending}")

    def _output(self, command: list[str]) -> str:
        variables = os.environ | {"NO_COLOR": "1"}
        done = subprocess.run(
            command, cwd=self.folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode == 0, done.stdout
        return done.stdout.strip().replace(str(self.folder), _ROOT)

    def _note(self, tool: str, arguments: Json, reply: str) -> None:
        self.bill.add(tool, arguments, reply)
        self.bill.seen += reply


def _compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _given(**numbers: int) -> dict[str, int]:
    return {name: number for name, number in numbers.items() if number}
