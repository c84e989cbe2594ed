// Drives Pando with npm's MCP client, and prints what it saw. Arguments: stdio COMMAND PROJECT, or http URL TOKEN.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [how, where, what] = process.argv.slice(2);
const client = new Client({ name: "smoke", version: "1" });
await client.connect(
  how === "stdio"
    ? new StdioClientTransport({ command: where, args: ["serve", what], env: process.env })
    : new StreamableHTTPClientTransport(new URL(where), { requestInit: { headers: { Authorization: `Bearer ${what}` } } }),
);
const call = (name, given) => client.callTool({ name, arguments: given });

const { tools } = await client.listTools();
const found = await call("browse-code", { queries: [{ key: "all", select: "symbols" }] });
const { symbolId } = found.structuredContent.results[0].items.find((item) => item.name === "one");
const renamed = await call("rename-symbol-and-refs", { symbolId, newName: "two" });
const refused = await call("read-node", { nodeIds: [1] });
const history = await call("history", {});
console.log(
  JSON.stringify({
    renamed: renamed.structuredContent.semanticStatus,
    refused: refused.isError && refused.structuredContent.refusal.code,
    author: history.structuredContent.entries[0].author,
    readOnly: tools.find((tool) => tool.name === "browse-code").annotations.readOnlyHint,
  }),
);
await client.close();
