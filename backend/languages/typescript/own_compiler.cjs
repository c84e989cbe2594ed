// Prints the errors of some files as JSON, by the project's own TypeScript.
// The compiler sees the project at the checkout's path, so that what leads out of it arrives. But the project's files
// come from the request, and its dependencies from Pando's copy.
"use strict";
const fs = require("fs");
const path = require("path");

const request = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const absolute = (name) => path.resolve(request.checkout, name);
const isWithin = (name, folder) => name === folder || name.startsWith(folder + "/");

const texts = new Map(Object.entries(request.texts).map(([name, text]) => [absolute(name), text]));
const links = new Map(Object.entries(request.links).map(([name, target]) => [absolute(name), absolute(target)]));
const mounts = request.mounts.map(absolute);
const children = new Map();
for (let name of [...texts.keys(), ...links.keys(), ...mounts]) {
  for (; name !== request.checkout && name !== "/"; name = path.dirname(name)) {
    children.set(path.dirname(name), (children.get(path.dirname(name)) || new Set()).add(path.basename(name)));
  }
}

function onDisk(name, look) {
  if (isWithin(name, request.checkout) && (request.copy === request.checkout || !isWithin(name, request.copy))) {
    if (!mounts.some((mount) => isWithin(name, mount))) return undefined;
    name = request.copy + name.slice(request.checkout.length);
  }
  try {
    return look(name);
  } catch {
    return undefined;
  }
}

const resolved = new Map([["/", "/"]]);
function realpath(given) {
  const name = absolute(given);
  if (!resolved.has(name)) {
    const place = path.join(realpath(path.dirname(name)), path.basename(name));
    // Set before a link is followed, so that a loop of links ends.
    resolved.set(name, place);
    const target = links.get(place) || onDisk(place, fs.readlinkSync);
    if (target) resolved.set(name, realpath(path.resolve(path.dirname(place), target)));
  }
  return resolved.get(name);
}

const status = (name) => onDisk(realpath(name), fs.statSync);
const directoryExists = (name) => children.has(realpath(name)) || Boolean(status(name)?.isDirectory());
const textOf = (name) => texts.get(realpath(name)) ?? onDisk(realpath(name), (real) => fs.readFileSync(real, "utf8"));
const files = {
  useCaseSensitiveFileNames: true,
  realpath,
  directoryExists,
  fileExists: (name) => texts.has(realpath(name)) || Boolean(status(name)?.isFile()),
  readFile: (name) => textOf(name)?.replace(/^\uFEFF/, ""),
  readDirectory: () => [],
  getCurrentDirectory: () => request.checkout,
  getDirectories(name) {
    const names = new Set([...(children.get(realpath(name)) || []), ...(onDisk(realpath(name), fs.readdirSync) || [])]);
    return [...names].filter((each) => directoryExists(path.join(name, each)));
  },
};

function errorsOf(project) {
  const ts = require(project.compiler);
  const host = { ...files, onUnRecoverableConfigFileDiagnostic() {} };
  const { options } = ts.getParsedCommandLineOfConfigFile(absolute(project.config), {}, host);
  // It implies the errors of writing declarations, which still count without it.
  if (options.composite) options.declaration = true;
  // Other packages of the project are read from their source, which these would forbid.
  for (const name of ["composite", "incremental", "tsBuildInfoFile", "rootDir", "noCheck"]) delete options[name];
  const service = ts.createLanguageService({
    ...files,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => options,
    getScriptFileNames: () => project.roots.map(absolute),
    getScriptVersion: () => "1",
    getScriptSnapshot: (name) => (files.fileExists(name) ? ts.ScriptSnapshot.fromString(textOf(name)) : undefined),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  });
  const program = service.getProgram();
  return project.checked
    .filter((name) => program.getSourceFile(absolute(name)))
    .flatMap((name) =>
      [...service.getSyntacticDiagnostics(absolute(name)), ...service.getSemanticDiagnostics(absolute(name))]
        .filter((each) => each.category === ts.DiagnosticCategory.Error)
        .map((each) => ({
          path: name,
          pos: each.start || 0,
          end: (each.start || 0) + (each.length || 0),
          code: each.code,
          text: Buffer.from(ts.flattenDiagnosticMessageText(each.messageText, "\n").replace(/\n */g, " "))
            .toString()
            .replaceAll(request.checkout + "/", ""),
        })),
    );
}

process.stdout.write(JSON.stringify(request.projects.flatMap(errorsOf)));
