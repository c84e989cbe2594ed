// Prints, as JSON, the files that the config which is its argument includes. svelte-check only counts them.
"use strict";
const path = require("path");
const ts = require("typescript");

const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
const svelte = { extension: "svelte", isMixedContent: true, scriptKind: ts.ScriptKind.Deferred };
const name = path.resolve(process.argv[1]);
const config = ts.getParsedCommandLineOfConfigFile(name, {}, host, undefined, undefined, [svelte]);
process.stdout.write(JSON.stringify(config ? config.fileNames : []));
