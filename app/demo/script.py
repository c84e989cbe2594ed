"""What the demo's client does. Nothing here is staged: each step is a real call, and shows what Pando answered."""

from collections.abc import Awaitable, Callable

from pando.app.demo.client import ScriptedClient
from pando.backend.model.refusal import Json

Say = Callable[[str], Awaitable[None]]

_TITLE = "Show prices in any currency"
_PLAN = """\
Prices are always shown in dollars. The plan:

- [ ] Give `getItem` and `limit` clearer names
- [ ] Pass the currency to `formatPrice`
- [ ] Reject a quantity below one
- [ ] Build, and ask for a review
"""
_DOCS = (
    ("How prices are kept", "blue", "Every amount is in **cents**.\n\nOnly `formatPrice` divides by 100.\n"),
    ("Left for later", "pink", "- [ ] Round discounts to whole cents\n- [ ] Merge lines of the same product\n"),
)
_TODO = (
    "Choose clearer names",
    "Pass the currency to formatPrice",
    "Check quantities in Cart.add",
    "Wait for the review",
)
_GUARD = 'if (quantity < 1) {\n  throw new RangeError("The quantity is below one");\n}'


class Script:
    """`say` tells the person what comes next, and returns when they have had time to read it."""

    def __init__(self, client: ScriptedClient, say: Say) -> None:
        self._client, self._say = client, say
        self._plan: Json = {}
        self._task_id = ""

    async def edit(self) -> None:
        for step in (self._begin, self._rename, self._add_currency, self._check_quantity):
            await step()

    async def hand_in(self) -> str:
        """Returns the review's ID."""
        await self._say("It builds the result in the sibling folder. Your checkout is still untouched.")
        await self._client.run("status && build")
        await self._client.run("tasks done 1 2 3")
        review = await self._client.call("change", action="commit", message=_TITLE)
        ticked = {"id": self._plan["id"], "version": self._plan["version"], "markdown": _PLAN.replace("[ ]", "[x]")}
        # The person may have changed the doc meanwhile, and then it stays as they left it.
        await self._client.attempt("pano", action="save", payload={"title": _TITLE, "color": "green", **ticked})
        return str(review["reviewId"])

    async def await_decision(self, review_id: str) -> None:
        await self._say("A review awaits you: press 2 to read it, and a to approve it. 3, 4 and 5 show the rest.")
        review: Json = {"state": "open"}
        while review["state"] == "open":
            review = await self._client.call("change", action="review", reviewId=review_id, waitMs=600_000)
            if any(notice["kind"] in ("message", "review-comment") for notice in review.get("notices", ())):
                await self._say("Your words reached it, but a script cannot answer. The review (2) still awaits you.")
        if review["state"] == "approved":
            await self._client.call("task", action="updateStatus", payload={"id": self._task_id, "status": "completed"})
            await self._client.run("tasks done 4")
        outcome = "Only now was the checkout written" if review["state"] == "approved" else "The checkout is untouched"
        await self._say(f"{outcome}. Look around: q quits and deletes it all. `pando setup` connects a real agent.")

    async def _begin(self) -> None:
        client = self._client
        await self._say("It reads the guide, posts its plan on the Pano (3) and writes a to-do list (5).")
        await client.call("pando-guide", topic="start")
        for title, colour, markdown in _DOCS:
            await client.call("pano", action="save", payload={"title": title, "color": colour, "markdown": markdown})
        self._task_id = (await client.call("task", action="create", payload={"title": _TITLE}))["id"]
        await client.call("task", action="updateStatus", payload={"id": self._task_id, "status": "ongoing"})
        self._plan = await client.call("pano", action="save", payload={"title": _TITLE, "markdown": _PLAN})
        await client.run("\n".join(f"tasks add '{item}'" for item in _TODO))

    async def _rename(self) -> None:
        client = self._client
        await self._say("It renames getItem by ID. Every use follows, and the compiler checks the result.")
        await client.call(
            "rename-symbol-and-refs", symbolId=(await self._read("getItem"))["symbolId"], newName="findProduct"
        )
        await self._say("Renaming limit to max would compile, and change the discount. Pando refuses: see Activity.")
        limit = (await client.symbol("limit"))["symbolId"]
        await client.attempt("rename-symbol-and-refs", symbolId=limit, newName="max")
        await self._say("It tries another name.")
        tried = await client.call("rename-symbol-and-refs", symbolId=limit, newName="cap")
        await self._say("It goes back one snapshot for a better one. History branches, and nothing is lost.")
        await client.call("history", select=tried["previousSnapshotId"])
        await client.call("rename-symbol-and-refs", symbolId=limit, newName="largestDiscount")

    async def _check_quantity(self) -> None:
        await self._say("It inserts a check into Cart.add, but misspells a name. That is refused too.")
        where = {"nodeId": (await self._read("add"))["declarationNodeIds"][0], "position": "body-start"}
        await self._client.attempt("insert", code=_GUARD.replace("(quantity", "(quantty"), **where)
        await self._say("Spelt right, it applies.")
        await self._client.call("insert", code=_GUARD, **where)

    async def _add_currency(self) -> None:
        client = self._client
        await self._say("It gives formatPrice a currency. Each call gets the new argument.")
        function = await self._read("formatPrice")
        cents = (await client.nodes_in(function, role=["parameter"]))[0]
        await client.call(
            "change-callable-parameters-and-invocations",
            callableSymbolId=function["symbolId"],
            signatureAnchorNodeId=function["declarationNodeIds"][0],
            finalParameters=[
                {"parameterNodeId": cents},
                {"newParameter": "currency: string", "invocationArgument": '"USD"'},
            ],
        )
        await self._say("It replaces one node, so that the function uses it.")
        fixed = (await client.nodes_in(function, kind=["PropertyAssignment"]))[-1]
        await client.call("insert", nodeId=fixed, position="replace", code="currency")

    async def _read(self, name: str) -> Json:
        symbol = await self._client.symbol(name)
        await self._client.call("read-node", nodeIds=symbol["declarationNodeIds"])
        return symbol
