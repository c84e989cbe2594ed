"""Reading new code apart from the file that it is for."""

import re
from dataclasses import replace

import numpy as np

from pando.backend.languages.capabilities.structure import Fragment, Numbering
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.typescript.components.markup.parts import MARKUP_KINDS
from pando.backend.languages.typescript.components.markup.tree import dialect_of
from pando.backend.languages.typescript.formatting.extents import next_token_start
from pando.backend.languages.typescript.formatting.style import begins_line, has_break, indent_at
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.structure.slots import TYPE_LISTS, Frame, frames_of, sort_of
from pando.backend.languages.typescript.structure.syntax_errors import syntax_errors
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node, Source

SCRATCH = DocumentId(0)
_CLOSERS = ("CloseBraceToken", "CloseBracketToken", "CloseParenToken", "LessThanSlashToken")
_LEADING_SPACE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*[\r\n])?([ \t]*)")


def read_fragment(language: TypeScript, slot: Node, code: bytes, numbering: Numbering) -> Fragment:
    if slot.owner.kind in MARKUP_KINDS and slot.field not in ("initializer", "expression"):
        raise Refusal(
            "incomplete-coverage", "Only code can be inserted, and this is a component's markup.", "Use edit."
        )
    refusals = []
    for frame in frames_of(slot):
        try:
            return _Reader(language, slot, frame).read(code, numbering)
        except Refusal as refusal:
            refusals.append(refusal)
    raise refusals[0]


class _Reader:
    def __init__(self, language: TypeScript, slot: Node, frame: Frame) -> None:
        self._language = language
        self._slot = slot
        self._frame = frame
        self._wanted = f"values for the {slot.field} list" if slot.is_list else f"one value for the {slot.field} slot"

    def read(self, code: bytes, numbering: Numbering) -> Fragment:
        space = _LEADING_SPACE.match(code)
        # White space within a line of JSX text counts.
        is_text = self._slot.field == "children" and not has_break(code)
        depth, code = (space[1], code[space.end() :].rstrip()) if space and not is_text else (b"", code)
        source, start = self._parse(code, depth)
        self._refuse_errors(source, start, code)
        roots = self._roots(source, start, start + len(code))
        if not self._frame.in_place and (implied := _implied_depth(roots, start)) not in (None, depth):
            source, start = self._parse(code, implied or b"")
        source = replace(source, table=numbering(source.table))
        return Fragment(tuple(self._roots(source, start, start + len(code))), start, start + len(code))

    def _parse(self, code: bytes, depth: bytes) -> tuple[Source, int]:
        frame, home = self._frame, self._slot.source
        before, after = frame.before, frame.after
        if self._slot.field == "children":
            before = depth + before
        elif not frame.in_place:
            before, after = depth + before + b"\n" + depth, b"\n" + depth + after
        text = before + code + after
        table = self._language.parse([Unparsed(*dialect_of(home), text)])[0]
        return Source(SCRATCH, *dialect_of(home), text, table), len(before)

    def _refuse_errors(self, source: Source, start: int, code: bytes) -> None:
        errors = syntax_errors(self._language, source)
        if self._frame.in_place:
            # The statement may have errors of its own. The shape of the result is still proved.
            errors = [error for error in errors if start <= error[0] < start + len(code)]
        if errors:
            offset, message = errors[0]
            line = source.line_of(min(max(offset, start), start + len(code))) - source.line_of(start) + 1
            raise Refusal(
                "syntax-error",
                f"`code` does not parse as {self._wanted}. Line {line} of it: {message}",
                "Send complete syntax of the kind that this place takes, with every bracket and comment closed.",
            )

    def _roots(self, source: Source, start: int, end: int) -> list[Node]:
        """The outermost nodes within the code, which must be all of it and stand side by side in the frame's slot."""
        table, slot = source.table, self._slot
        inside = (table.starts >= start) & (table.ends <= end) & (table.ends > table.starts)
        if slot.field == "children":
            sequence = source.root.descendants("JsxFragment")[0].children[1]
            values = [each for each in sequence.values if each.code.strip() or not has_break(each.code)]
            return self._require(values if (sequence.start, sequence.end) == (start, end) else [])
        inside[0] = False
        tops = source.nodes(inside & ~inside[np.maximum(table.parents, 0)])
        if not tops and not np.any((table.starts < end) & (table.ends > start) & (table.sizes == 1)):
            hint = "To add only a comment, use transform-nodes with replace-leading-trivia."
            raise Refusal("invalid-request", "`code` holds no syntax.", hint)
        top = self._require(tops if len(tops) == 1 and _is_whole(tops[0], start, end) else [])[0]
        if slot.is_list and slot.owner.kind in TYPE_LISTS:
            return top.listed("types") if top.kind == slot.owner.kind else [top]
        if top.kind == "JsxAttributes":
            top = top.children[0]
        if slot.is_list:
            return self._require(top.values if top.is_list and top.field == slot.field else [])
        if self._frame.in_place:
            # A name may be all there is of the parameter, specifier or list around it.
            while (top.field, top.owner.kind) != (slot.field, slot.owner.kind) and len(top.children) == 1:
                top = top.children[0]
            return self._require([top] if top.field == slot.field else [])
        values = top.values if top.is_list else [top]
        needs_block = sort_of(slot) == "block" or slot.owner.kind == "ArrowFunction"
        fits = len(values) == 1 and not (top.is_list and needs_block and values[0].kind != "Block")
        return self._require(values if fits else [])

    def _require(self, roots: list[Node]) -> list[Node]:
        if not roots:
            raise Refusal(
                "shape-changed",
                f"`code` is not {self._wanted}: it would reach into the code around it.",
                "Send only what belongs in this place. Put several statements for one slot in a block.",
                places=[self._slot.place("The place that the code is for")],
            )
        return roots


def _is_whole(top: Node, start: int, end: int) -> bool:
    """Whether no token of the frame has run together with the code."""
    return top.full_start <= start and next_token_start(top.source, top.end) >= end


def _implied_depth(roots: list[Node], start: int) -> bytes | None:
    """Code that was copied out of a file has lost the indentation of its first line only, which later lines betray."""
    source, first = roots[0].source, roots[0]
    line = source.line_of(start)
    closers = (each for each in first.descendants(*_CLOSERS) if _opener_line(each) == line)
    level = (each for nodes in (roots, closers) for each in nodes if each.line > line)
    return next((indent_at(source, each.start) for each in level if begins_line(source, each.start)), None)


def _opener_line(closer: Node) -> int:
    owner = closer.owner
    if owner.kind.startswith("JsxClosing"):
        return owner.owner.line
    opener = closer.kind.replace("Close", "Open")
    return next((each.line for each in owner.children if each.kind == opener), 0)
