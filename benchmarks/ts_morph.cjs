// node ts_morph.cjs FILE NAME, in a project: renames a function with ts-morph, and prints what that took as JSON.
const { Project } = require("ts-morph");

const [file, name] = process.argv.slice(2);
const project = new Project({ tsConfigFilePath: "tsconfig.json" });
const declaration = () => project.getSourceFileOrThrow(file).getFunctions()[0];
if (declaration().getName() !== name) throw new Error(`${file} does not begin with ${name}`);
const loaded = performance.now() / 1000;

function seconds(work, runs) {
  return Array.from({ length: runs }, (_, run) => {
    const started = performance.now();
    work(run);
    return (performance.now() - started) / 1000;
  });
}

function rename(newName) {
  declaration().rename(newName);
  project.saveSync();
}

const errors = project.getPreEmitDiagnostics().length;
const renames = seconds((run) => rename(`${name}Take${run}`), 9);
const checkedRenames = seconds((run) => {
  rename(`${name}Checked${run}`);
  if (project.getPreEmitDiagnostics().length !== errors) throw new Error("The rename changed the errors");
}, 3);
console.log(JSON.stringify({ loaded, renames, checkedRenames, name: declaration().getName(), bytes: process.memoryUsage.rss() }));
