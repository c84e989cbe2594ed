// Prints, as JSON, the errors that plain TypeScript 6 and plain TypeScript 7 find in some files of a Vue project.
// Both get the same code: what the project's own vue-tsc makes of each component, written beside it as `X.vue.ts`.
// The arguments are 7's `tsc` and the files. Nothing of Pando's takes part.
"use strict";
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const load = require("module").createRequire(path.resolve("package.json"));

const [ts, vue] = [load("typescript"), load("@vue/language-core")];
const [tsc, ...wanted] = process.argv.slice(2);
const { options, vueOptions } = vue.createParsedCommandLine(ts, ts.sys, path.resolve("tsconfig.json"));
const plugin = vue.createVueLanguagePlugin(ts, options, vueOptions);

// By the path that the compilers see.
const origins = new Map();
for (const file of fs.readdirSync("src", { recursive: true }).map((each) => path.join("src", each))) {
  if (!/\.(vue|ts)$/.test(file)) continue;
  const text = fs.readFileSync(file, "utf8");
  if (file.endsWith(".ts")) {
    origins.set(file, { file, text, code: text, originOf: (offset) => offset });
    continue;
  }
  const root = plugin.createVirtualCode(path.resolve(file), "vue", ts.ScriptSnapshot.fromString(text), {});
  const { snapshot, mappings } = plugin.typescript.getServiceScript(root).code;
  const code = snapshot.getText(0, snapshot.getLength());
  const originOf = (offset) => [...new vue.SourceMap(mappings).toSourceLocation(offset)][0]?.[0];
  origins.set(`${file}.ts`, { file, text, code, originOf });
  fs.writeFileSync(`${file}.ts`, code);
}
const roots = [...origins.keys()].filter((each) => wanted.includes(origins.get(each).file));

function placed(seen, offset, number) {
  const { file, text, originOf } = origins.get(seen);
  const origin = originOf(offset);
  if (origin === undefined) return [];
  const lines = text.slice(0, origin).split("\n");
  return [[file, lines.length, [...lines.at(-1)].length + 1, number]];
}

function bySix() {
  const program = ts.createProgram(roots, options);
  return roots.flatMap((root) =>
    program.getSemanticDiagnostics(program.getSourceFile(root)).flatMap((each) => placed(root, each.start, each.code)),
  );
}

function bySeven() {
  fs.writeFileSync("seven.json", JSON.stringify({ extends: "./tsconfig.json", include: [], files: roots }));
  const { stdout } = spawnSync(tsc, ["-p", "seven.json", "--pretty", "false"], { encoding: "utf8", maxBuffer: 1e9 });
  return [...stdout.matchAll(/^(.+?)\((\d+),(\d+)\): error TS(\d+)/gm)].flatMap(([, seen, line, column, number]) => {
    if (!roots.includes(seen)) return [];
    const above = origins.get(seen).code.split("\n", line - 1);
    return placed(seen, above.reduce((sum, each) => sum + each.length + 1, column - 1), Number(number));
  });
}

console.log(JSON.stringify({ six: bySix(), seven: bySeven() }));
