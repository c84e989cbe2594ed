"""A pnpm monorepo whose packages' `types` point into `dist/`, with an upstream and a registry of its own."""

import contextlib
import json
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from support.projects import write_files


def _package(name, **fields):
    described = {"name": f"@shop/{name}", "version": "1.0.0", "type": "module", "main": "dist/index.js"}
    return json.dumps(described | {"types": "dist/index.d.ts", **fields}, indent=2) + "\n"


def _config(*references):
    options = {"composite": True, "strict": True, "module": "nodenext", "rootDir": "src", "outDir": "dist"}
    config = {"compilerOptions": options | {"lib": ["es2022"]}, "include": ["src"]}
    return json.dumps(config | {"references": [{"path": path} for path in references]}, indent=2) + "\n"


FILES = {
    ".gitignore": "node_modules\ndist\n*.tsbuildinfo\n",
    "package.json": json.dumps(
        {
            "private": True,
            "scripts": {"test": "tsc -b packages/cart && node --test test/*.mjs"},
            "devDependencies": {"@shop/cart": "workspace:*"},
        },
        indent=2,
    ),
    "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
    "packages/money/package.json": _package("money"),
    "packages/money/tsconfig.json": _config(),
    "packages/money/src/index.ts": """\
/** An amount of cents, as people read it. */
export function fmt(cents: number): string {
  return `$${(cents / 100).toFixed(2)}`;
}
""",
    "packages/cart/package.json": _package("cart", dependencies={"@shop/money": "workspace:*"}),
    "packages/cart/tsconfig.json": _config("../money"),
    "packages/cart/src/index.ts": """\
import { fmt } from "@shop/money";

export interface Item {
  name: string;
  cents: number;
}

export function total(items: Item[]): string {
  return fmt(items.reduce((sum, item) => sum + item.cents, 0));
}

export function isEmpty(items: Item[]): boolean {
  return items.length < 1;
}
""",
    "test/total.mjs": """\
import assert from "node:assert";
import { total } from "@shop/cart";

assert.equal(total([{ name: "tea", cents: 250 }]), "$2.50");
""",
}

_DOTS = {
    "package.json": '{"name": "dots", "version": "1.0.0", "type": "module", "main": "index.js"}',
    "index.js": 'export const dotted = (text, width) => text.padEnd(width, ".");\n',
    "index.d.ts": "export declare const dotted: (text: string, width: number) => string;\n",
}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def registry(folder):
    """Serves the package `dots` on loopback, and gives its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        address = f"http://127.0.0.1:{server.server_port}/"
        version = json.loads(_DOTS["package.json"]) | {"dist": {"tarball": f"{address}dots/-/dots-1.0.0.tgz"}}
        listing = {"name": "dots", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        write_files(folder, {"dots/index.html": json.dumps(listing)}).joinpath("dots/-").mkdir()
        with tarfile.open(folder / "dots/-/dots-1.0.0.tgz", "w:gz") as archive:
            archive.add(write_files(folder / "package", _DOTS), "package")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


def cloned_monorepo(folder, address):
    """The upstream, and a clone of it that is installed and built. pnpm and tsc are on the PATH."""
    upstream = write_files(folder / "upstream", FILES | {".npmrc": f"registry={address}\nupdate-notifier=false\n"})
    run(upstream, "sh", "-c", "git init -b main && git add . && git commit -m Start && git clone . ../shop")
    run(folder / "shop", "sh", "-c", "pnpm install && tsc -b packages/cart && git add . && git commit -m Lock")
    run(upstream, "git", "pull", "../shop")
    return upstream, folder / "shop"
