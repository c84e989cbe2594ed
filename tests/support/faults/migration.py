"""The first start on a workspace and a Pano of format 1."""

from support.faults.strikes import starting
from support.release_store import described, facts_of, unpack, within


def migration(trial):
    held = unpack("0.1.0", trial.locations)
    trial.strike("migration", [starting(trial, "sibling"), trial.call("task", action="get", payload={"id": "1"})])
    trial.verify()
    # The docs have expired by now, and symbols would cost an index. tests/end_to_end/test_releases.py asks for those.
    for tool, request, wanted in held["replies"]:
        if tool not in ("pano", "browse-code"):
            assert within(facts_of(trial.ok(tool, **request)), wanted) == wanted, (tool, request)
    for number in (trial.ok("history")["head"], "2"):
        trial.ok("history", select=number)
        assert described(trial.folder()) == held["contents"][number]["sibling"], f"The drafts of snapshot {number}"
