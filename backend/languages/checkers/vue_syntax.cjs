// Prints, as JSON, the syntax errors of the components that are its arguments.
"use strict";
const fs = require("fs");
const vue = require("vue/compiler-sfc");

const PLUGINS = { js: ["jsx"], jsx: ["jsx"], ts: ["typescript"], tsx: ["typescript", "jsx"] };

function errorsOf(path) {
  const finding = (line, column, message) => ({ path, line, column, code: "syntax", message });
  const { descriptor, errors } = vue.parse(fs.readFileSync(path, "utf8"), { filename: path, sourceMap: false });
  const found = errors.map((each) => finding(each.loc?.start?.line ?? 1, each.loc?.start?.column ?? 1, each.message));
  for (const script of [descriptor.script, descriptor.scriptSetup]) {
    const plugins = script && PLUGINS[script.lang ?? "js"];
    if (!plugins) continue;
    try {
      // With recovery it throws only where no option of the project's could make the code valid.
      vue.babelParse(script.content, { sourceType: "module", errorRecovery: true, plugins: [...plugins, "decorators-legacy"] });
    } catch (error) {
      if (!error.loc) throw error;
      if (error.missingPlugin) continue;
      const message = error.message.replace(/ \(\d+:\d+\)$/, "");
      found.push(finding(script.loc.start.line + error.loc.line - 1, error.loc.column + 1, message));
    }
  }
  return found;
}

process.stdout.write(JSON.stringify(process.argv.slice(1).flatMap(errorsOf)));
