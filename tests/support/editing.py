"""Editing tests as data: a text with its nodes marked, a request, and the text or the refusal to expect."""

import json
import re

from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.model.snapshots import PERSON
from pando.backend.model.splices import Rewrite, insertion
from support.invariants import assert_trees_match_a_fresh_parse
from support.projects import DEFAULT_CONFIG, Project, write_files

_MARK = re.compile("[«»]")


def unmarked(text):
    """The text without its «marks», and their byte spans in the order in which they open."""
    spans, open_ones = [], []
    for found in _MARK.finditer(text):
        offset = len(_MARK.sub("", text[: found.start()]).encode())
        if found[0] == "«":
            spans.append([offset, None])
            open_ones.append(spans[-1])
        else:
            open_ones.pop()[1] = offset
    return _MARK.sub("", text), spans


def marked_node(source, start, end):
    """The outermost node with this span, a list only if it is empty, the root only if nothing else fits."""
    table = source.table
    nodes = source.nodes((table.starts == start) & (table.ends == end))
    slots = [node for node in nodes if node.row and node.kind != "JsxAttributes" and node.is_list == (start == end)]
    return (slots or nodes)[0]


class Bench:
    """One workspace for many cases, each of which begins by giving one file a new text."""

    def __init__(self, folder, files=None):
        config = json.loads(DEFAULT_CONFIG)
        config["compilerOptions"]["lib"] = ["es5", "es2015.promise"]
        files = files or {
            "tsconfig.json": json.dumps(config),
            **{f"case.{suffix}": "" for suffix in ("ts", "tsx", "js")},
        }
        self.project = Project(write_files(folder, files))

    def open(self, text, suffix="ts"):
        """The marked nodes; the root if there is no mark."""
        self.project.workspace.select(1, PERSON)
        self.path = f"case.{suffix}"
        code, spans = unmarked(text)
        filling = Rewrite({self.project.entry(self.path).document_id: [insertion(0, code.encode())]})
        run_edit(self.project.workspace, Edit(PERSON, "node", "test", False), lambda each: each.rewrite(filling))
        source = self.project.source(self.path)
        return [marked_node(source, *span) for span in spans] or [source.root]

    def check(self, tool, request, expected, checked=False):
        """`expected` is the new text, or `!` and a refusal's code."""
        if expected.startswith("!"):
            assert self.project.refused(tool, request, compilerCheck=checked)["code"] == expected[1:]
            return None
        receipt = self.project.ok(tool, request, compilerCheck=checked)
        assert self.project.text(self.path) == expected
        assert_trees_match_a_fresh_parse(self.project.view)
        return receipt

    def has_all_of(self, node):
        """Whether every ID of this old subtree lives on."""
        ids = node.source.table.ids[node.row : node.row + node.size]
        return bool((self.project.source(self.path).table.rows_of(ids) >= 0).all())


def bench_in(folders, monkeypatch):
    monkeypatch.setenv("PANDO_HOME", str(folders.mktemp("home")))
    return Bench(folders.mktemp("bench"))
