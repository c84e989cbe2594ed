// Sends the request in plan.json to the app that it names, with the input as the body, and writes the response to the
// descriptor given. Wherever the app asks to listen, it gets a free port of the loopback, so that a server
// which is running is no obstacle.
"use strict";

const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const { createRequire } = require("node:module");
const net = require("node:net");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { plan } = require("./caller_hooks.cjs");
const { described, exportsOf, fail, leave } = require("./caller_loading.cjs");

const LOOPBACK = "127.0.0.1";

function nextToListen() {
  return new Promise((resolve) => {
    http.Server.prototype.listen = https.Server.prototype.listen = function (...given) {
      // The app's own callback runs first, and may still add routes.
      this.once("listening", () => setImmediate(resolve, this));
      return net.Server.prototype.listen.call(this, 0, LOOPBACK, ...given.filter((each) => typeof each === "function"));
    };
  });
}

function serverOf(handler) {
  const server = http.createServer(handler);
  return new Promise((resolve) => net.Server.prototype.listen.call(server, 0, LOOPBACK, () => resolve(server)));
}

async function startFramework(manifest) {
  if (plan.framework === "next") {
    process.env.NEXT_TELEMETRY_DISABLED ??= "1";
    const server = await serverOf();
    const app = createRequire(manifest)("next")({ dev: true, hostname: LOOPBACK, port: server.address().port });
    await app.prepare();
    return server.on("request", app.getRequestHandler());
  }
  const folder = path.dirname(createRequire(manifest).resolve("vite/package.json"));
  const { createServer } = await import(pathToFileURL(path.join(folder, "dist/node/index.js")));
  const vite = await createServer({ server: { middlewareMode: true, hmr: false, ws: false, watch: null } });
  return serverOf(vite.middlewares);
}

function isApp(value) {
  return typeof value?.listen === "function" || typeof value?.fetch === "function";
}

async function exportedApp(exported) {
  const values = plan.name ? [exported[plan.name]] : [exported.default, exported, ...Object.values(exported)];
  const functions = [...new Set(values.filter((value) => typeof value === "function"))];
  const factories = functions.filter((each) => functions.length === 1 || /app|server|build/i.test(each.name));
  const app = values.find(isApp) ?? (factories.length === 1 ? await factories[0]() : undefined);
  if (!isApp(app)) throw `${plan.entry} neither listens nor exports an app. Name one with --app FILE#EXPORT.`;
  return app;
}

async function startApp(file) {
  const listening = nextToListen();
  const idle = new Promise((resolve) => process.once("beforeExit", () => resolve()));
  const exported = await exportsOf(file, plan.listens);
  const server = plan.listens && (await Promise.race([listening, idle]));
  if (server) return server;
  const app = await exportedApp(exported ?? {});
  if (typeof app.listen !== "function") return app;
  if (!app.listening && !app.server?.listening) await app.listen({ port: 0 });
  return listening;
}

// Not with fetch, which refuses some headers.
function send(server, { method, target, headers }, body) {
  const protocol = server instanceof https.Server ? https : http;
  const options = { host: LOOPBACK, port: server.address().port, path: target, method, headers, agent: false };
  return new Promise((resolve, reject) => {
    const request = protocol.request({ ...options, rejectUnauthorized: false }, (response) => {
      const parts = [];
      const named = Object.entries(response.headers).map(([name, value]) => [name, [value].flat().join(", ")]);
      response.on("data", (part) => parts.push(part)).on("error", reject);
      const arrayBuffer = () => Buffer.concat(parts);
      response.on("end", () => resolve({ status: response.statusCode, headers: named, arrayBuffer }));
    });
    request.on("error", reject).end(body);
  });
}

async function main() {
  const [descriptor] = process.argv.splice(2);
  const body = fs.readFileSync(0);
  const file = (process.argv[1] = path.resolve(plan.entry));
  const about = body.length ? { "content-type": "application/json", "content-length": String(body.length) } : {};
  const request = { ...plan.request, headers: { ...about, ...plan.request.headers } };
  process.chdir(plan.folder || ".");
  const app = await (plan.framework ? startFramework(file) : startApp(file));
  const response = await (app instanceof net.Server
    ? send(app, request, body)
    : app.fetch(new Request(`http://localhost${request.target}`, { ...request, body: body.length ? body : null })));
  fs.writeFileSync(Number(descriptor), `${JSON.stringify(await described(response), null, 2)}\n`);
  if (response.status >= 400) throw `${request.method} ${request.target.split("?")[0]} answered ${response.status}.`;
  leave(0);
}

// The first time that nothing is left to do, the exports are still to be tried.
process.once("beforeExit", () => setImmediate(() => process.once("beforeExit", () => fail("The app never answered."))));
main().catch(fail);
