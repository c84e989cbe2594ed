"""What the demo's two agents do. Each step is a real call, and shows what Pando answered.

One puts `discount`'s parameters in another order, while the other writes a new call of it in the old order. Both are
numbers and the lines are far apart, so git merges that cleanly, it compiles, and the price is wrong.
"""

from typing import NamedTuple

from pando.backend.model.refusal import Json

RECIPE = "script"
TIDIER, SELLER = "script-a", "script-b"
TITLE = "Get ready for the sale"
CHECKLIST = """\
The sale takes 20% off everything.

- [ ] Tidy up the pricing code
- [ ] Add a sale price
"""
SALE_FILE, MERGED_CALL = "src/sale.ts", "discount(20, product.cents)"

_SALE = """\
import type { Product } from "./catalog.js";
import { discount } from "./pricing.js";

/** In cents, with 20% off. */
export function salePrice(product: Product): number {
  return product.cents - discount(product.cents, 20);
}
"""
_LAST_EXPORT = 'export { priceTag, receipt } from "./receipt.js";\n'
_DOCS = (
    ("How prices are kept", "blue", "Every amount is in **cents**.\n\nOnly `formatPrice` divides by 100.\n"),
    ("Left for later", "pink", "- [ ] Round discounts to whole cents\n- [ ] Merge lines of the same product\n"),
)
_PLANS = {
    TIDIER: ("Choose clearer names", "Put the percentage first", "Build, and ask for a review"),
    SELLER: ("Write salePrice", "Build, and ask for a review"),
}


class Scene(NamedTuple):
    """`caption` is for the person. With `is_refused`, Pando is expected to refuse the last call."""

    agent: str
    caption: str
    steps: list[Json]
    is_refused: bool = False


def _call(tool: str, keep: Json | None = None, /, **arguments: object) -> Json:
    return {"call": tool, "with": arguments, "keep": keep or {}}


def _find(name: str, kind: str) -> Json:
    """Keeps its IDs as `$SYMBOL` and `$NODE`."""
    query = {"key": "found", "select": "symbols", "where": {"name": {"exact": name}, "kind": [kind]}}
    keep = {"SYMBOL": "results.0.items.0.symbolId", "NODE": "results.0.items.0.declarationNodeIds.0"}
    return _call("browse-code", keep, queries=[query])


def _rename(name: str, keep: Json | None = None) -> Json:
    return _call("rename-symbol-and-refs", keep, symbolId="$SYMBOL", newName=name)


def _plan(agent: str, done: int) -> Json:
    states = [*["completed"] * done, "in_progress", *["pending"] * len(_PLANS[agent])]
    return {"plan": dict(zip(_PLANS[agent], states, strict=False))}


def _hand_in(agent: str, message: str, summary: str) -> list[Json]:
    count = len(_PLANS[agent])
    build = _call("shell", action="run", command="status && build", waitMs=60_000)
    commit = _call("change", action="commit", message=message)
    return [_plan(agent, count - 1), build, commit, _plan(agent, count), {"say": summary}]


_PARAMETERS = {"key": "found", "select": "nodes", "scope": {"symbolIds": ["$SYMBOL"]}, "where": {"role": ["parameter"]}}
SCENES = [
    Scene(
        TIDIER,
        f"{TIDIER} renames getItem by ID. Every use follows, and the compiler checks the result.",
        [
            {"say": "I'll begin with the names."},
            _plan(TIDIER, 0),
            *(
                _call("pano", action="save", payload={"title": title, "color": colour, "markdown": markdown})
                for title, colour, markdown in _DOCS
            ),
            _find("getItem", "function"),
            _call("read-node", nodeIds=["$NODE"]),
            _rename("findProduct"),
        ],
    ),
    Scene(
        TIDIER,
        "Renaming limit to max would compile, and change the discount. Pando refuses: see Activity.",
        [_find("limit", "variable"), _rename("max")],
        is_refused=True,
    ),
    Scene(
        TIDIER,
        "It tries another name, and goes back a snapshot for a better one. History branches, and nothing is lost.",
        [
            {"say": "`max` would capture a local. I'll use another name."},
            _rename("cap", {"BEFORE": "previousSnapshotId"}),
            _call("history", select="$BEFORE"),
            _rename("largestDiscount"),
        ],
    ),
    Scene(
        TIDIER,
        "It changes discount(cents, percent) to discount(percent, cents). The one call on its fork follows.",
        [
            _plan(TIDIER, 1),
            _find("discount", "function"),
            _call("read-node", nodeIds=["$NODE"]),
            _call(
                "browse-code",
                {"CENTS": "results.0.items.0.nodeId", "PERCENT": "results.0.items.1.nodeId"},
                queries=[_PARAMETERS],
            ),
            _call(
                "change-callable-parameters-and-invocations",
                callableSymbolId="$SYMBOL",
                signatureAnchorNodeId="$NODE",
                finalParameters=[{"parameterNodeId": "$PERCENT"}, {"parameterNodeId": "$CENTS"}],
            ),
        ],
    ),
    Scene(
        SELLER,
        f"{SELLER} sees none of that on its own fork. It writes a new file, but misspells a name, and is refused.",
        [
            {"say": "`discount` does most of this already."},
            _plan(SELLER, 0),
            _call("view", file_path="src/pricing.ts"),
            _call("edit", file_path=SALE_FILE, content=_SALE.replace("(product.cents", "(prodcut.cents")),
        ],
        is_refused=True,
    ),
    Scene(
        SELLER,
        "Spelt right, it applies. It calls discount(product.cents, 20), in the order that it knows.",
        [
            _call(
                "edit",
                edits=[
                    {"file_path": SALE_FILE, "content": _SALE},
                    {
                        "file_path": "src/index.ts",
                        "old_string": _LAST_EXPORT,
                        "new_string": f'{_LAST_EXPORT}export {{ salePrice }} from "./sale.js";\n',
                    },
                ],
            )
        ],
    ),
    Scene(
        TIDIER,
        "Each builds its own fork, and asks for a review. Your checkout is still untouched.",
        _hand_in(
            TIDIER, "Tidy up the pricing code", "The names are clearer, and `discount` takes the percentage first."
        ),
    ),
    Scene(SELLER, "", _hand_in(SELLER, "Add a sale price", "`salePrice` takes 20% off, through `discount`.")),
]


def agent_script(cues: list[str]) -> Json:
    """For `scripted_agent`. Each scene waits for the file that is its cue."""

    def part(agent: str) -> list[Json]:
        own = [(cue, scene) for cue, scene in zip(cues, SCENES, strict=True) if scene.agent == agent]
        return [step for cue, scene in own for step in ({"await": cue}, *scene.steps)]

    return {
        "rules": [
            {"when": "Task 1: Tidy up", "steps": part(TIDIER)},
            {"when": "Task 2: Add a sale", "steps": part(SELLER)},
            {"when": "The person approved review", "steps": [{"say": "My work has landed."}]},
            {"steps": [{"say": "That reached me, but I am a script, and cannot act on it."}]},
        ]
    }
