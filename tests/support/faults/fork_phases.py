"""The phases of a project's life that take further forks: merges, checks and started agents."""

import tomlkit

from pando.app.demo.scripted_agent import recipe
from support.faults.phases import approve, hub_of, keep, new_text, renamed, save_draft, use_of, write
from support.faults.trial import assert_same, files_in
from support.projects import write_files
from support.started import AT_REST, rule

_SCRIPT = {"rules": [rule(r"(note\d+)", {"say": "$1"}, {"write": "$1.md", "text": "$1\n"}, {"say": "Wrote-$1"})]}


def _set(trial, table, values):
    file = trial.locations.home / "config.toml"
    settings = tomlkit.parse(file.read_text() if file.exists() else "").unwrap()
    file.write_text(tomlkit.dumps(settings | {table: values}))


def _forks(trial):
    return [fork["name"] for fork in trial.ok("fork", action="list")["forks"]]


def forks(trial):
    """A fork is made, renames a symbol of which main gains a use, is merged, and is dropped with a draft."""
    name, text = f"ash{next(trial.numbers)}", new_text(trial)
    states = [None, trial.head, trial.head | {"fork.txt": text}]
    results = trial.strike("fork", [trial.call("fork", action="new", name=name), write(trial, "fork.txt", text, name)])
    trial.judge("fork", results, states, found := trial.exported(name) if name in _forks(trial) else None)
    if found:
        assert_same(files_in(trial.folder(name)), found, "The fork's folder")
    else:
        trial.ok("fork", action="new", name=name)
    trial.check_whole()
    _drop(trial, name, _merge(trial, name, found or trial.head))


def _merge(trial, name, theirs):
    """The result is what the fork holds."""
    hub, number = hub_of(trial, name), next(trial.numbers)
    trial.ok("rename-symbol-and-refs", name, symbolId=hub["symbolId"], newName=f"hub_{number}")
    write_files(trial.folder(), use := use_of(hub["name"], number))
    merged = renamed(theirs | use, hub["name"], f"hub_{number}")
    call = trial.call("fork", action="merge", name=name)
    trial.head = trial.strike_edits("merge", [call], [trial.head, merged])
    drafts = {} if trial.head == merged else use
    trial.check_whole(drafts)
    keep(trial, drafts)
    return renamed(theirs, hub["name"], f"hub_{number}")


def _drop(trial, name, held):
    """Its draft and its ignored file must come back with it."""
    held = held | save_draft(trial, name)
    write_files(trial.folder(name), ignored := {"run.log": new_text(trial)})
    results = trial.strike("drop", [trial.call("fork", action="drop", name=name)])
    trial.judge("drop", results, [True, False], is_there := name in _forks(trial))
    trial.verify()
    if not is_there:
        (kept,) = trial.locations.folder.glob(f"dropped/{name}@*")
        trial.ok("fork", action="new", name=name, snapshotId=kept.name.partition("@")[2])
    assert_same(files_in(trial.folder(name)), held | ignored, "The fork's folder")
    trial.ok("fork", action="drop", name=name)


def following(trial):
    """A fork with work and a draft of its own takes in what is approved on main."""
    name, text = f"elm{next(trial.numbers)}", new_text(trial)
    trial.ok("fork", action="new", name=name)
    trial.ok("edit", name, file_path="own.txt", content=text.decode())
    write_files(trial.folder(name), draft := {"unsaved.txt": text})
    trial.ok("edit", file_path="landed.txt", content=text.decode())
    trial.head = trial.head | {"landed.txt": text}
    approve(trial, trial.ok("change", action="commit", message="Work")["reviewId"])
    trial.until(lambda listed: not any(fork.get("behind") for fork in listed["forks"]), "fork", action="list")()
    assert_same(files_in(trial.folder(name)), trial.head | {"own.txt": text} | draft, "The fork's folder")
    trial.ok("fork", action="drop", name=name)


def checks(trial):
    """However often they are cut short, they end in the right verdict, which names the edit that broke them."""
    is_broken = trial.random.random() < 0.3
    text = b"broken\n" if is_broken else b"sound\n"
    _set(trial, "checks", {"test": "! grep -s broken checked.txt"})
    edit = trial.ok("edit", file_path="checked.txt", content=text.decode())
    review_id = trial.ok("change", action="commit", message="Work")["reviewId"]
    ended = trial.until(lambda shown: shown["checks"][0]["state"] != "running", "review-show", reviewId=review_id)
    for _ in range(4):
        results = trial.strike("failing checks" if is_broken else "checks", [ended])
        trial.verify()
        if "refusal" not in results[0]:
            break
    # What a full disk has kept from running, the approval must run.
    before = ended()["checks"]
    approval = trial.call("review-approve", reviewId=review_id)()
    assert approval.get("refusal", {}).get("code") == ("checks-failed" if is_broken else None), before
    check = ended()["checks"][0]
    assert check["state"] == ("failed" if is_broken else "passed"), check
    if is_broken:
        assert check["firstFailingSnapshotId"] == edit["snapshotId"], check
        trial.ok("review-approve", reviewId=review_id, force=True)
    _set(trial, "checks", {})
    trial.head = trial.head | {"checked.txt": text}
    trial.check_whole()


def agents(trial, count=1):
    """Each message that was acknowledged reaches its agent, and each file that an agent says it wrote is there."""
    _set(trial, "agents", {"scripted": recipe(_SCRIPT)})
    names, heard = [f"oak{next(trial.numbers)}" for _ in range(count)], {}
    rested = trial.until(lambda listed: all(each["state"] in AT_REST for each in listed["agents"]), "agent-list")
    for _ in range(2):
        known = [agent["name"] for agent in trial.ok("agent-list")["agents"]]
        notes = {name: f"note{next(trial.numbers)}" for name in names}
        calls = [
            trial.call("agent-say", name=name, text=note)
            if name in known
            else trial.call("agent-start", recipe="scripted", name=name, fork=name, prompt=note)
            for name, note in notes.items()
        ]
        results = trial.strike("agents" if count == 1 else "crowd", [*calls, rested])
        heard |= {notes[name]: name for name, result in zip(names, results, strict=False) if "refusal" not in result}
        trial.verify()
        _start_again(trial, rested)
        for note, name in heard.items():
            _check_note(trial, name, note)
    for name in set(names) & set(_forks(trial)):
        trial.ok("fork", action="drop", name=name)


def _start_again(trial, rested):
    """As the person is asked to."""
    rested()
    for request in trial.ok("list-requests")["requests"]:
        trial.ok("answer-request", requestId=request["requestId"], answer="again")
    # A full disk takes no request.
    for agent in rested()["agents"]:
        if agent["state"] == "failed" and "room" in agent["detail"]:
            trial.ok("agent-say", name=agent["name"], text="Go on.")
    assert all(agent["state"] != "failed" for agent in rested()["agents"]), rested()


def _check_note(trial, name, note):
    said = [(entry["kind"], entry["text"]) for entry in trial.ok("agent-conversation", name=name)["entries"]]
    assert ("person", note) in said, f"The conversation lacks {note}: {said}"
    assert ("agent", note) in said, f"{name} never heard {note}: {said}"
    if ("agent", f"Wrote-{note}") in said:
        assert (trial.folder(name) / f"{note}.md").read_text() == f"{note}\n"
