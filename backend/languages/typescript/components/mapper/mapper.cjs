// The compiler's content mapper for Vue and Svelte. It runs in the folder of the pinned libraries, and loads nothing else.
//
// The compiler is given no spans, and so answers about the generated code. They go into a last comment instead, which
// generated_code.py reads: Vue silences errors by their code, which the compiler's own spans cannot say.
"use strict";
const path = require("path");
const vm = require("vm");
const library = require("module").createRequire(path.resolve("package.json"));

const TRANSFORM_MS = Number(process.argv[2]) * 1000;
// The codes of the mapper's own diagnostics. After the first two, the generated code does not stand for the component.
const SYNTAX = 1;
const UNREAD = 2;
const COMPILE = 3;
// Every result says this, as proof that the mapper gave it.
const MAPPED = 4;
const SILENCEABLE = [2353, 2561, 6133];
const LANGUAGES = ["js", "jsx", "ts", "tsx", "javascript", "typescript"];
const UNKNOWN_COMPONENT = { text: 'export default JSON.parse("");', extension: ".ts", spans: [] };

const problem = (code, messageText, start = 0) => ({ code, messageText, start, length: 0 });
const unread = (what) => problem(UNREAD, `Pando does not check ${what}.`);

function vuePlugin({ compilerOptions, options }) {
  const [ts, vue] = [library("typescript"), library("@vue/language-core")];
  // A plugin is the project's code. A component can ask for one too, in a comment.
  const prototype = vue.CompilerOptionsResolver.prototype;
  prototype.addAnyConfig ??= prototype.addConfig;
  prototype.addConfig = function ({ plugins, ...others }, folder) {
    this.addAnyConfig(others, folder);
  };
  const resolver = new vue.CompilerOptionsResolver(ts, () => undefined);
  const target = Number(options.vue.version.split(".", 2).join("."));
  const given = options.vueCompilerOptions;
  resolver.addConfig({ ...given, target: Number(given.target) || target, typesRoot: options.vue.types }, "/");
  return vue.createVueLanguagePlugin(ts, compilerOptions, resolver.build());
}

// Null if no error is reported there, or else the codes of those that are not.
function silenced({ verification }) {
  const reports = (code) => verification?.shouldReport?.("ts", code) ?? Boolean(verification);
  return reports(0) ? SILENCEABLE.filter((code) => !reports(code)) : null;
}

function fromVue(project, fileName, content) {
  const plugin = (project.vue ??= vuePlugin(project));
  const snapshot = { getText: (start, end) => content.slice(start, end), getLength: () => content.length, getChangeRange() {} };
  const root = plugin.createVirtualCode(fileName, "vue", snapshot, { getAssociatedScript() {} });
  const { template, script, scriptSetup } = root.ir;
  const diagnostics = [script, scriptSetup, template].flatMap((block) => {
    if (block?.attrs.src) return unread("a component with a part in another file");
    const isRead = !block || (block === template ? ["html"] : LANGUAGES).includes(block.lang);
    return isRead ? [] : unread(`${block.lang} in a component`);
  });
  // A template's expressions are for the compiler to parse.
  const inTemplate = diagnostics.length ? [] : (template?.errors ?? []);
  for (const [errors, offset] of [[root.vueSfc?.errors ?? [], 0], [inTemplate, template?.startTagEnd]]) {
    diagnostics.push(...errors.map((each) => problem(SYNTAX, each.message, offset + (each.loc?.start?.offset ?? 0))));
  }
  const { code, extension } = plugin.typescript.getServiceScript(root);
  const text = code.snapshot.getText(0, code.snapshot.getLength());
  const spans = code.mappings.flatMap(({ sourceOffsets, generatedOffsets, lengths, generatedLengths, data }) => {
    if (!data.verification && !data.navigation) return [];
    // Whether `@vue-expect-error` was needed is only known by counting, so it silences like `@vue-ignore`.
    const expects = text.startsWith("// @ts-expect-error", generatedOffsets[0]) && !lengths[0];
    const codes = expects ? null : silenced(data);
    return sourceOffsets.map((start, at) => [generatedOffsets[at], (generatedLengths ?? lengths)[at], start, lengths[at], codes]);
  });
  return { text, extension, spans, diagnostics };
}

// Svelte's own compiler has rules that no type shows. What a setting or a preprocessor could allow is let pass.
function svelteErrors(fileName, content) {
  const blanked = (_, tag, style) => tag + " ".repeat(style.length);
  try {
    const options = { filename: fileName, generate: false, experimental: { async: true }, warningFilter: () => false };
    library("svelte/compiler").compile(content.replace(/(<style\b[^>]*>)(.*?)(?=<\/style)/gs, blanked), options);
  } catch (error) {
    if (error.name === "CompileError" && error.code !== "typescript_invalid_feature") {
      return [problem(COMPILE, error.message.split("\n")[0], error.position?.[0])];
    }
  }
  return [];
}

// svelte2tsx gives no spans for its copies of the type parameters, nor of the events' type.
function spansOfCopies(content, code) {
  const generics = /(\sgenerics\s*=\s*(["']))(.+?)\2/gs;
  const copied = [
    ...["$$ComponentProps<", "function $$render<", "class __sveltets_Render<"].map((before) => [generics, before]),
    [/(\bcreateEventDispatcher(<))(.+?)>\(/gs, "__sveltets_2_toEventTypings<"],
  ];
  return copied.flatMap(([pattern, before]) =>
    [...content.matchAll(pattern)].flatMap(({ index, 1: opening, 3: text }) => {
      const spans = [];
      for (let at = 0; (at = code.indexOf(`${before}${text}>`, at + 1)) > 0; ) {
        spans.push([at + before.length, text.length, index + opening.length, text.length, null]);
      }
      return spans;
    }),
  );
}

function fromSvelte({ options: { svelte } }, fileName, content) {
  const foreign = /<(script|template)\b[^>]*\slang\s*=\s*["']?(?!["']|(?:[jt]s|javascript|typescript|html)\b)([\w-]+)/.exec(content);
  if (foreign) return { ...UNKNOWN_COMPONENT, diagnostics: [unread(`${foreign[2]} in a component`)] };
  const settings = { filename: fileName, isTsFile: "infer", version: svelte.version, emitJsDoc: true, generateSpanMapping: true };
  let made;
  try {
    made = library("svelte2tsx").svelte2tsx(content, settings);
  } catch (error) {
    const start = error.position?.[0] ?? error.start?.character ?? error.pos;
    return { ...UNKNOWN_COMPONENT, diagnostics: [problem(SYNTAX, error.message.split("\n")[0], start)] };
  }
  return {
    text: made.code,
    extension: made.isTsFile ? ".ts" : ".js",
    spans: [...made.spanMappings.map((span) => [...span.slice(0, 4), []]), ...spansOfCopies(content, made.code)],
    silent: (made.diagnosticDirectives?.directives ?? []).map((directive) => directive.slice(2, 4)),
    diagnostics: svelteErrors(fileName, content),
  };
}

function generate(project, framework, fileName, content) {
  let made;
  try {
    // Svelte would drop a byte order mark, and count from after it.
    made = (framework === "vue" ? fromVue : fromSvelte)(project, fileName, content.replace(/^\ufeff/, " "));
  } catch (error) {
    if (error.code === "MODULE_NOT_FOUND") throw error;
    made = { ...UNKNOWN_COMPONENT, diagnostics: [problem(UNREAD, `Its framework's library failed on it: ${error.message}`)] };
  }
  const { text, extension, spans, silent = [], diagnostics } = made;
  for (const each of diagnostics) each.start = Math.min(each.start, content.length);
  return { text: `${text}\n//# spans ${JSON.stringify({ spans, silent })}`, extension, diagnostics: [...diagnostics, problem(MAPPED, "Mapped.")] };
}

const projects = new Map();
// The last result for each file. It outlasts the projects, which are opened anew whenever a file is added.
const results = new Map();
// Only a script can be stopped while it runs. A mapper that hung would outlive the compiler.
const limited = new vm.Script("work()");
const context = vm.createContext();

const methods = {
  initialize: () => ({ positionEncoding: "utf-16", diagnosticSource: "component" }),
  openProject(project) {
    projects.set(project.projectHandle, project);
    return {};
  },
  closeProject({ projectHandle }) {
    projects.delete(projectHandle);
    return null;
  },
  transform({ projectHandle, fileName, content }) {
    const project = projects.get(projectHandle);
    const framework = path.extname(fileName).slice(1);
    const { version, types } = project.options[framework];
    const key = JSON.stringify([path.relative(types, fileName), version, project.options.vueCompilerOptions]);
    if (results.get(key)?.content !== content) {
      context.work = () => generate(project, framework, fileName, content);
      results.set(key, { content, result: limited.runInContext(context, { timeout: TRANSFORM_MS }) });
    }
    return results.get(key).result;
  },
};

// The libraries must not write between the messages.
console.log = console.info = console.warn = () => {};
let received = Buffer.alloc(0);
process.stdin.on("data", (data) => {
  received = Buffer.concat([received, data]);
  for (let headerEnd; (headerEnd = received.indexOf("\r\n\r\n")) >= 0; ) {
    const end = headerEnd + 4 + Number(/length:\s*(\d+)/i.exec(received.subarray(0, headerEnd))[1]);
    if (received.length < end) return;
    const { id, method, params } = JSON.parse(received.subarray(headerEnd + 4, end));
    received = received.subarray(end);
    const reply = JSON.stringify({ jsonrpc: "2.0", id, result: methods[method](params) });
    process.stdout.write(`Content-Length: ${Buffer.byteLength(reply)}\r\n\r\n${reply}`);
  }
});
