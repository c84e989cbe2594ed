// Prints, as JSON, the HTML that each of the components in its arguments renders on a server, or the error that it throws.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [framework, ...paths] = process.argv.slice(2);
const load = (name) => import(pathToFileURL(createRequire(`${process.cwd()}/`).resolve(name)));
const plugin =
  framework === "vue"
    ? (await load("@vitejs/plugin-vue")).default()
    : (await load("@sveltejs/vite-plugin-svelte")).svelte({ configFile: false, onwarn() {} });
const server = await (await load("vite")).createServer({
  configFile: false,
  logLevel: "silent",
  cacheDir: ".vite",
  plugins: [plugin],
  resolve: { alias: { "@": `${process.cwd()}/src` } },
  ssr: { noExternal: [/svelte/, "runed"] },
  optimizeDeps: { noDiscovery: true, include: [] },
  server: { middlewareMode: true, ws: false, watch: null },
});

async function render(component) {
  if (framework === "svelte") return (await server.ssrLoadModule("svelte/server")).render(component).body;
  const [vue, renderer] = await Promise.all([load("vue"), load("vue/server-renderer")]);
  return renderer.renderToString(vue.createSSRApp(component));
}

console.warn = console.log = () => {};
const found = {};
for (const path of paths) {
  try {
    const html = await render((await server.ssrLoadModule(`./${path}`)).default);
    // Scoped styles and Svelte's own marks are named by a hash of the source.
    found[path] = html.replace(/<!--.*?-->| data-v-\w+|--[0-9a-f]{8}-[^:]*| ?svelte-\w+/g, "");
  } catch (error) {
    found[path] = `Error: ${error.message.split("\n")[0].replaceAll(process.cwd(), "")}`;
  }
}
process.stdout.write(JSON.stringify(found), () => process.exit());
