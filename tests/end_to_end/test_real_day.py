"""A day on a pnpm monorepo: an agent over MCP, a person at the command line, and an upstream that moves."""

import asyncio
import os

import pytest

from benchmarks.corpora import npm_packages
from pando.backend.languages.typescript.compiler.install import compiler_executable
from support.agent import Agent
from support.monorepo import cloned_monorepo, registry, run
from support.processes import mcp_client, pando
from support.projects import write_files

CART = "packages/cart/src/index.ts"
FREE = "packages/money/src/free.ts"
WRITE_TEST = """cat > test/receipt.mjs <<'END'
import assert from "node:assert";
import { receipt } from "@shop/cart";

assert.equal(receipt([{ name: "tea", cents: 250 }]), "tea.....$2.50");
END"""
RECEIPT = """export function receipt(items: Item[]): string {
  return items.map((item) => dotted(item.name, WIDTH) + fmt(item.cents)).join("\\n");
}"""


@pytest.fixture
def clones(tmp_path, monkeypatch):
    pnpm, compiler = npm_packages("pnpm", "pnpm@10"), compiler_executable()
    with registry(tmp_path / "registry") as address:
        for name in [name for name in os.environ if name.lower().startswith(("npm_config_", "xdg_"))]:
            monkeypatch.delenv(name)
        identity = "[user]\nname = Tester\nemail = tester@example.invalid\n"
        monkeypatch.setenv("HOME", str(write_files(tmp_path / "home", {".gitconfig": identity})))
        monkeypatch.setenv("PNPM_HOME", str(tmp_path / "pnpm"))
        monkeypatch.setenv("PANDO_TSC", str(compiler))
        monkeypatch.setenv("PATH", f"{pnpm}/node_modules/.bin:{compiler.parent}:{os.environ['PATH']}")
        yield cloned_monorepo(tmp_path, address)


async def symbol(agent, name, path):
    query = {"key": "k", "select": "symbols", "scope": {"files": [path]}, "where": {"name": {"exact": name}}}
    return (await agent.call("browse-code", queries=[query]))["results"][0]["items"][0]


async def build_the_feature(agent):
    await agent.run("pnpm --filter @shop/cart add dots")
    assert "export named 'receipt'" in await agent.run(f"{WRITE_TEST}\npnpm test", exit_code=1)
    drafts = [each["path"] for each in (await agent.call("change", action="status"))["files"] if each["draft"]]
    assert drafts == ["packages/cart/package.json", "pnpm-lock.yaml", "test/receipt.mjs"]

    total = await symbol(agent, "total", CART)
    await agent.run(f"""sed -i '1a import {{ dotted }} from "dots";\\n\\nconst WIDTH = 8;' {CART}""")
    place = {"nodeId": total["declarationNodeIds"][0], "position": "after"}
    refused = await agent.call("insert", **place, code=RECEIPT.replace("item.name", "item.cents"))
    assert "'number' is not assignable to parameter of type 'string'" in refused["refusal"]["message"]
    assert (await agent.call("insert", **place, code=RECEIPT))["keptDrafts"]["changedFileCount"] == 4

    fmt = await symbol(agent, "fmt", "packages/money/src/index.ts")
    renamed = await agent.call("rename-symbol-and-refs", symbolId=fmt["symbolId"], newName="formatCents")
    assert renamed["changedPaths"] == [CART, "packages/money/src/index.ts"]
    renamed = await agent.call("rename-symbol-and-refs", symbolId=total["symbolId"], newName="subtotal")
    assert renamed["changedPaths"] == [CART, "test/total.mjs"]
    await agent.run("pnpm test")
    assert (await agent.call("change", action="commit", message="Add receipts"))["reviewId"] == "1"


def pull(upstream, shop):
    """The pull merges line by line with the agent's work, but uses a name that the agent has renamed."""
    cart = (upstream / CART).read_text().replace("length < 1", "length === 0")
    write_files(upstream, {CART: cart, FREE: 'import { fmt } from "./index.js";\n\nexport const FREE = fmt(0);\n'})
    run(upstream, "sh", "-c", "git add . && git commit -m 'Give things away'")
    run(shop, "git", "pull", "--ff-only")


def test_a_real_day(clones):
    upstream, shop = clones

    async def day():
        async with mcp_client(shop, "--name", "ada") as client:
            agent = Agent(client)
            pando(shop, "allow", "network", "on")
            await build_the_feature(agent)
            assert run(shop, "git", "status", "--short") == ""
            assert not (shop / "packages/cart/node_modules/dots").exists()

            pull(upstream, shop)
            pando(shop, "sync")
            assert "FREE = formatCents(0)" in (await agent.call("view", file_path=FREE))["text"]
            assert run(shop, "git", "status", "--short") == ""
            pando(shop, "review", "request-changes", "1", "-m", "Catch up with main")

            assert (await agent.call("change", action="review"))["state"] == "changes-requested"
            await agent.run("pnpm test")
            assert (await agent.call("change", action="commit", message="Add receipts"))["reviewId"] == "2"

            shown = pando(shop, "review", "show", "2").stdout
            assert "renamed fmt → formatCents" in shown and "$ pnpm test: exit 0\n" in shown
            approved = pando(shop, "review", "approve", "2", "--branch", "receipts", input="y\n").stdout
            assert "on receipts" in approved and "install" in approved
            assert (await agent.call("change", action="review"))["state"] == "approved"
            assert (await agent.call("change", action="status"))["files"] == []

    asyncio.run(day())
    assert run(shop, "git", "status", "--short", "--branch") == "## receipts\n"
    assert run(shop, "git", "log", "--format=%s", "main..receipts") == "Add receipts\n"
    assert "formatCents(0)" in (shop / FREE).read_text()
    assert "length === 0" in (shop / CART).read_text()
    assert "pass 2" in run(shop, "sh", "-c", "pnpm install --frozen-lockfile && pnpm test")
