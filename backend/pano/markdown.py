"""What a markdown parser finds in a doc: its blocks, its checklist, its links and its mentions."""

from __future__ import annotations

import html
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from pando.backend.model.refusal import Json
from pando.backend.model.text import clip

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_BOX = re.compile(r"\[[ xX]\][ \t\n]+")
_LINE_END = re.compile(r"\r\n?|\n")
# Escapes and code spans come first, so that a chip which is only quoted is passed over.
_CHIP = re.compile(
    r"\\.|(?<!`)(?P<ticks>`{1,8})(?!`).*?(?<!`)(?P=ticks)(?!`)"
    r"|(?: →)? ?\[@(?P<name>[^\]\n]{1,80})\]\(/workspaces/(?P<workspace>[0-9]{1,18})/tasks/(?P<task>[0-9]{1,18})"
    r'(?: "(?P<status>[a-z]*)(?P<manual> manual)?")?\)',
    re.DOTALL,
)
_HTML_LINK = re.compile(r"""\b(?:src|href)=(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_MENTION = re.compile(r"(?<![\w@/.-])@([\w.-]+)(?![\w.-]*/)")
_PREVIEW_BLOCKS = 6
_PREVIEW_CHARACTERS = 160


@dataclass(frozen=True, slots=True)
class Chip:
    """An item's link to its task. Offsets are into the markdown, and take in the arrow before the link."""

    start: int
    end: int
    name: str
    workspace_id: int
    task_id: int
    status: str
    is_manual: bool = False

    def written(self) -> str:
        title = self.status + " manual" * self.is_manual
        return f' → [@{self.name}](/workspaces/{self.workspace_id}/tasks/{self.task_id} "{title}")'


@dataclass(frozen=True, slots=True)
class Item:
    """`mark` is the offset of the character in its box, and `end` that of the end of its text."""

    label: str
    is_done: bool
    mark: int
    end: int
    chips: tuple[Chip, ...]

    @property
    def key(self) -> int:
        """Tells the item from others after the doc has changed around it."""
        return zlib.crc32(self.label.encode())


@dataclass(frozen=True, slots=True)
class Outline:
    """`blocks` are for drawing. Each has a `kind` and a `text`, whose inline markdown is left for whoever shows it."""

    blocks: list[Json]
    items: list[Item]
    references: Json

    def to_wire(self) -> Json:
        return {"blocks": self.blocks, "references": self.references}

    def preview(self) -> list[Json]:
        shown = [block for block in self.blocks if block["kind"] not in ("gap", "rule", "table")][:_PREVIEW_BLOCKS]
        return [block | {"text": clip(block["text"], _PREVIEW_CHARACTERS)} for block in shown]


@cache
def _parser(*, inline: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    return parser if inline else parser.disable("inline")


@lru_cache(maxsize=4)
def outline_of(markdown: str) -> Outline:
    return _Outliner(markdown).outline


def linked_names(markdown: str) -> set[str]:
    """The file names that links and images lead to."""
    targets = []
    for token in _tokens(markdown):
        if token.type in ("html_block", "html_inline"):
            targets += [html.unescape(first or second) for first, second in _HTML_LINK.findall(token.content)]
        elif target := token.attrs.get("href") or token.attrs.get("src"):
            targets.append(str(target))
    bare = [re.split("[#?]", target)[0] for target in targets]
    return {unquote(target).removeprefix("./") for target in (*targets, *bare)}


def mentioned_names(markdown: str) -> set[str]:
    """In lower case. Code, addresses and scoped package names mention nobody."""
    texts = (token.content for token in _tokens(markdown) if token.type == "text") if "@" in markdown else ()
    return {name.rstrip("._-").lower() for text in texts for name in _MENTION.findall(text)}


def _tokens(markdown: str) -> Iterator[Token]:
    for token in _parser(inline=True).parse(markdown.removeprefix("\ufeff")):
        yield from (token, *(token.children or ()))


def _without_chips(text: str) -> str:
    return _CHIP.sub(lambda match: "" if match["task"] else match[0], text) if "/tasks/" in text else text


class _Outliner:
    def __init__(self, markdown: str) -> None:
        self._markdown = markdown
        self._starts = [0, *(match.end() for match in _LINE_END.finditer(markdown)), len(markdown)]
        # What each open quote or list item puts before its first line, and before its later ones.
        self._first: list[str] = []
        self._later: list[str] = []
        self._numbers: list[int] = []
        environment: Json = {}
        tokens = _parser(inline=False).parse(markdown.removeprefix("\ufeff"), environment)
        references = {
            name: {"href": each["href"], "title": ""} for name, each in environment.get("references", {}).items()
        }
        self.outline = Outline([], [], references)
        for position, token in enumerate(tokens):
            if token.level == 0 and token.nesting >= 0 and self.outline.blocks:
                self._add("gap", "")
            self._follow_containers(token)
            self._read(token, tokens[max(position - 2, 0) : position])

    def _follow_containers(self, token: Token) -> None:
        if token.type in ("bullet_list_open", "ordered_list_open"):
            self._numbers.append(int(token.attrs.get("start", 1)))
        elif token.type in ("bullet_list_close", "ordered_list_close"):
            self._numbers.pop()
        elif token.type == "blockquote_open":
            self._first.append("▎ ")
            self._later.append("▎ ")
        elif token.type == "list_item_open":
            self._first.append(f"{self._numbers[-1]}. " if token.info else "• ")
            self._later.append(" " * len(self._first[-1]))
            self._numbers[-1] += 1
        elif token.type in ("blockquote_close", "list_item_close"):
            del self._first[-1], self._later[-1]

    def _read(self, token: Token, before: list[Token]) -> None:
        opened = [each.type for each in before]
        if token.type in ("fence", "code_block", "html_block"):
            self._add("code", token.content.removesuffix("\n"))
        elif token.type == "hr":
            self._add("rule", "")
        elif token.type == "table_open":
            self._add("table", "", rows=[])
        elif token.type == "tr_open":
            self.outline.blocks[-1]["rows"].append([])
        elif token.type != "inline":
            return
        elif opened[-1] in ("th_open", "td_open"):
            self.outline.blocks[-1]["rows"][-1].append(token.content)
        elif opened[-1] == "heading_open":
            self._add("heading", token.content, level=int(before[-1].tag[1]))
        elif opened == ["list_item_open", "paragraph_open"] and (box := _BOX.match(token.content)) and token.map:
            self._add_item(token.content[box.end() :], *token.map)
        else:
            self._add("paragraph", token.content)

    def _add_item(self, text: str, first_line: int, end_line: int) -> None:
        # Only list and quote markers can stand before the box on its line.
        markdown = self._markdown
        mark = markdown.index("[", self._starts[first_line]) + 1
        end = mark + len(markdown[mark : self._starts[end_line]].rstrip())
        chips = tuple(
            Chip(
                *each.span(),
                each["name"],
                int(each["workspace"]),
                int(each["task"]),
                each["status"] or "",
                bool(each["manual"]),
            )
            for each in (_CHIP.finditer(markdown, mark, end) if "/tasks/" in text else ())
            if each["task"]
        )
        item = Item(_without_chips(text), markdown[mark] != " ", mark, end, chips)
        drawn = [
            {"workspace": each.name, "taskId": str(each.task_id), "status": each.status, "manual": each.is_manual}
            for each in chips
        ]
        if self._first[-1] == "• ":
            self._first[-1] = ""
        fields: Json = {"index": len(self.outline.items), "key": item.key, "done": item.is_done}
        self._add("item", item.label, **fields, **({"chips": drawn} if drawn else {}))
        self.outline.items.append(item)

    def _add(self, kind: str, text: str, **fields: object) -> None:
        margin = "".join(self._first)
        self.outline.blocks.append({"kind": kind, "text": text, **({"margin": margin} if margin else {}), **fields})
        self._first = list(self._later)
