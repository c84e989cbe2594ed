"""Asking browse-code one query at a time."""


def result_of(project, select, *, snapshot=None, **query):
    request = {"queries": [{"key": "only", "select": select, **query}], **({"snapshot": snapshot} if snapshot else {})}
    return project.ok("browse-code", request)["results"][0]


def pages_of(project, request):
    """Every reply, following nextRequest to the end."""
    while request:
        reply = project.ok("browse-code", request)
        yield reply
        request = reply.get("nextRequest")


def browse(project, select, *, snapshot=None, **query):
    """Every item of a query that must succeed. It may have uncertain places besides."""
    request = {"queries": [{"key": "only", "select": select, **query}], **({"snapshot": snapshot} if snapshot else {})}
    results = [reply["results"][0] for reply in pages_of(project, request)]
    assert all(result["outcome"] == ("partial" if "uncertain" in result else "ok") for result in results), results[-1]
    assert [result["exhausted"] for result in results] == [False] * (len(results) - 1) + [True]
    return [item for result in results for item in result["items"]]


def column(field, project, select, **query):
    return [item.get(field) for item in browse(project, select, **query)]


def refusal_of(project, select, **query):
    result = result_of(project, select, **query)
    assert (result["outcome"], result["items"]) == ("refused", []), result
    assert result["refusal"]["hint"]
    return result["refusal"]
