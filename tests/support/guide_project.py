"""The project that the examples in the guides are written for."""

import re

FILES = {
    "package.json": '{"name": "shop", "scripts": {"test": "echo passed"}, "dependencies": {}}\n',
    "notes.txt": "Ship on Friday.\n",
    "src/user.ts": """export interface User {
  id: number;
  name: string;
}

const users: User[] = [];

export function getUser(id: number): User | undefined {
  const found = users.find((user) => user.id === id);
  return found;
}

export function greet(user: User, greeting: string) {
  return `${greeting}, ${user.name}`;
}

/** No longer used. */
export function legacyLookup() {
  return users[0];
}
""",
    "src/format.ts": 'export const SEPARATOR = ", ";\n',
    "src/main.ts": """import { getUser, greet } from "./user";

export function run() {
  console.log("starting");
  const user = getUser(1);
  if (user) {
    console.log(greet(user, "Hello"));
  }
}
""",
    "lib/README.md": "Shared code goes here.\n",
}


def _resolve(opened, kind, words):
    first, _, rest = words.partition(" ")
    if kind == "symbol":
        return opened.symbol(first).id
    if kind == "cached":
        return opened.ok("view", file_path=words)["cache_id"]
    if kind == "list":
        lists = opened.symbol(rest).declarations[0].node.descendants("SyntaxList")
        return next(each.id for each in lists if each.role == first)
    if kind == "node":
        sources = opened.view.sources(opened.view.manifest.managed)
        return next(node.id for each in sources for node in each.root.descendants(first) if node.text.startswith(rest))
    return getattr(opened.entry(words), f"{kind}_id")


def filled(opened, value):
    """A request with its placeholders resolved."""
    if isinstance(value, dict):
        return {key: filled(opened, item) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(opened, item) for item in value]
    match = isinstance(value, str) and re.fullmatch(r"<(symbol|node|list|document|version|cached) (.*)>", value)
    return str(_resolve(opened, *match.groups())) if match else value
