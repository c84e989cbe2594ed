"""`run endpoint` by route: reading the request, and choosing the app that gets it."""

import os
import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from pando.backend.browse.constructs import routes_in
from pando.backend.languages.capabilities.serve_routes import App, HttpRequest, Serving
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Place, Refusal, invalid
from pando.backend.model.text import clip
from pando.backend.workspace.view import View

_ROUTE = re.compile(r"\s*(?:([A-Za-z]+)\s+)?(/[^#]*)")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([\t -~]*)", re.ASCII)
# As the frameworks write a part of the path that varies.
_PARAMETER = re.compile(r"(<[^>]*>|\{[^}]*\}|\[+[^\]]*\]+|:\w+\??|\*\w*)")
_TAKES_THE_REST = re.compile(r"<path:|:path\}|\.\.\.|^\*")


def is_route(target: str) -> bool:
    return _ROUTE.fullmatch(target) is not None


def http_request(target: str, headers: Sequence[str], *, has_body: bool) -> HttpRequest:
    """`target` is `[METHOD ]PATH`, and each header `Name: value`."""
    route = _ROUTE.fullmatch(target)
    assert route
    method = (route[1] or ("POST" if has_body else "GET")).upper()
    if has_body and method in ("GET", "HEAD"):
        raise invalid(f"{method} takes no body.", "Put the values into the path's query, or name another method.")
    named: dict[str, str] = {}
    for header in headers:
        if not (found := _HEADER.fullmatch(header)):
            raise invalid(f"{clip(header, 80)!r} is no header.", "Write it in ASCII, as in 'Accept: text/html'.")
        name, value = found[1].lower(), found[2].strip()
        named[name] = f"{named[name]}{'; ' if name == 'cookie' else ', '}{value}" if name in named else value
    return HttpRequest(method, quote(route[2], safe="%/?&=:@!$'*+(),;[]", errors="replace"), named)


def named_app(view: View, entry: Entry, name: str) -> tuple[Serving, App]:
    for serving in _servings(view):
        if app := serving.app_at(view, entry, name):
            return serving, app
    raise invalid(f"{entry.path} cannot start an app.", "Name a Python, JavaScript or TypeScript file that has one.")


def app_for(view: View, request: HttpRequest, folder: str) -> tuple[Serving, App]:
    """Of several apps: those of the project that `folder` is in, and of these the nearest to the route."""
    servings = {app: serving for serving in _servings(view) for app in serving.apps(view)}
    if not servings:
        hint = "Name one with --app FILE#NAME, or call a function as FILE#EXPORT."
        raise Refusal("not-found", "Pando finds no web app in the project.", hint)
    apps = [app for app in servings if app.folder and is_within(folder, app.folder)] or list(servings)
    if len(apps) > 1:
        nearest = _with_route(view, {app: servings[app] for app in apps}, request)
        apps = [app for app in apps if app in nearest] or apps
    if len(apps) > 1:
        places = [Place(app.entry.path, 1, f"--app {os.path.relpath(str(app), folder or '.')}") for app in apps]
        message = f"{len(apps)} apps could answer {clip(request.target, 200)}."
        raise Refusal("ambiguous", message, "Choose one with --app.", places=places)
    return servings[apps[0]], apps[0]


def _servings(view: View) -> list[Serving]:
    return [
        each.capability(Serving) for each in view.workspace.languages.used_in(view.manifest) if each.offers(Serving)
    ]


def _nearest(view: View, servings: dict[App, Serving], file: Entry) -> list[App]:
    """Of the apps of the file's language and project."""
    language = view.language(view.source(file))
    nearness = {
        app: (len(app.folder), len(os.path.commonpath([app.entry.path, file.path])))
        for app, serving in servings.items()
        if serving.language is language and is_within(file.path, app.folder)
    }
    return [app for app in nearness if nearness[app] == max(nearness.values())]


def _with_route(view: View, servings: dict[App, Serving], request: HttpRequest) -> set[App]:
    """The apps of the routes that fit best."""
    path = unquote(request.target.partition("?")[0])
    fits = ((_fit(route.name.partition(" ")[2], path), file) for file, route in routes_in(view))
    found = [(fit, app) for fit, file in fits if fit for app in _nearest(view, servings, file)]
    best = max((fit for fit, _ in found), default=None)
    return {app for fit, app in found if fit == best}


def _fit(route: str, path: str) -> tuple[int, bool] | None:
    """How many parts of the path the route spells out, and whether it needs no prefix.

    A route's name lacks the prefix under which it is mounted, so it need only fit the end of the path.
    """
    wanted, given = (text.strip("/").split("/") if text.strip("/") else [] for text in (route, path))
    if wanted and _TAKES_THE_REST.search(wanted[-1]):
        wanted, given = wanted[:-1], given[: len(wanted) - 1]
    if len(wanted) > len(given) or (given and not wanted):
        return None
    pairs = zip(reversed(wanted), reversed(given), strict=False)
    fixed = [own == other for own, other in pairs if not _PARAMETER.search(own)]
    return (len(fixed), len(wanted) == len(given)) if all(fixed) and (fixed or len(wanted) == len(given)) else None
