"""What a framework or a tool finds by its name or its place, with no import.

    app/users/page.tsx      Next.js serves it as /users, and calls its `generateMetadata`

In such a file, every export that the project does not import itself is taken to be for the framework.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.rename.hazards import is_exported
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Place
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node


@dataclass(frozen=True)
class Convention:
    """`files` matches a path from the package's folder. It holds in a package that depends on one of `packages`.

    Where `place_matters`, the path says what the file is for, as a route's does. Otherwise it only has to match.
    """

    finder: str
    packages: tuple[str, ...]
    files: str
    place_matters: bool = True
    reads_exports: bool = True


_CODE = r"\.(?:[cm]?[jt]sx?|vue|svelte|astro|mdx)"
_NEXT_FILES = "page|layout|route|loading|error|global-error|not-found|template|default|sitemap|robots|manifest"
_TESTS = r".+\.(test|spec)|(.+/)?__tests__/.+"
CONVENTIONS = (
    Convention("Next.js", ("next",), rf"(src/)?(pages/.+|app/(.+/)?({_NEXT_FILES})|middleware|proxy|instrumentation)"),
    Convention("SvelteKit", ("@sveltejs/kit",), r"src/(routes/(.+/)?\+[^/]+|hooks(\.\w+)?|params/.+|service-worker)"),
    Convention("The router", ("@remix-run/dev", "@react-router/dev"), r"app/(routes/.+|routes|root|entry\.\w+)"),
    Convention("The router", ("@tanstack/router-plugin", "@solidjs/start"), r"src/routes/.+"),
    Convention("The router", ("expo-router",), r"(src/)?app/.+"),
    Convention("Nuxt", ("nuxt",), r"(app/)?(pages|layouts|middleware|plugins|server/(api|routes|middleware))/.+"),
    Convention("Astro", ("astro",), r"src/(pages/.+|middleware|content/config)"),
    Convention("Gatsby", ("gatsby",), r"src/pages/.+|gatsby-\w+"),
    Convention("Storybook", ("storybook",), r".+\.stories", place_matters=False),
    Convention("Its tool", (), r"[\w-]+\.config|\.\w+rc"),
    Convention("The test runner", (), _TESTS, place_matters=False, reads_exports=False),
)
# The hooks that Angular and NestJS call on a decorated class.
_HOOKS = re.compile(r"ng(On|After|Do)[A-Z]\w+|(on|before)(Module|Application)[A-Z]\w+")
_TYPES = ("InterfaceDeclaration", "TypeAliasDeclaration")


def is_test(path: str) -> bool:
    return re.fullmatch(f"({_TESTS}){_CODE}", path) is not None


def found_by_name(linked: LinkedSymbols, *, is_rename: bool = False) -> Iterator[Risk]:
    """A default export is found under any name, so only its rename is harmless."""
    for node in linked.members if _HOOKS.fullmatch(linked.name) else ():
        if has_modifier(node.owner, "Decorator"):
            yield Risk("found-by-name", node.place(f"The framework calls `{linked.name}` by its name"))
    users = {each.token.source for each in linked.occurrences if linked.touches(each)}
    for node in (each for each in linked.exports if each.kind not in _TYPES and users <= {each.source}):
        found = _convention_of(linked.session, node.source.path)
        if (
            found
            and found[0].reads_exports
            and (is_exported(linked, node) or (_is_default(linked, node) and not is_rename))
        ):
            yield Risk(
                "found-by-name", node.place(f"{found[0].finder} finds `{linked.name}` among this file's exports")
            )


def _is_default(linked: LinkedSymbols, node: Node) -> bool:
    tokens = (each.token for each in linked.occurrences if linked.touches(each))
    return has_modifier(node, "DefaultKeyword") or any(each.owner.kind == "ExportAssignment" for each in tokens)


def found_by_place(old: Session, new: Session, then: Entry, now: Entry) -> Iterator[Risk]:
    before, after = _convention_of(old, then.path), _convention_of(new, now.path)
    if before and (not after or after[0] != before[0] or (before[0].place_matters and after[1] != before[1])):
        message = f"{before[0].finder} finds this file by its path, and would not find it in the same way at {now.path}"
        yield Risk("found-by-name", Place(then.path, 1, message))
    elif after and not before and after[0].place_matters:
        yield Risk("found-by-name", Place(then.path, 1, f"{after[0].finder} would begin to load it at {now.path}"))


def _convention_of(session: Session, path: str) -> tuple[Convention, str] | None:
    """With the path from its package, less the suffix."""
    packages = [each for each in session.layout.packages if is_within(path, each.folder)]
    folder = max((each.folder for each in packages), key=len, default="")
    installed = {name for each in packages for name in each.dependencies}
    own = re.fullmatch(rf"(.+){_CODE}", path[len(folder) :].lstrip("/"))
    for convention in CONVENTIONS if own else ():
        is_used = not convention.packages or not installed.isdisjoint(convention.packages)
        if own and is_used and re.fullmatch(convention.files, own[1]):
            return convention, own[1]
    return None
