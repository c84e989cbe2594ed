"""Generated requests are accepted and rejected exactly as the reference schemas say, where those are at hand."""

import json
import os
import random
from pathlib import Path

import jsonschema
import pytest

from pando.backend.model.refusal import Refusal
from pando.backend.model.requests import read_request
from pando.backend.model.snapshots import Author
from pando.backend.tools.catalog.guide import guides
from pando.backend.tools.registry import all_tools, describe_tools
from support.paths import REPOSITORY

SCHEMAS = Path(os.environ.get("PANDO_REFERENCE_SCHEMAS") or REPOSITORY.parent / "shared/spec/schemas")
ODDITIES = [None, True, 0, -1, 1, 1.0, 1.5, 21, 10**7, "", "0", "07", "x", "7", "root", [], ["7"], [7], {}, {"x": 1}]
SAMPLES = ["7", "12", "root", "0644", "result_" + "a" * 36, "0123abcd-0123-4567-89ab-0123456789ab"]


class Generator:
    """Values that mostly fit a schema. With `fault` above zero, some of their parts are just off."""

    def __init__(self, root, seed):
        self.root, self.random, self.fault = root, random.Random(seed), 0.0

    def value(self, schema):
        pick = self.random
        if "$ref" in schema:
            target = self.root
            for part in schema["$ref"].split("/")[1:]:
                target = target[part]
            return self.value(target)
        if pick.random() < self.fault and "format" not in schema:
            return pick.choice(ODDITIES)
        if "const" in schema or "enum" in schema:
            return pick.choice(schema.get("enum") or [schema.get("const")])
        if "oneOf" in schema:
            branch = pick.choice(schema["oneOf"])
            inherited = schema.get("properties", {})
            own = {name: {**inherited.get(name, {}), **each} for name, each in branch.get("properties", {}).items()}
            required = [*schema.get("required", ()), *branch.get("required", ())]
            rest = {key: each for key, each in schema.items() if key != "oneOf"}
            return self.value({**rest, **branch, "properties": inherited | own, "required": required})
        kind = schema.get("type", "object")
        return getattr(self, f"_{pick.choice(kind) if isinstance(kind, list) else kind}")(schema)

    def _bounded(self, low, high, usual):
        edges = [edge for edge in (low, high) if edge is not None and edge < 70_000]
        beyond = [edge + step for edge, step in ((low, -1), (high, 1)) if edge in edges]
        return self.random.choice([usual] * 8 + edges + beyond * (2 if self.fault else 0))

    def _null(self, _):
        return None

    def _boolean(self, _):
        return self.random.random() < 0.5

    def _integer(self, schema):
        return self._bounded(schema.get("minimum"), schema.get("maximum"), schema.get("minimum", 0) + 1)

    def _string(self, schema):
        if "format" in schema:
            return "2026-01-02T03:04:05Z"
        if "pattern" in schema:
            return self.random.choice([each for each in SAMPLES if jsonschema.Draft7Validator(schema).is_valid(each)])
        return "a" * max(self._bounded(schema.get("minLength"), schema.get("maxLength"), 4), 0)

    def _array(self, schema):
        length = self._bounded(schema.get("minItems", 0), schema.get("maxItems"), self.random.choice([1, 1, 2]))
        if length > 3:
            return [self.value(schema["items"])] * length
        return [self.value(schema["items"]) for _ in range(length)]

    def _object(self, schema):
        chance = self.random.choice([0, 0.05, 0.15, 0.5])
        return {
            name: self.value(each)
            for name, each in schema.get("properties", {}).items()
            if self.random.random() < (1 - self.fault / 2 if name in schema.get("required", ()) else chance)
        } | ({"unheardOf": 1} if self.random.random() < self.fault / 3 else {})


def accepts(name, request):
    try:
        read = read_request(all_tools()[name].request, request, name)
    except Refusal as refusal:
        assert refusal.code == "invalid-request"
        return refusal.message
    return name != "pando-guide" or read.topic in guides() or "no such topic"


@pytest.mark.skipif(not SCHEMAS.is_dir(), reason="The reference schemas are not part of the project")
@pytest.mark.parametrize("name", sorted(path.stem for path in SCHEMAS.glob("*.json")))
def test_requests_are_judged_as_the_reference_schema_judges_them(name):
    schema = json.loads((SCHEMAS / f"{name}.json").read_text())
    reference, generator = jsonschema.Draft7Validator(schema), Generator(schema, name)
    advertised = next(tool["inputSchema"] for tool in describe_tools(Author("agent")) if tool["name"] == name)
    advertised = jsonschema.Draft7Validator(advertised)
    verdicts, long_ones = [], 0
    for number in range(900 if name == "browse-code" else 450):
        generator.fault = (0, 0.03, 0.15)[number % 3]
        request = generator.value(schema)
        # Long lists are slow to validate, so only a few of the requests that have them are kept.
        if len(json.dumps(request)) > 3000 and (long_ones := long_ones + 1) > 12:
            continue
        valid, verdict = reference.is_valid(request), accepts(name, request)
        assert (verdict is True) == valid, (verdict, json.dumps(request)[:900])
        assert not valid or "null" in json.dumps(request) or advertised.is_valid(request), request
        verdicts.append(valid)
    assert 0.1 < sum(verdicts) / len(verdicts) < 0.95


def test_the_tool_list_is_flat_and_small():
    tools = describe_tools(Author("agent"), has_servers=True)
    text = json.dumps(tools, separators=(",", ":"))
    # The limit is 25 KB, of which some is kept free for the next tool.
    assert "$ref" not in text and len(text.encode()) < 24_000
    for tool in tools:
        jsonschema.Draft7Validator.check_schema(tool["inputSchema"])
        assert tool["inputSchema"]["type"] == "object"
        assert not {"oneOf", "anyOf", "allOf"} & tool["inputSchema"].keys()
