"""A small project with packages, routes, merged symbols and an installed dependency."""

import pytest

from support.projects import DEFAULT_CONFIG, Project, write_files

FILES = {
    ".gitignore": "node_modules\n",
    "package.json": '{"name": "shop", "version": "1.2.0", "scripts": {"test": "x"}, "dependencies": {"kit": "1"}}',
    "kit/package.json": '{"name": "kit", "scripts": {"test": "y", "lint": "z"}}',
    "node_modules/clock/package.json": '{"name": "clock", "types": "index.d.ts"}',
    "node_modules/clock/index.d.ts": """\
/** Tells the time. */
export declare class Clock { private secret; static utc(): Clock; now(): number }
export declare function unused(): void;
""",
    "node_modules/@far/away/package.json": '{"name": "@far/away", "types": "index.d.ts"}',
    "node_modules/@far/away/index.d.ts": "/** Nobody imports it. */\nexport declare const distance: 7;\n",
    "src/core.ts": """\
/**
 * Runs the work.
 * @param work what to run
 */
export function operate<T extends object>(work: () => T): T { return work(); }
export function pick(a: string): string;
export function pick(a: number): number;
export function pick(a: unknown) { return a; }
export interface Shape {
  /** In metres. */
  readonly size?: number; area(): number; [key: string]: unknown }
export const Shape = { unit: 1 };
export enum Colour { Red, Blue = "b" }
export type Pair<A = string> = { left: A; right: A };
export type Mode = "on" | "off";
export abstract class Base { protected tag = ""; abstract draw(): void }
""",
    "src/use.ts": """\
import { Clock } from "clock";
import { Base, operate as run } from "./core.js";
export function map() { const inner = () => run(() => ({})); return inner(); }
export function filter() { return run(() => map()); }
export const lazy = () => run(() => new Clock());
export class Square extends Base implements Iterable<number> {
  static count = 0;
  #hidden = map();
  constructor(private side: number) { super(); }
  draw() { filter(); }
  *[Symbol.iterator]() { yield this.side; }
}
export namespace Tools { export const made = map(); }
""",
    "src/a more.ts": """\
import * as Shape from "./core.js";
declare module "./core.js" { interface Shape { extra: Colour } }
export function draw() {}
""",
    "src/routes.ts": """\ufeffdeclare const app: any;\r
app.get("/api/tickets", () => 1);\r
app.post("/api/tickets", () => 2);\r
app.get("/health", () => 3);\r
export function curl() {}\r
export function ls() {}""",
    "src/many.ts": "export function hub() {}\n" + "".join(f"export function f{n}() {{ hub(); }}\n" for n in range(120)),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Shared by the tests of a module, which therefore change nothing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PANDO_HOME", str(tmp_path_factory.mktemp("home")))
        project = Project(write_files(tmp_path_factory.mktemp("shop"), {"tsconfig.json": DEFAULT_CONFIG, **FILES}))
    yield project
    project.close()
