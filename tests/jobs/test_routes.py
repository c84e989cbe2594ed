"""`run endpoint` by route, against the real frameworks. Those that are large belong to `make toolchains`."""

import json
import shutil
import subprocess
import sys
import venv

import pytest

from benchmarks.corpora import cached, npm_packages
from support.siblings import run, sibling_of

FLASK = {
    "desk/pyproject.toml": "",
    "desk/src/desk/__init__.py": """\
from flask import Flask
def create_app(name):
    from .tickets import tickets
    app = Flask(name)
    app.register_blueprint(tickets, url_prefix="/api")
    return app
""",
    "desk/src/desk/tickets.py": """\
import threading, time
from flask import Blueprint, current_app, request
tickets = Blueprint("tickets", __name__)
@tickets.route("/tickets/<who>", methods=["GET", "POST"])
def ticket(who):
    print("asked")
    threading.Thread(target=time.sleep, args=[3600]).start()
    key = request.headers["X-Key"]
    return {"who": who, "sent": request.json, "q": request.args["q"], "key": key, "in": current_app.name}
@tickets.get("/logo")
def logo():
    return b"\\xff\\x00"
@tickets.get("/health")
def health():
    return "flask"
""",
    "desk/wsgi.py": 'from desk import create_app\napplication = create_app("real")\n',
    "desk/tests/conftest.py": "from flask import Flask\napp = Flask(__name__)\n",
}
FASTAPI = {
    "shop/requirements.txt": "",
    "shop/app/main.py": """\
from contextlib import asynccontextmanager
from fastapi import FastAPI
from .items import router
@asynccontextmanager
async def lifespan(app):
    yield {"pool": "open"}
    print("closed")
app = FastAPI(lifespan=lifespan)
app.include_router(router, prefix="/v1")
@app.get("/health")
def health():
    return "fastapi"
""",
    "shop/app/items.py": """\
from fastapi import APIRouter, Request
from pydantic import BaseModel
router = APIRouter(prefix="/items")
class Item(BaseModel):
    size: int
@router.put("/{number}/size")
async def resize(number: int, item: Item, request: Request):
    return {"area": 36 // item.size + number, "pool": request.state.pool}
""",
}
DJANGO = {
    "site/manage.py": """\
import os, sys
if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "press.settings")
    from django.core.management import execute_from_command_line
    execute_from_command_line(sys.argv)
""",
    "site/press/__init__.py": "",
    "site/press/settings.py": """\
SECRET_KEY, ROOT_URLCONF, ALLOWED_HOSTS, SECURE_SSL_REDIRECT = "a", "press.urls", [".press.test"], True
MIDDLEWARE = ["django.middleware.security.SecurityMiddleware", "django.middleware.csrf.CsrfViewMiddleware"]
""",
    "site/press/urls.py": 'from django.urls import *\nurlpatterns = [path("news/", include("press.news"))]\n',
    "site/press/news.py": """\
import json
from django.http import JsonResponse
from django.urls import path, re_path
def year(request, year):
    sent = json.loads(request.body)
    return JsonResponse({"year": year, "sent": sent, "type": request.content_type, "host": request.get_host()})
urlpatterns = [path("<int:year>/stories", year), re_path(r"^broken$", lambda request: 1 / 0)]
""",
}


def with_python_frameworks(folder):
    def build(target):
        packages = ("flask==3.1.3", "fastapi==0.169.1", "django==5.2.7")
        subprocess.run([sys.executable, "-m", "venv", target], check=True)
        subprocess.run([target / "bin/python", "-m", "pip", "install", "-q", "--no-compile", *packages], check=True)

    installed = cached(f"web-frameworks-python-3.{sys.version_info.minor}", build)
    venv.create(folder / ".venv", symlinks=True)
    unneeded = shutil.ignore_patterns("contrib", "*.po", "pip", "setuptools")
    shutil.copytree(installed / "lib", folder / ".venv/lib", ignore=unneeded, dirs_exist_ok=True)
    return folder


def with_packages(folder, name, *packages):
    shutil.copytree(npm_packages(name, *packages) / "node_modules", folder / "node_modules", symlinks=True)
    return folder


def answer(opened, command, status=200):
    """The response, with the run's log."""
    job = run(opened, command)
    assert job["exitCode"] == (status >= 400) and job["stdout"], job["stderr"]
    response = json.loads(job["stdout"])
    assert response["status"] == status, (response, job["stderr"])
    return response | {"log": job["stderr"]}


def test_python_apps_answer_by_their_own_routers(shell, checkout):
    opened = shell(with_python_frameworks(checkout(FLASK | FASTAPI | DJANGO | {"tsconfig.json": None})))
    draft = "sed -i s/real/draft/ desk/wsgi.py"
    flask = answer(opened, f"{draft}; run endpoint '/api/tickets/Zoë B?q=é' --body '[1]' -H 'X-Key: a b'")
    assert flask["body"] == {"who": "Zoë B", "sent": [1], "q": "é", "key": "a b", "in": "draft"}
    assert "asked" in flask["log"] and flask["headers"]["content-type"] == "application/json"
    assert json.loads((sibling_of(opened) / ".pando/proc/runs/1/output").read_text())["body"] == flask["body"]
    assert answer(opened, "run endpoint /api/logo")["bodyBase64"] == "/wA="

    fastapi = answer(opened, """run endpoint 'put /v1/items/3/size' --body '{"size": 4}'""")
    assert fastapi["body"] == {"area": 12, "pool": "open"} and "closed" in fastapi["log"]
    assert (
        "ZeroDivisionError"
        in answer(opened, """run endpoint 'PUT /v1/items/3/size' --body '{"size": 0}'""", 500)["log"]
    )

    django = answer(opened, "run endpoint /news/1999/stories --body 7")
    assert django["body"] == {"year": 1999, "sent": 7, "type": "application/json", "host": "press.test"}
    assert "ZeroDivisionError" in answer(opened, "run endpoint /news/broken", 500)["log"]
    assert "GET /nowhere answered 404." in answer(opened, "cd site/press; run endpoint /nowhere", 404)["log"]
    assert answer(opened, "cd site; run endpoint /health --app ../shop/app/main.py")["body"] == "fastapi"

    refusal = opened.refused("run-start", kind="endpoint", target="/health")
    assert refusal["code"] == "ambiguous"
    assert [place["message"] for place in refusal["places"]] == [
        "--app desk/wsgi.py#application",
        "--app shop/app/main.py#app",
    ]
    for name, path in (
        ("POST /tickets/<who>", "desk/src/desk/tickets.py"),
        ("GET /<int:year>/stories", "site/press/news.py"),
    ):
        assert opened.ok("uid", kind="endpoint", name=name)["path"] == path


def test_a_request_that_cannot_be_sent_leaves_no_run(shell):
    opened = shell({"a.ts": "// express()\nexport function f() {}\n", "notes.md": "a\n"})
    for code, request in (
        ("not-found", {"target": "/tickets"}),
        ("not-found", {"target": "/tickets", "app": "none.py#app"}),
        ("invalid-request", {"target": "/tickets", "app": "notes.md"}),
        ("invalid-request", {"target": "/tickets", "app": "../a.ts"}),
        ("invalid-request", {"target": "GET /tickets", "body": "1"}),
        ("invalid-request", {"target": "/tickets", "headers": ["A: b\r\nC: d"]}),
        ("invalid-request", {"target": "a.ts#f", "headers": ["A: b"]}),
        ("invalid-request", {"target": "tickets"}),
    ):
        assert opened.refused("run-start", kind="endpoint", **request)["code"] == code, request
    assert opened.ok("runs", action="list")["runs"] == []


NODE = {
    "express/package.json": "{}",
    "express/app.js": """\
const express = require("express");
const router = express.Router();
router.post("/tickets/:id", ({ params, body, app }, response) => response.json([params.id, body, app.get("db")]));
module.exports = express().use(express.json()).use("/api", router);
""",
    "express/server.js": """\
const app = require("./app");
if (require.main === module) setTimeout(() => app.set("db", "connected").listen(3000), 10);
""",
    "fastify/package.json": '{"type": "module"}',
    "fastify/src/app.ts": """\
import Fastify from "fastify";
export async function buildApp() {
  const app = Fastify();
  app.route({ method: "GET", url: "/stock", handler: async (request) => request.headers["x-key"] as string });
  return app;
}
""",
    "hono/package.json": '{"type": "module"}',
    "hono/books.ts": """\
import { Hono } from "hono";
export const books = new Hono().post("/:id/read", async (c) => c.json(await c.req.json()));
""",
    "hono/index.ts": """\
import { Hono } from "hono";
import { books } from "./books";
export default new Hono().route("/books", books);
""",
    "koa/package.json": "{}",
    "koa/index.js": """\
const Koa = require("koa");
const app = (exports.app = new Koa().use((context) => (context.body = context.querystring)));
if (process.env.SERVE) app.listen(3000);
""",
}


def test_node_apps_answer_whether_they_listen_or_are_exported(shell, checkout):
    packages = ("express@5.3.0", "fastify@5.12.10", "hono@4.13.28", "koa@3.3.0")
    opened = shell(with_packages(checkout(NODE), "web-servers", *packages))
    assert answer(opened, "run endpoint /api/tickets/7 --body '{}'")["body"] == ["7", {}, "connected"]
    assert "answered 404" in answer(opened, "run endpoint /nowhere --app express/app.js", 404)["log"]
    assert answer(opened, "run endpoint /stock -H 'X-Key: a'")["body"] == "a"
    assert answer(opened, "run endpoint /books/1/read --body '[2]'")["body"] == [2]
    assert answer(opened, "cd koa; run endpoint '/any?a=b'")["body"] == "a=b"


NEST = {
    "package.json": '{"type": "module"}',
    "tsconfig.json": json.dumps(
        {"compilerOptions": {"module": "nodenext", "experimentalDecorators": True, "emitDecoratorMetadata": True}}
    ),
    "src/main.ts": """\
import { Body, Controller, Injectable, Module, Param, Post } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
@Injectable()
class Desk { name = "desk"; }
@Controller("tickets")
class Tickets {
  constructor(private desk: Desk) {}
  @Post(":id") add(@Param("id") id: string, @Body() body: object) { return [id, body, this.desk.name]; }
}
@Module({ controllers: [Tickets], providers: [Desk] })
class Root {}
const app = await NestFactory.create(Root);
await app.setGlobalPrefix("api").listen(3000);
""",
}
NEXT = {
    "package.json": '{"dependencies": {"next": "16"}}',
    "tsconfig.json": None,
    "app/api/tickets/[id]/route.js": """\
import { headers } from "next/headers";
export async function POST(request, { params }) {
  return Response.json([(await params).id, await request.json(), (await headers()).get("x-key")], { status: 201 });
}
""",
}
SVELTEKIT = {
    "package.json": '{"type": "module", "devDependencies": {"@sveltejs/kit": "2"}}',
    "tsconfig.json": None,
    "vite.config.js": 'import { sveltekit } from "@sveltejs/kit/vite";\nexport default { plugins: [sveltekit()] };\n',
    "src/app.html": "%sveltekit.head%%sveltekit.body%",
    "src/hooks.server.js": """\
export const handle = ({ event, resolve }) => ((event.locals.at = "desk"), resolve(event));
""",
    "src/routes/api/tickets/[id]/+server.js": """\
export async function POST({ params, request, locals }) {
  return Response.json([params.id, await request.json(), locals.at], { status: 201 });
}
""",
}
LARGE = {
    "nest": (NEST, "@nestjs/core@12.7.0 @nestjs/common@12.7.2 @nestjs/platform-express@12.6.3 reflect-metadata rxjs"),
    "next": (NEXT, "next@16.4.3 react@19.3.0 react-dom@19.3.0"),
    "sveltekit": (SVELTEKIT, "@sveltejs/kit@2.70.4 svelte@5.63.0 vite@8.4.6 @sveltejs/vite-plugin-svelte@7.4.0"),
}


@pytest.mark.toolchains
@pytest.mark.parametrize("name", LARGE)
def test_a_large_framework_answers(name, shell, checkout):
    files, packages = LARGE[name]
    opened = shell(with_packages(checkout(files), f"routes-{name}", *packages.split()))
    assert answer(opened, "run endpoint /api/tickets/7 --body '[1]' -H 'X-Key: desk'", 201)["body"] == [
        "7",
        [1],
        "desk",
    ]
