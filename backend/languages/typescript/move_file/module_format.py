"""What a file's place decides besides its specifiers: its module format, its tsconfig and its companions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import join

from pando.backend.languages.capabilities.move_file import Repairs
from pando.backend.languages.typescript.compiler.paths import is_code, is_component, is_managed
from pando.backend.languages.typescript.components.risks import tags_by_file_name
from pando.backend.languages.typescript.escapes.conventions import found_by_place
from pando.backend.languages.typescript.modules.endings import implementations_of, is_declaration_file, stem
from pando.backend.languages.typescript.modules.mentions import leading_text, loading_calls
from pando.backend.languages.typescript.modules.resolve import ES_MODULE, Resolver, format_named_by
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

_OWN_PLACE = re.compile(rb"import\.meta\.(url|dirname|filename)")


def judge_circumstances(old: Resolver, new: Resolver, imported: set[DocumentId], repairs: Repairs) -> None:
    before, after = old.session.program, new.session.program
    listed_then, listed_now = (
        {layout.documents.get(path) for config in layout.configs for path in config.files}
        for layout in (old.layout, new.layout)
    )
    for then in before.manifest:
        now = after.manifest.entries[then.document_id]
        if is_code(then) and is_code(now):
            if not is_component(now):
                _judge_format(old, new, then, now, repairs)
            if then.document_id in listed_then and then.document_id not in listed_now:
                repairs.warnings.append(
                    Risk("file-mismatch", Place(then.path, 1, f"No tsconfig would list it at {now.path}"))
                )
        if then.path == now.path:
            continue
        repairs.warnings += _parted_companions(old, new, then, now)
        repairs.warnings += found_by_place(old.session, new.session, then, now)
        repairs.warnings += tags_by_file_name(old.session, then, now)
        if is_code(now) and (now.document_id in imported or now.document_id in listed_now):
            repairs.obstacles += _outside_root(old, new, then, now)
        if is_managed(now) and then.folder != now.folder:
            repairs.warnings += _computed_places(replace(after.source(now), path=then.path))


def _judge_format(old: Resolver, new: Resolver, then: Entry, now: Entry, repairs: Repairs) -> None:
    """Only a new suffix that says so may change the format, unless a bundler decides it anyway."""
    if old.format_of(then) == new.format_of(now):
        return
    to_module = new.format_of(now) == ES_MODULE
    change = f"{then.path} would become {'an ES module' if to_module else 'CommonJS'}"
    source = old.session.program.source(then) if then.language else None
    is_bundled = then.language == "ts" and not (old.follows_node(then) or new.follows_node(now))
    if source and not is_bundled and (misfit := next(_misfits(source, to_module, now), None)):
        place = misfit.place(f"{change}, where `{misfit.preview}` does not work")
        repairs.obstacles.append(EditWarning("module-format-changed", place))
    elif format_named_by(now.path) or is_bundled:
        repairs.warnings.append(
            EditWarning("module-format-changed", Place(now.path, 1, change.replace("would become", "is now")))
        )
    else:
        place = Place(then.path, 1, f"{change}, by the `type` of the package.json above it")
        repairs.obstacles.append(EditWarning("module-format-changed", place))


def _misfits(source: Source, to_module: bool, now: Entry) -> Iterator[Node]:
    if not to_module:
        yield from (node for node in source.root.descendants("MetaProperty") if node.code.startswith(b"import"))
        if now.language == "js":
            yield from source.root.descendants("ImportDeclaration", "ExportKeyword")
    elif b"createRequire" not in source.text:
        yield from _free(source, "require", "module", "exports", "__dirname", "__filename")


def _free(source: Source, *names: str) -> list[Node]:
    """The uses of those of these names that the file does not declare."""
    tokens = [token for token in tokens_spelling(source, names) if token.kind == "Identifier"]
    declared = {t.code for t in tokens if t.field == "name" and t.owner.kind in ("VariableDeclaration", "Parameter")}
    return [token for token in tokens if token.field not in ("name", "propertyName") and token.code not in declared]


def _outside_root(old: Resolver, new: Resolver, then: Entry, now: Entry) -> list[EditWarning]:
    root = old.options(then).get("rootDir")
    stays_with_it = root and root in (config.options.get("rootDir") for config in new.layout.configs)
    if not root or not stays_with_it or is_declaration_file(now.path):
        return []
    path, own_root = new.layout.path_of(now), new.options(now).get("rootDir")
    if not is_within(old.layout.path_of(then), root) or own_root != root or is_within(path, root):
        return []
    message = f"{now.path} would lie outside the rootDir of its tsconfig, and the project would not build"
    return [EditWarning("left-project", Place(then.path, 1, message))]


def _parted_companions(old: Resolver, new: Resolver, then: Entry, now: Entry) -> Iterator[EditWarning]:
    before, after = old.session.program.manifest, new.session.program.manifest
    for was, should_be in zip(_companions(then), _companions(now), strict=False):
        companion = before.by_path.get(was)
        if companion and companion != then and after.entries[companion.document_id].path != should_be:
            message = f"This belongs with {then.path}, and is found only beside it"
            yield Risk("found-by-name", Place(was, 1, message))


def _companions(entry: Entry) -> list[str]:
    declarations = [f"{stem(entry.path)}.d.{kind}ts" for kind in ("", "m", "c")]
    by_tests = [join(entry.folder, each) for each in (f"__mocks__/{entry.name}", f"__snapshots__/{entry.name}.snap")]
    return [*by_tests, *(implementations_of(entry.path) or declarations)] if entry.kind == "file" else []


def _computed_places(source: Source) -> Iterator[EditWarning]:
    """What depends on the file's own folder in a way that cannot be followed."""
    followed = set()
    for kind, argument in loading_calls(source):
        if leading_text(argument) or argument.kind == "ArrayLiteralExpression":
            followed.add(argument.owner)
        elif kind != "mock":
            yield Risk("computed-specifier", argument.place(f"`{argument.preview}` would start from another folder"))
    metas = [node.owner for node in source.root.descendants("MetaProperty") if _OWN_PLACE.fullmatch(node.owner.code)]
    for node in (*metas, *_free(source, "__dirname", "__filename")):
        if node.owner not in followed and not node.owner.code.startswith(b"createRequire"):
            yield Risk("computed-specifier", node.place(f"`{node.preview}` would name another place"))
