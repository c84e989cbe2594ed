"""The project that the examples in the guides are written for."""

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
