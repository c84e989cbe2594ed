"""docs/front-ends.md, from the types. `PYTHONPATH=tests python -m support.front_end_reference` writes it."""

import ast
import inspect
import typing

from msgspec import inspect as shapes

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.events import Event
from pando.backend.tools.registry import all_tools
from support.paths import REPOSITORY

PAGE = REPOSITORY / "docs/front-ends.md"
_INTRODUCTION = """\
# Front ends

What the workstation and the command line read from the host. `pando call TOOL JSON` calls any of these tools, and a
command's `--json` prints the same fields. A field with `?` may be absent. IDs are decimal strings.

This page is made from the types in `backend/model/replies/`, by
`PYTHONPATH=tests .venv/bin/python -m support.front_end_reference`.

## Tools

Those marked ✋ are the person's alone: no agent is offered them. The person starts and cancels jobs with `shell`, and
reads both streams of one with `job-output` (`jobId`, `offset?`, `maxBytes?`).

`review-approve` refuses with `superseded`, `review-closed`, `new-diagnostics` or `checks-failed` (send `force`),
`branch-switched` (send `anyBranch`), `conflict` (offer `review-conflicts`), `checkout-changed`, `checkout-unwritable`
or `git-failed`. A page of `review-files` has 1,000 files, and one of `review-file` 1,000 lines.

| Tool | Does | Request | Reply |
|---|---|---|---|"""
_PLAIN = {shapes.StrType: "string", shapes.IntType: "integer", shapes.FloatType: "number", shapes.BoolType: "boolean"}


def replies_of(tool):
    returned = typing.get_type_hints(tool.handler).get("return")
    return [
        each for each in typing.get_args(returned) or [returned] if inspect.isclass(each) and issubclass(each, Reply)
    ]


def asked_by_workstation():
    """Each `ask("tool", Type)` in the application, as the two names."""
    trees = (ast.parse(path.read_text("utf-8")) for path in (REPOSITORY / "app").rglob("*.py"))
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Call(ast.Attribute(attr="ask"), [ast.Constant(tool), ast.Name(reply), *_]) if reply[0].isupper():
                yield tool, reply


def _spelled(shape, met):
    match shape:
        case shapes.StructType() | shapes.DataclassType():
            met.setdefault(shape.cls.__name__, shape)
            return shape.cls.__name__
        case shapes.UnionType():
            return " or ".join(_spelled(each, met) for each in shape.types)
        case shapes.LiteralType():
            return " or ".join(f'"{value}"' for value in shape.values)
        case shapes.CollectionType():
            return f"list of {_spelled(shape.item_type, met)}"
        case shapes.TupleType():
            return f"[{', '.join(_spelled(each, met) for each in shape.item_types)}]"
        case shapes.DictType():
            return f"object of {_spelled(shape.value_type, met)}"
        case shapes.NoneType():
            return "null"
    return _PLAIN.get(type(shape), "any")


def _name(field):
    return f"`{field.encode_name}{'' if field.required else '?'}`"


def _fields(shape, met):
    for field in shape.fields:
        spelled = _spelled(field.type, met)
        # A field whose default is None is absent, never null.
        yield f"{_name(field)} {spelled.removesuffix(' or null') if field.default is None else spelled}"


def _about(kind):
    return " ".join((vars(kind).get("__doc__") or "").split())


def reference():
    met, lines = {}, [_INTRODUCTION]
    for name, tool in sorted(all_tools().items()):
        if replies := replies_of(tool):
            request = ", ".join(map(_name, shapes.type_info(tool.request).fields))
            reply = " or ".join(_spelled(shapes.type_info(each), met) for each in replies)
            mark = " ✋" if tool.audience == "person" else ""
            lines.append(
                f"| `{name}`{mark} | {tool.description.partition('. ')[0].rstrip('.')} | {request} | {reply} |"
            )
    lines += ["", "## Events", "", "| `kind` | Fields | Notes |", "|---|---|---|"]
    for kind in Event.__subclasses__():
        shape = shapes.type_info(kind)
        lines.append(f"| `{shape.tag}` | {'; '.join(_fields(shape, met))} | {_about(kind)} |")
    rows = {}
    while waiting := met.keys() - rows.keys():
        for name in waiting:
            rows[name] = f"| {name} | {'; '.join(_fields(met[name], met))} | {_about(met[name].cls)} |"
    lines += ["", "## Types", "", "| Type | Fields | Notes |", "|---|---|---|", *(rows[name] for name in sorted(rows))]
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
