"""What a markdown parser finds in a doc: its blocks, its checklist, its links and its mentions."""

from __future__ import annotations

import html
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from pando.backend.model.refusal import Json
from pando.backend.model.replies.pano import (
    Block,
    Outline,
    TaskChip,
)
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
        title = f"{self.status} manual" if self.is_manual else self.status
        return f' → [@{self.name}](/workspaces/{self.workspace_id}/tasks/{self.task_id} "{title}")'


@dataclass(frozen=True, slots=True)
class Item:
    """`mark` is the offset of the character in its box, and `end` that of the end of its text.

    `parent` is the index of the item that it is nested in.
    """

    label: str
    is_done: bool
    mark: int
    end: int
    chips: tuple[Chip, ...]
    parent: int | None = None

    @property
    def key(self) -> int:
        """Tells the item from others after the doc has changed around it."""
        return zlib.crc32(self.label.encode())


class ParsedDoc(NamedTuple):
    outline: Outline
    items: list[Item]

    def preview(self) -> list[Block]:
        shown = [block for block in self.outline.blocks if block.kind not in ("gap", "rule", "table")]
        return [replace(block, text=clip(block.text, _PREVIEW_CHARACTERS)) for block in shown[:_PREVIEW_BLOCKS]]


@cache
def _parser(*, inline: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    return parser if inline else parser.disable("inline")


@lru_cache(maxsize=4)
def parse_doc(markdown: str) -> ParsedDoc:
    outliner = _Outliner(markdown)
    return ParsedDoc(outliner.outline, outliner.items)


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


def _chip_of(match: re.Match[str]) -> Chip:
    ids = int(match["workspace"]), int(match["task"])
    return Chip(*match.span(), match["name"], *ids, match["status"] or "", bool(match["manual"]))


class _Outliner:
    def __init__(self, markdown: str) -> None:
        self._markdown = markdown
        self._starts = [0, *(match.end() for match in _LINE_END.finditer(markdown)), len(markdown)]
        # What each open quote or list item puts before its first line, and before its later ones.
        self._first: list[str] = []
        self._later: list[str] = []
        self._numbers: list[int] = []
        # By its depth in quotes and lists, the index of each item that is still open.
        self._open_items: dict[int, int] = {}
        environment: Json = {}
        tokens = _parser(inline=False).parse(markdown.removeprefix("\ufeff"), environment)
        references = {
            name: {"href": link["href"], "title": ""} for name, link in environment.get("references", {}).items()
        }
        self.outline = Outline([], references)
        self.items: list[Item] = []
        for position, token in enumerate(tokens):
            if token.level == 0 and token.nesting >= 0 and self.outline.blocks:
                self._add(Block("gap", ""))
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
            self._open_items.pop(len(self._first), None)
            del self._first[-1], self._later[-1]

    def _read(self, token: Token, before: list[Token]) -> None:
        opened = [earlier.type for earlier in before]
        if token.type in ("fence", "code_block", "html_block"):
            self._add(Block("code", token.content.removesuffix("\n")))
        elif token.type == "hr":
            self._add(Block("rule", ""))
        elif token.type == "table_open":
            self._add(Block("table", ""))
        elif token.type == "tr_open":
            self.outline.blocks[-1].rows.append([])
        elif token.type != "inline":
            return
        elif opened[-1] in ("th_open", "td_open"):
            self.outline.blocks[-1].rows[-1].append(token.content)
        elif opened[-1] == "heading_open":
            self._add(Block("heading", token.content, level=int(before[-1].tag[1])))
        elif opened == ["list_item_open", "paragraph_open"] and (box := _BOX.match(token.content)) and token.map:
            self._add_item(token.content[box.end() :], *token.map)
        else:
            self._add(Block("paragraph", token.content))

    def _add_item(self, text: str, first_line: int, end_line: int) -> None:
        # Only list and quote markers can stand before the box on its line.
        markdown = self._markdown
        mark = markdown.index("[", self._starts[first_line]) + 1
        end = mark + len(markdown[mark : self._starts[end_line]].rstrip())
        matches = _CHIP.finditer(markdown, mark, end) if "/tasks/" in text else ()
        chips = tuple(_chip_of(match) for match in matches if match["task"])
        parent = max(self._open_items.values(), default=None)
        item = Item(_without_chips(text), markdown[mark] != " ", mark, end, chips, parent)
        self._open_items[len(self._first)] = len(self.items)
        drawn = [TaskChip(chip.name, str(chip.task_id), chip.status, chip.is_manual) for chip in chips]
        if self._first[-1] == "• ":
            self._first[-1] = ""
        self._add(Block("item", item.label, index=len(self.items), key=item.key, done=item.is_done, chips=drawn))
        self.items.append(item)

    def _add(self, block: Block) -> None:
        block.margin = "".join(self._first)
        self.outline.blocks.append(block)
        self._first = list(self._later)
