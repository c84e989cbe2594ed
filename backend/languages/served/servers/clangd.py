"""C and C++, through clangd, whose diagnostics are those of the Clang compiler.

It reads each open file alone. Its index of the others is partial while it is built and stale after a change, so it is
off. `symbolInfo` needs none: it gives each name's USR, which is the same in every file that declares the thing.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pando.backend.languages.checkers.compilers.c_flags import (
    BUILD_FILES,
    DATABASE,
    FLAGS_FILE,
    HEADERS,
    CompileCommands,
)
from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Client, Location, Problem
from pando.backend.languages.lsp.connection import Launch
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.description import ServerDescription, Uses
from pando.backend.languages.served.installed import Need
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.machine import Mirror
from pando.backend.languages.served.names import Answer, Mention
from pando.backend.languages.served.servers import c_checks, c_declarations, c_linker, c_macros
from pando.backend.languages.treesitter.description import words
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.cache import Cache
from pando.backend.model.facts import Declaration, Diagnostic
from pando.backend.model.ids import VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source
from pando.backend.model.text import clip

_ARGUMENTS = ("--background-index=false", "--clang-tidy=false", "--enable-config=false", "--log=error", "-j=2")
# The last makes it say which method another overrides, where no `override` does.
_OPTIONS = ("-ferror-limit=0", "-Werror=implicit-function-declaration", "-Wsuggest-override")
_CAPABILITIES = {"textDocument": {"inactiveRegionsCapabilities": {"inactiveRegions": True}}}
_DIRECTIVE = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*#(?:\\\r?\n|.)*", re.MULTILINE)
_INCLUDE = re.compile(rb'#[ \t]*include(?:_next)?\b[ \t]*(?:[<"](?:[^>"]*/)?([^>"/]+))?')
_UNREADABLE = re.compile(r"pp_file_not_found|pp_hash_error|drv_(?!unknown_argument|unsupported_opt)|fe_")
_NEEDS_CONTEXT = re.compile(r"unknown_|undeclared_|pp_including_mainfile|implicit.function|.*incomplete")
_INCLUDED = (".inc", ".inl", ".ipp", ".tpp", ".def", ".h.in", ".c.in", ".y", ".l", ".m", ".mm", ".cu")
_LINKED = (".s", ".S", ".asm", ".map", ".sym", ".ld", ".go", ".rs", ".py", ".pyx", ".pxd", ".cs", ".dart", ".rb")
# In a USR: a local or a field, which is declared once; a class or its template; a member of one.
_DECLARED_ONCE = re.compile(r"c:[^@]+@\d+@(?!macro@)|.*@FI@")
_CLASS = re.compile(r"@(?:S|U|S[TP]>[^@]*)@\w+(?:>.*)?$")
_MEMBER = re.compile(r"@(?:S|U|S[TP]>[^@]*)@[^@]+@")
_BLOCKS = words("compound_statement for_statement for_range_loop if_statement function_definition lambda_expression")
_RESERVED = words(
    "auto break case char const continue default do double else enum extern float for goto if inline int long "
    "register return short signed sizeof static struct switch typedef union unsigned void volatile while asm"
)
_RESERVED_IN_CPP = _RESERVED | words(
    "alignas alignof and bool catch class concept consteval constexpr constinit decltype delete explicit export false "
    "friend mutable namespace new noexcept not nullptr operator or private protected public requires template this "
    "throw true try typeid typename using virtual xor"
)


class Clangd(ServerDescription):
    needs = (Need("clangd", oldest=(17, 0)),)
    install = "apt install clangd-19"
    settings = re.compile("(?:{})$".format("|".join(map(re.escape, (DATABASE, FLAGS_FILE, *BUILD_FILES)))))
    reserved = _RESERVED
    holders_of_names = (c_macros.BODY,)
    links_by_name = True
    # A header's function is compiled within each of its users.
    has_private_bodies = False
    reopens = True
    most_open = 12

    def __init__(self) -> None:
        self._directives: Cache[VersionId, tuple[bytes, ...]] = Cache(100_000)
        self._commands: Cache[object, tuple[CompileCommands, dict[str, tuple[str, ...]]]] = Cache(8)

    def launch(self, mirror: Mirror, paths: Mapping[str, str]) -> Launch:
        return Launch("clangd", [paths["clangd"], *_ARGUMENTS], mirror.root, capabilities=_CAPABILITIES)

    def prepare(self, client: Client, analysis: Analysis, entry: Entry, path: Path) -> None:
        root, command = str(path).removesuffix(entry.path), [*self._command(analysis, entry), *_OPTIONS, str(path)]
        changes = {str(path): {"workingDirectory": root, "compilationCommand": command}}
        client.connection.notify(
            "workspace/didChangeConfiguration", {"settings": {"compilationDatabaseChanges": changes}}
        )

    def opening_key(self, analysis: Analysis, entry: Entry) -> Hashable:
        """After a change of its directives, clangd would for a while go on with the headers that it had read."""
        return self._command(analysis, entry), self._directives_of(analysis.program, entry)

    def uses(self, program: Program, entries: Sequence[Entry]) -> Uses:
        """An include stands for every file of its name, and one that a macro names for every header."""
        uses = defaultdict(set)
        forced = {f"/{path.rpartition('/')[2]}" for path in CompileCommands(program).forced_includes}
        for entry in program.manifest:
            uses[f"/{entry.name}"].add(entry.path)
            if entry.name.endswith(HEADERS):
                uses["/"].add(entry.path)
        for entry in (
            *entries,
            *(each for each in program.manifest if each.kind == "file" and each.name.endswith(_INCLUDED)),
        ):
            names = _INCLUDE.findall(b"\n".join(self._directives_of(program, entry)))
            uses[entry.path] = {f"/{name.decode(errors='replace')}" for name in names} | forced
        return uses

    def are_settings_alike(self, before: Program, after: Program) -> bool:
        """Most changes of a Makefile leave every file's options as they were."""
        old, new = CompileCommands(before), CompileCommands(after)
        return all(old.command(path) == new.command(path) for path in old.files.keys() & new.files.keys())

    def inactive(self, client: Client, path: Path) -> list[tuple[int, int]]:
        offset, regions = client.positions(path).offset, client.pushed("textDocument/inactiveRegions", path)["regions"]
        return [(offset(each["start"]), offset(each["end"])) for each in regions]

    def blind_spot(self, entry: Entry, problems: Sequence[Problem]) -> str | None:
        for problem in problems:
            message = clip(problem.message.partition("\n")[0], 200)
            if _UNREADABLE.match(problem.code):
                return f"clangd cannot compile it here: {message}. Make a {DATABASE}, and run `pando stop`."
            if entry.name.endswith(HEADERS) and _NEEDS_CONTEXT.match(problem.code):
                return f"This header does not compile alone: {message}."
        return None

    def judge_change(self, before: Analysis, after: Analysis, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        return c_checks.judged(before, after, added)

    def unjudged(self, before: Analysis, after: Analysis) -> dict[str, str]:
        return c_linker.may_not_link(before, after)

    def declaration_at(self, grammar: DescribedLanguage, node: Node) -> Declaration | None:
        return c_declarations.declaration_at(grammar, node)

    def declarations(self, grammar: DescribedLanguage, source: Source) -> list[Declaration]:
        return c_declarations.declarations(grammar, source)

    def names_in(self, token: Node) -> Iterable[Mention]:
        return c_macros.names_in_body(token)

    def is_name(self, token: Node) -> bool:
        return token.owner.kind != "preproc_params"

    def locate(self, client: Client, path: Path, mentions: Sequence[Mention]) -> list[list[Answer]]:
        found = zip(mentions, _answers(client, path, mentions), strict=True)
        return [some or self._local_in_dropped_argument(client, path, each) for each, some in found]

    def may_redeclare(self, declaration: Declaration, key: str) -> bool:
        is_macro = declaration.node.kind in c_macros.DEFINITIONS
        is_local = declaration.kind == "parameter" or self._local_to(declaration)
        # A macro of the system's or of the command line has no file in its key.
        return is_macro == ("@macro@" in key) and not is_local and not key.startswith("c:@macro@")

    def ties(self, client: Client, path: Path, declaration: Declaration) -> list[Location]:
        assert declaration.name_node
        start = declaration.name_node.start
        suggested = (each for each in client.problems([path])[0] if each.code == "-Wsuggest-override")
        overridden = [place for each in suggested if each.start == start for place in each.related]
        return [*overridden, *super().ties(client, path, declaration)]

    def scope_of(self, grammar: DescribedLanguage, declaration: Declaration) -> Node | None:
        return self._local_to(declaration)

    def expanded_in(self, analysis: Analysis, scope: Node, name: str) -> Iterable[Mention]:
        return c_macros.expanded_in(analysis, scope, name)

    def reserved_in(self, language: str) -> frozenset[str]:
        return _RESERVED_IN_CPP if language == "cpp" else _RESERVED

    def is_companion(self, entry: Entry, declaration: Declaration) -> bool:
        is_exported = declaration.kind == "function" and not _is_static(declaration)
        return entry.name.endswith(_INCLUDED) or (is_exported and entry.name.endswith(_LINKED))

    def risks(self, linked: LinkedNames, new_name: str) -> Iterator[Risk]:
        return c_checks.c_risks(linked, new_name)

    def _local_in_dropped_argument(self, client: Client, path: Path, mention: Mention) -> list[Answer]:
        """The compiler never sees the `n` of `assert(n > 0)` in a build without assertions. Its scope tells as surely,
        if the function has one local of that name and the argument is in its block.
        """
        token = mention.token
        function = next(filter(c_declarations.is_function, token.ancestors()), None)
        if not (function and c_macros.is_plain_argument(token)):
            return []
        client.problems([path])
        if any(start <= token.start <= end for start, end in self.inactive(client, path)):
            return []
        namesakes = [Mention.of(each) for each in function.descendants("identifier") if each.code == token.code]
        answers = {each for some in _answers(client, path, namesakes) for each in some}
        if len(answers) != 1 or (local := answers.pop()).key or local.is_member or not local.locations:
            return []
        declared = token.source.token_at(local.locations[0].offset_in(client.positions(path)))
        block = next((each for each in declared.ancestors() if each.kind in _BLOCKS), None)
        return [local] if block and block.contains(token) and declared.start < token.start else []

    def _local_to(self, declaration: Declaration) -> Node | None:
        """A prototype's parameter is local to it. A macro is to nothing, nor is what is `extern`."""
        node = declaration.node
        if declaration.kind not in ("variable", "parameter") or node.kind in c_macros.DEFINITIONS:
            return None
        if node.owner.kind == "declaration" and node.owner.code.startswith(b"extern"):
            return None
        function = next(filter(c_declarations.is_function, node.ancestors()), None)
        return function or (node.owner if declaration.kind == "parameter" else None)

    def _directives_of(self, program: Program, entry: Entry) -> tuple[bytes, ...]:
        known = self._directives.get(entry.version_id)
        if known is None:
            known = self._directives.put(entry.version_id, tuple(_DIRECTIVE.findall(program.content(entry))))
        return known

    def _command(self, analysis: Analysis, entry: Entry) -> tuple[str, ...]:
        """A header is read with the options of a source file that uses it."""
        identity = analysis.program.identity
        known, commands = self._commands.get(identity) or self._commands.put(
            identity, (CompileCommands(analysis.program), {})
        )
        if entry.path not in commands:
            sources = analysis.files.sources
            users = analysis.files.users([entry.path]) if entry.name.endswith(HEADERS) else ()
            units = [path for path in users if not path.endswith(HEADERS) and sources[path].language == entry.language]
            stem = entry.path.rpartition(".")[0]
            unit = min(units, key=lambda path: (not path.startswith(f"{stem}."), path), default=entry.path)
            own = known.command(unit) if unit in known.files else ("cc",)
            language = "c" if entry.language == "c" else "c++"
            commands[entry.path] = (*own, "-x", f"{language}-header") if entry.name.endswith(HEADERS) else own
        return commands[entry.path]


def _answers(client: Client, path: Path, mentions: Sequence[Mention]) -> list[list[Answer]]:
    found = client.at("symbolInfo", path, [each.start for each in mentions])
    return [list(map(_answer, _meant(some or [], each.name))) for each, some in zip(mentions, found, strict=True)]


def _meant(symbols: list[Json], name: str) -> list[Json]:
    """It also lists what a macro expands to, the struct behind a typedef, and the constructor that a variable calls."""

    def plain(text: str) -> str:
        return text.replace(" ", "") if text.startswith("operator") else text.partition("<")[0].lstrip("~ ")

    named = [each for each in symbols if each.get("usr") and plain(each["name"]) == plain(name)]
    named = [each for each in named if "@UD@" not in each["usr"]]
    return next(filter(None, ([each for each in named if mark in each["usr"]] for mark in ("@macro@", "@T@"))), named)


def _answer(symbol: Json) -> Answer:
    usr, name = symbol["usr"], symbol["name"].partition("<")[0].lstrip("~")
    locations = tuple(Location.of(symbol[key]) for key in ("declarationRange", "definitionRange") if key in symbol)
    container = re.sub(r"<.*>", "", symbol["containerName"] or "")
    is_constructor = "@F" in usr and f"::{container}".endswith(f"::{name}::")
    family = container.removesuffix("::") if is_constructor else f"{container}{name}" if _CLASS.search(usr) else ""
    is_member, is_defined = bool(_MEMBER.search(usr)), "definitionRange" in symbol
    if _DECLARED_ONCE.match(usr):
        return Answer(locations, family=family, is_member="@FI@" in usr)
    if usr.startswith("c:@") or not locations:
        return Answer(locations, usr, not is_member or bool(_CLASS.search(usr)), family, is_member, is_defined)
    # What is static has only its file's name in its USR.
    return Answer(locations, f"{usr} {locations[0].path}", family=family, is_member=is_member, is_defined=is_defined)


def _is_static(declaration: Declaration) -> bool:
    node = declaration.node
    return (node if node.kind == "function_definition" else node.owner).code.startswith(b"static")


SERVER = Clangd
