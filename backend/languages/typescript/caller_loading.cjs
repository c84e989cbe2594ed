// What the callers of a function and of a route share: loading the project's code, and ending.
"use strict";

const Module = require("node:module");
const { pathToFileURL } = require("node:url");

const { moduleAt, fileMeant, isCommonJs } = require("./caller_hooks.cjs");

const top = process.cwd();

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

// `asMain` lets a file see that it is the program, and so start its server.
async function exportsOf(file, asMain = false) {
  teachRequire();
  Module.register?.(pathToFileURL(require.resolve("./caller_hooks.cjs")), { data: top });
  if (isCommonJs(moduleAt(file).code)) {
    const found = asMain ? Module._load(file, null, true) : require(file);
    return typeof found === "function" ? { ...found, default: found } : found;
  }
  if (!Module.register) throw "Calling an ES module takes Node 18.19, 20.6 or later.";
  return import(pathToFileURL(file));
}

async function described(response) {
  const bytes = Buffer.from(await response.arrayBuffer());
  const head = { status: response.status, headers: Object.fromEntries(response.headers) };
  const text = bytes.toString();
  if (!Buffer.from(text).equals(bytes)) return { ...head, bodyBase64: bytes.toString("base64") };
  try {
    return { ...head, body: /\bjson\b/.test(head.headers["content-type"] ?? "") ? JSON.parse(text) : text };
  } catch {
    return { ...head, body: text };
  }
}

module.exports = { described, exportsOf, fail, leave };
