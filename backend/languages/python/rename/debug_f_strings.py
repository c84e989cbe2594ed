"""`f"{size=}"` prints its own expression. It becomes `f"size={length!r}"`, which prints the same."""

import re
from dataclasses import dataclass, field

from pando.backend.languages.python.rename.findings import hazard
from pando.backend.model.refusal import EditWarning
from pando.backend.model.splices import Splice, insertion, respell
from pando.backend.model.syntax import Node

_UNQUOTABLE = re.compile(rb"""["'{}\\\r\n#]""")


@dataclass
class Labels:
    splices: list[tuple[Node, Splice]] = field(default_factory=list)
    removed: list[Node] = field(default_factory=list)
    findings: list[EditWarning] = field(default_factory=list)


def keep_labels(tokens: list[Node]) -> Labels:
    labels = Labels()
    around = (each for token in tokens for each in token.ancestors())
    for hole in dict.fromkeys(each for each in around if each.kind in ("interpolation", "format_expression")):
        kinds = [each.kind for each in hole.children]
        if "=" in kinds:
            _keep_label(labels, hole, *hole.children[kinds.index("=") :][:2])
    return labels


def _keep_label(labels: Labels, hole: Node, sign: Node, following: Node) -> None:
    text = hole.source.text
    label, before = text[hole.start + 1 : following.start], hole.source.token_at(hole.start - 1)
    if hole.kind != "interpolation" or _UNQUOTABLE.search(label) or before.code.endswith(b"\\"):
        labels.findings.append(hazard("reflected-name", hole, f"`{hole.preview}` prints the name"))
        return
    # Text that follows text is one token with it.
    is_text = before.kind == "string_content"
    written = respell(before, before.code + label) if is_text else insertion(hole.start, label)
    conversion = (b"!r",) if following.kind == "}" else ()
    labels.splices += [(hole, written), (hole, Splice(sign.full_start, following.start, conversion))]
    labels.removed.append(sign)
