// What plan.json says of the project's modules, and the hooks with which Node's `import` follows it.
"use strict";

const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const vm = require("node:vm");

const plan = require("./plan.json");

// The code that is called may change the folder, so this is fixed before it runs, in each of Node's threads.
let root = process.cwd();

function moduleAt(file) {
  const name = file && path.relative(root, file);
  return name && Object.hasOwn(plan.modules, name) ? plan.modules[name] : undefined;
}

function fileMeant(specifier, from) {
  const imports = moduleAt(from)?.imports ?? {};
  return Object.hasOwn(imports, specifier) ? path.join(root, imports[specifier]) : undefined;
}

function isCommonJs(code) {
  try {
    vm.compileFunction(code.replace(/^#!/, "//"), ["exports", "require", "module", "__filename", "__dirname"]);
    return true;
  } catch {
    return false;
  }
}

function fileOf(url) {
  return url?.startsWith("file:") ? fileURLToPath(url) : undefined;
}

function initialize(folder) {
  root = folder;
}

async function resolve(specifier, context, next) {
  const file = fileMeant(specifier, fileOf(context.parentURL));
  if (!file) return next(specifier, context);
  const attributes = file.endsWith(".json") ? { importAttributes: { type: "json" } } : {};
  return { url: pathToFileURL(file).href, shortCircuit: true, ...attributes };
}

async function load(url, context, next) {
  const code = moduleAt(fileOf(url))?.code;
  if (code === undefined) return next(url, context);
  return { format: isCommonJs(code) ? "commonjs" : "module", source: code, shortCircuit: true };
}

module.exports = { plan, moduleAt, fileMeant, isCommonJs, initialize, resolve, load };
