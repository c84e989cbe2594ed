"""Generated requests for every tool of the registry: from its request model, and by damaging its guide's examples."""

import json
import logging
import re
import threading
from collections import Counter, defaultdict

import msgspec
from msgspec import inspect

from pando.backend.model.refusal import Refusal
from pando.backend.model.requests import read_request
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.tools.catalog.guide import guides
from pando.backend.tools.registry import all_tools, call_tool
from pando.backend.tools.tool import Call, Connection
from support.guide_project import FILES, filled
from support.reviews import commit, edit
from support.siblings import run

# Any of these may be run as a job's command or be taken for a path, so none does harm or leads off the project.
TEXTS = (
    *("", " ", "\n", "\0", "a\0b", "x", "user", "getUser", "root", "0", "1", "2", "3", "-1", "9" * 19, "9" * 5000),
    *("é", "😀", "\ufeff", "\u2028", "İß", "a\r\nb", "\x1b[31m", "[/b]", "%", "%ff", "%00", "'", '"', "\\", "`", "$"),
    *("(", "[", "*", "**", "**/*.ts", "{a,b", "(a*)*b", "(?<n>", ".", "..", "./src/", "src//user.ts", "src/..", "-x"),
    *("a" * 300, "é" * 200, "a/" * 600, "x " * 40_000, "AND", "a OR", "NEAR(", "YQ==", "/w==", "=", "0644", "0000"),
    *("class", "a.b", "1 + 1", "n: number", "string", "const k = 1;", "export function made() {}", "}", "/*", "// c"),
    *(
        "...rest",
        "<T>",
        "made.ts",
        "made.tsx",
        "made.py",
        "- [ ] item",
        "# Title",
        "![a](b)",
        "0001-01-01T00:00:00+23:59",
    ),
    "(" * 1500 + "1" + ")" * 1500,
)
NUMBERS = (0, 1, 1, 2, 3, 5, 20, 100, 1000, -1, 2**31 - 1, 2**31, 2**63 - 1, 2**63, 10**30)
JUNK = (None, True, 1.5, 1e300, [], {}, [[]], [None], {"": None}, "\ud800")
_KINDS_OF_ID = ("symbol", "sequence", "version", "document", "directory", "snapshot", "review", "job", "file", "node")
_PATIENCE_SECONDS = 1.0


def _subject(field):
    """Fields that take the same kind of value have the same subject, in requests and in replies."""
    name = field.lower().removesuffix("s")
    if name.endswith("id"):
        return next((kind for kind in _KINDS_OF_ID if kind in name), name).replace("directory", "document")
    return "path" if "path" in name or name == "file" else name


class Bombardment(logging.Handler):
    """`failures` has each internal error, also one that is only logged. Replies give later requests live values."""

    def __init__(self, project, random):
        super().__init__(logging.WARNING)
        self.failures, self.sent, self.accepted = [], Counter(), Counter()
        self._project, self._random, self._request = project, random, None
        self._connections = [Connection(PERSON), Connection(Author("tester"), is_session=True)]
        self._known, self._examples = defaultdict(dict), defaultdict(list)
        self._prepare()

    def emit(self, record):
        if record.exc_info:
            self.failures.append(f"{self._request}\n{self.format(record)[-1500:]}")

    def run(self, count):
        """Tools with larger requests get more."""
        tools = list(all_tools().values())
        weights = [len(json.dumps(tool.describe()["inputSchema"])) ** 0.7 for tool in tools]
        logging.getLogger().addHandler(self)
        try:
            for number, tool in enumerate([*tools, *self._random.choices(tools, weights, k=count - len(tools))]):
                if number % 50 == 49:
                    self._send("history", {"select": "2"}, self._connections[0])
                self._send(
                    tool.name, self._arguments(tool), self._connections[0] if tool.audience == "person" else None
                )
        finally:
            logging.getLogger().removeHandler(self)

    def _prepare(self):
        project = self._project
        for topic, text in guides().items():
            for tool, request in re.findall(r"```json *(\S*)\n(.*?)```", text, re.DOTALL):
                if "<cached" not in request:
                    self._examples[tool or topic].append(filled(project, json.loads(request)))
        self._learn(list(self._examples.values()))
        for select in ("files", "symbols", "nodes"):
            for path in FILES:
                query = {"key": "k", "select": select, "scope": {"files": [path]}, "include": ["editing"]}
                for asked in (query, {key: query[key] for key in ("key", "select", "scope")}):
                    self._learn(project.call("browse-code", queries=[asked]))
        edit(project, {"notes.txt": "Ship on Monday.\n"})
        self._learn([{"reviewId": commit(project), "fileId": "1"}, run(project, "echo one; echo two >&2")])
        self._learn(project.ok("pano", action="save", payload={"title": "Plan", "markdown": "- [ ] one\n"}))
        self._learn({"folder": str(project.checkout.parent / "exported")})

    def _arguments(self, tool):
        """Mostly one that passes validation, since that reaches further."""
        examples = self._examples[tool.name]
        for _ in range(self._random.choice([1, 30, 30, 30, 30])):
            if examples and self._random.random() < 0.6:
                arguments = self._damaged(self._random.choice(examples), inspect.type_info(tool.request), "")
            else:
                arguments = self._made(inspect.type_info(tool.request), "")
            try:
                read_request(tool.request, arguments, tool.name)
                break
            except Refusal:
                continue
        return arguments

    def _send(self, name, arguments, connection):
        self._request = name + " " + re.sub(r"(.{1,4}?)\1{20,}", r"<many \1>", ascii(arguments))[:1500]
        call = Call(self._project.workspace, connection or self._random.choice(self._connections))
        # It ends the calls that wait for something to happen.
        (timer := threading.Timer(_PATIENCE_SECONDS, call.cancelled.set)).start()
        result = call_tool(call, name, arguments)
        timer.cancel()
        self.sent[name] += 1
        try:
            msgspec.json.encode(result)
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            self.failures.append(f"{self._request}\nThe reply cannot be sent: {error!r}")
        if "refusal" not in result:
            self.accepted[name] += 1
            self._learn(result)
            self._examples[name][40:] = []
            self._examples[name] += [arguments, *filter(None, [result.get("nextRequest")])]

    def _learn(self, value, field=""):
        if isinstance(value, dict):
            for key, item in value.items():
                self._learn(item, key)
        elif isinstance(value, list | tuple):
            for item in value:
                self._learn(item, field)
        elif isinstance(value, str | int) and field not in ("text", "preview", "message", "command", "url"):
            is_outside = str(value).startswith("/") and field != "folder"
            if not is_outside and len(str(value)) < 2000:
                self._known[_subject(field), type(value)][value] = None

    def _plain(self, field, kind):
        known = self._known[_subject(field), kind] or (self._known["node", kind] if field.endswith("Id") else {})
        if known and self._random.random() < 0.75:
            return self._random.choice(list(known))
        if kind is int:
            return self._random.choice((0, 1, 20) if "wait" in field.lower() else NUMBERS)
        return self._random.choice(TEXTS if self._random.random() < 0.8 else list(self._known["node", str]))

    def _made(self, shape, field, depth=0):
        random = self._random
        if random.random() < 0.01 or depth > 8:
            return random.choice(JUNK)
        match shape:
            case inspect.Metadata():
                return self._made(shape.type, field, depth)
            case inspect.StructType():
                share = random.choice([0.1, 0.3, 0.6])
                taken = [each for each in shape.fields if each.required or random.random() < share]
                return {each.encode_name: self._made(each.type, each.encode_name, depth + 1) for each in taken}
            case inspect.UnionType():
                options = [each for each in shape.types if not isinstance(each, inspect.NoneType)]
                return self._made(random.choice(options), field, depth)
            case inspect.CollectionType():
                return [self._made(shape.item_type, field, depth + 1) for _ in range(random.choice([0, 1, 1, 1, 2, 3]))]
            case inspect.LiteralType():
                return random.choice(shape.values)
            case inspect.BoolType():
                return random.random() < 0.5
            case inspect.IntType() | inspect.FloatType():
                edges = [edge for edge in (shape.ge, shape.le) if edge is not None and "wait" not in field.lower()]
                return random.choice(edges) if edges and random.random() < 0.4 else self._plain(field, int)
            case inspect.DictType():
                names = random.sample([name for name, _ in self._known], random.randrange(3))
                return {name: self._made(shape.value_type, name, depth + 1) for name in names}
        return self._plain(field, str)

    def _damaged(self, value, shape, field):
        """The same, with one part left out, added or changed. `shape` is None within a free-form payload."""
        random = self._random
        while isinstance(shape, inspect.UnionType | inspect.Metadata):
            shape = shape.type if isinstance(shape, inspect.Metadata) else shape.types[0]
        if isinstance(value, list) and value:
            at = random.randrange(len(value))
            item = self._damaged(value[at], getattr(shape, "item_type", None), field)
            return [*value[:at], *random.choice([[item], [item], [item, value[at]], []]), *value[at + 1 :]]
        if isinstance(value, dict) and value:
            fields = {each.encode_name: each.type for each in getattr(shape, "fields", ())}
            key = random.choice([*value, *value, *value, *fields])
            if key not in value:
                return value | {key: self._made(fields[key], key)}
            if random.random() < 0.1:
                return {name: item for name, item in value.items() if name != key}
            return value | {key: self._damaged(value[key], fields.get(key), key)}
        if shape:
            return self._made(shape, field)
        return random.choice(JUNK) if random.random() < 0.1 else self._plain(field, int if type(value) is int else str)
