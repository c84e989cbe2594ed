"""What holds of parameter changes beyond the cases in tests/cases/."""

TOOL = "change-callable-parameters-and-invocations"
MINUS = "export const minus = (a: number, b: number, c?: number, ...more: number[]) => a - b;\n"


def request_for(opened, name):
    symbol = opened.symbol(name)
    anchor = symbol.declarations[0].node
    kept = [{"parameterNodeId": str(each.id)} for each in anchor.descendants("Parameter")]
    return {"callableSymbolId": str(symbol.id), "signatureAnchorNodeId": str(anchor.id)}, kept


def test_kept_nodes_keep_their_ids_and_the_inverse_restores_the_bytes(project):
    text = MINUS + "minus(/* outer */ minus(5, 2), 1, 0, 7, 8);\n"
    opened = project({"main.ts": text})
    request, (a, b, *others) = request_for(opened, "minus")

    def named_nodes():
        kinds = ("Parameter", "NumericLiteral", "CallExpression", "Identifier", "SyntaxList")
        return {node.id: node.kind for node in opened.source("main.ts").root.descendants(*kinds)}

    before = named_nodes()
    assert opened.ok(TOOL, request, finalParameters=[a, b, *others])["changedFileCount"] == 0
    receipt = opened.ok(TOOL, request, finalParameters=[b, a, *others])
    assert (receipt["signatureCount"], receipt["invocationCount"]) == (1, 2)
    assert "minus(1, /* outer */ minus(2, 5), 0, 7, 8)" in opened.text("main.ts")
    assert named_nodes() == before
    opened.ok(TOOL, request, finalParameters=[a, b, *others])
    assert (opened.text("main.ts"), named_nodes()) == (text, before)
    opened.ok(TOOL, request, finalParameters=[a, b])
    assert "minus(/* outer */ minus(5, 2), 1);" in opened.text("main.ts")


def test_malformed_requests_are_refused_even_unchecked(project):
    opened = project({"main.ts": MINUS + "export function other(x: number) { return minus(x, 2); }\n"})
    request, (a, b, c, more) = request_for(opened, "minus")
    foreign, [x] = request_for(opened, "other")
    codes = ("a: 1, b: 2", "t = 1 // why", "t?: 1,", ") {} m(", "this: void", "t: ", " ", "t = (1")
    arguments = ("1, 2", "1); g(2", "...all", "1 +", "`open", "/* none */")
    for final in (
        *([a, a], [x], [more, a], [c, a], [{}], [a | {"newParameter": "t"}], [a | {"invocationArgument": "1"}]),
        [a, b, {"newParameter": "required: number"}],
        *([a, b, {"newParameter": code, "invocationArgument": "1"}] for code in codes),
        *([a, b, {"newParameter": "t: number", "invocationArgument": code}] for code in arguments),
    ):
        assert opened.refused(TOOL, request, finalParameters=final, compilerCheck=False)["code"] == "invalid-request", (
            final
        )
    wrong_anchor = request | {"signatureAnchorNodeId": foreign["signatureAnchorNodeId"]}
    assert opened.refused(TOOL, wrong_anchor, finalParameters=[])["code"] == "invalid-request"


def test_every_unsafe_place_is_listed_and_unchecked_they_are_warnings(project):
    uses = "[1].reduce((sum, n) => minus(sum, n));\nminus.apply(null, [1, 2]);\nminus(...([1, 2] as const));\n"
    opened = project({"main.ts": MINUS + uses})
    request, (a, b, *others) = request_for(opened, "minus")
    request["finalParameters"] = [b, a, *others]

    refusal = opened.refused(TOOL, request)
    assert (refusal["code"], [place["line"] for place in refusal["places"]]) == ("unsafe-invocation", [3, 4])

    receipt = opened.ok(TOOL, request, compilerCheck=False)
    assert (receipt["semanticStatus"], [each["line"] for each in receipt["warnings"]]) == ("unchecked", [3, 4])
    assert opened.text("main.ts").endswith(uses.replace("minus(sum, n)", "minus(n, sum)"))


def test_a_transaction_removes_a_parameter_together_with_its_use(project):
    opened = project(
        {"main.ts": "export function f(a: number, b: number) {\n  const unused = b;\n  return a;\n}\nf(1, 2);\n"}
    )
    request, (a, _) = request_for(opened, "f")
    steps = [
        {"tool": TOOL, "arguments": request | {"finalParameters": [a]}},
        {"tool": "delete-symbol-and-refs", "arguments": {"symbolIds": [opened.symbol_id("unused")]}},
    ]
    opened.ok("transaction", steps=steps)
    assert opened.text("main.ts") == "export function f(a: number) {\n  return a;\n}\nf(1);\n"
