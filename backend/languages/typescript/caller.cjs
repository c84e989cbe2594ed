// Calls the export that plan.json names with the JSON on its input, and writes the result to the descriptor given.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { plan, moduleAt, fileMeant, isCommonJs } = require("./caller_hooks.cjs");

function fail(reason) {
  console.error(reason);
  leave(1);
}

// A server or a pool that the code has opened would keep Node alive.
function leave(code) {
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
}

function teachRequire() {
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = function (specifier, parent, ...rest) {
    return fileMeant(specifier, parent?.filename) ?? resolveFilename.call(this, specifier, parent, ...rest);
  };
  for (const suffix of [".js", ".ts", ".cts", ".mts"]) {
    const usual = require.extensions[suffix] ?? require.extensions[".js"];
    require.extensions[suffix] = (module, file) => {
      const own = moduleAt(file);
      return own ? module._compile(own.code, file) : usual(module, file);
    };
  }
}

async function exportsOf(file) {
  teachRequire();
  Module.register?.(pathToFileURL(require.resolve("./caller_hooks.cjs")), { data: process.cwd() });
  if (isCommonJs(moduleAt(file).code)) {
    const found = require(file);
    return typeof found === "function" ? { ...found, default: found } : found;
  }
  if (!Module.register) throw "Calling an ES module takes Node 18.19, 20.6 or later.";
  return import(pathToFileURL(file));
}

function plain(_, value) {
  if (typeof value === "bigint") return value.toString();
  if (value instanceof Set) return [...value];
  return value instanceof Map ? Object.fromEntries(value) : value;
}

async function described(response) {
  const text = await response.text();
  const isJson = /\bjson\b/.test(response.headers.get("content-type") ?? "") && text;
  const headers = Object.fromEntries(response.headers);
  return { status: response.status, headers, body: isJson ? JSON.parse(text) : text };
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
