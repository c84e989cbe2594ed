// Calls the export that plan.json names with the JSON on its input, and writes the result to the descriptor given.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const { plan } = require("./caller_hooks.cjs");
const { described, exportsOf, fail, leave } = require("./caller_loading.cjs");

function plain(_, value) {
  if (typeof value === "bigint") return value.toString();
  if (value instanceof Set) return [...value];
  return value instanceof Map ? Object.fromEntries(value) : value;
}

async function main() {
  const [descriptor] = process.argv.splice(2);
  const body = fs.readFileSync(0, "utf8");
  const names = await exportsOf(path.resolve(plan.entry));
  const functions = Object.keys(names ?? {}).filter((name) => typeof names[name] === "function");
  if (!functions.includes(plan.name)) {
    throw `${plan.entry} exports no function ${plan.name}. It has: ${functions.join(", ") || "none"}.`;
  }
  let result = await names[plan.name](...(body ? [JSON.parse(body)] : []));
  if (globalThis.Response && result instanceof Response) result = await described(result);
  fs.writeFileSync(Number(descriptor), `${JSON.stringify(result, plain, 2) ?? "null"}\n`);
  leave(0);
}

process.once("beforeExit", () => fail(`${plan.name} never finished: it waits for something that cannot happen.`));
main().catch(fail);
